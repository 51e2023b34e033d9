import type { ReadParams, Reply } from "./protocol.js";

/** How long each read waits for output. */
const POLL_MS = 30_000;
const PAGE_BYTES = 256 << 10;

/** Without `cursor`, output starts where `run` does, or else where the log does. */
export type OutputParams = Pick<
  ReadParams,
  "workspace" | "session" | "run" | "cursor" | "format" | "stream" | "max_bytes"
>;

/** Whether nothing follows this page: of its command if `ofRun`, else of its session. */
export function isLastPage(reply: Reply, ofRun: boolean): boolean {
  return !reply.more && (reply.state === "exited" || (ofRun && reply.exit_code !== undefined));
}

export async function* follow(
  read: (params: ReadParams) => Promise<Reply>,
  params: OutputParams,
): AsyncGenerator<Reply, void> {
  const ofRun = params.run != null;
  let next: ReadParams = {
    ...params,
    cursor: params.cursor ?? (ofRun ? undefined : 0),
    stream: params.stream ?? "stdout",
    max_bytes: params.max_bytes ?? PAGE_BYTES,
    wait_ms: POLL_MS,
  };
  let state: string | undefined;
  for (;;) {
    const reply = await read(next);
    const isLast = isLastPage(reply, ofRun);
    // The id replaces a name, which a newer session could take over.
    next = { ...next, session: reply.session, cursor: reply.cursor };
    if (isLast || reply.output || reply.lost_bytes || reply.state !== state) yield reply;
    if (isLast) return;
    state = reply.state;
  }
}
