/** Takes back what commands have changed, after showing what that will do. */

import { isDeepStrictEqual } from "node:util";
import { type Client, type RunRow, type Undone, isShelldError } from "shelld";
import * as vscode from "vscode";
import { command, runOf } from "../commands";
import type { Steadiness } from "../steadiness";
import type { Store } from "../store";
import { counted, oneLine, shorten } from "../text";
import { count, fileName, listed, preview } from "./describe";
import { type Selection, changedFiles, showChanges } from "./diffs";

const UNDO = { title: "Undo" };
const SHOW = { title: "Show Changes" };
const THE_REST = { title: "Undo the Other Files…" };
const LATER_TOO = { title: "Undo Back to Here…" };
/** The daemon's limit for one call. */
const MAX_PATHS = 1000;

export function undoCommands(person: Client, store: Store, steadiness: Steadiness): vscode.Disposable[] {
  const undo = (run: RunRow, selection: Omit<Selection, "workspace">) =>
    new Undo(person, store, steadiness, run).offer({
      workspace: run.workspace,
      ...selection,
    });
  return [
    command("undo", (target) => {
      const run = runOf(store, target);
      return undo(run, { run: run.run, paths: target.path === undefined ? undefined : [target.path] });
    }),
    command("undoSince", (target) => {
      const run = runOf(store, target);
      return undo(run, { since: run.run });
    }),
  ];
}

class Undo {
  constructor(
    private readonly person: Client,
    private readonly store: Store,
    private readonly steadiness: Steadiness,
    private readonly run: RunRow,
  ) {}

  async offer(selection: Selection): Promise<void> {
    try {
      await this.#previewAndWrite(selection);
    } catch (error) {
      if (isShelldError(error, "conflict")) return this.#explainConflict(selection, error.paths ?? []);
      if (isShelldError(error, "not_found")) {
        throw new Error("nothing was undone, because those changes are no longer kept", { cause: error });
      }
      if (isShelldError(error, "disconnected")) {
        const advice = "If the undo had begun, the next daemon finishes it, and it gets a row";
        throw new Error(`the daemon went away. ${advice}`, { cause: error });
      }
      throw error;
    }
  }

  async #previewAndWrite(selection: Selection): Promise<void> {
    const dryRun = () => this.person.undo({ ...selection, dry_run: true });
    let plan = await dryRun();
    let remark = "";
    while (await this.#confirm(selection, plan, remark)) {
      // Agents go on working while the dialog is open.
      const shown = plan;
      plan = await dryRun();
      if (isDeepStrictEqual(plan, shown)) {
        const undone = await this.person.undo(selection);
        if (undone.run) vscode.window.setStatusBarMessage(`$(discard) The undo changed ${count(undone)}`, 5000);
        return;
      }
      remark = "The files have changed meanwhile. ";
    }
  }

  async #confirm(selection: Selection, plan: Undone, remark: string): Promise<boolean> {
    if (plan.total === 0 && !plan.repositories) {
      const detail = preview(plan) || "The files are already as they were before.";
      await this.steadiness.ask({ severity: "Information", message: "There is nothing to undo.", detail, items: [] });
      return false;
    }
    const question = selection.since
      ? `Undo ${counted(plan.runs.length, "command")}, back to before this one?`
      : "Undo this command?";
    const detail = `${this.#heading()}\n\n${preview(plan)}\n\nLater edits are kept, and the undo can be undone.`;
    const answer = await this.steadiness.ask({
      severity: "Warning",
      message: remark + question,
      detail,
      items: [UNDO, SHOW],
    });
    if (answer === SHOW) await showChanges(this.person, selection, this.run);
    return answer === UNDO;
  }

  async #explainConflict(selection: Selection, clashing: string[]): Promise<void> {
    const files = await changedFiles(this.person, selection);
    const others = files.map((file) => file.path).filter((path) => !clashing.some((clash) => overlaps(path, clash)));
    const isGit = (path: string) => path.split("/").includes(".git");
    const names = clashing.filter((path) => !isGit(path)).map((path) => fileName({ path }));
    if (clashing.some(isGit)) names.push("git's own state, as after a later commit");

    const choices = [];
    // A second conflict among the other files would only lead back here.
    if (others.length > 0 && others.length <= MAX_PATHS && !selection.paths) choices.push(THE_REST);
    if (!selection.since && !selection.paths && this.#hasLaterChanges()) choices.push(LATER_TOO);
    const detail = [
      this.#heading(),
      `These were changed again afterwards, and going back would lose that:\n${listed(names).join("\n")}`,
    ].join("\n\n");
    const message = "Nothing was undone, because later edits conflict with it.";
    const answer = await this.steadiness.ask({ severity: "Warning", message, detail, items: [...choices, SHOW] });
    if (answer === SHOW) await showChanges(this.person, selection, this.run);
    if (answer === THE_REST) await this.offer({ ...selection, paths: others });
    if (answer === LATER_TOO) await this.offer({ workspace: selection.workspace, since: this.run.run });
  }

  #hasLaterChanges(): boolean {
    const { workspace, requested_at } = this.run;
    const isLater = (run: RunRow) => run.workspace === workspace && run.requested_at > requested_at;
    return [...this.store.runs.values()].some((run) => isLater(run) && run.changes);
  }

  #heading(): string {
    return `In ${oneLine(this.store.folders.nameOf(this.run.workspace))}: ${oneLine(shorten(this.run.command, 200))}`;
  }
}

/** Naming a folder would select the files under it too. */
function overlaps(path: string, other: string): boolean {
  return path === other || other.startsWith(`${path}/`) || path.startsWith(`${other}/`);
}
