// Prints the peak resident bytes of a process that reads and parses a request, and compacts it if given a budget.
import { readFileSync } from "node:fs";
import { compact } from "../../dist/index.js";

const [file, budget] = process.argv.slice(2);
// Loads the tokenizer in either case.
await compact({ model: "gpt-4.1", messages: [{ role: "user", content: "Hello." }] }, { budget: 100 });
const body = JSON.parse(readFileSync(file, "utf8"));
if (budget) await compact(body, { budget: Number(budget) });
console.log(process.resourceUsage().maxRSS * 1024);
