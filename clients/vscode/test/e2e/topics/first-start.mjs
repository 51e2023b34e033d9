import assert from "node:assert/strict";
import { editor, test, tool, ui } from "../suite.mjs";

test(
  "says that shelld is missing, and connects by itself once it runs",
  async () => {
    await ui.waitForSidebar("shelld was not found");
    assert.match(await tool("list"), /^Error: the daemon did not start: cannot run/);
    editor.install();
    await editor.shellctl("list");
    await ui.waitForSidebar("Nothing has run in this workspace yet");
  },
  { needsDaemon: false },
);
