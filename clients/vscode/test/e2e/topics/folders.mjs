import assert from "node:assert/strict";
import fs from "node:fs";
import { execFileSync } from "node:child_process";
import { until } from "../editor.mjs";
import { ask, editor, folder, person, run, test, tool, ui } from "../suite.mjs";

function repository(name) {
  const path = folder(name);
  execFileSync("git", ["init", "-q", path], { env: editor.env });
  return path;
}

test("names the folder of each request, row and session, and saves a grant in the right one", async () => {
  const [api, web] = [folder("api"), folder("web $(check) [a](command:x)")];
  await editor.drive("setOtherFolders", [api, web]);
  for (const workspace of [editor.workspace, api, web]) await ask("unknown-twin", { workspace });
  await ui.waitForTopRows(/^shop › unknown-twin/, /^api › unknown-twin/, /^web \$.\(check\) \[a\].\(command:x\) › /);
  await until("three notifications", async () => (await ui.notified()).length === 3);
  await ui.answer("in api asks", "This Workspace");
  await ui.row("api › unknown-twin", "approved").waitFor();
  const { grants } = await person.call("grants.list", {});
  const saved = grants.filter((grant) => grant.rule.pattern === "unknown-twin");
  assert.deepEqual(
    saved.map((grant) => grant.workspace),
    [api],
  );

  assert.match(await tool("create", { name: "server", cwd: "../api" }), /is ready/);
  await ui.session("api › server").waitFor();
  assert.match(await tool("run", { session: "server", command: "unknown-twin" }), /exit code 127/);
  assert.match(await tool("list"), /\(server\): idle/);

  await editor.drive("setOtherFolders", [api]);
  await ui.statusBarCount.getByText("1 to approve").waitFor();
  await ui.notification("in web").waitFor({ state: "detached" });
});

test("shows what happens below a folder, and nothing from beside it", async () => {
  const parent = folder("parent");
  const [inner, plain, beside] = [repository("parent/inner"), folder("parent/plain/deep"), folder("parent-beside")];
  await run("echo earlier", { workspace: inner });
  await assert.rejects(run("mkfifo refused", { workspace: plain }));
  await editor.drive("setOtherFolders", [parent]);
  await ui.row("parent/inner › echo earlier").waitFor();
  await ui.row("parent/plain/deep › mkfifo refused").waitFor();

  await ask("touch unrelated", { workspace: beside });
  await ask("touch below", { workspace: folder("parent/later") });
  await ui.waitForTopRows(/^parent\/later › touch below/);
  assert.equal(await ui.row("touch unrelated").count(), 0);
  await ui.answer("in parent/later asks", "Deny");
  await ui.row("touch below", "denied").waitFor();

  fs.rmSync(plain, { recursive: true });
  await editor.drive("setOtherFolders", [parent, inner]);
  await ui.row(/^inner › echo earlier/).waitFor();
});

test("shows the repository that holds an open folder", async () => {
  const whole = repository("whole");
  await editor.drive("setOtherFolders", [folder("whole/part")]);
  await run("echo above", { workspace: whole });
  await ui.row("whole › echo above").waitFor();
});

test("keeps the tools working when one of the open folders has been removed", async () => {
  const removed = folder("removed");
  await editor.drive("setOtherFolders", [removed]);
  fs.rmSync(removed, { recursive: true });
  await tool("create", { name: "survivor" });
  assert.match(await tool("run", { session: "survivor", command: "true" }), /exit code 0/);
  assert.match(await tool("list"), /\(survivor\): idle/);
});

test("shows where a request would run, and asks again from a row if that is beyond its workspace", async () => {
  const cwd = folder("elsewhere");
  await ask("touch there", { cwd });
  await ui.act(ui.row("touch there", `at ${cwd}`), "Approve Once");
  await ui.dialog.getByText(`Folder: ${cwd}`).waitFor();
  await ui.confirm("Deny");
  await ui.row("touch there", "denied").waitFor();
});
