import assert from "node:assert/strict";
import { editor, test, tool, ui } from "../suite.mjs";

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
    changes: "undo",
  };
  await setAll(false, ...[...Object.keys(features), "tools"].map((name) => `${name}.enabled`));
  for (const name of Object.values(features))
    await assert.rejects(editor.drive("command", `shelld.${name}`), /not found/);
  await assert.rejects(tool("list"), /does not have an implementation/);
  await setAll(false, "walls.statusBar");
  await ui.walls.waitFor({ state: "hidden" });
  const row = ui.row("touch quiet", "exit 0");
  await row.getByLabel("Send to Chat").waitFor({ state: "detached" });
  await setAll(false, "view.enabled");
  await row.waitFor({ state: "hidden" });

  await setAll(true, ...[...Object.keys(features), "view", "tools"].map((name) => `${name}.enabled`));
  await setAll(true, "approvals.confirmation", "walls.statusBar");
  await editor.drive("command", "shelld.runs.focus");
  await row.waitFor();
  assert.equal(await tool("list"), "There are no sessions.");
});
