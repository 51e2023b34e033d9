// The one editor that all topics share, and what their tests do with it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, it } from "node:test";
import { Client } from "../../dist/client.mjs";
import { Editor, WAIT_TIMEOUT_MS, missing, until } from "./editor.mjs";
import { Workbench } from "./workbench.mjs";

const POLICY = `
profile = "workspace"

[[rule]]
command = "touch"
decision = "ask"
reason = "New files need a look."

[[rule]]
command = "mkfifo"
decision = "deny"
reason = "No pipes here."
`;

const SCRIPTS = {
  "greet.sh": `printf 'Name? '; read -r name; echo "hello $name"`,
  "login.sh": `stty -echo; until [ "$(printf %s "$word" | tr a-z A-Z)" = OPENSESAME ]; do printf '\\nPassword %s: ' $((n += 1)); read -r word; done; echo welcome`,
  "count.sh": `printf '\\033[32mgreen\\033[0m\\n'; seq 200; read -r _; seq 201 400; read -r _; exit 3`,
};

const skip = missing.length > 0 && !process.env.CI && `needs ${missing.join(" and ")} on PATH`;
/** After a failure the editor may be broken, and then each further test would only time out. */
const MAX_FAILURES = Number(process.env.MAX_FAILURES ?? 1);
let failures = 0;

export let editor, ui;
/** Another agent and another person, who use the same daemon. */
export let agent, person;

export const tool = (verb, input = {}) => editor.drive("tool", `shelld_${verb}`, input);
export const file = (name) => path.join(editor.workspace, name);
export const exists = (name) => fs.existsSync(file(name));
export const write = (name, text) => fs.writeFileSync(file(name), `${text}\n`);
export const sessionOf = (reply) => /session (\w+)/.exec(reply)[1];
export const runs = async (command) => (await editor.query("history")).runs.filter((run) => run.command === command);
export const requests = async () => (await person.call("approval.list", {})).approvals;

/** Makes a folder beside the first one. */
export function folder(name) {
  const made = path.join(editor.root, name);
  fs.mkdirSync(made, { recursive: true });
  return made;
}

export function run(command, params = {}) {
  const base_env = params.session ? undefined : editor.env;
  return agent.run({ workspace: editor.workspace, command, base_env, wait_ms: WAIT_TIMEOUT_MS, ...params });
}

/** Opens a request, and gives its id. */
export async function ask(command, params = {}) {
  const error = await run(command, { ...params, approval_wait_ms: 0 }).catch((error) => error);
  assert.equal(error.kind, "approval_pending");
  return error.approval;
}

/** Waits until a request is open and the extension has it on screen, as a person would need it to be. */
export async function shown(index = 0) {
  const { approval } = await until("a request", async () => (await requests())[index]);
  await until("the confirmation", () => editor.log().includes(`${approval} is on screen`));
  await editor.atRest();
}

/** Has shellctl run a command, and wait for its approval. */
export function otherAgent(...args) {
  return editor.shellctl("run", "--approval-wait", "200", ...args);
}

export function test(name, body, { needsDaemon = true } = {}) {
  it(name, { skip }, async (context) => {
    if (failures >= MAX_FAILURES) return context.skip("an earlier failure left the editor in an unknown state");
    try {
      if (needsDaemon) await reset();
      await body(context);
    } catch (error) {
      failures++;
      await editor.screenshot(name);
      throw error;
    }
  });
}

/** Ends what the test before has left open, so that each test can also run alone. */
async function reset() {
  if (fs.readdirSync(editor.bin).length === 0) editor.install();
  fs.writeFileSync(path.join(editor.state, "policy.toml"), POLICY);
  const { sessions } = await editor.query("list", "--all");
  for (const { approval } of await requests()) await person.call("approval.resolve", { approval, decision: "deny" });
  await Promise.all(sessions.map(({ workspace, session }) => person.close({ workspace, session })));
  if (await ui.dialog.isVisible()) await ui.page.keyboard.press("Escape");
  await editor.drive("setOtherFolders", []);
  for (const name of ["terminal.killAll", "closeAllEditors", "closePanel", "closeQuickOpen"]) {
    await editor.drive("command", `workbench.action.${name}`);
  }
  await ui.waitForSidebar("No shell is open");
  await ui.statusBarCount.waitFor({ state: "hidden" });
  await ui.notification("asks").first().waitFor({ state: "detached" });
  for (const name of ["clearAll", "hideList"]) await editor.drive("command", `notifications.${name}`);
}

if (!skip) {
  before(async () => {
    assert.deepEqual(missing, [], "these programs are not on PATH");
    editor = new Editor();
    await editor.start();
    ui = new Workbench(editor);
    agent = new Client({ home: editor.state, start: false, name: "other-agent" });
    person = new Client({ home: editor.state, start: false, name: "colleague", role: "person" });
    for (const [name, script] of Object.entries(SCRIPTS)) write(name, script);
    await editor.drive("command", "workbench.view.extension.shelld");
  });

  after(async () => {
    for (const client of [agent, person]) client?.disconnect();
    await editor?.stop();
  });
}
