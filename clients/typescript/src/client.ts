// The client: one connection at a time, made when needed.

import { type ConnectOptions, Connector, type Link } from "./connector.js";
import { ShelldError, cancelled, isShelldError } from "./error.js";
import { type OutputParams, follow, isLastPage } from "./output.js";
import type { EventsSubscribeParams, Hello, Methods, ReadParams, Reply, Role, RunParams } from "./protocol.js";
import { Feed, type Subscriber, type Subscription, notify } from "./subscriptions.js";
import type { CallOptions } from "./wire.js";

/** How often one read may lose its connection and resume. */
const MAX_RESUMES = 8;
/** While there are subscriptions and no daemon, it is looked for after these pauses, doubling. */
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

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
  readonly #feeds = new Set<Feed>();
  readonly #stateListeners = new Set<StateListener>();
  #state: ConnectionState = "disconnected";
  #error?: ShelldError;
  #link?: Link;
  #dialling?: { link: Promise<Link>; starts: boolean };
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
    return (await this.#linked(signal)).hello;
  }

  /** Ends the client's calls and subscriptions for good. Sessions go on. */
  disconnect(): void {
    const reason = new ShelldError("client_closed", "the client was disconnected; make a new one");
    this.#closing.abort(reason);
    for (const feed of this.#feeds) feed.close();
    this.#feeds.clear();
    clearTimeout(this.#retry);
    this.#link?.wire.close(reason);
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
    const resumes = method === "read" && (given.cursor ?? given.run) != null;
    const began = performance.now();
    for (let losses = 0; ; losses++) {
      const { wire } = await this.#linked(signal);
      if (losses > 0 && given.wait_ms) {
        params = { ...params, wait_ms: Math.max(0, Math.round(began + given.wait_ms - performance.now())) };
      }
      try {
        return await wire.call(method, params, signal);
      } catch (error) {
        if (!resumes || losses === MAX_RESUMES || !isShelldError(error, "disconnected")) throw error;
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
    const { workspace, format, max_bytes } = params;
    if (!isLast) yield* this.output({ workspace, session, run, cursor, format, max_bytes }, options);
  }

  /**
   * Delivers events until it is closed, across connections. While there is a subscription the client reconnects
   * by itself: it starts a daemon that has crashed, and waits for one that was stopped.
   */
  subscribe(params: EventsSubscribeParams, subscriber: Subscriber): Subscription {
    this.#closing.signal.throwIfAborted();
    const feed = new Feed(params, subscriber);
    this.#feeds.add(feed);
    if (this.#link?.wire.isOpen) void feed.attach(this.#link.wire);
    else this.#dial(true).catch(() => undefined);
    return {
      close: () => {
        feed.close();
        this.#feeds.delete(feed);
        if (this.#feeds.size === 0) clearTimeout(this.#retry);
      },
    };
  }

  #method<M extends keyof Methods>(method: M) {
    return (params: Methods[M]["params"], options?: CallOptions) => this.call(method, params, options);
  }

  async #linked(signal?: AbortSignal): Promise<Link> {
    if (signal?.aborted) throw cancelled(signal);
    if (this.#link?.wire.isOpen) return this.#link;
    const dialling = this.#dial(true);
    if (!signal) return dialling;
    // Other calls share the attempt, so it goes on without this one.
    return new Promise((resolve, reject) => {
      const abort = () => {
        reject(cancelled(signal));
      };
      signal.addEventListener("abort", abort, { once: true });
      void dialling.then(resolve, reject).finally(() => {
        signal.removeEventListener("abort", abort);
      });
    });
  }

  async #dial(starts: boolean, pause = FIRST_PAUSE_MS): Promise<Link> {
    if (this.#link && !this.#link.wire.isOpen) await this.#link.wire.closed;
    // An attempt that may not start the daemon cannot speak for one that may.
    while (starts && this.#dialling?.starts === false) await this.#dialling.link.catch(() => undefined);
    this.#closing.signal.throwIfAborted();
    if (this.#link) return this.#link;
    this.#dialling ??= { starts, link: this.#attempt(starts, pause) };
    return this.#dialling.link;
  }

  async #attempt(starts: boolean, pause: number): Promise<Link> {
    // Retries in the background leave the state alone, so that a view does not flicker.
    if (pause === FIRST_PAUSE_MS) this.#setState("connecting");
    try {
      const link = await this.#connector.connect(starts, this.#lostAt);
      const closing = this.#closing.signal;
      if (closing.aborted) throw link.wire.close(closing.reason as ShelldError);
      this.#adopt(link);
      return link;
    } catch (error) {
      this.#closing.signal.throwIfAborted();
      this.#wait(error as ShelldError, pause);
      throw error;
    } finally {
      this.#dialling = undefined;
    }
  }

  #adopt(link: Link): void {
    this.#link = link;
    clearTimeout(this.#retry);
    this.#setState("connected");
    for (const feed of this.#feeds) void feed.attach(link.wire);
    void link.wire.closed.then((reason) => {
      this.#link = undefined;
      this.#lostAt = performance.now();
      this.#wait(reason, FIRST_PAUSE_MS);
    });
  }

  /** Records that there is no connection, and tries for one after `pause` if a subscription needs it. */
  #wait(reason: ShelldError, pause: number): void {
    // A failed start explains more than the bare absence that later retries find.
    const isNews =
      this.#state !== "disconnected" || reason.kind !== "not_running" || this.#error?.kind === "disconnected";
    if (isNews) this.#setState("disconnected", reason);
    clearTimeout(this.#retry);
    if (this.#feeds.size === 0) return;
    this.#retry = setTimeout(() => {
      // A daemon that is being stopped still has its socket for a moment, so the first retry only looks.
      const crashed = pause > FIRST_PAUSE_MS && this.#connector.address.hasSocket();
      this.#dial(crashed, Math.min(pause * 2, LONGEST_PAUSE_MS)).catch(() => undefined);
    }, pause);
  }

  #setState(state: ConnectionState, error?: ShelldError): void {
    if (this.#state === "closed" || (state === this.#state && error?.message === this.#error?.message)) return;
    this.#state = state;
    this.#error = error;
    for (const listener of this.#stateListeners) {
      notify(() => {
        listener(state, error);
      });
    }
  }
}
