/** How the window's folders relate to the daemon's workspaces. */

import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

export interface Folder {
  name: string;
  path: string;
}

export class Folders {
  /** With links resolved, as in the daemon's rows. */
  readonly open: Folder[];
  /** The workspace of each open folder, once. */
  readonly workspaces: string[];
  /** Deepest first, so that the first to hold a path is the nearest. */
  readonly #named: Folder[];

  constructor(open: Folder[]) {
    this.open = open.map(({ name, path }) => ({ name, path: realPath(path) }));
    this.workspaces = [...new Set(this.open.map(({ path }) => workspaceOf(path)))];
    const enclosing = this.workspaces.filter((path) => !this.open.some((folder) => folder.path === path));
    const all = [...this.open, ...enclosing.map((path) => ({ name: basename(path), path }))];
    const isAmbiguous = (folder: Folder) => all.some(({ name, path }) => name === folder.name && path !== folder.path);
    this.#named = all
      .map((folder) => (isAmbiguous(folder) ? { ...folder, name: folder.path } : folder))
      .sort((a, b) => b.path.length - a.path.length);
  }

  /** Whether a workspace is an open folder, lies below one, or is the repository that holds one. */
  covers(workspace: string): boolean {
    return this.open.some(
      ({ path }) => isWithin(workspace, path) || (isWithin(path, workspace) && workspaceOf(path) === workspace),
    );
  }

  /** A short name that no other folder has, such as `shop` or `shop/api`. */
  nameOf(path: string): string {
    const nearest = this.#named.find((folder) => isWithin(path, folder.path));
    return nearest ? join(nearest.name, relative(nearest.path, path)) : path;
  }

  /** The nearest open folder that holds `path`. */
  holding(path: string): string | undefined {
    const real = realPath(path);
    const holders = this.open.map((folder) => folder.path).filter((folder) => isWithin(real, folder));
    return holders.sort((a, b) => b.length - a.length)[0];
  }
}

export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** The daemon widens a folder to its repository, unless that is the home folder or the file system's root. */
function workspaceOf(folder: string): string {
  for (let root = folder; root !== dirname(root); root = dirname(root)) {
    if (isRepository(root)) return root === realPath(homedir()) ? folder : root;
  }
  return folder;
}

function isRepository(folder: string): boolean {
  const git = join(folder, ".git");
  return existsSync(join(git, "HEAD")) || (existsSync(git) && statSync(git).isFile());
}
