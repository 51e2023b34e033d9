/** Gets the two versions of a file out of its patch. */

export interface Versions {
  before: string;
  after: string;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/**
 * Reads the first file of a patch. With `marksGaps`, each hunk is headed by its line number, for a patch that lacks the
 * lines between them.
 */
export function versionsIn(patch: string, marksGaps = false): Versions {
  const before: string[] = [];
  const after: string[] = [];
  const sidesBySign: Record<string, string[][]> = { " ": [before, after], "-": [before], "+": [after] };
  const lines = patch.split("\n");
  let isInHunk = false;
  let lastSides: string[][] = [];
  for (const line of lines) {
    const hunk = HUNK.exec(line);
    if (line.startsWith("diff --git ")) {
      // A file that became a link has two parts, with the same heading.
      if (line !== lines[0]) break;
      isInHunk = false;
    } else if (hunk) {
      isInHunk = true;
      if (marksGaps) for (const side of [before, after]) side.push(`⋯ from line ${hunk[2]} ⋯\n`);
    } else if (isInHunk && line.startsWith("\\")) {
      // The line before has no newline.
      for (const side of lastSides) side.pop();
    } else if (isInHunk) {
      lastSides = sidesBySign[line.charAt(0)] ?? [];
      for (const side of lastSides) side.push(line.slice(1), "\n");
    }
  }
  return { before: before.join(""), after: after.join("") };
}

/**
 * The editor gives all lines of a document the same ending, so its diff would hide a change of endings. This marks each
 * carriage return, unless both versions have CRLF throughout.
 */
export function withEndingsShown(patch: string): string {
  const { before, after } = versionsIn(patch);
  const isAllCrlf = (text: string) => !/(?<!\r)\n|\r(?!\n)/.test(text);
  return isAllCrlf(before) && isAllCrlf(after) ? patch : patch.replaceAll("\r", "␍");
}
