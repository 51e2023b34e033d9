/** The commands that show output. */

import type { Client } from "shelld";
import * as vscode from "vscode";
import { type Target, command, showingErrors } from "../commands";
import type { Documents } from "../documents";
import type { Store } from "../store";
import { label, lines } from "../text";
import { type Source, read, sourceOf, wholeText } from "./source";
import { SHOW_ALL, Viewer } from "./viewer";

/** The oldest output terminal is closed beyond this many. */
const MAX_TERMINALS = 4;

type Link = vscode.TerminalLink & { source: Source };

export function outputViewers(reader: Client, store: Store, documents: Documents): vscode.Disposable[] {
  const terminals = new Map<vscode.Terminal, Source>();

  async function showAll(source: Source): Promise<void> {
    const text = lines(await wholeText(reader, source));
    await documents.show(`Output of ${source.params.run ?? source.params.session}`, text, "plaintext");
  }

  async function offerAll(source: Source, shownLines: number): Promise<void> {
    const message = `The terminal has only the last ${shownLines} lines of “${label(source.title, 60)}”.`;
    if (await vscode.window.showInformationMessage(message, SHOW_ALL)) await showAll(source);
  }

  function terminalOf(source: Source): vscode.Terminal {
    const { session, run } = source.params;
    for (const [terminal, { params }] of terminals) {
      if (params.session === session && params.run === run) return terminal;
    }
    const pty = new Viewer(reader, store, source, (count) => void showingErrors(() => offerAll(source, count)));
    return vscode.window.createTerminal({
      name: pty.name,
      pty,
      iconPath: new vscode.ThemeIcon("output"),
      isTransient: true,
    });
  }

  async function show(target: Target): Promise<void> {
    const source = sourceOf(store, target);
    // This fails if the output has gone, which an empty terminal would not make plain.
    await read(reader, source, { last_lines: 1 });
    const terminal = terminalOf(source);
    // Adding it anew makes it the last in the map's order, and so the last to be closed.
    terminals.delete(terminal);
    terminals.set(terminal, source);
    terminal.show(true);
    for (const old of [...terminals.keys()].slice(0, -MAX_TERMINALS)) old.dispose();
  }

  return [
    command("showOutput", show),
    command("showAllOutput", (target) => showAll(sourceOf(store, target))),
    vscode.window.registerTerminalLinkProvider({
      provideTerminalLinks({ terminal, line }): Link[] {
        const source = terminals.get(terminal);
        const startIndex = line.indexOf(SHOW_ALL);
        return source && startIndex >= 0 ? [{ startIndex, length: SHOW_ALL.length, source }] : [];
      },
      handleTerminalLink: ({ source }: Link) => showingErrors(() => showAll(source)),
    }),
    vscode.window.onDidCloseTerminal((closed) => terminals.delete(closed)),
    { dispose: () => terminals.forEach((_, terminal) => terminal.dispose()) },
  ];
}
