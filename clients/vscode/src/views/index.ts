/** The Shell Runs and Sessions views. */

import type { Client } from "shelld";
import * as vscode from "vscode";
import { MAX_FILES, changedFiles } from "../changes/diffs";
import { command, markAsOwn } from "../commands";
import type { Places } from "../steadiness";
import type { Store } from "../store";
import { label } from "../text";
import { type Filter, type Layout, arrange } from "./layout";
import { type Row, Rows, fileRows } from "./rows";

const LAYOUT_KEY = "layout";
const FILTERS: Record<Filter, string> = { all: "All commands", failures: "Failures", changes: "Changes" };

/** It is redrawn only when it would look different. */
class Tree implements vscode.TreeDataProvider<Row> {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  #rows: Row[] = [];

  constructor(private readonly expand?: (row: Row) => Promise<Row[]>) {}

  show(rows: Row[]): void {
    if (JSON.stringify(rows) === JSON.stringify(this.#rows)) return;
    this.#rows = rows;
    this.#changed.fire(undefined);
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    const rows = parent ? (parent.children ?? (await this.expand?.(parent)) ?? []) : this.#rows;
    return rows.map(markAsOwn);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.item;
  }
}

/** Gives a command's files. A row names only the first few, so the rest are fetched, once. */
function fileLister(person: Client, store: Store): (row: Row) => Promise<Row[]> {
  const fetched = new WeakMap<object, Row[]>();
  return async (row) => {
    const run = store.runs.get(row.run ?? "");
    if (!run?.changes) return [];
    const { files, total } = run.changes;
    if (total <= files.length) return fileRows(run, files);
    if (!fetched.has(run)) {
      const all = await changedFiles(person, { workspace: run.workspace, run: run.run }).catch(() => files);
      fetched.set(run, fileRows(run, all.slice(0, MAX_FILES)));
    }
    return fetched.get(run) ?? [];
  };
}

export function views(person: Client, store: Store, places: Places, memory: vscode.Memento): vscode.Disposable[] {
  let layout = memory.get<Layout>(LAYOUT_KEY, { filter: "all", isGrouped: false });
  const runs = new Tree(fileLister(person, store));
  const sessions = new Tree();
  const runsView = vscode.window.createTreeView("shelld.runs", { treeDataProvider: runs });
  const sessionsView = vscode.window.createTreeView("shelld.sessions", { treeDataProvider: sessions });

  function draw(): void {
    const rows = new Rows(store);
    runs.show(arrange(store, rows, layout));
    sessions.show([...store.sessions.values()].map((session) => rows.session(session)));
    places.set(store.requests().map(({ approval }, index) => [approval, String(index)]));
    runsView.message =
      store.status === "failed" ? `Waiting for a daemon that works: ${label(store.problem, 600)}` : undefined;
    const value = store.approvals.size;
    runsView.badge = { value, tooltip: `${value} to approve` };
  }

  async function setLayout(change: Partial<Layout>): Promise<void> {
    layout = { ...layout, ...change };
    runsView.description = layout.filter === "all" ? undefined : `${FILTERS[layout.filter]} only`;
    draw();
    await vscode.commands.executeCommand("setContext", "shelld.filtered", layout.filter !== "all");
    await vscode.commands.executeCommand("setContext", "shelld.grouped", layout.isGrouped);
    await memory.update(LAYOUT_KEY, layout);
  }

  async function chooseFilter(): Promise<void> {
    const items = Object.entries(FILTERS).map(([filter, label]) => ({ label, filter: filter as Filter }));
    const picked = await vscode.window.showQuickPick(items, { title: "Show in Shell Runs" });
    if (picked) await setLayout({ filter: picked.filter });
  }

  void setLayout({});
  return [
    runsView,
    sessionsView,
    store.onDidChange(draw),
    vscode.workspace.onDidChangeConfiguration(draw),
    command("groupBySession", () => setLayout({ isGrouped: true })),
    command("ungroup", () => setLayout({ isGrouped: false })),
    command("filter", chooseFilter),
    command("clearFilter", () => setLayout({ filter: "all" })),
  ];
}
