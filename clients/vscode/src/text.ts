/**
 * Makes untrusted text safe to show. Commands, reasons, names and output all come from agents or from what they ran,
 * and each surface of the editor gives some characters a meaning: icons, links, Markdown or terminal escapes.
 */

const ZERO_WIDTH_SPACE = "\u200b";
/** Controls, direction marks, line separators, and whatever else takes no room. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const DIRECTION = /\p{Bidi_Control}/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escapeCharacter(character: string): string {
  return NAMED[character] ?? `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`;
}

/** One line in which every character can be seen. */
export function oneLine(text: string): string {
  return text.replace(INVISIBLE, escapeCharacter);
}

/** The same, but newlines and tabs stay as they are. */
export function lines(text: string): string {
  return text.replace(INVISIBLE, (character) => ("\n\t".includes(character) ? character : escapeCharacter(character)));
}

export function shorten(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** For labels, notifications and prompts, which would draw `$(name)` as an icon and `[text](target)` as a link. */
export function label(text: string, max = 200): string {
  const shortened = shorten(oneLine(text.slice(0, max + 1)), max);
  return shortened.replace(/(?<=[$\]])\(/g, `${ZERO_WIDTH_SPACE}(`);
}

/** A label for a folder. Folders often differ only at the end, so the middle is cut. */
export function folderLabel(path: string, max: number): string {
  const characters = [...oneLine(path)];
  const head = Math.floor(max / 3);
  if (characters.length > max) characters.splice(head, characters.length - max + 1, "…");
  return label(characters.join(""), Infinity);
}

/** Markdown that reads as `text`. Escaping all punctuation also keeps bare addresses from becoming links. */
export function prose(text: string): string {
  return label(text, Infinity).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** The chat cuts its own <vscode_…> tags out of code, which would hide what they enclose. */
function code(text: string): string {
  return lines(text).replace(/<(?=\/?vscode_)/g, `<${ZERO_WIDTH_SPACE}`);
}

function fenceFor(text: string, shortest: number): string {
  let length = shortest;
  for (const backticks of text.match(/`+/g) ?? []) {
    length = Math.max(length, backticks.length + 1);
  }
  return "`".repeat(length);
}

/** A Markdown code block that `text` cannot end. */
export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${code(text)}\n${fence}`;
}

/** A span of code for each line. The chat wraps these, where it would scroll a block's tail out of sight. */
export function codeLines(text: string): string {
  const span = (line: string) => `${fenceFor(line, 1)} ${line} ${fenceFor(line, 1)}`;
  return code(text).split("\n").map(span).join("\n\n");
}

/** The chat input would take `#name` for a tool or a file to attach. */
export function withoutReferences(text: string): string {
  return text.replace(/(?<=^|\s)#(?=[a-z_])/gi, "\\#");
}

/* eslint-disable no-control-regex -- these describe terminal escapes */
const CONTROL_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]/;
const CONTROL_STRING = /\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?/;
const SHORT_ESCAPE = /\x1b[ -/]*[0-~]/;
const ESCAPE = new RegExp(`${CONTROL_SEQUENCE.source}|${CONTROL_STRING.source}|${SHORT_ESCAPE.source}|\\p{Cc}`, "gu");
/** Colour, moving the cursor, erasing on the screen, and the alternate screen. */
const DRAWING = /^(?:[\b\t\n\r]|\x1b[78M]|\x1b\[(?:[\d;:]*m|[\d;]*[@A-HKLMPSTXdfr]|[012]?J|\?1049[hl]))$/;
/* eslint-enable no-control-regex */

/** Output for a terminal that only shows it: no links, titles, clipboard, queries or marks of shell integration. */
export function drawingOnly(output: string): string {
  return output.replace(ESCAPE, (escape) => (DRAWING.test(escape) ? escape : "")).replace(DIRECTION, escapeCharacter);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
