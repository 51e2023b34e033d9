/**
 * The language-model tools. They reach the daemon through the agent connection alone. The manifest's schemas admit no
 * other field, so a model can choose neither `base_env` nor a workspace that is not open.
 */

import { Ajv } from "ajv";
import type { Client, CreateParams, InterruptParams, ListParams, ReadParams, RunParams, SendParams } from "shelld";
import * as vscode from "vscode";
import manifest from "../../package.json";
import type { Confirmations, Invocation } from "../approvals/confirmation";
import { baseEnvironment } from "../daemon";
import { masked } from "../masking";
import type { Store } from "../store";
import { prose, shorten } from "../text";
import { createdText, failureText, replyText, sessionsText } from "./results";
import { listSessions, locate } from "./workspace";

const READ_WAIT_MS = 30_000;

type Input<Params> = Omit<Params, "workspace">;

export function tools(agent: Client, store: Store, confirmations: Confirmations): vscode.Disposable[] {
  const tool = <Params>(
    verb: string,
    progress: (input: Input<Params>) => string,
    perform: (input: Input<Params>, call: Invocation) => Promise<string>,
  ) =>
    register<Params>(verb, progress, async (input, call) => {
      const { workspace, cwd } = await locate(agent, store.folders, input);
      return perform(cwd === undefined ? input : { ...input, cwd }, { ...call, workspace });
    });

  return [
    tool<RunParams>(
      "run",
      (input) => `Running ${input.command}`,
      async (input, call) => {
        const { workspace, signal } = call;
        const params = { ...input, workspace, base_env: input.session === undefined ? baseEnvironment() : undefined };
        const reply = await confirmations.withConfirmation(call, (wait) =>
          masked((mask) => agent.run({ ...params, mask, approval_wait_ms: wait }, { signal })),
        );
        return replyText(reply);
      },
    ),

    tool<CreateParams>(
      "create",
      () => "Starting a shell",
      async (input, call) => {
        const { workspace, signal } = call;
        const params = { ...input, workspace, base_env: baseEnvironment() };
        const created = await confirmations.withConfirmation(call, (wait) =>
          agent.create({ ...params, approval_wait_ms: wait }, { signal }),
        );
        return createdText(created);
      },
    ),

    tool<SendParams>(
      "send",
      (input) => `Typing into ${input.session}`,
      async (input, call) => {
        const { workspace, signal } = call;
        const enter = input.enter ?? (input.text != null && !input.keys?.length && !input.text.endsWith("\n"));
        const params = { ...input, workspace, enter, block: true };
        const reply = await confirmations.withConfirmation(call, (wait) =>
          masked((mask) => agent.send({ ...params, mask, approval_wait_ms: wait }, { signal })),
        );
        return replyText(reply);
      },
    ),

    tool<ReadParams>(
      "read",
      (input) => `Reading ${input.session}`,
      async (input, { workspace, signal }) => {
        const wait_ms = input.wait_ms ?? ((input.until ?? input.pattern) ? READ_WAIT_MS : 0);
        return replyText(await masked((mask) => agent.read({ ...input, workspace, wait_ms, mask }, { signal })));
      },
    ),

    tool<InterruptParams>(
      "interrupt",
      (input) => `Interrupting ${input.session}`,
      async (input, { workspace, signal }) =>
        replyText(await masked((mask) => agent.interrupt({ ...input, workspace, mask }, { signal }))),
    ),

    tool<InterruptParams>(
      "close",
      (input) => `Closing ${input.session}`,
      async ({ session }, { workspace, signal }) => {
        await agent.close({ session, workspace }, { signal });
        return `Session ${session} is closed.`;
      },
    ),

    tool<ListParams>(
      "list",
      () => "Listing sessions",
      async ({ ended }) => sessionsText(await listSessions(agent, store.folders, ended)),
    ),
  ];
}

function register<Params>(
  verb: string,
  progress: (input: Input<Params>) => string,
  perform: (input: Input<Params>, call: Omit<Invocation, "workspace">) => Promise<string>,
): vscode.Disposable {
  const name = `shelld_${verb}`;
  return vscode.lm.registerTool<unknown>(name, {
    prepareInvocation({ input }) {
      if (validationError(name, input)) return undefined;
      const message = progress(withoutNulls(input) as Input<Params>);
      return { invocationMessage: new vscode.MarkdownString(prose(shorten(message, 120))) };
    },
    async invoke({ input, toolInvocationToken }, token) {
      const abort = new AbortController();
      const listener = token.onCancellationRequested(() => abort.abort());
      try {
        if (token.isCancellationRequested) throw new vscode.CancellationError();
        const problem = validationError(name, input);
        if (problem) throw new Error(problem);
        const call = { signal: abort.signal, chat: toolInvocationToken };
        return result(await perform(withoutNulls(input) as Input<Params>, call));
      } catch (error) {
        if (token.isCancellationRequested) throw new vscode.CancellationError();
        return result(failureText(error));
      } finally {
        listener.dispose();
      }
    },
  });
}

function result(text: string): vscode.LanguageModelToolResult {
  return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
}

/** Some models fill every field that they do not need with null. */
function withoutNulls(input: unknown): object {
  return Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => value !== null));
}

const ajv = new Ajv();

/** The editor does not hold a call to its tool's schema. */
function validationError(name: string, input: unknown): string | undefined {
  const schema = manifest.contributes.languageModelTools.find((declared) => declared.name === name)?.inputSchema;
  if (ajv.validate(schema ?? false, withoutNulls(input))) return undefined;
  const unknown: unknown = ajv.errors?.[0]?.params.additionalProperty;
  return typeof unknown === "string"
    ? `${name} has no field ${JSON.stringify(unknown)}`
    : ajv.errorsText(ajv.errors, { dataVar: "input" });
}
