/**
 * Notifications that go when their subject does.
 *
 * An extension cannot take back an ordinary notification, but it can end one that shows progress. That kind has only
 * one button, so further choices are links.
 */

import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { showingErrors } from "./commands";
import type { Places } from "./steadiness";
import { shorten } from "./text";

const LINK_COMMAND = "shelld.followLink";
const LINKS_HEADING = "[Answer]";
/** The editor cuts a longer message, in which a link counts with its target. */
const MESSAGE_LENGTH = 1000;
/** The editor shows progress for at least this long. */
const MIN_SHOWN_MS = 800;

export interface Choice {
  title: string;
  /** `isSteady` is false if the notifications had only just moved. */
  choose(isSteady: boolean): unknown;
}

export interface Notice {
  /** It has been through `label`. */
  text: string;
  /** It closes the notification. An editor may call it Cancel, so it must be harmless. */
  button: Choice;
  links?: Choice[];
}

export class Notices {
  /** By a random word, so that only a click can follow a link, and no caller of the editor's commands. */
  readonly #links = new Map<string, () => unknown>();
  readonly #shown = new Set<string>();
  readonly #command = vscode.commands.registerCommand(LINK_COMMAND, (word: string) =>
    showingErrors(() => this.#links.get(word)?.()),
  );

  constructor(private readonly places: Places) {}

  /** Disposing of the result closes the notification. */
  show({ text, button, links = [] }: Notice): vscode.Disposable {
    const key = randomWord();
    const choose = (choice: Choice) => choice.choose(this.places.isSteady(key));
    const targets = links.map((link) => ({ link, word: randomWord() }));
    for (const { link, word } of targets) this.#links.set(word, () => choose(link));
    const drawn = targets.map(({ link, word }) => `[${link.title}](command:${LINK_COMMAND}?%22${word}%22)`);
    const choices = unbroken(drawn.join(" · "));
    const title = withLinks(shorten(text, MESSAGE_LENGTH - choices.length - LINKS_HEADING.length - 2), choices);

    const closed = new vscode.EventEmitter<void>();
    const closing = new Promise((resolve) => closed.event(resolve));
    // The editor takes a text in place of `true` as the button's title.
    const cancellable = button.title as unknown as boolean;
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable };
    void vscode.window.withProgress(options, (_, pressed) => {
      pressed.onCancellationRequested(() => {
        void showingErrors(() => choose(button));
        closed.fire();
      });
      return closing;
    });
    this.#shown.add(key);
    this.#noteMove();
    void Promise.all([closing, sleep(MIN_SHOWN_MS)]).then(() => {
      for (const { word } of targets) this.#links.delete(word);
      this.#shown.delete(key);
      this.#noteMove();
    });
    return { dispose: () => closed.fire() };
  }

  dispose(): void {
    this.#command.dispose();
  }

  /** Any notification that comes or goes can move all the others. */
  #noteMove(): void {
    const place = randomWord();
    this.places.set([...this.#shown].map((key) => [key, place]));
  }
}

/** Keeps one notification for each of a changing set of subjects. */
export class NoticeSet {
  readonly #open = new Map<string, vscode.Disposable>();

  constructor(private readonly notices: Notices) {}

  /** Shows it, unless that has been done already. */
  add(subject: string, notice: () => Notice): void {
    if (!this.#open.has(subject)) this.#open.set(subject, this.notices.show(notice()));
  }

  keepOnly(isCurrent: (subject: string) => boolean): void {
    for (const [subject, notice] of this.#open) {
      if (isCurrent(subject)) continue;
      notice.dispose();
      this.#open.delete(subject);
    }
  }

  dispose(): void {
    this.keepOnly(() => false);
  }
}

/** A bracket that the text leaves open would make the rest of it part of the first link, so another one closes it. */
function withLinks(text: string, links: string): string {
  const isOpen = text.lastIndexOf("[") > text.lastIndexOf("]");
  return [text, links && isOpen && LINKS_HEADING, links].filter(Boolean).join(" ");
}

function randomWord(): string {
  return randomBytes(9).toString("base64url");
}

/** The links then wrap as one, onto a line of their own. */
function unbroken(links: string): string {
  return links.replaceAll(" ", "\u00a0");
}
