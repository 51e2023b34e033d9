// Terminal tools for the Vercel AI SDK.

import type { Tool } from "ai";
import { z } from "zod";
import { explainBlocked, isWaiting } from "./blocked.js";
import type { Client } from "./client.js";
import { isShelldError } from "./error.js";
import { ModelContext, type ModelOptions } from "./model.js";
import type { ReadParams, Reply } from "./protocol.js";
import type { CallOptions } from "./rpc.js";

const LONGEST_WAIT_MS = 600_000;
const PATCH_BYTES = 16_384;

export interface TerminalToolsOptions extends ModelOptions {
  /** The most bytes of output in one result. Default: 16384. */
  maxBytes?: number;
  /** Show the model placeholders in place of secrets. Default: false. */
  mask?: boolean;
}

/** What a tool gives instead of throwing. */
export interface ToolFailure {
  error: string;
  kind: string;
}

const NEXT_STEP: Partial<Record<string, string>> = {
  running: "It is still running: wait with terminal_read, or stop it with terminal_interrupt.",
  waiting_for_input: "It waits for input: answer with terminal_send.",
  waiting_for_secret: "It waits for a password: ask the user to type it after `shellctl attach SESSION`.",
};

const BLOCKED_ADVICE = { toLeave: "repeat terminal_run with outside: true", toWait: "wait with terminal_read" };

// Optional fields take null too, since some providers have the model fill in every one.
const session = z.string().describe("A session's id or name");
const cwd = z.string().nullish().describe("The starting folder; default: the workspace");
const run = z.string().nullish();
const reason = z.string().nullish().describe("Why this is needed, shown to the user if they must approve it");
const runChoice = {
  run: run.describe("One run; default: the latest that changed something"),
  since: run.describe("This run and all later ones"),
  paths: z.array(z.string()).nullish().describe("Only these files or folders"),
};
const wait = {
  wait_ms: z.int().min(0).max(LONGEST_WAIT_MS).nullish().describe("The longest wait; running out stops nothing"),
  pattern: z.string().nullish().describe("A regex: return as soon as the output matches"),
};

function defineTool<Shape extends z.ZodRawShape, Output>(
  description: string,
  shape: Shape,
  perform: (input: z.infer<z.ZodObject<Shape>>, options: CallOptions) => Promise<Output>,
) {
  type Input = Parameters<typeof perform>[0];
  const inputSchema = z.strictObject(shape) as z.ZodType<Input>;
  const tool: Tool<Input, unknown> = {
    description,
    inputSchema,
    async execute(input, { abortSignal: signal }) {
      try {
        return await perform(input, { signal });
      } catch (error) {
        signal?.throwIfAborted();
        if (!isShelldError(error)) throw error;
        return { error: error.message, kind: error.kind };
      }
    },
  };
  return tool as Tool<Input, Output | ToolFailure>;
}

function nextStep(reply: Reply): string | undefined {
  const steps = [explainBlocked(reply.blocked, BLOCKED_ADVICE), stepForUnread(reply), stepForState(reply)];
  return steps.filter(Boolean).join(" ") || undefined;
}

function stepForUnread({ unread }: Reply): string | undefined {
  return unread && `Output came before this command: terminal_read with cursor ${unread.start} and end ${unread.end}.`;
}

function stepForState(reply: Reply): string | undefined {
  if (reply.more) return "There is more output: go on with terminal_read.";
  if (reply.exit_code !== undefined) return undefined;
  return NEXT_STEP[reply.state]?.replace("SESSION", reply.session);
}

/** Adds to a reply what the model should do next. */
async function withNextStep(call: Promise<Reply>): Promise<Reply & { next?: string }> {
  const reply = await call;
  const next = nextStep(reply);
  return next ? { ...reply, next } : reply;
}

/** Tools with which a model works in real terminals. It can neither choose the workspace nor approve. */
export function terminalTools(client: Client, options: TerminalToolsOptions = {}) {
  const context = new ModelContext(client, options);
  const { workspace } = context;
  const { mask } = options;
  const replyParams = { max_bytes: options.maxBytes, return_if_blocked: true, mask };

  /** The model has been told of a connection that waits already, and now reads in order to wait for the answer. */
  async function read(params: ReadParams, call: CallOptions): Promise<Reply> {
    const { session, run } = params;
    const before = await client.read({ workspace, session, run, cursor: 0, end: 0 }, call);
    return client.read(
      { ...params, ...replyParams, return_if_blocked: before.confined && !isWaiting(before.blocked) },
      call,
    );
  }

  return {
    terminal_run: defineTool(
      "Run a bash command in a real terminal. Returns when it ends or waits for input, or after wait_ms (30000). " +
        "Without `session` it gets a fresh shell.",
      {
        command: z.string(),
        session: session
          .nullish()
          .describe("An idle session from terminal_create, which keeps its folder and variables"),
        cwd: cwd.describe("The folder, only without `session`; default: the workspace"),
        outside: z.boolean().nullish().describe("Ask the user to run it beyond the walls. Only after they blocked it"),
        kill_after_ms: z.int().positive().nullish().describe("Stop the command after this long"),
        ...wait,
        reason,
      },
      (input, call) => withNextStep(client.run({ ...input, ...context.approvalParams(), ...replyParams }, call)),
    ),
    terminal_create: defineTool(
      "Start a shell that lasts, for commands that share a folder and variables, or for a server.",
      { name: z.string().nullish().describe("A name to use as `session`"), cwd },
      (input, call) => client.create({ ...input, ...context.approvalParams() }, call),
    ),
    terminal_send: defineTool(
      "Type into a session: `text`, then `keys`, then Enter. " +
        "Returns when the program waits again, or after wait_ms (5000).",
      {
        session,
        run: run.describe("Fail if this command has ended, so that an answer cannot reach the shell"),
        text: z.string().nullish(),
        keys: z.array(z.string()).nullish().describe("Names such as enter, tab, escape, up, ctrl-c"),
        enter: z.boolean().nullish().describe("Default: true after `text` with no `keys` and no final newline"),
        ...wait,
        reason,
      },
      (input, call) => {
        const enter = input.enter ?? (input.text != null && !input.text.endsWith("\n") && !input.keys?.length);
        const typing = { enter, block: true };
        return withNextStep(client.send({ ...input, ...typing, ...context.approvalParams(), ...replyParams }, call));
      },
    ),
    terminal_read: defineTool(
      "Read a session's new output, waiting up to wait_ms (0) for it. For a part that was `omitted`, give `cursor` and `end`.",
      {
        session,
        run: run.describe("Read this command's output and exit code"),
        cursor: z.int().min(0).nullish(),
        end: z.int().min(0).nullish(),
        last_lines: z.int().positive().nullish(),
        until: z.enum(["output", "settled", "exit"]).nullish().describe("Wait for any output, a prompt, or the end"),
        ...wait,
      },
      (input, call) => withNextStep(read({ ...input, workspace }, call)),
    ),
    terminal_diff: defineTool("Show what commands changed in the workspace, as a patch.", runChoice, (input, call) =>
      client.diff({ ...input, workspace, mask, max_bytes: options.maxBytes ?? PATCH_BYTES }, call),
    ),
    terminal_undo: defineTool(
      "Take back what commands changed in the workspace. Later edits are kept; on a conflict nothing is written.",
      { ...runChoice, dry_run: z.boolean().nullish(), reason },
      (input, call) => client.undo({ ...input, ...context.approvalParams() }, call),
    ),
    terminal_interrupt: defineTool("Stop a session's command, and keep its shell.", { session }, (input, call) =>
      withNextStep(client.interrupt({ ...input, workspace, mask }, call)),
    ),
    terminal_close: defineTool("End a session and all its processes.", { session }, async (input, call) => {
      await client.close({ ...input, workspace }, call);
      return { closed: input.session };
    }),
    terminal_list: defineTool("List the workspace's live sessions.", {}, async (_, call) => {
      const { sessions } = await client.list({ workspace }, call);
      return {
        sessions: sessions.map(({ session, name, state, cwd, command }) => ({ session, name, state, cwd, command })),
      };
    }),
  };
}
