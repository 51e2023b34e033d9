/** Where output is read from, and reading it as clean text. */

import { type Client, type ReadParams, type Reply, type Stream, isShelldError } from "shelld";
import { type Target, nameOf } from "../commands";
import type { Store } from "../store";

export const STDERR_HEADING = "[stderr]";
const PAGE_BYTES = 1 << 20;
/** The editor gives an extension no document of over 50 MB, and there may be two streams. */
const WHOLE_BYTES = 20 << 20;

/** One command's output or, without `run`, that of a whole session. */
export interface Source {
  params: Pick<ReadParams, "workspace" | "session" | "run">;
  title: string;
  /** Where it starts in the session's log. */
  start: number;
}

export function sourceOf(store: Store, target: Target): Source {
  const run = store.runs.get(target.run ?? "");
  if (run?.session !== undefined) {
    const params = { workspace: run.workspace, session: run.session, run: run.run };
    return { params, title: run.command, start: run.start ?? 0 };
  }
  const session = target.run === undefined ? store.sessions.get(target.session ?? "") : undefined;
  if (!session) throw new Error("that output is no longer kept");
  return { params: { workspace: session.workspace, session: session.session }, title: nameOf(session), start: 0 };
}

export async function read(client: Client, source: Source, params: Partial<ReadParams>): Promise<Reply> {
  try {
    return await client.read({ ...source.params, ...params });
  } catch (error) {
    if (!isShelldError(error, "not_found")) throw error;
    throw new Error("that output is no longer kept, because its session was purged", { cause: error });
  }
}

/** The text so far. Beyond `max_bytes` the middle of a stream is left out. */
export async function excerpt(client: Client, source: Source, params: Partial<ReadParams>): Promise<string> {
  const { output, stderr = "" } = await read(client, source, { ...params, overflow: "elide" });
  return joinStreams(output, stderr);
}

/** All the text so far, up to a bound. */
export async function wholeText(client: Client, source: Source): Promise<string> {
  const last = await read(client, source, { last_lines: 1 });
  const output = await wholeStream(client, source, "stdout");
  // Only a command that ran on pipes has a second stream.
  return joinStreams(output, last.stderr === undefined ? "" : await wholeStream(client, source, "stderr"));
}

async function wholeStream(client: Client, source: Source, stream: Stream): Promise<string> {
  const end = (await read(client, source, { stream, last_lines: 1 })).cursor;
  const start = stream === "stdout" ? source.start : 0;
  let cursor = Math.max(start, end - WHOLE_BYTES);
  const pieces = [];
  if (cursor > start) {
    const command = `shellctl read ${source.params.session} --cursor ${start}${stream === "stderr" ? " --stderr" : ""}`;
    pieces.push(`[The first ${cursor - start} bytes do not fit here. They are in: ${command}]\n`);
  }
  for (;;) {
    const page = await read(client, source, { stream, cursor, end, max_bytes: PAGE_BYTES });
    if (page.lost_bytes) pieces.push(`[${page.lost_bytes} bytes are no longer kept]\n`);
    pieces.push(page.output);
    if (!page.more) return pieces.join("");
    cursor = page.cursor;
  }
}

function joinStreams(output: string, stderr: string): string {
  if (!stderr) return output;
  const lineEnd = output === "" || output.endsWith("\n") ? "" : "\n";
  return `${output}${lineEnd}${STDERR_HEADING}\n${stderr}`;
}
