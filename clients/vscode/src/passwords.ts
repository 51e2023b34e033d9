/** Takes a password in a masked box, straight to the program that asks, so that no model sees it. */

import type { Client, SessionRow } from "shelld";
import * as vscode from "vscode";
import { chooseSession, command } from "./commands";
import { NoticeSet, type Notices } from "./notices";
import type { Store } from "./store";
import { folderLabel, label } from "./text";

/** What a program has on its screen as it asks. */
interface Prompt {
  line: string;
  /** The lines before it, without the empty ones. */
  above: string[];
  /** Whether the daemon takes it for a prompt for a password. */
  isSecret: boolean;
}

function wantsPassword(session: SessionRow): boolean {
  return session.state === "waiting_for_secret";
}

/** The daemon cannot know every prompt for a password, so a person may give one to any program that waits. */
function takesPassword(session: SessionRow): boolean {
  return wantsPassword(session) || session.state === "waiting_for_input";
}

export function passwords(person: Client, store: Store, notices: Notices): vscode.Disposable[] {
  const offers = new NoticeSet(notices);
  const typing = new Set<string>();
  /** The prompt that each command was last given a password at. */
  const answered = new Map<string | undefined, string>();

  async function enter(row: SessionRow): Promise<void> {
    typing.add(row.session);
    try {
      for (;;) {
        const prompt = await readPrompt(person, row);
        const text = await ask(row, store.folders.nameOf(row.workspace), prompt, answered.get(row.run));
        if (text === undefined) return;
        // The box may have been open for long, and the same command may be asking something else by now.
        const { line, isSecret } = await readPrompt(person, row);
        const hasChanged = line !== prompt.line || (prompt.isSecret && !isSecret);
        if (hasChanged) throw new Error("the prompt has changed, so the password was not sent");
        answered.set(row.run, line);
        const { workspace, session, run } = row;
        const reply = await person.send({ workspace, session, run, text, secret: true, enter: true });
        // It asks again after a typo, or to confirm a new password.
        if (reply.state !== "waiting_for_secret" || reply.exit_code !== undefined) return;
      }
    } finally {
      typing.delete(row.session);
    }
  }

  function offerForPrompts(): void {
    const asking = [...store.sessions.values()].filter(wantsPassword);
    const key = (row: SessionRow) => `${row.session} ${row.run}`;
    offers.keepOnly((known) => asking.some((row) => key(row) === known));
    for (const row of asking.filter(({ session }) => !typing.has(session))) {
      offers.add(key(row), () => ({
        text: `“${label(row.command ?? "")}” in ${label(store.folders.nameOf(row.workspace))} asks for a password.`,
        button: { title: "Enter Password…", choose: () => enter(row) },
      }));
    }
    for (const run of answered.keys()) {
      if (store.runs.get(run ?? "")?.status !== "running") answered.delete(run);
    }
  }

  offerForPrompts();
  return [
    store.onDidChange(offerForPrompts),
    command("enterPassword", async (target) => {
      const isAnyKnown = [...store.sessions.values()].some(wantsPassword);
      const isSuitable = isAnyKnown && target.session === undefined ? wantsPassword : takesPassword;
      const row = await chooseSession(store, target, isSuitable, "No command is asking for a password.");
      if (row) await enter(row);
    }),
    offers,
  ];
}

async function readPrompt(person: Client, { workspace, session, run }: SessionRow): Promise<Prompt> {
  const [screen, { sessions }] = await Promise.all([
    person.screen({ workspace, session }),
    person.list({ workspace, session }),
  ]);
  const asking = sessions.find((row) => row.run === run && takesPassword(row));
  if (!asking) throw new Error("the command no longer asks for a password, so none was sent");
  const lines = screen.text.split("\n").map((line) => line.trim());
  const above = lines.slice(0, screen.cursor_row).filter(Boolean);
  return { line: lines[screen.cursor_row] ?? "", above, isSecret: wantsPassword(asking) };
}

/** What the program has said since its last prompt, such as "Sorry, try again." */
function remarkSince(lastPrompt: string, { above }: Prompt): string {
  const start = above.findLastIndex((line) => line.startsWith(lastPrompt)) + 1;
  return above.slice(start).slice(-2).join(" ");
}

function ask(row: SessionRow, folder: string, prompt: Prompt, lastPrompt?: string): Thenable<string | undefined> {
  const remark = lastPrompt === undefined ? "" : remarkSince(lastPrompt, prompt);
  return vscode.window.showInputBox({
    title: `Password for “${label(row.command ?? "", 50)}” in ${folderLabel(folder, 40)}`,
    prompt: label(`${remark} ${prompt.line}`.trim(), 400),
    password: true,
    ignoreFocusOut: true,
  });
}
