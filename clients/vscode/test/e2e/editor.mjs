// Starts code-server with the packaged extension in a scratch home, and opens it in Chromium.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

/** How long any one condition may take, on a slow machine under load. */
export const WAIT_TIMEOUT_MS = Number(process.env.WAIT_TIMEOUT_MS ?? 120_000);

const exec = promisify(execFile);
const extension = path.resolve(import.meta.dirname, "../..");
const results = path.join(extension, "test-results");
const built = path.resolve(process.env.SHELLD_BIN ?? path.join(extension, "../../target/debug"));

const SETTINGS = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "window.menuStyle": "custom",
  "terminal.integrated.gpuAcceleration": "off",
  "terminal.integrated.localEchoEnabled": "off",
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "editor.minimap.enabled": false,
  // A tooltip could cover what is clicked next.
  "workbench.hover.delay": 3_600_000,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
};

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

function onPath(name) {
  return process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find(fs.existsSync);
}

const programs = {
  "code-server": process.env.CODE_SERVER ?? onPath("code-server"),
  chromium: process.env.CHROMIUM ?? onPath("chromium"),
};
export const missing = Object.keys(programs).filter((name) => !programs[name]);

/** Polls until `probe` gives something, and gives that. */
export async function until(what, probe) {
  const deadline = Date.now() + WAIT_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const found = await probe();
    if (found) return found;
    await sleep(40);
  }
  throw new Error(`gave up waiting for ${what}`);
}

export class Editor {
  root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "shelld-vscode-")));
  workspace = path.join(this.root, "shop");
  state = path.join(this.root, "state");
  /** Empty until `install`, so that the editor first meets a machine without shelld. */
  bin = path.join(this.root, "bin");
  env = {
    // conda-forge's code-server needs the Node.js that lies beside it.
    PATH: [path.dirname(programs["code-server"]), "/usr/bin", "/bin"].join(path.delimiter),
    HOME: path.join(this.root, "home"),
    LANG: "C.UTF-8",
    SHELL: "/bin/sh",
    SHELLD_HOME: this.state,
    DRIVER_SOCKET: path.join(this.root, "driver.sock"),
    EXTENSIONS_GALLERY: "{}",
  };
  #data = path.join(this.root, "data");
  #server;
  #browser;
  #listener;
  #driver;
  #replies = new Map();
  #nextId = 0;

  async start({ hasOneFolder = false } = {}) {
    fs.rmSync(results, { recursive: true, force: true });
    const extensions = path.join(this.root, "extensions");
    for (const folder of [this.workspace, this.state, this.bin]) fs.mkdirSync(folder, { mode: 0o700 });
    write(path.join(this.#data, "User/settings.json"), JSON.stringify(SETTINGS));
    write(path.join(this.#data, "Machine/settings.json"), JSON.stringify({ "shelld.daemon.folder": this.bin }));
    // Extensions get the PATH of a login shell.
    write(path.join(this.env.HOME, ".profile"), `PATH='${this.bin}':$PATH\n`);
    fs.cpSync(path.join(extension, "test/driver"), path.join(extensions, "driver"), { recursive: true });
    const folders = ["--user-data-dir", this.#data, "--extensions-dir", extensions];
    const install = ["--install-extension", path.join(extension, "shelld.vsix")];
    await exec(programs["code-server"], [...folders, ...install], { env: this.env, timeout: WAIT_TIMEOUT_MS });

    this.#listener = net.createServer((socket) => this.#accept(socket)).listen(this.env.DRIVER_SOCKET);
    const quiet = ["telemetry", "update-check", "workspace-trust", "proxy"].map((name) => `--disable-${name}`);
    const options = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--enable-proposed-api", "shelld-test.driver"];
    this.#server = spawn(programs["code-server"], [...folders, ...quiet, ...options], {
      env: this.env,
      detached: true,
    });
    let log = "";
    for (const stream of [this.#server.stdout, this.#server.stderr]) stream.on("data", (text) => (log += text));
    const address = await until("code-server to listen", () => {
      if (this.#server.exitCode !== null) throw new Error(`code-server ended:\n${log}`);
      return /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(log)?.[1];
    });

    const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    this.#browser = await chromium.launch({ executablePath: programs.chromium, args, timeout: WAIT_TIMEOUT_MS });
    const permissions = ["clipboard-read", "clipboard-write"];
    this.page = await this.#browser.newPage({ viewport: { width: 1280, height: 760 }, permissions });
    this.page.setDefaultTimeout(WAIT_TIMEOUT_MS);
    this.page.on("dialog", (dialog) => dialog.accept());
    // A window with a workspace file can open more folders without a reload.
    const workspaceFile = path.join(this.root, "shop.code-workspace");
    write(workspaceFile, JSON.stringify({ folders: [{ path: this.workspace }] }));
    const query = hasOneFolder ? `folder=${this.workspace}` : `workspace=${workspaceFile}`;
    await this.#load(() => this.page.goto(`${address}/?${query}`));
  }

  reload() {
    return this.#load(() => this.page.reload());
  }

  async #load(navigate) {
    const previous = this.#driver;
    await navigate();
    await until("the extensions to start", () => this.#driver !== previous);
  }

  #accept(socket) {
    this.#driver = socket;
    const replies = readline.createInterface(socket).on("error", () => {});
    replies.on("line", (line) => {
      const reply = JSON.parse(line);
      this.#replies.set(reply.id, reply);
    });
  }

  /** Has the driver extension perform one of its actions. */
  async drive(action, ...args) {
    const id = this.#nextId++;
    this.#driver.write(`${JSON.stringify({ id, action, args })}\n`);
    const { result, error } = await until(`${action} ${JSON.stringify(args)}`, () => this.#replies.get(id));
    if (error !== undefined) throw new Error(error);
    return result;
  }

  /** Waits as a person would, until nothing has just moved or been pressed. */
  atRest() {
    return until("the screen to be at rest", () => this.drive("isAtRest"));
  }

  install() {
    for (const name of ["shelld", "shellctl"]) {
      fs.copyFileSync(path.join(built, name), path.join(this.root, name));
      fs.renameSync(path.join(this.root, name), path.join(this.bin, name));
    }
  }

  /** Runs shellctl, as another agent or a person would. */
  async shellctl(...args) {
    const options = { env: this.env, cwd: this.workspace, timeout: WAIT_TIMEOUT_MS };
    const {
      stdout,
      stderr,
      code = 0,
    } = await exec(path.join(this.bin, "shellctl"), args, options).catch((error) => error);
    return { stdout, stderr, code };
  }

  async query(...args) {
    const { stdout, stderr, code } = await this.shellctl("--json", ...args);
    if (code !== 0) throw new Error(`shellctl ${args.join(" ")} exited with ${code}: ${stderr}`);
    return JSON.parse(stdout);
  }

  /** All of the active terminal, with what is scrolled out of sight. */
  async terminalText() {
    for (const name of ["selectAll", "copySelection", "clearSelection"])
      await this.drive("command", `workbench.action.terminal.${name}`);
    return this.drive("clipboard");
  }

  /** What the extension has written to its output channel. */
  log() {
    const logs = path.join(this.#data, "logs");
    const files = fs.readdirSync(logs, { recursive: true }).filter((file) => file.endsWith("shelld.log"));
    return files.map((file) => fs.readFileSync(path.join(logs, file), "utf8")).join("");
  }

  screenshot(name) {
    return this.page.screenshot({ path: path.join(results, `${name.replace(/\W+/g, "-")}.png`) });
  }

  async stop() {
    await this.#browser?.close();
    if (this.#server?.exitCode === null) {
      const ended = once(this.#server, "exit");
      process.kill(-this.#server.pid, "SIGKILL");
      await ended;
    }
    this.#driver?.destroy();
    this.#listener?.close();
    // Sessions outlive a stopped daemon, so one is started to close them.
    await this.shellctl("list");
    await this.shellctl("daemon", "stop", "--close-sessions");
    for (const log of [path.join(this.#data, "logs"), path.join(this.state, "shelld.log")].filter(fs.existsSync)) {
      fs.cpSync(log, path.join(results, path.basename(log)), { recursive: true });
    }
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}
