import { type Body, blocksOf, isBlank, type Node, type Rules } from "./wire.js";

type Turn = { role?: string; at: number; blocks: Node[] };

const isCall = ({ type }: Node) => type === "tool_use";
const isResult = ({ type }: Node) => type === "tool_result";
const isServerCall = ({ type }: Node) => type === "server_tool_use" || type === "mcp_tool_use";
const isServerResult = ({ type }: Node) => type?.endsWith("_tool_result");
const isSignedCompaction = ({ type, signature }: Node) => type === "compaction" && signature !== undefined;
const withNested = (block: Node) => (isResult(block) && block.content ? [...blocksOf(block.content), block] : [block]);

export const anthropic: Rules = function* (messages, { body, allowOpenEnd }) {
  const turns = turnsOf(messages);
  const blocks = turns.flatMap((turn) => turn.blocks);
  const leading = turns[0]?.blocks[0];
  if (turns[0]?.role !== "user" && leading?.type !== "compaction") yield "A9 no user message comes first";
  if (messages.length > 100_000) yield "A9 more than 100,000 messages";
  if (blocks.slice(1).some(isSignedCompaction)) yield "A21 a signed compaction block is not first";
  if (body.system && blocksOf(body.system).some(isBlank)) yield "A12 blank text in system";
  for (const [at, { content }] of messages.entries()) {
    if (blocksOf(content).length === 0) yield `EMPTY message ${at} has no content`;
    if (blocksOf(content).flatMap(withNested).some(isBlank)) yield `A12 blank text in message ${at}`;
  }
  yield* clientPairs(turns, allowOpenEnd);
  yield* uniqueIds(blocks);
  yield* serverPairs(turns, body);
  yield* systemPositions(turns);
  yield* cacheMarks([...(body.tools ?? []), ...blocksOf(body.system), ...blocks.flatMap(withNested), body]);
};

/** The server merges neighbours of the same role (A9), so pairing is judged on the merged turns. */
function turnsOf(messages: Node[]) {
  const turns: Turn[] = [];
  for (const [at, { role, content }] of messages.entries()) {
    const last = turns.at(-1);
    if (last && last.role === role) last.blocks.push(...blocksOf(content));
    else turns.push({ role, at, blocks: [...blocksOf(content)] });
  }
  return turns;
}

function* clientPairs(turns: Turn[], allowOpenEnd: boolean) {
  for (const [n, { role, at, blocks }] of turns.entries()) {
    const [before, after] = [turns[n - 1], turns[n + 1]];
    const isFinal = n >= turns.length - 2 && (after?.blocks.every(isResult) ?? true);
    for (const { id } of blocks.filter(isCall)) {
      const answered = after?.role === "user" && after.blocks.some((next) => isResult(next) && next.tool_use_id === id);
      if (!answered && !(allowOpenEnd && isFinal)) yield `A1 call ${id} has no result in the next turn`;
    }
    const results = blocks.filter(isResult);
    for (const { tool_use_id: id } of results) {
      const called = before?.role === "assistant" && before.blocks.some((call) => isCall(call) && call.id === id);
      if (role !== "user" || !called) yield `A2 result ${id} has no call in the turn before`;
    }
    if (!blocks.slice(0, results.length).every(isResult)) yield `A3 results do not come first in message ${at}`;
  }
}

function* uniqueIds(blocks: Node[]) {
  const seen = new Set<string>();
  for (const block of blocks) {
    const isAnyCall = isCall(block) || isServerCall(block);
    if (!isAnyCall && !isResult(block)) continue;
    const key = isAnyCall ? `call ${block.id}` : `result ${block.tool_use_id}`;
    if (seen.has(key)) yield `A4 ${key} repeats`;
    seen.add(key);
  }
}

/** A server call may stay pending only across client calls, or at the very end after a paused turn (A7). */
function* serverPairs(turns: Turn[], { tools }: Body) {
  const pending = new Map<unknown, Node>();
  for (const [n, { role, at, blocks }] of turns.entries()) {
    if (role !== "assistant") {
      if (blocks.some(isServerResult)) yield `A5 message ${at} holds a server result`;
      if (pending.size > 0 && !blocks.every(isResult)) yield `A6 message ${at} interrupts a pending server call`;
      yield* programmaticResults(turns[n - 1]?.blocks ?? [], blocks);
      continue;
    }
    for (const block of blocks) {
      if (isServerCall(block)) pending.set(block.id, block);
      if (isServerResult(block) && !pending.delete(block.tool_use_id))
        yield `A5 result ${block.tool_use_id} has no call`;
    }
    if (blocks.some(isCall) || n === turns.length - 1) continue;
    for (const id of pending.keys()) yield `A5 server call ${id} has no result, which only the last turn may lack (A7)`;
    pending.clear();
  }
  for (const { type, name } of pending.values()) {
    // The code execution tool calls itself bash_code_execution and the like.
    const declared = tools?.some((tool) => tool.name && name?.endsWith(tool.name));
    if (type === "server_tool_use" && !declared) yield `A6 pending server tool ${name} is not declared`;
  }
}

function* programmaticResults(response: Node[], answers: Node[]) {
  for (const { id } of response.filter(({ caller }) => caller && caller.type !== "direct")) {
    const content = blocksOf(answers.find((answer) => answer.tool_use_id === id)?.content);
    if (content.some(({ type }) => type !== "text")) yield `A6 the result of programmatic call ${id} is not text`;
  }
}

function* systemPositions(turns: Turn[]) {
  for (const [n, { role, at }] of turns.entries()) {
    if (role !== "system") continue;
    const [before, after] = [turns[n - 1], turns[n + 1]];
    const follows = before?.role === "user" || isServerResult(before?.blocks.at(-1) ?? {});
    if (!follows || after?.role === "user") yield `A11 system message ${at} is misplaced`;
  }
}

function* cacheMarks(inPrefixOrder: Node[]) {
  const marked = inPrefixOrder.filter((node) => node.cache_control);
  if (marked.length > 4) yield `A22 ${marked.length} cache breakpoints`;
  const isLong = marked.map((node) => node.cache_control?.ttl === "1h");
  if (isLong.some((long, n) => long && isLong[n - 1] === false)) yield "A22 a 1h breakpoint follows a 5m one";
  for (const node of marked) {
    const barred = node.type?.endsWith("thinking") || isBlank(node) || node.defer_loading;
    if (barred) yield `A22 ${node.type ?? node.name} cannot hold a breakpoint`;
  }
}
