/** Tells the daemon which workspaces a person is watching. For requests in any other, it notifies the desktop. */

import type { Client, Subscription } from "shelld";

/** The daemon's limit for one connection. */
const MAX_SUBSCRIPTIONS = 16;

export class Presence {
  readonly #subscriptions = new Map<string, Subscription>();

  constructor(private readonly person: Client) {}

  watch(workspaces: string[]): void {
    const wanted = workspaces.slice(0, MAX_SUBSCRIPTIONS);
    for (const [workspace, subscription] of this.#subscriptions) {
      if (wanted.includes(workspace)) continue;
      subscription.close();
      this.#subscriptions.delete(workspace);
    }
    for (const workspace of wanted) {
      if (this.#subscriptions.has(workspace)) continue;
      this.#subscriptions.set(workspace, this.person.subscribe({ workspace }, { onEvent: () => undefined }));
    }
  }

  dispose(): void {
    this.watch([]);
  }
}
