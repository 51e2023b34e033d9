// A model whose every turn is decided by the test. It holds the agent's request until the test answers it.

import { EventEmitter, on, once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

function stream(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** Serves `api` until the test `t` ends. `received` has the body of every request. */
export async function startModel(t, api) {
  const emitter = new EventEmitter();
  const turns = on(emitter, "turn");
  const received = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== "POST") return response.writeHead(404).end();
    const body = await text(incoming);
    received.push(body);
    const request = JSON.parse(body);
    const answer = (events) => stream(response, events);
    // A request without tools is no turn of the conversation. It asks for a title or the like.
    if (request.tools?.length) emitter.emit("turn", { request, answer });
    else answer(api.say("Done."));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    received,
    nextTurn: async () => (await turns.next()).value[0],
  };
}
