import assert from "node:assert/strict";
import { editor, person, run, sessionOf, test, tool, ui, write } from "../suite.mjs";

/** Reads single keys, as `npm login` does, until it has been given the password. */
const RAW_PROMPT = String.raw`stty -icanon -echo
while printf '%s ' "$1"; read -r word; [ "$(printf %s "$word" | tr a-z A-Z)" != OPENSESAME ]; do
  printf '\nWrong password.\n'
done
printf '\nwelcome\n'`;

async function assertWelcomed(session) {
  const output = await tool("read", { session, cursor: 0, until: "exit", wait_ms: 100_000 });
  assert.match(output, /exit code 0[^]*welcome/);
  const { entries } = await person.call("audit.list", { session });
  assert.doesNotMatch(output + JSON.stringify(entries) + editor.log(), /opensesame/);
  assert.equal(
    entries
      .map(({ action }) => action.text ?? "")
      .join("")
      .trim(),
    "",
  );
}

test("takes a password in a masked box, and again after a typo", async () => {
  const reply = await tool("run", { command: "sh login.sh", wait_ms: 100_000 });
  assert.match(reply, /waiting for a password/);
  await ui.answer("asks for a password", "Enter Password…");
  for (const [prompt, word] of [
    ["Password 1:", "typo"],
    ["Password 2:", "opensesame"],
  ]) {
    assert.equal(await ui.input(prompt).getAttribute("type"), "password");
    await ui.enter(prompt, word);
  }
  await assertWelcomed(sessionOf(reply));
});

test("takes a password for a raw-mode prompt, and says that it was wrong", async () => {
  write("raw.sh", RAW_PROMPT);
  const { session } = await run("sh raw.sh Password:");
  await ui.answer("in shop asks for a password", "Enter Password…");
  await ui.enter("Password:", "typo");
  await ui.input("Wrong password.").waitFor();
  await editor.screenshot("password");
  await ui.enter("Wrong password.", "opensesame");
  await assertWelcomed(session);
});

test("takes a password for a prompt that names none", async () => {
  write("raw.sh", RAW_PROMPT);
  const { session } = await run("sh raw.sh 'Say it:'");
  await ui.choose(ui.row("Say it", "waiting for input"), "Enter Password…");
  await ui.enter("Say it:", "opensesame");
  await assertWelcomed(session);
});

test("records no password that is typed in a terminal, and takes back its notification", async () => {
  write("raw.sh", RAW_PROMPT);
  const { session } = await run("sh raw.sh Passphrase:");
  await ui.notification("asks for a password").waitFor();
  await ui.act(ui.row("Passphrase", "waiting for a password"), "Open in Terminal");
  await ui.line("Passphrase:").waitFor();
  await ui.typeInTerminal("opensesame\n");
  await assertWelcomed(session);
  await ui.notification("asks for a password").waitFor({ state: "detached" });
});

test("sends no password to an ordinary prompt that has followed on the same line", async () => {
  write("next.sh", `stty -echo; printf 'Word: '; read -r _; stty echo; read -r text; echo "got $text"`);
  const { workspace } = editor;
  const { session } = await run("sh next.sh");
  await ui.answer("asks for a password", "Enter Password…");
  await ui.input("Word:").waitFor();
  await person.send({ workspace, session, text: "given elsewhere", secret: true, enter: true });
  await ui.row("sh next.sh", "waiting for input").waitFor();
  await ui.enter("Word:", "opensesame");
  await ui.find("the password was not sent");
  assert.doesNotMatch((await person.read({ workspace, session, cursor: 0 })).output, /got/);
});
