// A person at Gemini CLI's terminal. Its protocol for editors would be simpler, but runs no hooks.

import { setTimeout as sleep } from "node:timers/promises";

const TITLE_START = "\x1b]0;";
const ALLOW_ONCE = "1";
const ESCAPE = "\x1b[27u";
/** Gemini takes an Enter that comes right after text for part of a paste. */
const KEY_GAP_MS = 200;

/** The window's title says whether Gemini works, waits for an answer, or waits for a prompt. */
function onTitleChange(output, listener) {
  let unread = "";
  let last;
  output.setEncoding("utf8").on("data", (text) => {
    const sequences = (unread + text).split("\x07");
    unread = sequences.pop();
    for (const sequence of sequences) {
      const title = sequence.split(TITLE_START)[1];
      if (!title || title === last) continue;
      last = title;
      listener(title);
    }
  });
}

export function attendAtTerminal(child, { prompt, ask }) {
  let hasRefused = false;

  async function press(...keys) {
    for (const key of keys) {
      await sleep(KEY_GAP_MS);
      if (child.stdin.writable) child.stdin.write(key);
    }
  }

  onTitleChange(child.stdout, (title) => {
    if (title.includes("Action Required")) {
      hasRefused = !ask(title);
      press(hasRefused ? ESCAPE : ALLOW_ONCE);
    } else if (title.includes("Ready") && hasRefused) {
      // After a no, the model hears nothing until the next prompt.
      hasRefused = false;
      press(prompt, "\r");
    }
  });
}
