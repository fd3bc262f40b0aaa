import { finished } from "node:stream/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer } from "../mcp/create-server.js";
import { openDatabase } from "../store/database.js";

/** Serves until the client closes standard input. */
export async function runMcp({ db, all }: { readonly db: string; readonly all?: boolean }): Promise<void> {
  const database = await openDatabase(db);
  await createMcpServer(database, { all }).connect(new StdioServerTransport());
  await finished(process.stdin).finally(() => database.close());
}
