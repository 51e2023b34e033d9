import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import http from "node:http";
import { once } from "node:events";
import { ask, editor, folder, person, run, shown, test, tool, ui } from "../suite.mjs";

test("confines a folder, and shows what wants to get past its walls", async (context) => {
  const { confinement } = await person.call("daemon.info", {});
  if (!confinement.available) {
    assert.ok(!process.env.CI, confinement.reason);
    return context.skip(confinement.reason);
  }
  const workspace = folder("walled");
  await ui.walls.getByText("Not confined").waitFor();
  await editor.drive("setOtherFolders", [workspace]);
  await ui.walls.click();
  await ui.pick("walled");
  await ui.dialog.getByText("Confine walled?").waitFor();
  await ui.confirm("Confine");
  await ui.walls.getByText("1 of 2 confined").waitFor();

  const note = path.join(editor.env.HOME, "note");
  fs.writeFileSync(note, "mine\n");
  fs.writeFileSync(path.join(workspace, "job.sh"), "echo changed > ~/note\n");
  const job = { command: "sh job.sh", cwd: workspace };
  assert.match(await tool("run", job), /The walls blocked writing \S+note.*repeat shelld_run with `outside: true`/);
  await ui.row("sh job.sh", "blocked by the walls").waitFor();
  const outside = tool("run", { ...job, outside: true });
  await shown();
  assert.match(await ui.dialog.innerText(), /Run this once OUTSIDE the walls\?/);
  await ui.confirm("Yes");
  assert.match(await outside, /exit code 0.*It ran outside the walls/);
  assert.equal(fs.readFileSync(note, "utf8"), "changed\n");

  await ask("ls", { workspace, outside: true });
  const row = ui.row("OUTSIDE the walls: ls");
  await row.locator(".codicon-flame").waitFor();
  await ui.statusBarCount.getByText("1 outside").waitFor();
  const notification = ui.notification("⚠ OUTSIDE THE WALLS");
  await notification.waitFor();
  assert.deepEqual(await notification.locator("a[href]").allInnerTexts(), ["Deny"]);
  await ui.act(row, "Approve Once");
  assert.match(await ui.dialog.innerText(), /Run this OUTSIDE the walls\?/);
  await ui.confirm("Deny");

  const server = http.createServer((_, response) => response.end("served\n")).listen(0, "127.0.0.1");
  context.after(() => server.close());
  await once(server, "listening");
  const { port } = server.address();
  const fetching = run(`curl -s http://127.0.0.1:${port}/`, { workspace, until: "exit" });
  await ui.row(`connect to localhost:${port}`, "for curl -s").waitFor();
  await ui.answer(`“connect to localhost:${port}” for “curl -s http`, "Allow Once");
  assert.equal((await fetching).output, "served\n");

  await editor.shellctl("trust", "--confined");
  await ui.walls.getByText("Confined", { exact: true }).waitFor();
});
