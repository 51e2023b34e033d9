import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { until } from "../editor.mjs";
import { startEarlierDaemon } from "../earlier-daemon.mjs";
import { agent, ask, editor, folder, otherAgent, run, test, tool, ui } from "../suite.mjs";

test("says that the daemon has stopped, and recovers with its sessions and output", async () => {
  await tool("create", { name: "web" });
  await ask("touch unanswered");
  await tool("run", { session: "web", command: "sh count.sh", wait_ms: 100_000 });
  const row = ui.row("sh count.sh", "waiting for input");
  await ui.open(row);
  await ui.line("200").waitFor();
  await editor.query("daemon", "stop");
  await ui.waitForSidebar("The shelld daemon is not running");
  await editor.query("daemon", "restart");
  await row.waitFor();
  await ui.row("touch unanswered", /not run.*the daemon restarted/).waitFor();
  await ui.notification("touch unanswered").waitFor({ state: "detached" });
  await tool("send", { session: "web", text: "y" });
  await ui.line("400").waitFor();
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

test("works with the last release's daemon, without the new parts", async (context) => {
  await editor.drive("set", "shelld.daemon.autoStart", false);
  await editor.query("daemon", "stop");
  await ui.waitForSidebar("The shelld daemon is not running");
  startEarlierDaemon(editor, context);
  await ui.waitForSidebar("Nothing has run in this workspace yet");

  assert.match(
    await tool("run", { command: "echo old | tee made.txt", outside: true }),
    /exit code 0 [^.]*\.\]\nold\n$/,
  );
  await ui.notification("too old to hide secrets").waitFor();
  const row = ui.row("echo old", "exit 0");
  await ui.open(row);
  await ui.line(/^old/).waitFor();
  assert.doesNotMatch(await row.innerText(), /1 file/);
  assert.ok(await ui.walls.isHidden());

  const parent = folder("earlier");
  const workspace = folder("earlier/below");
  await run("sleep 600", { workspace, wait_ms: 0 });
  const { session } = await agent.create({ workspace, base_env: editor.env });
  for (let number = 0; number < 200; number++) await run("true", { workspace, session });
  await editor.drive("setOtherFolders", [parent]);
  await ui.waitForTopRows(/^earlier\/below › sleep 600/);
  await ask("touch old", { workspace });
  await ui.answer("in earlier/below asks", "Deny");
  await ui.row("touch old", "denied").waitFor();
});
