// Stages a small project and photographs the extension in a dark and a light theme, into test-results/.

import fs from "node:fs";
import path from "node:path";
import { Editor } from "./editor.mjs";
import { Workbench } from "./workbench.mjs";

const FILES = {
  Makefile: "serve:\n\t@sleep 600\nformat:\n\t@sed -i 's/in  /in /; s/=0/= 0/' cart.py; rm -f cart.py.orig\n",
  "test.sh": String.raw`printf '\033[32m✓\033[0m adds an item\n\033[31m✗\033[0m sums the prices\n'; exit 1`,
  "cart.py":
    "def total(items):\n    result =0\n    for item in  items:\n        result += item.price\n    return result\n",
  "cart.py.orig": "",
};
const POLICY = `profile = "confined"\n[[rule]]\ncommand = "git push"\ndecision = "deny"\n`;
const THEMES = { light: ["Default Light Modern", ".vs"], dark: ["Default Dark Modern", ".vs-dark"] };

const editor = new Editor();
try {
  await editor.start({ hasOneFolder: true });
  editor.install();
  const ui = new Workbench(editor);
  const run = (input) => editor.drive("tool", "shelld_run", input);
  // Without a terminal this only opens the request.
  const ask = (...args) => editor.shellctl("run", "--no-stdin", ...args);

  async function photograph(scene) {
    await editor.page.mouse.move(700, 20);
    for (const [name, [theme, mark]] of Object.entries(THEMES)) {
      await editor.drive("set", "workbench.colorTheme", theme);
      await editor.page.locator(`.monaco-workbench${mark}`).waitFor();
      await editor.atRest();
      await editor.screenshot(`${scene}-${name}`);
    }
  }

  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(path.join(editor.workspace, name), text);
  fs.writeFileSync(path.join(editor.state, "policy.toml"), POLICY);
  await editor.page.setViewportSize({ width: 1160, height: 640 });
  await editor.drive("command", "workbench.view.extension.shelld");
  await editor.drive("command", "workbench.action.focusSideBar");
  for (let step = 0; step < 2; step++) await editor.drive("command", "workbench.action.increaseViewSize");

  await run({ command: "grep -rn total ." });
  await run({ command: "git push" });
  await run({ command: "make format" });
  await run({ command: "sh test.sh" });
  await editor.drive("tool", "shelld_create", { name: "web" });
  await run({ session: "web", command: "make serve", wait_ms: 0 });
  await ui.expand(ui.row("make format", "2 files"));
  await ui.open(ui.row("cart.pymodified"));
  await ui.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await ask("--reason", "The last attempt went nowhere.", "git reset --hard");
  await ui.notification("git reset").waitFor();
  await ui.walls.getByText("Confined", { exact: true }).waitFor();
  await photograph("main");
  fs.copyFileSync("test-results/main-dark.png", "screenshot.png");

  await ask("--reason", "It needs the database.", "docker compose up");
  await ui.notification("OUTSIDE").waitFor();
  await editor.drive("command", "shelld.groupBySession");
  await ui.row("Single commands").waitFor();
  await photograph("outside");
  await ui.open(ui.row("docker compose"));
  await ui.dialog.waitFor();
  await photograph("review");
  await ui.confirm("Deny");
  await ui.answer("git reset", "Deny");
  await editor.drive("command", "notifications.hideList");

  await ui.open(ui.row("sh test.sh"));
  await ui.line("exit 1").waitFor();
  await ui.act(ui.row("make format"), "Undo…");
  await ui.dialog.waitFor();
  await photograph("undo");
} finally {
  await editor.stop();
}
