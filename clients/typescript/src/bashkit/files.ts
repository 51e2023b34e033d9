// File access: this process does it, once the daemon has allowed it.

import { constants } from "node:fs";
import { type FileHandle, lstat, mkdir, open, readdir, rename, stat, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import { errno, messageOf } from "../error.js";
import type { Mandate } from "../model.js";
import type { Action } from "../protocol.js";
import { Place } from "./place.js";
import type { Files } from "./sandbox.js";

const MAX_FILE_BYTES = 64 << 20;
const PREVIEW_CHARS = 256;

const reads = (place: Place): Action[] => place.names.map((path) => ({ kind: "read_file", path }));
const writes = (place: Place, how: { preview?: string; is_delete?: boolean } = {}): Action[] =>
  place.names.map((path) => ({ kind: "write_file", path, ...how }));

export function files(mandate: Mandate): Files {
  const { client, workspace } = mandate;
  const target = (path: string) => Place.find(workspace, path, true);
  const entry = (path: string) => Place.find(workspace, path, false);

  async function approve(actions: Action[], ...places: Place[]): Promise<void> {
    await client.call("approval.request", { ...mandate.ask(), actions });
    for (const place of places) await place.confirm();
  }

  /** Puts in the audit how an allowed change went. The change stands even if the report is lost. */
  async function reported(action: Action, change: Promise<void>): Promise<void> {
    const outcome = await change.then(
      () => "done",
      (error: unknown) => `failed: ${errno(error) || messageOf(error)}`,
    );
    await client.call("audit.report", { workspace, action, outcome }).catch(() => undefined);
    return change;
  }

  /** Only a denial hides whether a file exists. Asking here too would ask a person three times for one read. */
  async function look(path: string) {
    const place = await target(path);
    const actions = reads(place);
    const { decision } = await client.call("approval.check", {
      workspace,
      read_only: mandate.ask().read_only,
      actions,
    });
    if (decision !== "allow" && decision !== "ask") await approve(actions, place);
    return stat(place.real).catch(() => undefined);
  }

  return {
    fileExists: async (path) => (await look(path)) !== undefined,
    isDirectory: async (path) => (await look(path))?.isDirectory() ?? false,

    async readDir(path) {
      const place = await target(path);
      await approve(reads(place), place);
      return readdir(place.real);
    },

    async readFile(path) {
      const place = await target(path);
      await approve(reads(place), place);
      return withFile(place.real, constants.O_RDONLY, (file, size) => {
        if (size > MAX_FILE_BYTES) throw new Error(`${path} has more than 64 MiB; read a part of it with a command`);
        return file.readFile("utf8");
      });
    },

    async writeFile(path, content) {
      const place = await target(path);
      const bytes = Buffer.from(content);
      const preview = Array.from(bytes.toString("utf8", 0, 4 * PREVIEW_CHARS))
        .slice(0, PREVIEW_CHARS)
        .join("");
      await approve(writes(place, { preview }), place);
      await reported({ kind: "write_file", path: place.real }, write(place.real, bytes));
    },

    async deleteFile(path) {
      const place = await entry(path);
      await approve(writes(place, { is_delete: true }), place);
      await reported({ kind: "write_file", path: place.real, is_delete: true }, unlink(place.real));
    },

    async rename(oldPath, newPath) {
      const [from, to] = [await entry(oldPath), await entry(newPath)];
      // It is a read too: under another name, a file could be read that may not be under this one.
      await approve([...reads(from), ...writes(from, { is_delete: true }), ...writes(to)], from, to);
      if ((await lstat(from.real)).isDirectory()) throw new Error(`${oldPath} is a folder; move it with a command`);
      await reported({ kind: "write_file", path: to.real }, rename(from.real, to.real));
    },
  };
}

async function write(path: string, bytes: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await withFile(path, constants.O_WRONLY | constants.O_CREAT, async (file) => {
    await file.writeFile(bytes);
    await file.truncate(bytes.length);
  });
}

/** Refuses a link, and a pipe or device, which could block or never end. */
async function withFile<T>(
  path: string,
  flags: number,
  use: (file: FileHandle, size: number) => Promise<T>,
): Promise<T> {
  const file = await open(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const info = await file.stat();
    if (!info.isFile()) throw new Error(`${path} is not a regular file`);
    return await use(file, info.size);
  } finally {
    await file.close();
  }
}
