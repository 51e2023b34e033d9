// A second extension, through which the tests call tools as a chat agent would. It takes one JSON request a line.

const net = require("node:net");
const readline = require("node:readline");
const vscode = require("vscode");

async function invoke(tool, input, toolInvocationToken, token) {
  const result = await vscode.lm.invokeTool(tool, { input, toolInvocationToken }, token);
  return result.content.map((part) => part.value).join("");
}

const calls = new Set();
let takeTurn;

const actions = {
  tool(tool, input) {
    const call = new vscode.CancellationTokenSource();
    calls.add(call);
    return invoke(tool, input, undefined, call.token).finally(() => calls.delete(call));
  },
  cancelTools: () => calls.forEach((call) => call.cancel()),
  /** Answers the next chat message with this tool call. */
  toolInChat: (tool, input) =>
    new Promise((resolve) => {
      takeTurn = async (request, token) => {
        const call = invoke(tool, input, request.toolInvocationToken, token);
        resolve(call);
        await call.catch(() => {});
      };
    }),
  command: async (...args) => void (await vscode.commands.executeCommand(...args)),
  set: (key, value) => vscode.workspace.getConfiguration().update(key, value, vscode.ConfigurationTarget.Global),
  isAtRest: () => vscode.extensions.getExtension("shelld.shelld").exports.isAtRest(),
  /** Keeps the first folder, and opens these after it. */
  setOtherFolders(paths) {
    const others = vscode.workspace.workspaceFolders.length - 1;
    if (others === 0 && paths.length === 0) return undefined;
    return new Promise((resolve) => {
      vscode.workspace.onDidChangeWorkspaceFolders(() => resolve());
      vscode.workspace.updateWorkspaceFolders(1, others, ...paths.map((path) => ({ uri: vscode.Uri.file(path) })));
    });
  },
  terminalNames: () => vscode.window.terminals.map((terminal) => terminal.name),
  /** The text of the active tab, or of its two sides. */
  async tabTexts() {
    const { uri, original, modified } = vscode.window.tabGroups.activeTabGroup.activeTab?.input ?? {};
    const documents = [uri, original, modified].filter(Boolean).map((uri) => vscode.workspace.openTextDocument(uri));
    return (await Promise.all(documents)).map((document) => document.getText());
  },
  clipboard: () => vscode.env.clipboard.readText(),
  async select(path, first, last) {
    await vscode.window.showTextDocument(vscode.Uri.file(path), { selection: new vscode.Range(first, 0, last, 0) });
  },
};

exports.activate = () => {
  const model = {
    id: "scripted",
    name: "Scripted",
    family: "scripted",
    version: "1",
    maxInputTokens: 1e5,
    maxOutputTokens: 1e4,
  };
  vscode.lm.registerLanguageModelChatProvider("driver", {
    provideLanguageModelChatInformation: () => [
      { ...model, capabilities: { toolCalling: true }, isDefault: true, isUserSelectable: true },
    ],
    provideLanguageModelChatResponse: async () => {},
    provideTokenCount: async () => 1,
  });
  vscode.chat.createChatParticipant("driver.agent", (request, _context, _response, token) => takeTurn(request, token));

  const socket = net.connect(process.env.DRIVER_SOCKET).on("error", () => {});
  readline.createInterface(socket).on("line", async (line) => {
    const { id, action, args } = JSON.parse(line);
    const reply = { id };
    try {
      reply.result = await actions[action](...args);
    } catch (error) {
      reply.error = error.message;
    }
    socket.write(`${JSON.stringify(reply)}\n`);
  });
};
