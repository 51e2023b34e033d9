import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { until } from "../editor.mjs";
import { editor, exists, file, folder, person, run, test, ui, write } from "../suite.mjs";

const numbers = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");
const read = (name) => fs.readFileSync(file(name), "utf8");
const fileRow = (name) => ui.rows.filter({ hasText: name }).and(ui.page.locator('[aria-level="2"]'));

async function diffOf(name) {
  await editor.drive("command", "workbench.action.closeAllEditors");
  await ui.open(fileRow(name));
  return until(`the diff of ${name}`, async () => {
    const texts = await editor.drive("tabTexts");
    return texts.length === 2 && texts;
  });
}

async function dialogText(question) {
  await ui.dialog.getByText(question).waitFor();
  return ui.dialog.innerText();
}

test("lists a command's files, and opens each kind in the editor's diff", async () => {
  const odd = "a $(check) #?%20 é\n.txt";
  const files = { "edited.txt": numbers(40), "moved.txt": "kept", "large.txt": numbers(150_000), [odd]: "odd\n" };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(file(name), text);
  const script = [
    "sed -i 's/^line 20$/twenty/' edited.txt large.txt",
    "mv moved.txt renamed.txt",
    String.raw`printf 'a\0b' > image.bin`,
    `echo more >> '${odd}'`,
  ];
  write("change.sh", script.join("\n"));
  await run("sh change.sh");
  // A later edit is no part of the command's diff.
  write("edited.txt", "mine");
  const row = ui.row("sh change.sh", "6 files");
  await ui.expand(row);

  assert.deepEqual(await diffOf("edited.txt"), [numbers(40), numbers(40).replace("line 20", "twenty")]);
  assert.deepEqual(await diffOf("moved.txtdeleted"), ["kept", ""]);
  assert.deepEqual(await diffOf("renamed.txtadded"), ["", "kept"]);
  assert.deepEqual(await diffOf("#?%20 é\\n.txt"), ["odd\n", "odd\nmore\n"]);
  assert.match((await diffOf("large.txt"))[1], /^⋯ from line 1 ⋯\n[^]*line 19\ntwenty\n[^]*line 120\n$/);
  await ui.open(fileRow("image.bin"));
  await ui.notification("image.bin was added, but it is not text").waitFor();

  await ui.act(row, "Show Changes");
  await ui.page.locator(".multiDiffEntry", { hasText: "edited.txt" }).getByText("twenty").waitFor();
  await editor.screenshot("changes");
  fs.rmSync(file("large.txt"));
});

test("shows a change of line endings, and says that a deleted file is too large", async () => {
  fs.writeFileSync(file("dos.txt"), "a\r\nb\r\n");
  fs.writeFileSync(file("huge.txt"), numbers(150_000));
  write("convert.sh", String.raw`printf 'a\nb\n' > dos.txt; rm huge.txt`);
  await run("sh convert.sh");
  const row = ui.row("sh convert.sh", "2 files");
  await ui.expand(row);
  assert.deepEqual(await diffOf("dos.txt"), ["a␍\nb␍\n", "a\nb\n"]);
  assert.deepEqual(await diffOf("huge.txt"), ["[The rest of this change is too large to show.]\n", ""]);
  await ui.expand(row);
});

test("shows the latest changes each time that an undo back to a command is previewed", async () => {
  write("growing.txt", "0");
  let text = "0\n";
  for (const number of [1, 2]) {
    await run(`echo ${number} >> growing.txt`);
    text += `${number}\n`;
    await ui.row(`echo ${number} >> growing.txt`, "1 file").waitFor();
    await ui.choose(ui.row("echo 1 >> growing.txt"), "Undo Back to Here…");
    await ui.confirm("Show Changes");
    await until("the latest diff", async () => (await editor.drive("tabTexts"))[1] === text);
  }
});

test("lists more files than a row names, and undoes one of them", async () => {
  await run("mkdir many && for n in $(seq 10 34); do echo > many/$n; done");
  const row = ui.row("mkdir many", "25 files");
  await ui.expand(row);
  await ui.rows.and(ui.page.locator('[aria-level="2"][aria-setsize="25"]')).first().waitFor();
  await ui.openDialog(fileRow("10added"), "Undo…");
  assert.match(await dialogText("Undo this command?"), /\n\nRemove many\/10\n\n/);
  await ui.confirm("Undo");
  await until("the file to go", () => !exists("many/10"));
  assert.ok(exists("many/11"));
  await ui.expand(row);
});

test("previews an undo, and again if more has changed meanwhile", async () => {
  write("doomed.txt", "precious");
  await run("rm doomed.txt");
  await run("echo 1 > second.txt");
  await ui.choose(ui.row("rm doomed.txt", "1 file"), "Undo Back to Here…");
  assert.match(await dialogText("Undo 2 commands"), /Restore doomed\.txt\nRemove second\.txt/);
  await editor.screenshot("undo");
  await run("echo 1 > third.txt");
  await ui.confirm("Undo");
  assert.match(await dialogText("changed meanwhile. Undo 3 commands"), /Remove third\.txt/);
  assert.ok(!exists("doomed.txt"));
  await ui.confirm("Undo");
  await ui.row("undo since", "3 files").waitFor();
  assert.deepEqual([read("doomed.txt"), exists("second.txt"), exists("third.txt")], ["precious\n", false, false]);
});

test("explains a conflict, and undoes the other files across a restart of the daemon", async () => {
  for (const name of ["clash.txt", "calm.txt"]) write(name, "first");
  await run("echo second | tee clash.txt calm.txt");
  write("clash.txt", "third");
  await ui.openDialog(ui.row("echo second", "2 files"), "Undo…");
  assert.match(await dialogText("later edits conflict"), /would lose that:\nclash\.txt/);
  await editor.screenshot("conflict");
  await ui.confirm("Undo the Other Files…");
  assert.match(await dialogText("Undo this command?"), /\n\nRevert calm\.txt\n\n/);
  await editor.query("daemon", "restart");
  await ui.confirm("Undo");
  await until("the undo", () => read("calm.txt") === "first\n");
  assert.equal(read("clash.txt"), "third\n");
});

test("offers to go back past a later commit that is in the way", async () => {
  const workspace = folder("project");
  const git = (...args) => execFileSync("git", args, { cwd: workspace, env: editor.env, encoding: "utf8" });
  const commit = (name) => `echo 1 > ${name} && git add . && git commit -qm ${name}`;
  git("init", "-q");
  for (const key of ["user.name", "user.email"]) git("config", key, "test");
  git("commit", "-q", "--allow-empty", "-m", "start");
  await editor.drive("setOtherFolders", [workspace]);
  for (const name of ["one", "two"]) await person.run({ workspace, command: commit(name), base_env: editor.env });
  await ui.row("echo 1 > two", "1 file and git's state").waitFor();
  await ui.openDialog(ui.row("echo 1 > one"), "Undo…");
  assert.match(await dialogText("later edits conflict"), /git's own state/);
  await ui.confirm("Undo Back to Here…");
  assert.match(await dialogText("Undo 2 commands"), /Remove one\nRemove two\nPut back HEAD/);
  await ui.confirm("Undo");
  await ui.row("project › undo since", "2 files").waitFor();
  assert.equal(git("log", "--format=%s") + git("status", "--short"), "start\n");
});
