// Replaces each request in the current folder by its compacted form, or by the refusal.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { compact, KeepfoldError } from "../../dist/index.js";
import { openStore } from "../../dist/recall/index.js";

const store = await openStore(":memory:");
const options = { budget: Number(process.argv[2]), store, summarizer: () => "Some odd text was read." };
for (const file of readdirSync(".")) {
  const output = await compact(JSON.parse(readFileSync(file, "utf8")), options).then(
    ({ request }) => JSON.stringify(request),
    (error) => (error instanceof KeepfoldError ? error.message : Promise.reject(error)),
  );
  writeFileSync(file, output);
}
await store.close();
