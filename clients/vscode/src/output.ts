/** Shows a command's output in a terminal that takes no input, which gives colour, search and steady scrolling. */

import { type Client, type Reply, isShelldError } from "shelld";
import * as vscode from "vscode";
import type { Board } from "./board";
import { command } from "./commands";
import { type StartedRun, startedRun } from "./runs";
import { drawingOnly, duration, label, lines, messageOf, oneLine, shorten } from "./text";

/** How much earlier output is replayed. The terminal's scrollback is smaller still, unless it was raised. */
const REPLAYED_LINES = 10_000;
const REPLAYED_BYTES = 1 << 20;
const COMMAND_LENGTH = 4000;
/** The oldest output terminal is closed beyond this many. */
const MAX_TERMINALS = 4;

function note(text: string): string {
  return `\x1b[0;2m${oneLine(text)}\x1b[0m\r\n`;
}

class Viewer implements vscode.Pseudoterminal {
  readonly #written = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.#written.event;
  readonly #closing = new AbortController();
  #isLineOpen = false;

  constructor(
    private readonly reader: Client,
    private readonly board: Board,
    private readonly run: StartedRun,
  ) {}

  open(): void {
    this.#written.fire(
      `\x1b[?25l\x1b[1m$ ${lines(shorten(this.run.command, COMMAND_LENGTH)).replaceAll("\n", "\r\n")}\x1b[0m\r\n`,
    );
    this.#follow().catch((error: unknown) => this.#note(messageOf(error)));
  }

  close(): void {
    this.#closing.abort();
  }

  async #follow(): Promise<void> {
    const { workspace, session, run } = this.run;
    const options = { signal: this.#closing.signal };
    const params = { workspace, session, run, format: "ansi" } as const;
    let last = await this.reader.read({ ...params, last_lines: REPLAYED_LINES, max_bytes: REPLAYED_BYTES }, options);
    if (last.start > (this.run.start ?? Infinity))
      this.#note(`Earlier output: shellctl read ${session} --cursor ${this.run.start}`);
    this.#write(last);
    for (;;) {
      try {
        for await (const page of this.reader.output({ ...params, cursor: last.cursor }, options))
          this.#write((last = page));
        break;
      } catch (error) {
        if (!isShelldError(error, "not_running", "disconnected")) throw error;
        await this.board.connected(options.signal);
      }
    }
    const time = last.duration_ms === undefined ? "" : ` · ${duration(last.duration_ms)}`;
    this.#note(last.exit_code === undefined ? "ended" : `exit ${last.exit_code}${time}`);
  }

  #write(page: Reply): void {
    if (page.lost_bytes) this.#note(`${page.lost_bytes} bytes are no longer kept`);
    if (!page.output) return;
    // Output that came through a pipe has bare newlines.
    this.#written.fire(drawingOnly(page.output).replace(/\r?\n/g, "\r\n"));
    this.#isLineOpen = !page.output.endsWith("\n");
  }

  #note(text: string): void {
    this.#written.fire((this.#isLineOpen ? "\r\n" : "") + note(`[${text}]`));
    this.#isLineOpen = false;
  }
}

export function outputViewers(reader: Client, board: Board): vscode.Disposable[] {
  const terminals = new Map<string, vscode.Terminal>();
  return [
    command("showOutput", (target) => {
      const run = startedRun(board, target);
      const terminal =
        terminals.get(run.run) ??
        vscode.window.createTerminal({
          name: label(run.command, 30),
          pty: new Viewer(reader, board, run),
          iconPath: new vscode.ThemeIcon("output"),
          isTransient: true,
        });
      terminals.delete(run.run);
      terminals.set(run.run, terminal);
      terminal.show(true);
      for (const old of [...terminals.values()].slice(0, -MAX_TERMINALS)) old.dispose();
    }),
    vscode.window.onDidCloseTerminal((closed) =>
      terminals.forEach((terminal, run) => terminal === closed && terminals.delete(run)),
    ),
    { dispose: () => terminals.forEach((terminal) => terminal.dispose()) },
  ];
}
