/** Read-only plain text in an editor tab, for what is too long for a prompt or a terminal. */

import * as vscode from "vscode";

const SCHEME = "shelld";

export class Documents {
  readonly #opening = new Map<string, string>();
  readonly #provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.#opening.get(uri.query) ?? "This is no longer available.",
  });

  /** The manifest has the language `shelld-request` wrap its lines, so that no tail is out of sight. */
  async show(name: string, text: string, language: "shelld-request" | "plaintext"): Promise<void> {
    // The editor keeps what it has loaded, so a text that has grown needs another address.
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: `${name} ${text.length}` });
    this.#opening.set(uri.query, text);
    try {
      const opened = await vscode.workspace.openTextDocument(uri);
      const document = await vscode.languages.setTextDocumentLanguage(opened, language);
      await vscode.window.showTextDocument(document);
    } finally {
      this.#opening.delete(uri.query);
    }
  }

  dispose(): void {
    this.#provider.dispose();
  }
}
