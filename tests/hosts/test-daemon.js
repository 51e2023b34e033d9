// A scratch home, state folder and workspace for the built programs.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const BIN = resolve(process.env.SHELLD_BIN ?? join(import.meta.dirname, "../../target/debug"));

export const SHELLCTL = join(BIN, "shellctl");
export const WAIT_TIMEOUT_MS = 60_000;

/** Ends every session, and the daemon, with the test `t`. */
export function testDaemon(t) {
  const root = realpathSync(mkdtempSync("/tmp/sd"));
  const home = join(root, "home");
  const state = join(root, "state");
  const workspace = join(root, "work");
  for (const folder of [home, state, workspace]) mkdirSync(folder, { mode: 0o700 });
  const env = { HOME: home, SHELLD_HOME: state, PATH: `${BIN}:/usr/local/bin:/usr/bin:/bin`, LANG: "C.UTF-8" };
  const options = { env, cwd: workspace, encoding: "utf8", timeout: WAIT_TIMEOUT_MS };
  const cli = (...args) => execFileSync(SHELLCTL, args, options);
  t.after(() => {
    cli("daemon", "stop", "--close-sessions");
    rmSync(root, { recursive: true });
  });
  writeFileSync(join(state, "policy.toml"), policy());
  return { root, home, workspace, env, cli, json: (...args) => JSON.parse(cli("--json", ...args)) };
}

function policy() {
  const rule = (command, decision) => `[[rule]]\ncommand = "${command}"\ndecision = "${decision}"\n`;
  return `profile = "open"\n${rule("touch", "deny")}${rule("mkdir", "ask")}`;
}

export async function eventually(what, condition) {
  const deadline = Date.now() + WAIT_TIMEOUT_MS;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(20);
  }
}
