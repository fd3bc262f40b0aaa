import { finished } from "node:stream/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer } from "../mcp/create-server.js";
import { openDatabase } from "../store/database.js";

interface Flags {
  readonly db: string;
  readonly allConversations?: boolean;
}

/** Serves until the client closes standard input. */
export async function runMcp({ db, allConversations: all }: Flags): Promise<void> {
  const database = await openDatabase(db);
  await createMcpServer(database, { all }).connect(new StdioServerTransport());
  await finished(process.stdin).finally(() => database.close());
}
