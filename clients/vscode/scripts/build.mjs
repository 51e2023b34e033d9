// Bundles the extension with the TypeScript client, and gathers the licences of what is in the bundle.

import { build } from "esbuild";
import { copyFile, readFile, rm, writeFile } from "node:fs/promises";

await rm("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});
// For the tests, which run outside the editor.
await build({
  entryPoints: {
    client: "../typescript/src/index.ts",
    text: "src/text.ts",
    describe: "src/approvals/describe.ts",
    folders: "src/folders.ts",
    patch: "src/changes/patch.ts",
    workspace: "src/tools/workspace.ts",
  },
  outdir: "dist",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  platform: "node",
  format: "esm",
});

for (const name of ["LICENSE-MIT", "LICENSE-APACHE"]) await copyFile(`../../${name}`, `dist/${name}`);
const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
);
const notices = [...bundled].map(
  async (folder) => `${folder.split("node_modules/").pop()}\n\n${await readFile(`${folder}/LICENSE`, "utf8")}`,
);
await writeFile("dist/LICENSE-THIRD-PARTY", (await Promise.all(notices)).join("\n\n"));
