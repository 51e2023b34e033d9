// An agent's own shell tool runs each command in shelld, and behaves as it does without shelld.

import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROUTED, claudeCode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { write } from "./files.js";
import { initProject } from "./project.js";

const ZSH = "/usr/bin/zsh";
const START_UP_FILE = "alias greet='echo hello from an alias'\ntwice() { echo $(($1 * 2)); }\n";
const QUOTED = `cat <<'END' > quoted.txt
it's "$HOME" \\n
)
END
printf '%s|' "two  words" 'a'"'"'b' \\$x é >> quoted.txt`;

for (const agent of ROUTED) {
  test(`${agent.name} runs commands in shelld`, async (t) => {
    const project = initProject(t, agent, { user: { allowAll: true } });
    const sub = join(project.workspace, "sub folder");
    project.write("sub folder/file", "");
    write(project.home, ".bashrc", START_UP_FILE);
    assert.match(project.cli("doctor"), /^ok +agents .*working/m);
    const chat = await converse(t, project);
    const commands = [];
    const shell = (command, more) => {
      commands.push(command);
      return chat.shell(command, more);
    };
    const lastRun = () => project.history().at(-1);

    await t.test("also when the daemon is down", async () => {
      project.cli("daemon", "stop");
      const told = await shell("printenv SHELLD_SESSION");
      assert.ok(told.includes(lastRun().session), told);
    });

    await t.test("with both streams in order", async () => {
      assert.match(await shell("echo one; echo two >&2; echo three; echo four >&2"), /one\ntwo\nthree\nfour/);
    });

    await t.test("with the exit code", async () => {
      assert.match(await shell("echo failing; exit 23"), /code:? 23\b/i);
      assert.equal(lastRun().exit_code, 23);
    });

    await t.test("with the end of a long output", async () => {
      assert.match(await shell("seq 3000; echo the e''nd"), /2999\n3000\nthe end/);
    });

    await t.test("with the shell's own message for a missing program", async () => {
      assert.match(await shell("no-such-program"), /no-such-program: command not found/);
      assert.equal(lastRun().exit_code, 127);
    });

    await t.test("with a here-document and quotes, exactly once", async () => {
      await shell(QUOTED);
      assert.equal(project.read("quoted.txt"), `it's "$HOME" \\n\n)\ntwo  words|a'b|$x|é|`);
      await shell("echo line >> lines.txt # it's a comment");
      assert.equal(project.read("lines.txt"), "line\n");
    });

    await t.test("with the agent's variables, and no input to wait for", async () => {
      assert.ok((await shell("cat; printenv TMPDIR")).includes(project.env.TMPDIR));
    });

    if (agent === claudeCode) {
      await t.test("with the user's aliases and functions", async () => {
        assert.match(await shell("greet; twice 21"), /hello from an alias\n42/);
      });
    }

    await t.test("in the folder that the model chose", async () => {
      if (agent === claudeCode) await shell("cd 'sub folder'");
      const told = await shell("pwd", agent.folderArgument && { [agent.folderArgument]: sub });
      assert.ok(told.includes(sub), told);
      assert.equal(lastRun().cwd, sub);
    });

    await t.test("and not at all while the daemon cannot start", async () => {
      const settings = join(project.env.SHELLD_HOME, "config.toml");
      project.cli("daemon", "stop");
      writeFileSync(settings, "not TOML");
      const told = await chat.shell("mkdir unguarded");
      rmSync(settings);
      assert.ok(!existsSync(join(sub, "unguarded")) && !project.has("unguarded"), told);
      assert.match(told, /shellctl doctor|config\.toml/);
    });

    await chat.end();

    await t.test("and the history has each command once, as the model wrote it", () => {
      const rows = project.history().map((run) => [run.client, run.command]);
      const expected = commands.map((command) => [agent.name, command]);
      assert.deepEqual(rows, expected);
    });
  });
}

const skip = !existsSync(ZSH) && !process.env.CI && "zsh is not installed";
test("claude-code runs commands in zsh, with the user's aliases and functions", { skip }, async (t) => {
  const project = initProject(t, claudeCode, { user: { allowAll: true } });
  project.env.SHELL = ZSH;
  write(project.home, ".zshrc", START_UP_FILE);
  const chat = await converse(t, project);
  const command = "echo $ZSH_NAME; greet; twice 21";
  assert.match(await chat.shell(command), /zsh\nhello from an alias\n42/);
  assert.equal(project.history().at(-1).command, command);
  await chat.end();
});
