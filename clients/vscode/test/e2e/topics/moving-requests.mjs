import assert from "node:assert/strict";
import { ask, editor, person, requests, test, ui } from "../suite.mjs";

const open = async () => (await requests()).map((request) => request.actions[0].command);

const ALLOW_LINK = 'a[href^="command:shelld"]';
const APPROVE_BUTTON = '[aria-label="Approve Once"]';
const TOP_ROW = '.monaco-list-row[data-index="0"]';
const ignored = () => ui.page.locator(".statusbar").getByText("ignored a repeated click");
/** A second click is ignored, or on a slow machine opens the request that it hit. */
const refusal = () => ignored().or(ui.dialog).first().waitFor();

test("answers only one row at a double click", async () => {
  for (const name of ["a", "b"]) await ask(`touch row-${name}`);
  const button = await ui.rowButton(ui.row("touch row-a"), "Approve Once");
  await Promise.all([ui.pounce("click", TOP_ROW, "touch row-b", APPROVE_BUTTON), button.click()]);
  await refusal();
  assert.deepEqual(await open(), ["touch row-b"]);
});

test("answers only one notification at a double click", async () => {
  await ignored().waitFor({ state: "hidden" });
  for (const name of ["a", "b"]) await ask(`touch note-${name}`);
  await ui.find("note-b");
  const link = await ui.choice("note-a", "Allow Once");
  // The other drops into its place.
  const second = ui.pounce("click", ".notifications-center", /^(?!.*note-a).*note-b/s, ALLOW_LINK);
  await Promise.all([second, link.click()]);
  await refusal();
  assert.deepEqual(await open(), ["touch note-b"]);
});

test("keeps a request's row in place when another arrives", async () => {
  await ask("touch early");
  const button = await ui.rowButton(ui.row("touch early"), "Approve Once");
  await ask("git push --force");
  await ui.waitForTopRows(/touch early/, /git push --force/);
  await button.click();
  await ui.row("touch early", "approved").waitFor();
  assert.deepEqual(await open(), ["git push --force"]);
});

test("asks again about a notification that has only just come, and takes no held key for an answer", async () => {
  await editor.atRest();
  await Promise.all([
    ui.enterAtOnceIn("your click answered nothing"),
    ui.pounce("click", ".notification-list-item", "touch sudden", ALLOW_LINK),
    ask("touch sudden"),
  ]);
  await ui.dialog.getByText("too soon to count").waitFor();
  assert.deepEqual(await open(), ["touch sudden"]);
  await editor.atRest();
  await ui.page.keyboard.press("Enter");
  await ui.row("touch sudden", "approved").waitFor();
});

test("asks again about a row that has moved up because another request ended", async () => {
  const first = await ask("touch gone");
  await ask("touch moved");
  await ui.waitForTopRows(/touch gone/, /touch moved/);
  await editor.atRest();
  await Promise.all([
    ui.pounce("click", TOP_ROW, "touch moved", APPROVE_BUTTON),
    person.call("approval.resolve", { approval: first, decision: "deny" }),
  ]);
  await ui.dialog.getByText("your click answered nothing").waitFor();
  assert.deepEqual(await open(), ["touch moved"]);
});
