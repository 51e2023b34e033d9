/** Opens what commands have changed in the editor's own diff. */

import { type ChangedFile, type Client, type DiffParams, type RunRow, isShelldError } from "shelld";
import * as vscode from "vscode";
import { command, runOf } from "../commands";
import type { Store } from "../store";
import { label, messageOf, oneLine } from "../text";
import { fileName, listed, whyNoText } from "./describe";
import { type Versions, versionsIn, withEndingsShown } from "./patch";

const SCHEME = "shelld-change";
/** The lines of context to try in turn, until the patch fits a reply. The first gives the whole file. */
const CONTEXTS = [2 ** 31 - 1, 100, 3];
/** The most files that are opened together, or listed under a row. */
export const MAX_FILES = 500;

/** Which commands of a workspace, and perhaps which of their files. */
export type Selection = Pick<DiffParams, "workspace" | "run" | "since" | "paths">;

/** It is all in a document's address, so that a tab still loads after a reload. */
interface Address {
  selection: Selection;
  side: keyof Versions;
  /** Whether a note about what is missing goes on this side. A deleted file may be shown without its other side. */
  takesNote: boolean;
  /** The editor keeps what it has loaded, so a selection that later commands add to needs a new address each time. */
  openedAt?: number;
}

export function diffs(person: Client, store: Store): vscode.Disposable[] {
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      async provideTextDocumentContent(uri) {
        const { selection, side, takesNote } = JSON.parse(uri.query) as Address;
        try {
          const { versions, isCut } = await fetchVersions(person, selection);
          return versions[side] + (isCut && takesNote ? "[The rest of this change is too large to show.]\n" : "");
        } catch (error) {
          return takesNote ? `[This change cannot be shown: ${oneLine(messageOf(error))}]` : "";
        }
      },
    }),
    command("showChanges", (target) => {
      const run = runOf(store, target);
      const paths = target.path === undefined ? undefined : [target.path];
      return showChanges(person, { workspace: run.workspace, run: run.run, paths }, run);
    }),
  ];
}

/** The files alone, without their patch. */
export async function changedFiles(person: Client, selection: Selection): Promise<ChangedFile[]> {
  try {
    return (await person.diff({ ...selection, max_bytes: 0 })).files;
  } catch (error) {
    if (!isShelldError(error, "not_found")) throw error;
    throw new Error("the changes of that command are no longer kept", { cause: error });
  }
}

export async function showChanges(person: Client, selection: Selection, run: RunRow): Promise<void> {
  const all = await changedFiles(person, selection);
  // A path also selects what lies under it, if it was or has become a folder.
  const files = all.filter((file) => selection.paths?.includes(file.path) ?? true);
  const withText = files.filter((file) => !whyNoText(file));
  const remarks = files
    .filter(whyNoText)
    .map((file) => `${fileName(file)} was ${file.change}, but ${whyNoText(file)}.`);
  if (files.length === 0) remarks.push("There is no file to compare.");
  if (withText.length > MAX_FILES) remarks.unshift(`Only the first ${MAX_FILES} files are open.`);
  if (remarks.length > 0) void vscode.window.showInformationMessage(label(listed(remarks).join(" "), 900));

  const cause = `${selection.since ? "since " : ""}${run.command}`;
  const [only] = withText;
  if (only && withText.length === 1) {
    const title = label(`${only.path.split("/").pop()} (${cause})`, 60);
    const sides = [address(selection, only, "before"), address(selection, only, "after")];
    await vscode.commands.executeCommand("vscode.diff", ...sides, title);
  } else if (only) {
    const entries = withText.slice(0, MAX_FILES).map((file) => {
      const [before, after] = [address(selection, file, "before"), address(selection, file, "after")];
      return [after, file.change === "added" ? undefined : before, file.change === "deleted" ? undefined : after];
    });
    await vscode.commands.executeCommand("vscode.changes", label(cause, 40), entries);
  }
}

function address(selection: Selection, file: ChangedFile, side: keyof Versions): vscode.Uri {
  const query: Address = {
    selection: { ...selection, paths: [file.path] },
    side,
    takesNote: side === (file.change === "deleted" ? "before" : "after"),
    openedAt: selection.since ? Date.now() : undefined,
  };
  return vscode.Uri.from({ scheme: SCHEME, path: `/${oneLine(file.path)}`, query: JSON.stringify(query) });
}

async function fetchVersions(person: Client, selection: Selection): Promise<{ versions: Versions; isCut: boolean }> {
  let versions = { before: "", after: "" };
  for (const context of CONTEXTS) {
    const { files, patch } = await person.diff({ ...selection, context });
    const isWhole = context === CONTEXTS[0];
    versions = versionsIn(withEndingsShown(patch), !isWhole);
    if (files[0]?.omitted !== "too_long") return { versions, isCut: false };
  }
  return { versions, isCut: true };
}
