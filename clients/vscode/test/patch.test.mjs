import assert from "node:assert/strict";
import test from "node:test";
import { versionsIn, withEndingsShown } from "../dist/patch.mjs";

const part = (name, ...lines) => [`diff --git a/${name} b/${name}`, "--- a/x", "+++ b/x", ...lines, ""].join("\n");

test("lines that look like a patch's own stay text", () => {
  const patch = part("x", "@@ -1,3 +1,3 @@", " diff --git a b\r", "--- a", "+++ b", " @@ -1 +1 @@");
  assert.deepEqual(versionsIn(patch), {
    before: "diff --git a b\r\n-- a\n@@ -1 +1 @@\n",
    after: "diff --git a b\r\n++ b\n@@ -1 +1 @@\n",
  });
});

test("a file that became a link has both versions, and a second file has no part in them", () => {
  const file = part("x", "@@ -1 +0,0 @@", "-text");
  const link = part("x", "@@ -0,0 +1 @@", "+target", "\\ No newline at end of file");
  const other = part("x/y", "@@ -0,0 +1 @@", "+other");
  assert.deepEqual(versionsIn(file + link + other), { before: "text\n", after: "target" });
});

test("carriage returns are marked, unless every line of both versions has one", () => {
  const shown = (...lines) => versionsIn(withEndingsShown(part("x", "@@ -1 +1 @@", ...lines)));
  assert.deepEqual(shown("-a\r", "+a"), { before: "a␍\n", after: "a\n" });
  assert.deepEqual(shown("-a\r", "+a\rb\r"), { before: "a␍\n", after: "a␍b␍\n" });
  assert.deepEqual(shown("-a\r", "+b\r", "+c", "\\ No newline at end of file"), { before: "a\r\n", after: "b\r\nc" });
});
