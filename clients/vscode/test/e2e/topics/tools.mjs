import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { editor, file, person, runs, sessionOf, shown, test, tool, ui, write } from "../suite.mjs";

test("runs an allowed tool call with no dialog", async () => {
  assert.match(await tool("run", { command: "echo $((6 * 7))", cwd: null }), /exit code 0.*\n42\n$/);
  await ui.row("echo $((6 * 7))", "exit 0").waitFor();
  assert.equal((await runs("echo $((6 * 7))"))[0].client, "vscode-chat");
  assert.doesNotMatch(await tool("run", { command: "printenv" }), /^(VSCODE_ESM_ENTRYPOINT|ELECTRON_\w+)=/m);
});

test("holds a tool call to its schema", async () => {
  for (const field of ["workspace", "base_env", "approval_wait_ms", "secret"]) {
    assert.equal(await tool("run", { command: "true", [field]: "/" }), `Error: shelld_run has no field "${field}"`);
  }
  assert.match(await tool("run", { command: 5 }), /command must be string/);
  assert.match(await tool("send"), /required property 'session'/);
  await assert.rejects(tool("confirm", { id: "none" }), /Only the user can approve/);
});

test("reports what the policy denies, with no dialog", async () => {
  assert.match(await tool("run", { command: "mkfifo pipe" }), /^Denied.*No pipes here/);
  await ui.row("mkfifo pipe", /denied by a rule.*No pipes here/).waitFor();
});

test("creates, answers, waits, lists and closes through the tools", async () => {
  assert.match(await tool("create", { name: "work" }), /is ready/);
  assert.match(
    await tool("run", { session: "work", command: "sh greet.sh", wait_ms: 100_000 }),
    /waiting for input.*\nName\? $/,
  );
  fs.appendFileSync(path.join(editor.state, "policy.toml"), '[[rule]]\ninput_to = "sh"\ndecision = "ask"\n');
  const call = tool("send", { session: "work", text: "Ada", wait_ms: 0 });
  await shown();
  assert.match(await ui.dialog.innerText(), /type into \w+: "Ada<enter>"/);
  await ui.confirm("Yes");
  assert.match((await call) + (await tool("read", { session: "work", until: "exit", wait_ms: 100_000 })), /hello Ada/);
  assert.match(await tool("list"), /\(work\): idle/);
  await tool("run", { session: "work", command: "sleep 600", wait_ms: 0 });
  assert.match(await tool("interrupt", { session: "work" }), /interrupted/);
  assert.match(await tool("close", { session: "work" }), /closed/);
  assert.doesNotMatch(await tool("list"), /work\)/);
});

test("types a command at an idle shell, but no answer that comes too late", async () => {
  await tool("create", { name: "typed" });
  assert.match(
    await tool("send", { session: "typed", text: "echo $((6 * 7))", wait_ms: 100_000 }),
    /exit code 0[^]*42/,
  );
  await tool("run", { session: "typed", command: "sh greet.sh", wait_ms: 100_000 });
  const answer = { workspace: editor.workspace, session: "typed", text: "Ada\n", until: "exit", wait_ms: 100_000 };
  await person.send(answer);
  assert.match(await tool("send", { session: "typed", text: "echo late" }), /^Error: nothing was typed/);
  assert.deepEqual(await runs("echo late"), []);
});

test("masks secrets for the model, unless that is switched off", async () => {
  write(".env", "API_TOKEN=made-up-0123456789abcdef");
  write("notes.txt", "made-up-0123456789abcdef");
  const reply = await tool("run", { command: "cat notes.txt" });
  assert.match(reply, /\[masked:API_TOKEN:\w+\]/);
  assert.match(await tool("read", { session: sessionOf(reply), cursor: 0 }), /\[masked:API_TOKEN/);
  await editor.drive("set", "shelld.maskSecrets", false);
  assert.match(await tool("run", { command: "cat notes.txt" }), /made-up-0123456789abcdef/);
  await editor.drive("set", "shelld.maskSecrets", true);
  fs.rmSync(file(".env"));
});

test("tells the model what a command changed", async () => {
  write("old.txt", "old");
  const reply = await tool("run", { command: "mv old.txt new.txt" });
  assert.match(reply, /It changed 2 files: new\.txt \(added\), old\.txt \(deleted\)\.\]/);
});
