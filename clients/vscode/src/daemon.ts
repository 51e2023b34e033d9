/** The window's connections to the daemon, and what it gives a new session. */

import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { Client, connect } from "shelld";
import * as vscode from "vscode";
import { isOn } from "./settings";

export const AGENT_NAME = "vscode-chat";
const PERSON_NAME = "vscode";

export class Daemon {
  /** For all that a model asks for. The daemon judges it, and lets it approve nothing. */
  readonly agent: Client;
  /** Only for what the person does themselves. */
  readonly person: Client;
  /** For the events of all workspaces. As a person, it would stop the desktop's notifications for every one of them. */
  readonly watcher: Client;
  /** For following output, which is no reason to start a daemon that somebody has stopped. */
  readonly reader = new Client({ name: PERSON_NAME, start: false });

  constructor() {
    const options = { start: isOn("daemon.autoStart"), program: program("shelld") };
    this.agent = new Client({ ...options, name: AGENT_NAME, role: "agent" });
    this.person = new Client({ ...options, name: PERSON_NAME, role: "person" });
    this.watcher = new Client({ ...options, name: PERSON_NAME, role: "agent" });
  }

  /** Starts the daemon whatever `autoStart` says. */
  async start(): Promise<void> {
    const starter = await connect({ name: PERSON_NAME, program: program("shelld") });
    starter.disconnect();
    await this.watcher.connect();
  }

  dispose(): void {
    for (const client of [this.agent, this.person, this.watcher, this.reader]) client.disconnect();
  }
}

/** A path in the configured folder, or else the bare name, to be looked for on PATH. */
function program(name: string): string {
  const folder = vscode.workspace.getConfiguration("shelld").get<string>("daemon.folder");
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return folder ? join(folder.replace(/^~(?=$|[/\\])/, homedir), file) : file;
}

/** A relative path is never taken, since it could name a file of the workspace. */
export function findProgram(name: "shelld" | "shellctl"): string | undefined {
  const wanted = program(name);
  const paths = isAbsolute(wanted)
    ? [wanted]
    : (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, wanted));
  return paths.find((path) => isAbsolute(path) && isExecutable(path));
}

export function requireProgram(name: "shellctl"): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} was not found; install it on PATH, or set shelld.daemon.folder`);
  return path;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The user's environment, less what only concerns the extension host and would mislead other programs. */
export function baseEnvironment(): Record<string, string> {
  const hostOnly = /^(ELECTRON_|VSCODE_(?!IPC_HOOK_CLI$|PORTABLE$))/;
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (!hostOnly.test(name)) env[name] = value ?? "";
  }
  return env;
}
