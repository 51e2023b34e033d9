import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { Folders } from "../dist/folders.mjs";

test("folders are known by their real paths, and by names that differ", (context) => {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "shelld-folders-")));
  context.after(() => fs.rmSync(root, { recursive: true }));
  const at = (name) => path.join(root, name);
  for (const name of ["a/app", "b/app", "real"]) fs.mkdirSync(at(name), { recursive: true });
  fs.symlinkSync(at("real"), at("link"));
  const folders = new Folders(
    ["a/app", "b/app", "link"].map((name) => ({ name: path.basename(name), path: at(name) })),
  );

  const names = ["a/app", "b/app", "real/..deep"].map((name) => folders.nameOf(at(name)));
  assert.deepEqual(names, [at("a/app"), at("b/app"), path.join("link", "..deep")]);
  const covered = () => ["real/below", "really", "a"].map((name) => folders.covers(at(name)));
  assert.deepEqual(covered(), [true, false, false]);
  fs.writeFileSync(at("a/.git"), "gitdir: elsewhere\n");
  assert.deepEqual(covered(), [true, false, true]);
});
