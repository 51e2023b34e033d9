/** Says in the status bar whether commands in the window's folders run inside walls, and turns that on. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Client, Confinement } from "shelld";
import * as vscode from "vscode";
import { command } from "./commands";
import { baseEnvironment, requireProgram } from "./daemon";
import type { Steadiness } from "./steadiness";
import type { Store } from "./store";
import { counted, label, messageOf, oneLine } from "./text";

/** No event tells of an edit to the policy, so it is looked at this often. */
const POLL_MS = 5000;
const TRUST_TIMEOUT_MS = 30_000;
const MAX_WORKSPACES = 64;
const CONFINE = { title: "Confine" };
const MEANING =
  "Inside the walls, commands can write only in this folder, and cannot read your secrets. " +
  "Most run without a question. A new host, or a way out, asks first.";

export class Walls {
  readonly #item = vscode.window.createStatusBarItem("shelld.walls", vscode.StatusBarAlignment.Left, -1);
  /** Absent while there is no daemon, or one of a release without walls. */
  #machine?: Confinement;
  #isConfined = new Map<string, boolean>();
  #latestLook?: symbol;

  constructor(
    private readonly reader: Client,
    private readonly store: Store,
    private readonly steadiness: Steadiness,
  ) {
    this.#item.name = "shelld Walls";
    this.#item.command = "shelld.confine";
  }

  register(): vscode.Disposable {
    return command("confine", () => this.#offer());
  }

  showInStatusBar(): vscode.Disposable[] {
    let lookedAt = "";
    const lookIfChanged = () => {
      const present = JSON.stringify([this.store.status, this.store.workspaces()]);
      if (present !== lookedAt) void this.#lookAndDraw();
      lookedAt = present;
    };
    const timer = setInterval(() => {
      // On a machine that cannot confine, each look would make the daemon try anew.
      if (this.#machine?.available !== false) void this.#lookAndDraw();
    }, POLL_MS);
    const stop = () => {
      clearInterval(timer);
      this.#latestLook = undefined;
      this.#item.hide();
    };
    lookIfChanged();
    return [this.store.onDidChange(lookIfChanged), { dispose: stop }];
  }

  dispose(): void {
    this.#item.dispose();
  }

  async #lookAndDraw(): Promise<void> {
    const look = Symbol();
    this.#latestLook = look;
    await this.#look().catch(() => (this.#machine = undefined));
    if (this.#latestLook === look) this.#draw();
  }

  async #look(): Promise<void> {
    const isConnected = this.store.status === "connected";
    this.#machine = isConnected ? (await this.reader.call("daemon.info", {})).confinement : undefined;
    if (!this.#machine) return;
    const isConfined = new Map<string, boolean>();
    const action = { kind: "command", command: "true" } as const;
    for (const workspace of this.store.workspaces().slice(0, MAX_WORKSPACES)) {
      // A folder that has been removed is left out.
      const verdict = await this.reader.call("approval.check", { workspace, action, confined: true }).catch(() => null);
      if (verdict) isConfined.set(workspace, verdict.confined === true);
    }
    this.#isConfined = isConfined;
  }

  #draw(): void {
    const states = [...this.#isConfined];
    if (!this.#machine || states.length === 0) return this.#item.hide();
    const confined = states.filter(([, isConfined]) => isConfined).length;
    if (confined === states.length) this.#item.text = "$(lock) Confined";
    else if (confined === 0) this.#item.text = "$(unlock) Not confined";
    else this.#item.text = `$(unlock) ${confined} of ${states.length} confined`;
    const lines = states.map(([workspace, isConfined]) => `${this.#nameOf(workspace)} is ${words(isConfined)}`);
    this.#item.tooltip = ["shelld's walls around what agents run", ...lines].join("\n");
    this.#item.show();
  }

  async #offer(): Promise<void> {
    await this.#look();
    if (this.store.status !== "connected") throw new Error("no folder is open, or the daemon is not running");
    if (!this.#machine) throw new Error("the running daemon is of a release without walls");
    if (!this.#machine.available) throw new Error(`this machine cannot confine: ${this.#machine.reason}`);
    const workspace = await this.#choose();
    if (workspace === undefined) return;
    const name = this.#nameOf(workspace);
    const detail = `${oneLine(workspace)}\n\n${MEANING}${this.#olderSessions(workspace)}`;
    const severity = "Information";
    if (this.#isConfined.get(workspace)) {
      const way = "To change that, run in a terminal there: shellctl trust --profile cautious";
      await this.steadiness.ask({
        severity,
        message: `${name} is confined.`,
        detail: `${detail}\n\n${way}`,
        items: [],
      });
      return;
    }
    const answer = await this.steadiness.ask({ severity, message: `Confine ${name}?`, detail, items: [CONFINE] });
    if (answer) await this.#confine(workspace);
  }

  async #confine(workspace: string): Promise<void> {
    const note = await trust(workspace);
    await this.#look();
    if (this.#latestLook) this.#draw();
    if (!this.#isConfined.get(workspace)) throw new Error(note || "there are still no walls; see shellctl doctor");
  }

  async #choose(): Promise<string | undefined> {
    const items = [...this.#isConfined].map(([workspace, isConfined]) => ({
      label: this.#nameOf(workspace),
      description: words(isConfined),
      workspace,
    }));
    const picked =
      items.length > 1 ? await vscode.window.showQuickPick(items, { title: "Confine a Folder" }) : items[0];
    return picked?.workspace;
  }

  #olderSessions(workspace: string): string {
    const older = [...this.store.sessions.values()].filter((row) => row.workspace === workspace && !row.confined);
    return older.length === 0 ? "" : `\n\nThe walls do not hold the ${counted(older.length, "session")} already open.`;
  }

  #nameOf(workspace: string): string {
    return label(this.store.folders.nameOf(workspace), 80);
  }
}

function words(isConfined: boolean): string {
  return isConfined ? "confined" : "not confined";
}

/** The API cannot change the policy, so this goes through shellctl. Gives what that has remarked. */
async function trust(workspace: string): Promise<string> {
  const program = requireProgram("shellctl");
  const options = { env: baseEnvironment(), timeout: TRUST_TIMEOUT_MS };
  try {
    const { stderr } = await promisify(execFile)(program, ["trust", "--confined", "--workspace", workspace], options);
    return stderr.trim();
  } catch (error) {
    throw new Error((error as { stderr?: string }).stderr?.trim() || messageOf(error), { cause: error });
  }
}
