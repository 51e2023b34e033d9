import assert from "node:assert/strict";
import { until } from "../editor.mjs";
import { editor, person, run, test, tool, ui } from "../suite.mjs";

test("attaches a terminal that a person types into", async () => {
  await tool("create", { name: "web" });
  await tool("run", { session: "web", command: "sh greet.sh", wait_ms: 100_000 });
  await ui.act(ui.session("web").filter({ hasText: "waiting for input" }), "Open in Terminal");
  await ui.line("Name?").waitFor();
  await ui.typeInTerminal("Grace\n");
  await ui.line("hello Grace").waitFor();
  assert.match(await tool("read", { session: "web", until: "exit" }), /hello Grace/);
});

test("opens a new session in a terminal", async () => {
  await editor.drive("command", "shelld.newSession");
  await ui.line("$").waitFor();
  await ui.typeInTerminal("touch by-hand\n");
  await ui.row("touch by-hand", "exit 0").waitFor();
});

test("gives a session the real size of its terminal, and cuts no text on the way", async () => {
  const { workspace } = editor;
  const text = "a line that is well over ten columns long";
  await tool("create", { name: "wide" });
  await run(`echo '${text}'; sleep 600`, { session: "wide", pattern: "long" });
  const screen = () => person.screen({ workspace, session: "wide" });
  const own = await screen();
  for (let round = 0; round < 3; round++) {
    await editor.drive("command", "workbench.action.closePanel");
    await ui.act(ui.session("wide"), "Open in Terminal");
    await ui.line(text).waitFor();
    await until("the terminal's size", async () => {
      const { rows, cols } = await screen();
      return rows === (await ui.terminal.locator("> div").count()) && cols > text.length && cols !== own.cols;
    });
    await editor.drive("command", "workbench.action.terminal.killAll");
    await until("the session's own size", async () => (await screen()).cols === own.cols);
  }
  assert.ok((await screen()).text.includes(text));
});
