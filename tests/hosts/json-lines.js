import { createInterface } from "node:readline";

/** Talks with a child process that reads and writes one JSON value to a line. */
export function jsonLines(child) {
  const lines = createInterface(child.stdout);
  return {
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    onMessage: (listener) => lines.on("line", (line) => line.startsWith("{") && listener(JSON.parse(line))),
  };
}
