// A git repository, a scratch daemon, and a user who has one agent.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { write } from "./files.js";
import { testDaemon } from "./test-daemon.js";

export const DENIAL_REASON = "Only people touch files here";

const RULES = `
[[rule]]
command = "touch"
decision = "deny"
reason = "${DENIAL_REASON}"

[[rule]]
command = "mkfifo"
decision = "ask"
`;

/** The policy denies `touch` and asks about `mkfifo`. agents/index.js describes `user`. */
export function testProject(t, agent, { profile = "open", user = {} } = {}) {
  // The agent must end before the daemon, or it could start another. Hooks run in the order of these calls.
  const endings = [];
  t.after(() => Promise.all(endings.map((end) => end())));
  const daemon = testDaemon(t);
  const { root, home, workspace, env } = daemon;

  env.SHELL = "/bin/bash";
  env.TMPDIR = join(root, "tmp");
  env.PATH += `:${dirname(process.execPath)}`;
  mkdirSync(env.TMPDIR);
  execFileSync("git", ["init", "--quiet", workspace], { env });
  const setProfile = (name) => write(env.SHELLD_HOME, "policy.toml", `profile = "${name}"\n${RULES}`);
  setProfile(profile);
  agent.configure(home, user);

  return {
    ...daemon,
    agent,
    user,
    setProfile,
    beforeEnd: (end) => endings.push(end),
    has: (name) => existsSync(join(workspace, name)),
    read: (name) => readFileSync(join(workspace, name), "utf8"),
    write: (name, content) => write(workspace, name, content),
    /** Oldest first. */
    history: () => daemon.json("history").runs.reverse(),
  };
}

export function initProject(t, agent, options) {
  const project = testProject(t, agent, options);
  project.cli("init", agent.name);
  return project;
}
