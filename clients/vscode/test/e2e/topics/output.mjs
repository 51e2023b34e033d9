import assert from "node:assert/strict";
import fs from "node:fs";
import { until } from "../editor.mjs";
import { editor, file, person, run, sessionOf, test, tool, ui } from "../suite.mjs";

test("keeps a row live, and follows its output in colour without moving the reader", async () => {
  const session = sessionOf(await tool("run", { command: "sh count.sh", wait_ms: 0 }));
  await ui.open(ui.row("sh count.sh", "waiting for input"));
  await ui.line("200").waitFor();
  await editor.drive("command", "workbench.action.terminal.scrollToTop");
  await ui.terminal.locator(".xterm-fg-2", { hasText: "green" }).waitFor();
  for (const text of ["y", "n"]) await tool("send", { session, text, wait_ms: 100_000 });
  await ui.row("sh count.sh", "exit 3").waitFor();
  await until("the rest of the output", async () => /400\n[^]*\[exit 3/.test(await editor.terminalText()));
  assert.ok(await ui.line("green").isVisible());
});

test("keeps the two streams of a command on pipes apart, and opens its output in place of a terminal", async () => {
  await run("printf out; echo $((500 + 55)) >&2", { tty: false });
  const row = ui.row("printf out", "exit 0");
  await ui.open(row);
  await ui.line("555").waitFor();
  await ui.choose(row, "Copy Output");
  await until("both streams", async () => (await editor.drive("clipboard")) === "out\n[stderr]\n555\n");

  await run("echo $((600 + 66)); sleep 600", { tty: false, pattern: "666" });
  await ui.act(ui.row("echo $((600", "running"), "Open in Terminal");
  await ui.line(/^666/).waitFor();
});

test("says that a long output is cut, and shows all of it", async () => {
  await run("seq 100000");
  await ui.open(ui.row("seq 100000", "exit 0"));
  await ui.line("Earlier lines are left out").waitFor();
  await until("the terminal's name", async () => (await editor.drive("terminalNames"))[0] === "(end only) seq 100000");
  await editor.screenshot("cut");
  await ui.answer("only the last 1000 lines", "Show All Output");
  const text = await until("the whole output", async () => (await editor.drive("tabTexts"))[0]);
  assert.ok(text === Array.from({ length: 100_000 }, (_, index) => `${index + 1}\n`).join(""));
});

test("shows a session's output at a click, and says when output was purged", async () => {
  await tool("create", { name: "logs" });
  await run("echo $((700 + 77))", { session: "logs" });
  await run("echo $((800 + 88)) | tee kept.txt", { session: "logs" });
  await ui.open(ui.session("logs"));
  for (const line of [/^777/, /^888/]) await ui.line(line).waitFor();

  await person.close({ workspace: editor.workspace, session: "logs", purge: true });
  await ui.row("echo $((700").waitFor({ state: "detached" });
  await ui.open(ui.row("tee kept.txt"));
  await ui.notification("no longer kept, because its session was purged").waitFor();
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
  await editor.drive("command", "workbench.action.closeAuxiliaryBar");
});
