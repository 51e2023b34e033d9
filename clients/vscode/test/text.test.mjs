import assert from "node:assert/strict";
import test from "node:test";
import {
  codeBlock,
  codeLines,
  drawingOnly,
  duration,
  label,
  lines,
  prose,
  shorten,
  withoutReferences,
} from "../dist/text.mjs";

function check(name, show, cases) {
  test(name, () => {
    for (const [text, shown] of cases) assert.equal(show(text), shown);
  });
}

check("a label spells out what cannot be seen", label, [
  ["a\nb\tc\r", String.raw`a\nb\tc\r`],
  ["\x1b[2J\x9b\x7f", String.raw`\u{1b}[2J\u{9b}\u{7f}`],
  ["\u202e\u2066\u200b\u2028\u{e0041}", String.raw`\u{202e}\u{2066}\u{200b}\u{2028}\u{e0041}`],
  ["é 日本 🙂", "é 日本 🙂"],
]);

check("a label has no icons or links", label, [
  ["$(check) $(sync~spin)", "$\u200b(check) $\u200b(sync~spin)"],
  ["[a](command:x)", "[a]\u200b(command:x)"],
]);

check("a cut is marked, and splits no character", (text) => shorten(text, 4), [
  ["abcd", "abcd"],
  ["abcde", "abc…"],
  ["ab🙂cd", "ab…"],
]);

check("lines keep only newlines and tabs", lines, [["a\n\tb\r\u202e", "a\n\tb\\r\\u{202e}"]]);

check("prose has no Markdown", prose, [
  ["*a* <b> `c`", "\\*a\\* \\<b\\> \\`c\\`"],
  ["http://a.b", String.raw`http\:\/\/a\.b`],
]);

check("a code block cannot be ended or thinned out", codeBlock, [
  ["a", "```text\na\n```"],
  ["a\n````\n[b](c)", "`````text\na\n````\n[b](c)\n`````"],
  ["<vscode_x>a</vscode_x>", "```text\n<\u200bvscode_x>a<\u200b/vscode_x>\n```"],
]);

check("lines of code are spans that cannot be ended", codeLines, [
  ["a\n# b", "` a `\n\n` # b `"],
  ["``a", "``` ``a ```"],
]);

check("chat text attaches nothing", withoutReferences, [["#file:.env a#b #1 #fetch", "\\#file:.env a#b #1 \\#fetch"]]);

check("output keeps what draws, and nothing else", drawingOnly, [
  ["\x1b[1;38:5:9mred\x1b[m\r\n\x1b[2A\x1b[K", "\x1b[1;38:5:9mred\x1b[m\r\n\x1b[2A\x1b[K"],
  ["\x1b]8;;command:x\x1b\\text\x1b]8;;\x1b\\", "text"],
  ["\x1b]52;c;YQ==\x07\x1b]0;title\x07\x1b]633;E;rm\x07\x1bP$qm\x1b\\", ""],
  ["\x1b[6n\x1b[3J\x1b[?1000h\x1b[>4;2m\x1bc\x07", ""],
  ["\x9d0;title\x9c\x1b", "0;title"],
  ["a\u202eb", String.raw`a\u{202e}b`],
]);

check("durations are rounded to the unit that suits them", duration, [
  [999, "999 ms"],
  [1250, "1.3 s"],
  [59_990, "1 min 0 s"],
  [3_720_000, "1 h 2 min"],
]);
