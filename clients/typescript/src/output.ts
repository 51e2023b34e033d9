import { isDeepStrictEqual } from "node:util";
import { isWaiting } from "./blocked.js";
import type { ReadParams, Reply } from "./protocol.js";

/** How long each read waits for output. */
const POLL_MS = 30_000;
/** While a connection waits, a read cannot return early for another, so reads are this short. */
const BLOCKED_POLL_MS = 1000;
const PAGE_BYTES = 256 << 10;

/** Without `cursor`, output starts where `run` does, or else where the log does. */
export type OutputParams = Pick<
  ReadParams,
  "workspace" | "run" | "cursor" | "format" | "stream" | "max_bytes" | "mask"
> & {
  /** An id or a name. With `run` it may be left out. */
  session?: string;
};

/** Whether nothing follows this page: of its command if `ofRun`, else of its session. */
export function isLastPage(reply: Reply, ofRun: boolean): boolean {
  return !reply.more && (reply.state === "exited" || (ofRun && reply.exit_code !== undefined));
}

/** `previous` is the page before, if the caller has had one. */
export async function* follow(
  read: (params: ReadParams) => Promise<Reply>,
  params: OutputParams,
  previous?: Reply,
): AsyncGenerator<Reply, void> {
  const ofRun = params.run != null;
  let next: ReadParams = {
    ...params,
    session: params.session ?? "",
    cursor: params.cursor ?? (ofRun ? undefined : 0),
    stream: params.stream ?? "stdout",
    max_bytes: params.max_bytes ?? PAGE_BYTES,
  };
  for (;;) {
    const reply = await read({ ...next, ...waitAfter(previous) });
    const isLast = isLastPage(reply, ofRun);
    // The id replaces a name, which a newer session could take over.
    next = { ...next, session: reply.session, cursor: reply.cursor };
    const hasChanged = reply.state !== previous?.state || !isDeepStrictEqual(reply.blocked, previous.blocked);
    if (isLast || reply.output || reply.lost_bytes || hasChanged) yield reply;
    if (isLast) return;
    previous = reply;
  }
}

function waitAfter(previous?: Reply): Partial<ReadParams> {
  if (isWaiting(previous?.blocked)) return { wait_ms: BLOCKED_POLL_MS };
  return { wait_ms: POLL_MS, return_if_blocked: previous ? previous.confined : true };
}
