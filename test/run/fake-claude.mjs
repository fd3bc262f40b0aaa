// Stands in for Claude Code: it finds its base URL and MCP server as that does, and prints what it saw as JSON.
import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const args = process.argv.slice(2);
const { BODY, EXIT, WAIT, NO_PROXY } = process.env;
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const mcpFile = args.find((arg) => arg.startsWith("--mcp-config="))?.slice("--mcp-config=".length);
const seen = {
  args,
  NO_PROXY,
  ...(mcpFile && { folder: dirname(mcpFile), mode: statSync(dirname(mcpFile)).mode & 0o777 }),
};

if (BODY) {
  const { env } = args.includes("--settings") ? readJson(args[args.indexOf("--settings") + 1]) : process;
  const headers = { "content-type": "application/json", "x-api-key": "dummy", "anthropic-version": "2023-06-01" };
  const response = await fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, {
    method: "POST",
    headers,
    body: readFileSync(BODY),
  });
  const call = (await response.json()).content?.find(({ type }) => type === "tool_use");
  if (call) {
    const client = new Client({ name: "fake", version: "1" });
    seen.server = readJson(mcpFile).mcpServers.keepfold;
    await client.connect(new StdioClientTransport(seen.server));
    seen.recalled = await client.callTool({ name: "keepfold_recall", arguments: call.input });
    await client.close();
  }
}
console.log(JSON.stringify(seen));
if (WAIT) setTimeout(() => {}, 50_000);
process.exitCode = Number(EXIT ?? 0);
