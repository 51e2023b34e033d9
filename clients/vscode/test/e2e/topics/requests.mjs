import assert from "node:assert/strict";
import { until } from "../editor.mjs";
import { ask, editor, otherAgent, person, test, ui } from "../suite.mjs";

test("notifies of another agent's request, counts it, and saves a wider answer", async () => {
  const call = otherAgent("--reason", "It marks the end.", "touch shared");
  await ui.statusBarCount.getByText("1 to approve").waitFor();
  await until("one notification", async () => (await ui.notified()).length === 1);
  assert.match((await ui.notified())[0], /^shellctl in shop asks: “touch shared”.*need a look.*It marks the end\./);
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
  await editor.drive("command", "shelld.followLink", approval);
  await ui.answer("touch forged", "Deny");
  assert.equal((await call).code, 126);
});

test("shows a request as plain text, and a long one whole before it can be allowed", async () => {
  const command = "touch '[a](command:x) $(check) <b>c</b> \u202e'";
  const call = otherAgent(command);
  await ui.find("touch '[a]");
  for (const element of [
    ui.notification("touch '[a]").locator(".notification-list-item-message"),
    ui.row("touch '[a]").locator(".label-name"),
  ]) {
    assert.ok((await element.innerText()).replaceAll("\u200b", "").includes(command.replace("\u202e", "\\u{202e}")));
    assert.equal(await element.locator("a[href*='command:x'], b, .codicon").count(), 0);
  }
  await ui.statusBarCount.click();
  assert.ok((await ui.dialog.innerText()).includes(command.replace("\u202e", "\\u{202e}")));
  assert.equal(await ui.dialog.locator(".dialog-message-container").locator("a, b, .codicon").count(), 0);
  await ui.confirm("Deny");
  await call;

  const long = otherAgent(`echo${" padding".repeat(130)} tail\ntouch long`);
  await ui.find("padding");
  assert.deepEqual(await ui.notification("padding").locator("a[href], .monaco-button").allInnerTexts(), [
    "Review…",
    "Deny",
  ]);
  await ui.answer("padding", "Review…");
  await ui.page.locator(".part.editor .view-line", { hasText: /tail$/ }).waitFor();
  await editor.screenshot("long");
  await ui.answer("in its tab", "Allow Once");
  assert.equal((await long).code, 0);
  await ui.notification("in its tab").waitFor({ state: "detached" });
});

test("takes back a notification when its request ends, and says who denied it and why", async () => {
  const approval = await ask("touch '[unclosed'");
  await ui.find("unclosed");
  const links = ui.notification("unclosed").locator("a[href]");
  assert.match(await links.first().innerText(), /^Allow\sOnce$/);
  await person.call("approval.resolve", { approval, decision: "deny", reason: "Not today." });
  await ui.notification("unclosed").waitFor({ state: "detached" });
  await ui.row("unclosed", /denied by a person in colleague.*Not today\./).waitFor();
});

test("asks only about the long request whose tab was opened last", async () => {
  const approvals = [];
  // One request at a time, since the notification centre has room for only two entries.
  for (const name of ["first", "second"]) {
    approvals.push(await ask(`touch long-${name}${"\n:".repeat(12)}`));
    await ui.answer(`long-${name}`, "Review…");
    await ui.find(`Allow request ${approvals.at(-1)}`);
  }
  await ui.notification(`Allow request ${approvals[0]}`).waitFor({ state: "detached" });
  await ui.answer("in its tab", "Allow Once");
  await ui.row("long-second", "approved").waitFor();
  await ui.row("long-first", "awaiting approval").waitFor();
});
