import assert from "node:assert/strict";
import { ask, editor, person, requests, test, ui } from "../suite.mjs";

const open = async () => (await requests()).map((request) => request.actions[0].command);

/** Clicks twice on one spot. The second click comes as soon as `isReplaced` holds, when something else is there. */
async function clickTwice(target, isReplaced) {
  const { x, y, width, height } = await target.boundingBox();
  await ui.page.mouse.click(x + width / 2, y + height / 2);
  await isReplaced();
  await ui.page.mouse.move(x + width / 2 + 1, y + height / 2);
  await ui.page.mouse.click(x + width / 2, y + height / 2);
}

const ignored = () => ui.page.locator(".statusbar").getByText("ignored a repeated click");
/** A second click is ignored, or on a slow machine opens the request that it hit. */
const refusal = () => ignored().or(ui.dialog).first().waitFor();

test("answers only one row at a double click", async () => {
  for (const name of ["a", "b"]) await ask(`touch row-${name}`);
  const button = await ui.rowButton(ui.row("touch row-a"), "Approve Once");
  await clickTwice(button, () => ui.waitForTopRows(/touch row-b/));
  await refusal();
  assert.deepEqual(await open(), ["touch row-b"]);
});

test("answers only one notification at a double click", async () => {
  await ignored().waitFor({ state: "hidden" });
  for (const name of ["a", "b"]) await ask(`touch note-${name}`);
  await ui.find("note-b");
  // The newest is on top, and drops into the place of the one below it.
  const link = await ui.choice("note-a", "Allow Once");
  await clickTwice(link, () => ui.notification("note-a").waitFor({ state: "detached" }));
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
  // The page clicks by itself, so that the click is as early on a slow machine.
  const clicking = ui.page.waitForFunction(`(link => (link?.click(), link))(
    document.querySelector('.notification-list-item a[href^="command:shelld"]'))`);
  await ask("touch sudden");
  await clicking;
  await ui.dialog.getByText("your click answered nothing").waitFor();
  await ui.page.keyboard.press("Enter");
  await ui.dialog.getByText("too soon to count").waitFor();
  assert.deepEqual(await open(), ["touch sudden"]);
  await editor.atRest();
  await ui.page.keyboard.press("Enter");
  await ui.row("touch sudden", "approved").waitFor();
});

test("asks again about a row that has moved up because another request ended", async () => {
  const first = await ask("touch gone");
  await ask("touch moved");
  const { x, y } = await (await ui.rowButton(ui.row("touch gone"), "Approve Once")).boundingBox();
  await person.call("approval.resolve", { approval: first, decision: "deny" });
  await ui.waitForTopRows(/touch moved/);
  await ui.page.mouse.click(x + 8, y + 8);
  await ui.dialog.getByText("your click answered nothing").waitFor();
  assert.deepEqual(await open(), ["touch moved"]);
});
