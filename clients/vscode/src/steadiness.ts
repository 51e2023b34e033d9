/** Tells a deliberate press from one that landed on something which had only just come under the pointer. */

import * as vscode from "vscode";

/** Longer than a double click, and than a person needs to see that the screen has changed. */
export const SETTLE_MS = 1000;

const TOO_SOON = "That answer came too soon to count. ";

interface Dialog<Item> {
  severity: "Information" | "Warning" | "Error";
  message: string;
  detail: string;
  items: Item[];
}

function isRecent(time: number): boolean {
  return performance.now() - time < SETTLE_MS;
}

/** Since when each of some things has been in its place on the screen. */
export class Places {
  #places = new Map<string, { place: string; since: number }>();

  /** A place is any text that changes when the thing moves. */
  set(places: [id: string, place: string][]): void {
    const since = performance.now();
    this.#places = new Map(
      places.map(([id, place]) => {
        const known = this.#places.get(id);
        return [id, known?.place === place ? known : { place, since }];
      }),
    );
  }

  isSteady(id: string): boolean {
    const known = this.#places.get(id);
    return known !== undefined && !isRecent(known.since);
  }

  areAllSteady(): boolean {
    return [...this.#places.keys()].every((id) => this.isSteady(id));
  }
}

export class Steadiness {
  readonly rows = new Places();
  readonly notifications = new Places();
  #dialogShownAt = -Infinity;
  #pressedAt = -Infinity;

  /** Notes a press, and gives whether it is too soon after the last, as with a double click or a key that is held. */
  isRepeatedPress(): boolean {
    const isRepeated = isRecent(this.#pressedAt);
    this.#pressedAt = performance.now();
    return isRepeated;
  }

  /** Whether a press counts. If not, the status bar says so. */
  acceptsPress(): boolean {
    if (!this.isRepeatedPress()) return true;
    vscode.window.setStatusBarMessage("$(info) shelld ignored a repeated click", 4 * SETTLE_MS);
    return false;
  }

  /** Shows a dialog, and again if it is answered sooner than it can be read. One dialog often follows another. */
  async ask<Item extends vscode.MessageItem>({
    severity,
    message,
    detail,
    items,
  }: Dialog<Item>): Promise<Item | undefined> {
    for (let remark = ""; ; remark = TOO_SOON) {
      const shownAt = performance.now();
      this.#dialogShownAt = shownAt;
      const answer = await vscode.window[`show${severity}Message`](remark + message, { modal: true, detail }, ...items);
      const isTooSoon = this.isRepeatedPress() || isRecent(shownAt);
      if (!answer || !isTooSoon) return answer;
    }
  }

  isAtRest(): boolean {
    const isRecentEvent = isRecent(this.#pressedAt) || isRecent(this.#dialogShownAt);
    return !isRecentEvent && this.rows.areAllSteady() && this.notifications.areAllSteady();
  }
}
