/** What can be done to a command or a session from its row. */

import type { Client } from "shelld";
import * as vscode from "vscode";
import { type Target, command } from "./commands";
import { excerpt, sourceOf } from "./output/source";
import type { Steadiness } from "./steadiness";
import type { Store } from "./store";

const COPIED_BYTES = 1 << 20;

export function rowActions(person: Client, store: Store, steadiness: Steadiness): vscode.Disposable[] {
  const liveSession = (target: Target) => {
    const row = store.sessions.get(target.session ?? "");
    if (!row) throw new Error("that session has ended");
    return { workspace: row.workspace, session: row.session };
  };
  // The second half of a double click would land on the row that has moved up.
  return [
    command("interrupt", async (target) => {
      if (steadiness.acceptsPress()) await person.interrupt({ ...liveSession(target), run: target.run });
    }),
    command("close", async (target) => {
      if (steadiness.acceptsPress()) await person.close(liveSession(target));
    }),
    command("copyCommand", async (target) => {
      const run = store.runs.get(target.run ?? "");
      if (run) await vscode.env.clipboard.writeText(run.command);
    }),
    command("copyOutput", async (target) => {
      const output = await excerpt(person, sourceOf(store, target), { max_bytes: COPIED_BYTES });
      await vscode.env.clipboard.writeText(output);
    }),
  ];
}
