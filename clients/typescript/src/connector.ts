// Finds the daemon, starts it if need be, and introduces the client to it.

import { setTimeout as sleep } from "node:timers/promises";
import { Address } from "./address.js";
import { ShelldError, isShelldError } from "./error.js";
import { Launch, startByShellctl } from "./launch.js";
import type { Hello, Role } from "./protocol.js";
import { Wire } from "./wire.js";

const PROTOCOL = 1;
/** How long a daemon may take to answer. One on its way out holds the lock until its sessions are closed. */
const START_TIMEOUT_MS = 30_000;
/** How long whoever is restarting the daemon gets to do so, before a client that lost it starts one. */
const RESTART_GRACE_MS = 500;
const LONGEST_PAUSE_MS = 50;

export interface ConnectOptions {
  /** The name shown in history and the audit. Each name has its own default cursors. */
  name?: string;
  /** Default: `agent`. What a `person` runs is not asked about, so never let a model use such a client. */
  role?: Role;
  /** Start the daemon if none answers, though never from inside one of its sessions. Default: true. */
  start?: boolean;
  /** The daemon's folder. Default: `SHELLD_HOME`, else the user's own. */
  home?: string;
  /** The `shelld` to run. By default `shellctl` starts it, through the login service if there is one. */
  program?: string;
}

export interface Link {
  wire: Wire;
  hello: Hello;
}

export class Connector {
  readonly address: Address;
  readonly #options: ConnectOptions;
  readonly #closing: AbortSignal;

  constructor(options: ConnectOptions, closing: AbortSignal) {
    this.address = new Address(options.home);
    this.#options = options;
    this.#closing = closing;
  }

  /** `lostAt` is when the last connection was lost: a restart that is under way gets time to finish. */
  async connect(wantsStart: boolean, lostAt: number): Promise<Link> {
    const mayStart = wantsStart && this.#options.start !== false;
    const isInside = this.address.isInsideSession();
    const grace = mayStart && !isInside ? RESTART_GRACE_MS : wantsStart ? RESTART_GRACE_MS * 10 : 0;
    const running = await this.#keepTrying(lostAt + grace);
    if (running) return running;
    if (!mayStart) throw new ShelldError("not_running", "the daemon is not running");
    if (isInside) {
      throw new ShelldError(
        "inside_session",
        "the daemon is not running, and one started inside a session would end with it; " +
          "run `shellctl daemon restart` in a terminal of your own",
      );
    }
    if (!this.#options.program) await startByShellctl(this.address, START_TIMEOUT_MS);
    const launch = new Launch(this.address, this.#options.program || "shelld");
    try {
      const started = await this.#keepTrying(performance.now() + START_TIMEOUT_MS, launch);
      if (started) return started;
      throw launch.error(launch.seeLog(`it gave no answer in ${START_TIMEOUT_MS / 1000} s`));
    } finally {
      launch.release();
    }
  }

  async #keepTrying(deadline: number, launch?: Launch): Promise<Link | undefined> {
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      const link = await this.#tryOnce();
      if (link || performance.now() >= deadline) return link;
      this.#closing.throwIfAborted();
      launch?.tend();
      await sleep(pause);
    }
  }

  /** Gives nothing if no daemon listens, or the one that did is on its way out. */
  async #tryOnce(): Promise<Link | undefined> {
    const socket = await this.address.open();
    if (!socket) return undefined;
    const wire = new Wire(socket);
    const giveUp = () =>
      wire.close(new ShelldError("connect_failed", "the daemon does not answer; run `shellctl doctor`"));
    const timer = setTimeout(giveUp, START_TIMEOUT_MS);
    try {
      const hello = await wire.call("hello", { client: this.#options.name, role: this.#options.role }, this.#closing);
      if (hello.protocol === PROTOCOL) return { wire, hello };
      throw new ShelldError(
        "other_protocol",
        `the running daemon (version ${hello.version}) speaks protocol ${hello.protocol}, and this client speaks ` +
          `${PROTOCOL}; install matching versions, then run \`shellctl daemon restart\`, which keeps all sessions`,
      );
    } catch (error) {
      giveUp();
      if (isShelldError(error, "disconnected")) return undefined;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
