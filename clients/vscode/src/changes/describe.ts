/** Changed files in words. A name in them is on one line, and is otherwise still untrusted text. */

import type { ChangedFile, Changes, Undone } from "shelld";
import { counted, oneLine, shorten } from "../text";

const PATH_LENGTH = 200;
/** How many files a dialog lists. */
const LISTED_FILES = 12;
const UNDO_VERBS: Record<string, string> = { added: "Restore", deleted: "Remove", modified: "Revert" };
const SKIP_REASONS: Record<string, string> = {
  not_saved: "its content was not saved",
  shared: "a later command was running when it changed",
};

export function fileName({ path, folder }: Pick<ChangedFile, "path" | "folder">): string {
  return oneLine(shorten(path, PATH_LENGTH)) + (folder ? "/" : "");
}

/** Such as `1 file`, `3 files and git's state` or `git's state`. */
export function count({ total, repositories }: Changes): string {
  const parts = [total > 0 && counted(total, "file"), repositories && "git's state"];
  return parts.filter(Boolean).join(" and ");
}

/** Counts the files, and names the first few. */
export function summary(changes: Changes, maxNames: number): string {
  const withChange = (file: ChangedFile) => fileName(file) + (file.change === "modified" ? "" : ` (${file.change})`);
  const names = changes.files.slice(0, maxNames).map(withChange);
  if (changes.total > names.length) names.push("…");
  const doubt = changes.files.some((file) => file.shared) ? " while another command ran" : "";
  return names.length === 0 ? count(changes) : `${count(changes)}${doubt}: ${names.join(", ")}`;
}

/** Why a file of a diff has no text to compare, if it has none. */
export function whyNoText(file: ChangedFile): string | undefined {
  if (file.folder) return "it is a folder";
  if (file.omitted === "binary") return "it is not text";
  if (file.omitted === "not_saved") return "its content was not saved, as happens with a very large file";
  if (file.omitted === "protected") return "the policy protects it";
  if (file.change === "modified" && file.insertions === 0 && file.deletions === 0) return "only its mode changed";
  return undefined;
}

export function listed(lines: string[], total = lines.length): string[] {
  const shown = lines.slice(0, LISTED_FILES);
  return total > shown.length ? [...shown, `… and ${total - shown.length} more`] : shown;
}

/** What an undo would do, a line for each file. */
export function preview({ files, total, repositories = [], skipped = [] }: Undone): string {
  const steps = files.map((file) => `${UNDO_VERBS[file.change] ?? "Revert"} ${fileName(file)}`);
  const gitSteps = repositories.map((path) => `Put back HEAD, the branches and the index in ${fileName({ path })}`);
  const left = skipped.map((file) => `Leave ${fileName(file)}: ${SKIP_REASONS[file.reason] ?? "it cannot be undone"}`);
  return [...listed(steps, total), ...listed(gitSteps), ...listed(left)].join("\n");
}
