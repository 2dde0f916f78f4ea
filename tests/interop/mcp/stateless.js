// A server on the official SDK that refuses the handshake. It speaks stdio, or HTTP with the argument "http".
import http from "node:http";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (value) => ({ type: "text", text: String(value) });

function build() {
  const server = new McpServer({ name: "stateless", version: "1" });
  const numbers = z.object({ a: z.number(), b: z.number() });
  server.registerTool("add", { inputSchema: numbers }, ({ a, b }) => ({ content: [text(a + b)] }));
  server.registerTool("grow", {}, () => {
    server.registerTool("grown", {}, () => ({ content: [text("here now")] }));
    return { content: [text("growing")] };
  });
  server.registerResource("note", "note://één", {}, () => ({ contents: [{ uri: "note://1", text: "a note" }] }));
  server.registerPrompt("greet", { argsSchema: z.object({ who: z.string() }) }, ({ who }) => ({
    messages: [{ role: "user", content: text(`Greet ${who}.`) }],
  }));
  return server;
}

if (process.argv[2] === "http") {
  const handler = createMcpHandler(build, { legacy: "reject" });
  const listener = http.createServer(async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await handler.fetch(new Request(`http://${headers.host}${request.url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
  listener.listen(0, "127.0.0.1");
} else {
  serveStdio(build, { legacy: "reject" });
}
