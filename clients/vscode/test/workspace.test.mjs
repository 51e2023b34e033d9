import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { Folders } from "../dist/folders.mjs";
import { locate } from "../dist/workspace.mjs";

test("a shell in the second folder is found after many later commands", async (context) => {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "shelld-workspace-")));
  context.after(() => fs.rmSync(root, { recursive: true }));
  const open = ["shop", "api"].map((name) => ({ name, path: path.join(root, name) }));
  for (const folder of open) fs.mkdirSync(folder.path);
  const api = open[1].path;
  const rows = Array.from({ length: 600 }, (_, index) => ({
    session: `s${index}`,
    workspace: api,
    state: index === 0 ? "idle" : "exited",
    created_at: index,
  }));
  // Like the daemon, it gives only the newest sessions.
  const list = async ({ workspace, ended, limit }) => ({
    sessions: rows.filter((row) => row.workspace === workspace && (ended || row.state !== "exited")).slice(-limit),
  });
  for (const session of ["s0", "s599"]) {
    assert.deepEqual(await locate({ list }, new Folders(open), { session }), { workspace: api });
  }
});
