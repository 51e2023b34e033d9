import assert from "node:assert/strict";
import { editor, exists, runs, shown, test, tool, ui } from "../suite.mjs";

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
  await ui.row("touch refused", "denied by a person in vscode").waitFor();
  assert.ok(!exists("refused"));
  assert.deepEqual(await ui.notified(), []);
});

test("withdraws the request of a cancelled call, whatever its dialog is told later", async () => {
  const call = assert.rejects(tool("run", { command: "touch late" }), /Canceled/);
  await shown();
  await editor.drive("cancelTools");
  await call;
  await ui.row("touch late", /not run.*withdrawn/).waitFor();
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

test("takes a second press of Enter for no answer to the next confirmation", async () => {
  const first = tool("run", { command: "touch one" });
  await shown();
  const second = tool("run", { command: "touch two" });
  await shown(1);
  await Promise.all([ui.enterAtOnceIn("touch two"), ui.page.keyboard.press("Enter")]);
  assert.match(await first, /exit code 0/);
  await ui.answer("touch two", "Deny");
  assert.match(await second, /^Denied/);
});
