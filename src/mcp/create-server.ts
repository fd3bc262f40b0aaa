import { createRequire } from "node:module";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { RECALL_TOOL } from "../plan/shorten.js";
import { answer } from "../recall/answer.js";
import { PAGE_LENGTH } from "../recall/archive.js";
import { Reader } from "../recall/reader.js";
import { ANSWER_MARK } from "../recall/render.js";
import { recallTool } from "../recall/tool.js";
import type { Database } from "../store/database.js";
import { everything, openedBy } from "./reach.js";

const WHERE = "A cut marker gives the handle for its own message, and <keepfold-note> the one for all else.";
const NO_SUCH_HANDLE =
  `Nothing is stored under that handle. ${WHERE} Copy it exactly. ` +
  "If you see neither, nothing has been removed from your context.";

/**
 * Serves the recall tool. One server may answer several agents, and no client says which is asking, so each call
 * shows the handle that its conversation was given. With `all`, it reaches every stored history and needs none.
 */
export function createMcpServer(database: Database, { all = false } = {}): McpServer {
  const { version } = createRequire(import.meta.url)("../../package.json");
  // Where a client holds the tool back until it is needed, this line is how the engine knows of it.
  const instructions = `${RECALL_TOOL} reads what keepfold removed from this conversation.`;
  const server = new McpServer({ name: "keepfold", version }, { instructions });
  const { description, inputSchema } = recallTool("ai-sdk")[RECALL_TOOL];
  const handle = z.string().describe(`Names this conversation. ${WHERE}`);

  server.registerTool(
    RECALL_TOOL,
    {
      description: all ? `${description} It also reaches all other stored conversations.` : description,
      inputSchema: { handle: all ? handle.optional() : handle, ...inputSchema.shape },
      annotations: { readOnlyHint: true, openWorldHint: false },
      _meta: { "anthropic/alwaysLoad": true },
    },
    async ({ handle = "", ...input }) => {
      const own = await openedBy(database.db, /[\w-]+/.exec(handle)?.[0] ?? "");
      if (own.length === 0 && !all) return { ...asResult(`${ANSWER_MARK} ${NO_SUCH_HANDLE}`), isError: true };
      const reader = new Reader(database, all ? [...own, ...(await everything(database.db))] : own);
      return asResult(
        await answer(reader, input, PAGE_LENGTH, all ? "" : `Check the handle first. ${WHERE} Otherwise: `),
      );
    },
  );
  return server;
}

const asResult = (text: string) => ({ content: [{ type: "text" as const, text }] });
