// Where things are on the editor's page, and how a person handles them.

import { until } from "./editor.mjs";

const LOST_PRESS_MS = 15_000;

export class Workbench {
  constructor(editor) {
    const { page } = editor;
    this.editor = editor;
    this.page = page;
    this.dialog = page.locator(".monaco-dialog-box");
    this.statusBarCount = page.locator(".statusbar-item", { hasText: "to approve" });
    this.walls = page.locator('.statusbar-item[id$="shelld.walls"]');
    this.rows = this.#rows("Shell Runs");
    this.terminal = page.locator(".terminal-wrapper.active .xterm-rows");
  }

  #rows(view) {
    return this.page.locator(".pane", { has: this.page.locator(`h3:text-is("${view}")`) }).locator(".monaco-list-row");
  }

  row(command, status = "") {
    return this.rows.filter({ hasText: command }).filter({ hasText: status });
  }

  session(name) {
    return this.#rows("Sessions").filter({ hasText: name });
  }

  waitForSidebar(text) {
    return this.page.locator(".part.sidebar").getByText(text).waitFor();
  }

  /** Presses one of the buttons that a row shows under the pointer. A row that moves away is followed. */
  async act(row, action) {
    await (await this.rowButton(row, action)).click();
  }

  /** The same for a button that opens a dialog. The editor can lose a press while it redraws the rows. */
  async openDialog(row, action) {
    await until(`the dialog of ${action}`, async () => {
      await this.act(row, action);
      await this.dialog.waitFor({ timeout: LOST_PRESS_MS }).catch(() => {});
      return this.dialog.isVisible();
    });
  }

  async rowButton(row, action) {
    const button = row.getByRole("button", { name: action });
    await row.waitFor();
    await this.editor.atRest();
    await until(`the ${action} button`, async () => {
      await row.hover({ position: { x: 40, y: 10 } });
      return button.isVisible();
    });
    return button;
  }

  open(row) {
    return row.locator(".label-name").click({ position: { x: 5, y: 8 } });
  }

  async expand(row) {
    await row.locator(".monaco-tl-twistie.collapsible").click();
  }

  /** Waits until the first rows match these patterns, in order. */
  waitForTopRows(...patterns) {
    return until(`the rows ${patterns.join(", ")}`, async () => {
      const texts = patterns.map((_, index) => this.rows.and(this.page.locator(`[data-index="${index}"]`)));
      const found = await Promise.all(texts.map((row) => row.allTextContents()));
      return patterns.every((pattern, index) => pattern.test(found[index][0] ?? ""));
    });
  }

  async pick(text) {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
  }

  /** Chooses from a row's menu, which ignores clicks in its first moments but not keys. */
  async choose(row, action) {
    await row.click({ button: "right", position: { x: 40, y: 10 } });
    const focused = this.page.locator(".monaco-menu .action-item.focused", { hasText: action });
    await this.page.getByRole("menuitem", { name: action }).waitFor();
    await until(action, async () => {
      await this.page.keyboard.press("ArrowDown");
      return focused.isVisible();
    });
    await this.page.keyboard.press("Enter");
  }

  async confirm(button) {
    await this.dialog.waitFor();
    await this.editor.atRest();
    await this.dialog.getByRole("button", { name: button, exact: true }).click();
  }

  /**
   * Clicks a target, or presses Enter on it, in the first frame in which it is inside something with this text. The page
   * does that by itself, so it is as early on a slow machine.
   */
  async pounce(how, container, text, target) {
    const act = ([how, container, text, target]) => {
      const { document, KeyboardEvent } = globalThis;
      const holder = [...document.querySelectorAll(container)].find((element) => element.textContent.match(text));
      const element = holder?.querySelector(target);
      if (how === "click") element?.click();
      else element?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode: 13, bubbles: true }));
      return Boolean(element);
    };
    await this.page.waitForFunction(act, [how, container, text, target]);
  }

  enterAtOnceIn(dialogText) {
    return this.pounce("enter", ".monaco-dialog-box", dialogText, ".monaco-button:focus");
  }

  chatButton(name) {
    return this.page.locator(".interactive-session .monaco-button", { hasText: name });
  }

  notification(text) {
    return this.page
      .locator(".notifications-center .notification-list-item, .notification-toast", { hasText: text })
      .filter({ visible: true });
  }

  /** Answers in the notification centre, since a toast goes away in time. */
  async answer(text, choice) {
    await (await this.choice(text, choice)).click();
  }

  /** A notification's link or button, once it has stopped moving. */
  async choice(text, title) {
    const name = new RegExp(`^${title.replaceAll(" ", "\\s")}$`);
    const choice = (await this.find(text)).locator("a", { hasText: name });
    await this.editor.atRest();
    return choice;
  }

  openNotifications() {
    return this.editor.drive("command", "notifications.showList");
  }

  /** Opens the notification centre until it has this one, since it closes whenever it becomes empty. */
  async find(text) {
    const found = this.page.locator(".notifications-center.visible .notification-list-item", { hasText: text });
    await until(`the notification ${text}`, async () => {
      await this.openNotifications();
      return found.first().isVisible();
    });
    return found;
  }

  /** The notifications about requests, those whose toast has gone too. */
  async notified() {
    await this.openNotifications();
    return this.page
      .locator(".notifications-center .notification-list-item-message", { hasText: "asks" })
      .allInnerTexts();
  }

  input(heading) {
    return this.page
      .locator(".quick-input-widget", { hasText: heading })
      .locator(".quick-input-box input")
      .filter({ visible: true });
  }

  async enter(heading, text) {
    await this.input(heading).fill(text);
    await this.input(heading).press("Enter");
  }

  line(text) {
    return this.terminal.locator("> div", { hasText: text }).first();
  }

  async typeInTerminal(text) {
    await this.page.locator(".terminal-wrapper.active textarea").pressSequentially(text);
  }

  waitForChatInput(pattern) {
    const input = this.page.locator(".interactive-input-editor .view-lines");
    return until(`${pattern} in the chat input`, async () =>
      pattern.test((await input.innerText()).replace(/\s+/g, " ")),
    );
  }
}
