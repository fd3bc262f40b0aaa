// Generated coding sessions whose tools return real source and prose. BENCH_SEED gives other ones.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { codingSession, toRequest } from "../../.bench/conversation.js";
import { sum } from "./time.mjs";
import { sizeOf, tokensIn } from "./tokens.mjs";

const SEED = Number(process.env.BENCH_SEED ?? 1);
assert(Number.isInteger(SEED) && SEED >= 0, "BENCH_SEED must be a whole number.");

export const USUAL = 130_000;
/** Tokens of history, and a budget that makes it fold. */
export const SIZES = [
  { tokens: USUAL / 10, budget: 8000 },
  { tokens: USUAL, budget: 100_000 },
  { tokens: USUAL * 10, budget: 100_000 },
];

export const label = (tokens) => (tokens < 1e6 ? `${tokens / 1000}k` : `${tokens / 1e6}M`);

const FOLDERS = ["ai/docs", "ai/src", "openai/src", "@anthropic-ai/sdk/src", "zod/src", "@types/node", "undici/lib"];
const paths = FOLDERS.flatMap((folder) =>
  readdirSync(join("node_modules", folder), { recursive: true })
    .filter((name) => /\.(?:[jt]s|mdx?)$/.test(name))
    .sort()
    .map((name) => join("node_modules", folder, name)),
);
// A stride that mixes the packages.
const TEXT = paths.map((_, at) => readFileSync(paths[(at * 7919) % paths.length], "utf8")).join("\n");

/** Gives one passage after another. On a second pass the cuts fall elsewhere, so that none is a repeat. */
export function passages(seed) {
  let at = (SEED * 1000 + seed) * 1_000_003;
  return (length) => {
    const start = at % (TEXT.length - length);
    at += length;
    return TEXT.slice(start, start + length).toWellFormed();
  };
}

const tokensOfEntry = ({ text = "", calls = [] }) =>
  tokensIn(text) + sum(calls.map(({ args, result }) => tokensIn(JSON.stringify(args)) + tokensIn(result)));

/** A session of so many steps in no provider's format. A long result averages about `resultLength` characters. */
export function scriptOfSteps(seed, steps, { resultLength = 5000 } = {}) {
  const passage = passages(seed);
  const script = codingSession(SEED * 1000 + seed, steps, { resultWords: 100 });
  for (const call of script.flatMap(({ calls = [] }) => calls))
    if (call.result.length > 200) call.result = passage(Math.round((call.result.length * resultLength) / 1000));
  return script;
}

/** The same, ending on the step that reaches `tokens`. */
export function script(seed, tokens, options) {
  const entries = scriptOfSteps(seed, Math.ceil(tokens / 500) + 30, options);
  let total = 0;
  const last = entries.findIndex((entry) => {
    total += tokensOfEntry(entry);
    return total >= tokens && entry.calls?.length > 0;
  });
  assert(last >= 0, "The session is too short.");
  return entries.slice(0, last + 1);
}

export const SYSTEM = "You are a coding agent. Read before you edit, run the tests, and keep your answers short.";

/** A copy with new strings, laid out as in a parsed request. */
export const afresh = (value) => JSON.parse(JSON.stringify(value));

export const render = (entries, format = "openai-chat") => afresh(toRequest(format, entries, { system: SYSTEM }));

export const session = (seed, tokens, format) => render(script(seed, tokens), format);

/** The length of each request that the agent sent on the way to this history. */
export const requestEnds = (messages) => [
  ...messages.flatMap(({ role }, at) => (role === "assistant" ? at : [])),
  messages.length,
];

export const upTo = (body, end) => ({ ...body, messages: body.messages.slice(0, end) });

/** A session, with the `ends` of its last requests: up to so many `steps`, whose histories lie around `tokens`. */
export function growing(seed, tokens, { format, steps = 25 } = {}) {
  const reach = Math.min(tokens / 3, 480 * steps);
  const entries = script(seed, tokens + reach);
  const { messages } = render(entries);
  const chatEnds = requestEnds(messages);
  const before = chatEnds.findLastIndex((end) => sizeOf(messages.slice(end)) >= 2 * reach);
  const body = render(entries, format);
  return { body, ends: requestEnds(body.messages).slice(Math.max(before, chatEnds.length - steps - 1)) };
}
