// Puts the last release's daemon behind the editor's socket: the real one from RELEASED_BIN, or else today's behind a
// relay that refuses and leaves out what that release lacks.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import readline from "node:readline";

const LATER_METHODS = ["diff", "undo", "grants.revoke_many"];
const FILTERS = ["since", "until", "client", "text", "outcome", "session"];
const LATER_PARAMS = {
  run: ["mask", "outside", "return_if_blocked"],
  send: ["mask", "block", "to_program", "return_if_blocked", "private"],
  read: ["mask", "return_if_blocked"],
  interrupt: ["mask"],
  screen: ["mask"],
  history: ["run", ...FILTERS],
  "audit.list": FILTERS,
  "approval.check": ["confined"],
  "approval.resolve": ["all_hosts"],
};
const LATER_FIELDS = ["changes", "not_recorded", "confined", "confinement", "blocked", "outside", "decided_by"];
const LATER_RUN_FIELDS = ["by", "reason", "client_reason"];

function refusal({ method, params = {} }) {
  if (LATER_METHODS.includes(method)) {
    const message = `there is no method "${method}"; see \`rpc.discover\``;
    return { code: -32601, message, data: { kind: "method_not_found" } };
  }
  const unknown = LATER_PARAMS[method]?.find((name) => name in params);
  const message = `param \`${unknown}\`: unknown name; expected one of \`workspace\``;
  return unknown && { code: -32602, message, data: { kind: "invalid_params" } };
}

function withoutLaterFields(key, value) {
  const isOfRun = "command" in this && "status" in this;
  if (LATER_FIELDS.includes(key) || (isOfRun && LATER_RUN_FIELDS.includes(key))) return undefined;
  return key === "features" ? value.filter((method) => !LATER_METHODS.includes(method)) : value;
}

function relay(client, daemon) {
  const eachMessage = (socket, handle) =>
    readline
      .createInterface(socket)
      .on("error", () => {})
      .on("line", (line) => handle(JSON.parse(line)));
  eachMessage(client, (call) => {
    const error = refusal(call);
    if (error) client.write(`${JSON.stringify({ jsonrpc: "2.0", id: call.id, error })}\n`);
    else daemon.write(`${JSON.stringify(call)}\n`);
  });
  eachMessage(daemon, (message) => client.write(`${JSON.stringify(message, withoutLaterFields)}\n`));
  client.on("close", () => daemon.destroy());
  daemon.on("close", () => client.destroy());
}

/** The editor's own daemon must have been stopped. This one is stopped after the test. */
export function startEarlierDaemon(editor, context) {
  const released = process.env.RELEASED_BIN;
  const home = path.join(editor.root, "earlier-state");
  fs.mkdirSync(home, { mode: 0o700 });
  fs.copyFileSync(path.join(editor.state, "policy.toml"), path.join(home, "policy.toml"));
  const options = { env: { ...editor.env, SHELLD_HOME: home }, cwd: editor.workspace, stdio: "ignore" };
  const shellctl = (...args) => execFileSync(path.join(released ?? editor.bin, "shellctl"), args, options);
  shellctl("list");

  const server = net.createServer((client) => {
    const daemon = net.connect(path.join(home, "shelld.sock"));
    for (const socket of [client, daemon]) socket.on("error", () => {});
    if (released) client.pipe(daemon).pipe(client);
    else relay(client, daemon);
  });
  server.listen(path.join(editor.state, "shelld.sock"));
  context.after(() => {
    server.close();
    shellctl("daemon", "stop", "--close-sessions");
  });
}
