// A provider that does next to nothing, on a thread of its own. A request with `x-ticks` gets an endless stream.
import { createServer } from "node:http";
import { parentPort } from "node:worker_threads";

const TICK_MS = 2;
const choices = [{ index: 0, message: { role: "assistant", content: "Done." }, finish_reason: "stop" }];
const tick = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "." } }] })}\n\n`;

const server = createServer(async (request, response) => {
  let bytes = 0;
  for await (const chunk of request) bytes += chunk.length;
  if (request.headers["x-ticks"]) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const timer = setInterval(() => response.write(tick), TICK_MS);
    response.on("close", () => clearInterval(timer));
    return;
  }
  const usage = { prompt_tokens: Math.round(bytes / 4), completion_tokens: 2 };
  response.writeHead(200, { "content-type": "application/json", "x-bytes": bytes });
  response.end(JSON.stringify({ object: "chat.completion", choices, usage }));
});
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => parentPort.postMessage(`http://127.0.0.1:${server.address().port}`));
