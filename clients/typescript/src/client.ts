// The client: one connection at a time, made when needed.

import { type ConnectOptions, Connector, type Connection } from "./connector.js";
import { ShelldError, cancelled, isShelldError, isUnknownParam } from "./error.js";
import { type OutputParams, follow, isLastPage } from "./output.js";
import type { EventsSubscribeParams, Hello, Methods, ReadParams, Reply, Role, RunParams } from "./protocol.js";
import { ActiveSubscription, type Subscriber, type Subscription, notify } from "./subscriptions.js";
import type { CallOptions } from "./rpc.js";

/** How often one read may lose its connection and resume. */
const MAX_RESUMES = 8;
/** While there are subscriptions and no daemon, the client retries. The pause doubles between these bounds. */
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

/** A daemon of an earlier release refuses these as unknown. The call is then made without them. */
const LATER_PARAMS = ["outside", "return_if_blocked", "confined", "all_hosts", "to_program", "block"];

export type ClientOptions = ConnectOptions;
export type ConnectionState = "disconnected" | "connecting" | "connected" | "closed";
/** With `disconnected`, `error` says why. */
export type StateListener = (state: ConnectionState, error?: ShelldError) => void;

/** Makes a client and connects it. */
export async function connect(options: ClientOptions = {}, { signal }: CallOptions = {}): Promise<Client> {
  const client = new Client(options);
  try {
    await client.connect({ signal });
    return client;
  } catch (error) {
    client.disconnect();
    throw error;
  }
}

/**
 * Connects at its first call, and again at the next one after a loss. A call that loses its connection fails with
 * `disconnected` and is never repeated, except a `read` by `cursor` or `run`, which changes nothing and resumes.
 */
export class Client {
  readonly role: Role;
  readonly #closing = new AbortController();
  readonly #connector: Connector;
  readonly #subscriptions = new Set<ActiveSubscription>();
  readonly #stateListeners = new Set<StateListener>();
  #state: ConnectionState = "disconnected";
  #error?: ShelldError;
  #connection?: Connection;
  /** The attempt to connect that is under way, which all calls share. */
  #pending?: { connection: Promise<Connection>; mayStart: boolean };
  #lostAt = -Infinity;
  #retry?: NodeJS.Timeout;

  readonly create = this.#method("create");
  readonly run = this.#method("run");
  readonly send = this.#method("send");
  readonly read = this.#method("read");
  /** Closes a session. To be done with the client, use {@link disconnect}. */
  readonly close = this.#method("close");
  readonly interrupt = this.#method("interrupt");
  readonly list = this.#method("list");
  readonly screen = this.#method("screen");
  readonly resize = this.#method("resize");
  readonly search = this.#method("search");
  readonly history = this.#method("history");
  readonly diff = this.#method("diff");
  readonly undo = this.#method("undo");

  constructor(options: ClientOptions = {}) {
    this.role = options.role ?? "agent";
    this.#connector = new Connector(options, this.#closing.signal);
  }

  get state(): ConnectionState {
    return this.#state;
  }

  /** Why the state is `disconnected`. */
  get error(): ShelldError | undefined {
    return this.#error;
  }

  /** Gives the function that removes the listener. */
  onState(listener: StateListener): () => void {
    this.#stateListeners.add(listener);
    return () => this.#stateListeners.delete(listener);
  }

  /** Connects now, if there is no connection, and gives the daemon's version and features. */
  async connect({ signal }: CallOptions = {}): Promise<Hello> {
    return (await this.#ensureConnected(signal)).hello;
  }

  /** Ends the client's calls and subscriptions for good. Sessions go on. */
  disconnect(): void {
    const reason = new ShelldError("client_closed", "the client was disconnected; make a new one");
    this.#closing.abort(reason);
    for (const subscription of this.#subscriptions) subscription.close();
    this.#subscriptions.clear();
    clearTimeout(this.#retry);
    this.#connection?.rpc.close(reason);
    this.#setState("closed");
  }

  /** Calls any method. What starts a session gets this process's environment, unless `base_env` is given or null. */
  async call<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
    { signal }: CallOptions = {},
  ): Promise<Methods[M]["result"]> {
    const given = params as Partial<RunParams & ReadParams>;
    const startsSession = method === "create" || (method === "run" && given.session == null);
    if (startsSession && given.base_env === undefined) params = { ...params, base_env: process.env };
    const canResume = method === "read" && (given.cursor ?? given.run) != null;
    const startedAt = performance.now();
    let losses = 0;
    for (;;) {
      const { rpc } = await this.#ensureConnected(signal);
      if (losses > 0 && given.wait_ms) {
        params = { ...params, wait_ms: Math.max(0, Math.round(startedAt + given.wait_ms - performance.now())) };
      }
      try {
        return await rpc.call(method, params, signal);
      } catch (error) {
        const unknown = LATER_PARAMS.find((name) => isUnknownParam(error, name));
        if (unknown && (params as Record<string, unknown>)[unknown] !== undefined) {
          params = { ...params, [unknown]: undefined };
          continue;
        }
        if (!canResume || losses === MAX_RESUMES || !isShelldError(error, "disconnected")) throw error;
        losses++;
      }
    }
  }

  /**
   * Follows output, page by page, until `run` ends, or without one until the session does. The last page has the
   * exit code. It resumes after a restart of the daemon, and moves no default cursor.
   */
  output(params: OutputParams, options?: CallOptions): AsyncGenerator<Reply, void> {
    return follow((next) => this.read(next, options), params);
  }

  /** Runs a command and follows its {@link output}. Leaving the loop does not stop the command. */
  async *stream(
    params: Omit<RunParams, "wait_ms" | "until" | "pattern" | "overflow">,
    options?: CallOptions,
  ): AsyncGenerator<Reply, void> {
    const first = await this.run({ ...params, wait_ms: 0, overflow: "page" }, options);
    const { session, run, cursor } = first;
    const isLast = isLastPage(first, true);
    yield first;
    const { workspace, format, max_bytes, mask } = params;
    const rest = { workspace, session, run, cursor, format, max_bytes, mask };
    if (!isLast) yield* follow((next) => this.read(next, options), rest, first);
  }

  /**
   * Delivers events until it is closed, across connections. While there is a subscription the client reconnects
   * by itself: it starts a daemon that has crashed, and waits for one that was stopped.
   */
  subscribe(params: EventsSubscribeParams, subscriber: Subscriber): Subscription {
    this.#closing.signal.throwIfAborted();
    const subscription = new ActiveSubscription(params, subscriber);
    this.#subscriptions.add(subscription);
    if (this.#connection?.rpc.isOpen) void subscription.attach(this.#connection.rpc);
    else this.#connectOnce({ mayStart: true }).catch(() => undefined);
    return {
      close: () => {
        subscription.close();
        this.#subscriptions.delete(subscription);
        if (this.#subscriptions.size === 0) clearTimeout(this.#retry);
      },
    };
  }

  #method<M extends keyof Methods>(method: M) {
    return (params: Methods[M]["params"], options?: CallOptions) => this.call(method, params, options);
  }

  async #ensureConnected(signal?: AbortSignal): Promise<Connection> {
    if (signal?.aborted) throw cancelled(signal);
    if (this.#connection?.rpc.isOpen) return this.#connection;
    const connecting = this.#connectOnce({ mayStart: true });
    if (!signal) return connecting;
    // Other calls share the attempt, so it goes on without this one.
    return new Promise((resolve, reject) => {
      const abort = () => {
        reject(cancelled(signal));
      };
      signal.addEventListener("abort", abort, { once: true });
      void connecting.then(resolve, reject).finally(() => {
        signal.removeEventListener("abort", abort);
      });
    });
  }

  /** Joins the attempt that is under way, or begins one. */
  async #connectOnce({ mayStart, pause = FIRST_PAUSE_MS }: { mayStart: boolean; pause?: number }): Promise<Connection> {
    if (this.#connection && !this.#connection.rpc.isOpen) await this.#connection.rpc.closed;
    // A caller that may start the daemon cannot share an attempt that may not, so it waits for that one to end.
    while (mayStart && this.#pending?.mayStart === false) {
      await this.#pending.connection.catch(() => undefined);
    }
    this.#closing.signal.throwIfAborted();
    if (this.#connection) return this.#connection;
    this.#pending ??= { mayStart, connection: this.#attempt(mayStart, pause) };
    return this.#pending.connection;
  }

  async #attempt(mayStart: boolean, pause: number): Promise<Connection> {
    // Retries in the background leave the state alone, so that a view does not flicker.
    if (pause === FIRST_PAUSE_MS) this.#setState("connecting");
    try {
      const connection = await this.#connector.connect(mayStart, this.#lostAt);
      const closing = this.#closing.signal;
      if (closing.aborted) {
        connection.rpc.close(closing.reason as ShelldError);
        closing.throwIfAborted();
      }
      this.#useConnection(connection);
      return connection;
    } catch (error) {
      this.#closing.signal.throwIfAborted();
      this.#noteDisconnected(error as ShelldError, pause);
      throw error;
    } finally {
      this.#pending = undefined;
    }
  }

  #useConnection(connection: Connection): void {
    this.#connection = connection;
    clearTimeout(this.#retry);
    this.#setState("connected");
    for (const subscription of this.#subscriptions) void subscription.attach(connection.rpc);
    void connection.rpc.closed.then((reason) => {
      this.#connection = undefined;
      this.#lostAt = performance.now();
      this.#noteDisconnected(reason, FIRST_PAUSE_MS);
    });
  }

  /** Records that there is no connection, and tries for one after `pause` if a subscription needs it. */
  #noteDisconnected(reason: ShelldError, pause: number): void {
    // The error of a failed start says more than the `not_running` of later retries, so it is kept.
    const replacesError =
      this.#state !== "disconnected" || reason.kind !== "not_running" || this.#error?.kind === "disconnected";
    if (replacesError) this.#setState("disconnected", reason);
    clearTimeout(this.#retry);
    if (this.#subscriptions.size === 0) return;
    this.#retry = setTimeout(() => {
      // A daemon that is being stopped still has its socket for a moment, so the first retry starts none.
      const crashed = pause > FIRST_PAUSE_MS && this.#connector.address.hasSocket();
      const nextPause = Math.min(pause * 2, LONGEST_PAUSE_MS);
      this.#connectOnce({ mayStart: crashed, pause: nextPause }).catch(() => undefined);
    }, pause);
  }

  #setState(state: ConnectionState, error?: ShelldError): void {
    const isUnchanged = state === this.#state && error?.message === this.#error?.message;
    if (this.#state === "closed" || isUnchanged) return;
    this.#state = state;
    this.#error = error;
    for (const listener of this.#stateListeners) {
      notify(() => {
        listener(state, error);
      });
    }
  }
}
