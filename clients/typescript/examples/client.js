// Runs a command, streams another, and keeps a shell between calls.

import { connect, isShelldError } from "shelld";

const workspace = process.cwd();
const client = await connect({ name: "example" });

process.stdout.write((await client.run({ workspace, command: "echo hello" })).output);

for await (const page of client.stream({ workspace, command: "echo one; sleep 0.2; echo two" })) {
  process.stdout.write(page.output);
}

const { session } = await client.create({ workspace });
await client.run({ workspace, session, command: "cd /" });
process.stdout.write(`the shell is in ${(await client.run({ workspace, session, command: "pwd" })).output}`);
await client.close({ workspace, session });

try {
  await client.run({ workspace, command: "touch example.txt", read_only: true });
} catch (error) {
  if (!isShelldError(error, "denied")) throw error;
  console.log(`denied: ${error.message}`);
}
