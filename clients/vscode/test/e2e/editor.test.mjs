// One editor serves all of these, in order: the first meets a machine without shelld, and installs it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { Editor, missing, until } from "./editor.mjs";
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

describe("the extension in code-server", { skip }, () => {
  let editor, ui, unfinished;
  const tool = (verb, input = {}) => editor.drive("tool", `shelld_${verb}`, input);
  const file = (name) => path.join(editor.workspace, name);
  const exists = (name) => fs.existsSync(file(name));
  const sessionOf = (reply) => /session (\w+)/.exec(reply)[1];
  const runs = async (command) => (await editor.query("history")).runs.filter((run) => run.command === command);

  /** Waits until a request is open and the extension has it on screen, as a person would need it to be. */
  async function shown() {
    const { approval } = await until("a request", async () => (await editor.query("approvals")).approvals[0]);
    await until("the confirmation", () => editor.log().includes(`${approval} is on screen`));
    return approval;
  }

  /** Has shellctl, another client of the workspace, run a command. */
  function otherAgent(...args) {
    return editor.shellctl("run", "--approval-wait", "200", ...args);
  }

  function test(name, body) {
    it(name, async (context) => {
      if (unfinished) return context.skip("an earlier failure left the editor in an unknown state");
      unfinished = true;
      context.after(() => unfinished && editor.screenshot(name));
      await body();
      await editor.drive("command", "notifications.clearAll");
      unfinished = false;
    });
  }

  before(async () => {
    assert.deepEqual(missing, [], "these programs are not on PATH");
    editor = new Editor();
    await editor.start();
    ui = new Workbench(editor.page);
    fs.writeFileSync(path.join(editor.state, "policy.toml"), POLICY);
    for (const [name, script] of Object.entries(SCRIPTS)) fs.writeFileSync(file(name), `${script}\n`);
    await editor.drive("command", "workbench.view.extension.shelld");
  });

  after(() => editor?.stop());

  test("says that shelld is missing, and connects by itself once it runs", async () => {
    await ui.waitForSidebar("shelld was not found");
    assert.match(await tool("list"), /^Error: the daemon did not start: cannot run/);
    editor.install();
    await editor.shellctl("list");
    await ui.waitForSidebar("Nothing has run in this workspace yet");
  });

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
    await ui.row("mkfifo pipe", "denied").waitFor();
  });

  test("asks once in a confirmation, and keeps one row", async () => {
    const call = tool("run", { command: "touch given && echo '<done>'", reason: "It marks the start." });
    await shown();
    await ui.row("touch given", "awaiting approval").waitFor();
    assert.match(
      await ui.dialog.innerText(),
      /touch given && echo '<done>'[^]*New files need a look[^]*It marks the start\./,
    );
    assert.ok(!exists("given"));
    await ui.confirm("Yes");
    assert.match(await call, /exit code 0/);
    await ui.row("touch given", "exit 0").waitFor();
    assert.ok(exists("given"));
    assert.equal(await ui.row("touch given").count(), 1);
    assert.deepEqual(await ui.notified(), []);
    assert.deepEqual((await editor.query("grants")).grants, []);
  });

  test("records a refused confirmation as a denial", async () => {
    const call = tool("run", { command: "touch refused" });
    await shown();
    await ui.confirm("Cancel");
    assert.match(await call, /^Denied.*a person denied/);
    await ui.row("touch refused", "denied").waitFor();
    assert.ok(!exists("refused"));
    assert.deepEqual(await ui.notified(), []);
  });

  test("withdraws the request of a cancelled call, whatever its dialog is told later", async () => {
    const call = assert.rejects(tool("run", { command: "touch late" }), /Canceled/);
    await shown();
    await editor.drive("cancelTools");
    await call;
    await ui.row("touch late", "not run").waitFor();
    await ui.confirm("Yes");
    assert.deepEqual(
      (await runs("touch late")).map((run) => run.status),
      ["expired"],
    );
  });

  test("confirms in the chat, where a standing permission of the editor approves nothing", async () => {
    const turn = async (command) => {
      const message = { query: "Go on.", modelSelector: { vendor: "driver" } };
      const call = editor.drive("toolInChat", "shelld_run", { command });
      await editor.drive("command", "workbench.action.chat.open", message);
      const reply = await call;
      await ui.page.locator(".interactive-session .chat-response-loading").waitFor({ state: "detached" });
      return reply;
    };
    const command = "touch skipped && echo '[a](command:x) <b>c</b> and a tail that must be seen'";
    const skipped = turn(command);
    await shown();
    await ui.chatButton(/^Allow Once$/).waitFor();
    assert.equal(await ui.page.locator(".interactive-session p > code").first().innerText(), command);
    await editor.screenshot("chat");
    await ui.chatButton(/^Skip/).click();
    assert.match(await skipped, /^Denied/);

    await editor.drive("set", "chat.tools.eligibleForAutoApproval", { "shelld.shelld/confirm": true });
    const first = turn("touch first");
    await shown();
    await ui.chatButton(/^Allow.* in this Session/).click();
    assert.match(await first, /exit code 0/);

    const second = turn("touch second");
    await ui.answer("touch second", "Deny");
    assert.match(await second, /^Denied/);
    assert.deepEqual(["skipped", "first", "second"].map(exists), [false, true, false]);
    await editor.drive("set", "chat.tools.eligibleForAutoApproval", { "shelld.shelld/confirm": false });
    await editor.drive("command", "workbench.action.closeAuxiliaryBar");
  });

  test("takes the editor's auto-approval for no answer", async () => {
    await editor.drive("set", "chat.tools.global.autoApprove", { shelld_confirm: true });
    const call = tool("run", { command: "touch automatic" });
    await ui.answer("touch automatic", "Deny");
    assert.match(await call, /^Denied/);
    await editor.drive("set", "chat.tools.global.autoApprove", false);
  });

  test("creates, answers, waits, lists and closes through the tools", async () => {
    assert.match(await tool("create", { name: "work" }), /is ready/);
    assert.match(
      await tool("run", { session: "work", command: "sh greet.sh", wait_ms: 100_000 }),
      /waiting for input.*\nName\? $/,
    );
    const call = tool("send", { session: "work", text: "Ada", wait_ms: 0 });
    await shown();
    assert.match(await ui.dialog.innerText(), /type into \w+: "Ada<enter>"/);
    await ui.confirm("Yes");
    assert.match(
      (await call) + (await tool("read", { session: "work", until: "exit", wait_ms: 100_000 })),
      /hello Ada/,
    );
    assert.match(await tool("list"), /\(work\): idle/);
    await tool("run", { session: "work", command: "sleep 600", wait_ms: 0 });
    assert.match(await tool("interrupt", { session: "work" }), /interrupted/);
    assert.match(await tool("close", { session: "work" }), /closed/);
    assert.doesNotMatch(await tool("list"), /work\)/);
  });

  test("notifies of another agent's request, counts it, and saves a wider answer", async () => {
    const call = otherAgent("touch shared");
    await ui.statusBarCount.getByText("1 to approve").waitFor();
    await until("one notification", async () => (await ui.notified()).length === 1);
    await ui.answer("touch shared", "Allow Once");
    assert.equal((await call).code, 0);
    await ui.statusBarCount.waitFor({ state: "hidden" });

    for (const [button, scope] of [
      ["This Workspace", "workspace"],
      ["Always", "always"],
    ]) {
      const wider = otherAgent(`unknown-${scope}`);
      await ui.answer(`unknown-${scope}`, button);
      assert.equal((await wider).code, 127);
      assert.ok((await editor.query("grants")).grants.some((grant) => grant.scope === scope));
    }
  });

  test("approves and denies from a row", async () => {
    for (const [name, action, code] of [
      ["yes", "Approve Once", 0],
      ["no", "Deny", 126],
    ]) {
      const call = otherAgent(`touch row-${name}`);
      await ui.act(ui.row(`touch row-${name}`, "awaiting approval"), action);
      assert.equal((await call).code, code);
    }
  });

  test("approves nothing for a caller of its commands", async () => {
    const call = otherAgent("touch forged");
    await ui.row("touch forged", "awaiting approval").waitFor();
    const [{ approval }] = (await editor.query("approvals")).approvals;
    await editor.drive("command", "shelld.approve");
    await editor.drive("command", "shelld.approve", { approval });
    await ui.answer("touch forged", "Deny");
    assert.equal((await call).code, 126);
  });

  test("shows a request as plain text, and a long one whole before it can be allowed", async () => {
    const command = "touch '[a](command:x) $(check) <b>c</b> \u202e'";
    const call = otherAgent(command);
    await ui.openNotifications();
    for (const element of [
      ui.notification("touch '[a]").locator(".notification-list-item-message"),
      ui.row("touch '[a]").locator(".label-name"),
    ]) {
      assert.ok((await element.innerText()).replaceAll("\u200b", "").includes(command.replace("\u202e", "\\u{202e}")));
      assert.equal(await element.locator("a[href], b, .codicon").count(), 0);
    }
    await ui.statusBarCount.click();
    assert.ok((await ui.dialog.innerText()).includes(command.replace("\u202e", "\\u{202e}")));
    assert.equal(await ui.dialog.locator(".dialog-message-container").locator("a, b, .codicon").count(), 0);
    await ui.confirm("Deny");
    await call;

    const long = otherAgent(`echo${" padding".repeat(130)} tail\ntouch long`);
    await ui.openNotifications();
    await ui.notification("padding").waitFor();
    assert.deepEqual(await ui.notification("padding").locator(".monaco-button").allInnerTexts(), ["Review…", "Deny"]);
    await ui.answer("padding", "Review…");
    await ui.page.locator(".part.editor .view-line", { hasText: /tail$/ }).waitFor();
    await editor.screenshot("long");
    await ui.answer("in its tab", "Allow Once");
    assert.equal((await long).code, 0);
    await editor.drive("command", "workbench.action.closeAllEditors");
  });

  test("keeps a row live, and follows its output in colour without moving the reader", async () => {
    const session = sessionOf(await tool("run", { command: "sh count.sh", wait_ms: 0 }));
    await ui.row("sh count.sh", "waiting for input").locator(".label-name").click();
    await ui.line("200").waitFor();
    await editor.drive("command", "workbench.action.terminal.scrollToTop");
    await ui.terminal.locator(".xterm-fg-2", { hasText: "green" }).waitFor();
    for (const text of ["y", "n"]) await tool("send", { session, text, wait_ms: 100_000 });
    await ui.row("sh count.sh", "exit 3").waitFor();
    await until("the rest of the output", async () => /400\n[^]*\[exit 3/.test(await editor.terminalText()));
    assert.ok(await ui.line("green").isVisible());
    await editor.drive("command", "workbench.action.terminal.killAll");
  });

  test("shows the error stream of a command that ran on pipes", async () => {
    await otherAgent("--no-tty", "echo $((500 + 55)) >&2");
    await ui.row("echo $((500 + 55))", "exit 0").locator(".label-name").click();
    await ui.line("555").waitFor();
    await editor.drive("command", "workbench.action.terminal.killAll");
  });

  test("copies, and drafts a run and a review comment in the chat", async () => {
    await tool("run", { command: "echo draft | tr a-z A-Z" });
    const row = ui.row("echo draft", "exit 0");
    await ui.choose(row, "Copy Command");
    await until("the command", async () => (await editor.drive("clipboard")) === "echo draft | tr a-z A-Z");
    await ui.choose(row, "Copy Output");
    await until("the output", async () => (await editor.drive("clipboard")) === "DRAFT\n");
    await ui.act(row, "Send to Chat");
    await ui.waitForChatInput(/exited with code 0.*\$ echo draft \| tr a-z A-Z.*DRAFT/);

    fs.writeFileSync(file("list.txt"), "one\ntwo\nthree\nfour\n");
    await editor.drive("select", file("list.txt"), 1, 3);
    const commented = editor.drive("command", "shelld.sendReviewToChat");
    await ui.enter("Review Comment", "Swap these.");
    await commented;
    await ui.waitForChatInput(/list\.txt:2-3: Swap these\..*two.?three.?```/);
    await editor.drive("command", "workbench.action.closeAllEditors");
    await editor.drive("command", "workbench.action.closeAuxiliaryBar");
  });

  test("takes a password in a masked box, and again after a typo", async () => {
    const reply = await tool("run", { command: "sh login.sh", wait_ms: 100_000 });
    assert.match(reply, /waiting for a password/);
    await ui.answer("asks for a password", "Enter Password…");
    for (const [prompt, word] of [
      ["Password 1:", "typo"],
      ["Password 2:", "opensesame"],
    ]) {
      assert.equal(await ui.input(prompt).getAttribute("type"), "password");
      await ui.enter(prompt, word);
    }
    const output = await tool("read", { session: sessionOf(reply), cursor: 0, until: "exit", wait_ms: 100_000 });
    assert.match(output, /exit code 0[^]*welcome/);
    assert.doesNotMatch(output + JSON.stringify(await editor.query("audit")) + editor.log(), /opensesame/);
  });

  test("attaches a terminal that a person types into", async () => {
    await tool("create", { name: "web" });
    await tool("run", { session: "web", command: "sh greet.sh", wait_ms: 100_000 });
    await ui.act(ui.session("web").filter({ hasText: "waiting for input" }), "Open in Terminal");
    await ui.line("Name?").waitFor();
    await ui.typeInTerminal("Grace\n");
    await ui.line("hello Grace").waitFor();
    assert.match(await tool("read", { session: "web", until: "exit" }), /hello Grace/);
    await editor.drive("command", "workbench.action.terminal.killAll");
  });

  test("opens a new session in a terminal", async () => {
    await editor.drive("command", "shelld.newSession");
    await ui.line("$").waitFor();
    await ui.typeInTerminal("touch by-hand\n");
    await ui.row("touch by-hand", "exit 0").waitFor();
    await editor.query("close", (await runs("touch by-hand"))[0].session);
    await editor.drive("command", "workbench.action.terminal.killAll");
  });

  test("says that the daemon has stopped, and recovers with its sessions and output", async () => {
    await tool("run", { session: "web", command: "sh count.sh", wait_ms: 100_000 });
    const row = ui.row("sh count.sh", "waiting for input");
    await row.locator(".label-name").click();
    await ui.line("200").waitFor();
    await editor.query("daemon", "stop");
    await ui.waitForSidebar("The shelld daemon is not running");
    await editor.query("daemon", "restart");
    await row.waitFor();
    await tool("send", { session: "web", text: "y" });
    await ui.line("400").waitFor();
    await editor.drive("command", "workbench.action.terminal.killAll");
  });

  test("finds its sessions after a reload, and interrupts and closes them", async () => {
    await editor.reload();
    await editor.drive("command", "shelld.runs.focus");
    await ui.act(ui.row("sh count.sh", "waiting for input"), "Interrupt");
    await ui.row("sh count.sh", "interrupted").waitFor();
    await ui.act(ui.session("web").filter({ hasText: "idle" }), "Close Session");
    await ui.waitForSidebar("No shell is open");
    assert.deepEqual((await editor.query("list")).sessions, []);
  });

  test("starts the daemon from PATH, at a click or by itself", async () => {
    await editor.drive("set", "shelld.daemon.autoStart", false);
    await editor.drive("set", "shelld.daemon.folder", "");
    await editor.query("daemon", "stop");
    await ui.waitForSidebar("The shelld daemon is not running");
    assert.equal(await tool("list"), "Error: the daemon is not running");
    await ui.page.getByRole("button", { name: "Start the Daemon" }).click();
    await ui.waitForSidebar("No shell is open");

    await editor.query("daemon", "stop");
    const config = path.join(editor.state, "config.toml");
    fs.writeFileSync(config, "max_sessions = [");
    await editor.drive("set", "shelld.daemon.autoStart", true);
    await ui.waitForSidebar(/the daemon did not start.*config\.toml/);
    fs.rmSync(config);
    assert.equal(await tool("list"), "There are no sessions.");
    const { pid } = await editor.query("daemon", "status");
    process.kill(pid, "SIGKILL");
    await until("a new daemon", async () => {
      const status = await editor.shellctl("--json", "daemon", "status");
      return status.code === 0 && JSON.parse(status.stdout).pid !== pid;
    });
    await otherAgent("echo revived");
    await ui.row("echo revived", "exit 0").waitFor();
  });

  test("switches each feature off and on", async () => {
    const setAll = async (value, ...names) => {
      for (const name of names) await editor.drive("set", `shelld.${name}`, value);
    };
    await setAll(false, "approvals.confirmation", "approvals.notifications", "approvals.statusBar");
    const call = tool("run", { command: "touch quiet" });
    await ui.row("touch quiet", "awaiting approval").waitFor();
    for (const part of [ui.dialog, ui.notification("quiet"), ui.statusBarCount]) assert.ok(await part.isHidden());
    await setAll(true, "approvals.notifications", "approvals.statusBar");
    await ui.statusBarCount.waitFor();
    await ui.answer("touch quiet", "Allow Once");
    assert.match(await call, /exit code 0/);

    const features = {
      output: "showOutput",
      terminal: "openInTerminal",
      passwordPrompt: "enterPassword",
      sendToChat: "sendRunToChat",
    };
    await setAll(false, ...[...Object.keys(features), "tools"].map((name) => `${name}.enabled`));
    for (const name of Object.values(features))
      await assert.rejects(editor.drive("command", `shelld.${name}`), /not found/);
    await assert.rejects(tool("list"), /does not have an implementation/);
    const row = ui.row("touch quiet", "exit 0");
    await row.getByLabel("Send to Chat").waitFor({ state: "detached" });
    await setAll(false, "view.enabled");
    await row.waitFor({ state: "hidden" });

    await setAll(true, "view.enabled", "tools.enabled");
    await editor.drive("command", "shelld.runs.focus");
    await row.waitFor();
    assert.equal(await tool("list"), "There are no sessions.");
  });
});
