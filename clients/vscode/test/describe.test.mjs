import assert from "node:assert/strict";
import test from "node:test";
import { announcement, facts, fitsRow, reason, subject } from "../dist/describe.mjs";

test("a request to connect names each host, and its command", () => {
  const actions = [
    { kind: "connect", host: "files.invalid", port: 443 },
    { kind: "connect", host: "fd00::1", port: 80 },
  ];
  const request = { actions, reason: "No host is allowed yet.", forCommand: "npm ci" };
  assert.equal(subject(request), "connect to files.invalid:443\nconnect to [fd00::1]:80");
  assert.deepEqual(facts(request)[0], ["For the running command", "npm ci"]);
});

test("a request to leave the walls says so first", () => {
  const inside = { actions: [{ kind: "command", command: "make" }], reason: "`make` runs the project's code." };
  const outside = { ...inside, outside: true };
  assert.deepEqual([subject(inside), subject(outside)], ["make", "OUTSIDE the walls: make"]);
  assert.deepEqual([facts(inside)[0][0], facts(outside)[0][0]], ["Why shelld asks", "Outside the walls"]);
  assert.equal(reason(outside), "It runs the project's code.");
});

test("keys are shown by name", () => {
  const actions = [{ kind: "input", session: "s1", program: "less", text: "\x1b[B\n", shown: "<down><enter>" }];
  assert.equal(subject({ actions }), 'type into less: "<down><enter>"');
});

test("a notification keeps the end of a long folder, as text", () => {
  const folder = `/home/${"long/".repeat(30)}[a](command:x)/api`;
  const text = announcement({ actions: [{ kind: "command", command: "make" }], reason: "", folder });
  assert.match(text, /^An agent in \/home\/long\S+…\S+\[a\]\u200b\(command:x\)\/api asks/);
});

test("a row is too small for a request to run beyond its workspace", () => {
  const fits = (cwd) => fitsRow({ workspace: "/shop", actions: [{ kind: "command", command: "rm -r *", cwd }] });
  assert.deepEqual([undefined, "/shop", "/shop/build", "/shop-2", "/"].map(fits), [true, true, true, false, false]);
});
