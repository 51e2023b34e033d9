/** Follows output in a terminal that takes no input, which gives colour, search and steady scrolling. */

import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { type Client, type Reply, isShelldError } from "shelld";
import * as vscode from "vscode";
import type { Store } from "../store";
import { drawingOnly, duration, label, lines, messageOf, oneLine, shorten } from "../text";
import { type Source, read } from "./source";

export const SHOW_ALL = "Show All Output";
/** How much earlier output is replayed, if the terminal's scrollback has room for it. */
const REPLAYED_LINES = 10_000;
const REPLAYED_BYTES = 1 << 20;
/** The editor buffers without limit for a terminal, so a flood is fed to it at this rate. */
const PAGE_BYTES = 64 << 10;
const PAGE_PAUSE_MS = 30;
const COMMAND_LENGTH = 4000;

export class Viewer implements vscode.Pseudoterminal {
  readonly name: string;
  readonly #written = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.#written.event;
  readonly #renamed = new vscode.EventEmitter<string>();
  readonly onDidChangeName = this.#renamed.event;
  readonly #closing = new AbortController();
  readonly #scrollback = vscode.workspace.getConfiguration("terminal.integrated").get("scrollback", 1000);
  #columns = Infinity;
  #rowsWritten = 0;
  #isLineOpen = false;
  #isCut = false;

  /** `onCut` is called once, as soon as the terminal no longer has all of the output. */
  constructor(
    private readonly reader: Client,
    private readonly store: Store,
    private readonly source: Source,
    private readonly onCut: (shownLines: number) => void,
  ) {
    this.name = label(source.title, 30);
  }

  open(): void {
    // This hides the cursor.
    this.#written.fire("\x1b[?25l");
    // A session's log names its commands itself.
    if (this.source.params.run) {
      const command = lines(shorten(this.source.title, COMMAND_LENGTH)).replaceAll("\n", "\r\n");
      this.#written.fire(`\x1b[1m$ ${command}\x1b[0m\r\n`);
    }
    this.#show().catch((error: unknown) => this.#note(messageOf(error)));
  }

  setDimensions({ columns }: vscode.TerminalDimensions): void {
    this.#columns = columns;
  }

  close(): void {
    this.#closing.abort();
  }

  async #show(): Promise<void> {
    const last_lines = Math.max(1, Math.min(this.#scrollback, REPLAYED_LINES));
    const tail = { format: "ansi", last_lines, max_bytes: REPLAYED_BYTES } as const;
    const first = await read(this.reader, this.source, tail);
    this.#write(first);
    if (first.start > this.source.start) this.#markAsCut();
    if (first.exit_code === undefined || !this.source.params.run) this.#noteIfCut();
    const last = await this.#follow(first);
    // Only a command that ran on pipes has a second stream.
    const errors =
      first.stderr === undefined ? undefined : await read(this.reader, this.source, { ...tail, stream: "stderr" });
    if (errors?.output) {
      this.#note("stderr");
      this.#write(errors);
      if (errors.start > 0) this.#markAsCut();
    }
    this.#noteIfCut();
    this.#note(ending(last));
  }

  /** Gives the last page, however long the daemon is away meanwhile. */
  async #follow(last: Reply): Promise<Reply> {
    const { signal } = this.#closing;
    const params = { ...this.source.params, format: "ansi", max_bytes: PAGE_BYTES } as const;
    for (;;) {
      try {
        for await (const page of this.reader.output({ ...params, cursor: last.cursor }, { signal })) {
          last = page;
          this.#write(page);
          await sleep(PAGE_PAUSE_MS, undefined, { signal });
        }
        return last;
      } catch (error) {
        if (!isShelldError(error, "not_running", "disconnected")) throw error;
        await this.store.connected(signal);
      }
    }
  }

  #write(page: Reply): void {
    if (page.lost_bytes) this.#note(`${page.lost_bytes} bytes are no longer kept`);
    if (!page.output) return;
    const output = drawingOnly(page.output);
    // Output that came through a pipe has bare newlines.
    this.#written.fire(output.replace(/\r?\n/g, "\r\n"));
    this.#isLineOpen = !page.output.endsWith("\n");
    if (this.#isCut) return;
    this.#rowsWritten += rowsOf(output, this.#columns);
    if (this.#rowsWritten > this.#scrollback) this.#markAsCut();
  }

  /** A note can scroll away, and the terminal's name cannot. */
  #markAsCut(): void {
    if (this.#isCut) return;
    this.#isCut = true;
    this.#renamed.fire(`(end only) ${this.name}`);
    this.onCut(Math.min(this.#scrollback, this.#rowsWritten));
  }

  #noteIfCut(): void {
    if (this.#isCut) this.#note(`Earlier lines are left out: ${SHOW_ALL}`);
  }

  #note(text: string): void {
    this.#written.fire(`${this.#isLineOpen ? "\r\n" : ""}\x1b[0;3m[${oneLine(text)}]\x1b[0m\r\n`);
    this.#isLineOpen = false;
  }
}

/** About how far some output moves a terminal on. */
function rowsOf(output: string, columns: number): number {
  const pieces = stripVTControlCharacters(output).split(/\r?\n/);
  const wraps = pieces.map((line) => Math.floor((line.length - line.lastIndexOf("\r") - 1) / (columns + 1)));
  return wraps.reduce((sum, count) => sum + count, pieces.length - 1);
}

function ending({ exit_code, duration_ms, end_reason }: Reply): string {
  const time = duration_ms === undefined ? "" : ` · ${duration(duration_ms)}`;
  const wasClosed = end_reason === "closed" || end_reason === "evicted";
  if (wasClosed && (exit_code ?? Infinity) > 128) return `the session was closed${time}`;
  return exit_code === undefined ? "ended" : `exit ${exit_code}${time}`;
}
