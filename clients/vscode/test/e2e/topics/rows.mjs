import assert from "node:assert/strict";
import { until } from "../editor.mjs";
import { agent, ask, editor, person, run, test, tool, ui } from "../suite.mjs";

test("keeps long commands and what waits at the top, through 200 others and a reload", async () => {
  const workspace = editor.workspace;
  const ending = await run("sh greet.sh ends-before", { workspace });
  const { session } = await agent.create({ workspace, name: "slow", base_env: editor.env });
  await run("sleep 600", { session, wait_ms: 0 });
  await ui.act(ui.session("slow"), "Open in Terminal");
  await ui.line("$ sleep 600").waitFor();
  const waiting = await run("sh greet.sh waits");
  await ask("touch buried");
  const busy = await agent.create({ workspace, base_env: editor.env });
  for (let number = 0; number < 210; number++) await run(`echo ${number}`, { session: busy.session });
  await person.send({ workspace, session: ending.session, text: "Ada\n", until: "exit" });
  const top = [/touch buried/, /waits.*waiting for input/, /sleep 600.*running/, /ends-before.*exit 0/, /echo 209/];
  await ui.waitForTopRows(...top);

  await editor.atRest();
  await editor.reload();
  await editor.drive("command", "shelld.runs.focus");
  await ui.waitForTopRows(...top);

  // The terminal from before the reload is used again.
  await until("the same terminal", async () => (await editor.drive("terminalNames"))[0]?.startsWith("slow"));
  await editor.drive("command", "workbench.action.closePanel");
  await ui.act(ui.session("slow"), "Open in Terminal");
  await ui.terminal.waitFor();
  assert.equal((await editor.drive("terminalNames")).length, 1);

  await person.send({ workspace, session: waiting.session, text: "Ada\n" });
  await ui.waitForTopRows(/touch buried/, /sleep 600/, /waits.*exit 0/);
});

test("interrupts a command, and shows one whose session was closed as no failure", async () => {
  await tool("create", { name: "web" });
  await tool("run", { session: "web", command: "sleep 601", wait_ms: 0 });
  await ui.act(ui.row("sleep 601", "running"), "Interrupt");
  await ui.row("sleep 601", "interrupted").waitFor();
  await tool("run", { session: "web", command: "sleep 602", wait_ms: 0 });
  await ui.act(ui.session("web").filter({ hasText: "sleep 602" }), "Close Session");
  await ui.row("sleep 602", "session closed").locator(".codicon-stop-circle").waitFor();
  await ui.waitForSidebar("No shell is open");
});

test("puts a failure before a long command, and filters and groups the rows", async () => {
  await tool("create", { name: "build" });
  await run(`echo ${"long ".repeat(40)}; sh -c 'exit 7'`, { session: "build" });
  await run("echo 1 > made.txt", { session: "build" });
  await run("echo single");
  await ui.waitForTopRows(/^echo single/, /^echo 1 > made.txt/, /^exit 7 · echo long/);

  const press = async (name) => {
    await ui.rows.first().hover();
    await ui.page.locator(".pane-header").getByRole("button", { name }).click();
  };
  await press("Group by Session");
  await ui.waitForTopRows(/^Single commands/);
  const labels = () => ui.rows.locator(".label-name").allTextContents();
  await press("Filter Commands");
  await ui.pick("Failures");
  await ui.waitForTopRows(/^build1 command/, /^exit 7/);
  assert.ok(!(await labels()).includes("echo single"));
  await press("Show as One List");
  await press("Clear the Filter");
  await press("Filter Commands");
  await ui.pick("Changes");
  await ui.waitForTopRows(/^echo 1 > made.txt/);
  assert.ok(!(await labels()).some((label) => label.startsWith("exit 7")));
  await press("Clear the Filter");
  await ui.waitForTopRows(/^echo single/);
});
