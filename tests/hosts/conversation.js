// One run of a real agent, in which the test plays the model. Starting an agent takes seconds, so several
// subtests share a conversation.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";

import { startModel } from "./model/server.js";
import { WAIT_TIMEOUT_MS } from "./test-daemon.js";

const PROMPT = "Do as you see fit.";
const POLL_MS = 200;
const LOG_CHARACTERS = 3000;

function textOf(result) {
  return Array.isArray(result) ? result.map((part) => part.text).join("\n") : result;
}

/** Gives an agent's program only where it cannot reach the network. */
export function offlineProgram(agent) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this through ./loopback-only");
  return join(import.meta.dirname, "node_modules", agent.program);
}

function onTerminal(words) {
  const quoted = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  return ["script", "--quiet", "--command", `stty cols 120 rows 50 && exec ${quoted}`, "/dev/null"];
}

function startAgent(project, { args, env, needsTerminal }) {
  const words = [offlineProgram(project.agent), ...args];
  const [program, ...rest] = needsTerminal ? onTerminal(words) : words;
  const stdin = project.user.isPresent ? "pipe" : "ignore";
  const options = { cwd: project.workspace, detached: true, stdio: [stdin, "pipe", "pipe"] };
  const child = spawn(program, rest, { ...options, env: { ...project.env, ...env } });
  const running = { child, log: "", exited: once(child, "exit") };
  for (const output of [child.stdout, child.stderr]) output.on("data", (bytes) => (running.log += bytes));
  running.signal = (name) => {
    try {
      process.kill(-child.pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  project.beforeEnd(async () => {
    running.signal("SIGKILL");
    await running.exited;
    child.stdout.destroy();
    child.stderr.destroy();
  });
  return running;
}

/** Starts the project's agent, and returns once it has asked the model for the first time. */
export async function converse(t, project) {
  const { agent, user } = project;
  const model = await startModel(t, agent.api);
  const running = startAgent(project, agent.launch({ url: model.url, prompt: PROMPT, user }));

  const person = { agrees: false, questions: [] };
  function ask(from, details) {
    person.questions.push({ from, details });
    return person.agrees;
  }
  if (user.isPresent) {
    const { workspace } = project;
    agent.attend(running.child, { prompt: PROMPT, workspace, ask: (details) => ask(agent.name, details) });
  }

  const lastOutput = () => stripVTControlCharacters(running.log).slice(-LOG_CHARACTERS);
  const fail = (what) => assert.fail(`${agent.name} ${what}. It printed:\n${lastOutput()}`);
  const hang = () => sleep(WAIT_TIMEOUT_MS, null, { ref: false }).then(() => fail("hangs"));
  const nextTurn = () => Promise.race([model.nextTurn(), running.exited.then(() => fail("has exited")), hang()]);

  let turn = await nextTurn();
  let calls = 0;

  /** Calls a tool, and returns what the model is told, if anything. */
  async function attempt(name, args) {
    const id = `call_${++calls}`;
    turn.answer(agent.api.call(id, name, args));
    turn = await nextTurn();
    return textOf(agent.api.result(turn.request, id));
  }

  const call = async (name, args) => (await attempt(name, args)) ?? fail(`gave no result for ${name}`);

  function shell(command, more) {
    const [name, args] = agent.shellCall(command);
    return call(name, { ...args, ...more });
  }

  /** Runs a command while the user gives one answer to every question, be it the agent's or shelld's. */
  async function shellWithAnswer(command, agrees) {
    Object.assign(person, { agrees, questions: [] });
    // Gemini drops a call that the user has refused from the conversation, so there may be no result.
    const result = attempt(...agent.shellCall(command));
    while ((await Promise.race([result, sleep(POLL_MS, null)])) === null) {
      for (const request of project.json("approvals").approvals) {
        project.cli(ask("shelld", request) ? "approve" : "deny", request.approval);
      }
    }
    return { told: await result, questions: person.questions };
  }

  return {
    call,
    shell,
    received: model.received,
    toolNames: () => agent.api.toolNames(turn.request),
    terminal: (verb, args) => call(agent.mcpTool("shelld", `terminal_${verb}`), args),

    shellWithAnswer,
    /** An open request of shelld's would hold the call for long. */
    shellRefusing: async (command) => (await shellWithAnswer(command, false)).told,

    /** Starts a command, and does what Ctrl-C would once `started` has returned. */
    async interruptDuring(command, started) {
      turn.answer(agent.api.call("call_last", ...agent.shellCall(command)));
      await started();
      running.signal("SIGINT");
    },

    async end() {
      turn.answer(agent.api.say("Done."));
      const [code] = await Promise.race([running.exited, hang()]);
      if (code !== 0) fail(`exited with ${code}`);
    },
  };
}
