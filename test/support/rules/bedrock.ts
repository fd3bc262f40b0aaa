import { blocksOf, isBlank, type Node, type Rules } from "./wire.js";

const blocksIn = (message?: Node) => blocksOf(message?.content).filter((block) => !block.cachePoint);
const valuesOf = (key: string, message?: Node) => blocksIn(message).flatMap((block) => (block[key] as Node) ?? []);
const idsOf = (nodes: Node[]) => nodes.map(({ toolUseId }) => toolUseId);
const clientCalls = (message?: Node) => valuesOf("toolUse", message).filter(({ type }) => type !== "server_tool_use");
const answers = (message?: Node) => (message?.role === "user" ? valuesOf("toolResult", message) : []);

/** As strict as the strictest model behind Converse: Claude takes text beside results, and Llama does not (B3). */
export const bedrock: Rules = function* (messages, { body, allowOpenEnd }) {
  const turns = messages.filter(({ role }) => role !== "system");
  if (turns[0]?.role !== "user") yield "B1 no user message comes first";
  for (const [at, { role }] of messages.entries()) {
    if (role === "system" && messages[at + 1]?.role === "user" && at > 0) yield `A11 system message ${at} is misplaced`;
  }
  for (const [at, message] of messages.entries()) yield* contents(message, at);
  for (const [at, turn] of turns.entries()) {
    if (turn.role === turns[at - 1]?.role) yield `B1 turn ${at} repeats the role ${turn.role}`;
    const [called, answered] = [idsOf(clientCalls(turn)), idsOf(answers(turns[at + 1]))];
    const isFinal = at >= turns.length - 2 && blocksIn(turns[at + 1]).length === answered.length;
    if (!called.every((id) => answered.includes(id)) && !(allowOpenEnd && isFinal)) {
      yield `B2 the calls of turn ${at} are not all answered in the next`;
    }
    const open = new Set(idsOf(clientCalls(turns[at - 1])));
    if (!idsOf(answers(turn)).every((id) => open.delete(id))) yield `B2 a result in turn ${at} answers no call`;
    if (answers(turn).length > 0 && answers(turn).length < blocksIn(turn).length) {
      yield `B3 turn ${at} holds other content beside results`;
    }
  }
  const calls = turns.flatMap((turn) => valuesOf("toolUse", turn));
  if (new Set(idsOf(calls)).size < calls.length) yield "B2 a call id repeats";
  if (calls.some(({ input }) => input?.constructor !== Object)) yield "B2 a call's input is not an object";
  if (body.modelId && calls.length > 0 && !body.toolConfig) yield "B4 there are tool blocks and no toolConfig";
};

function* contents(message: Node, at: number) {
  const blocks = blocksIn(message);
  const nested = valuesOf("toolResult", message).flatMap(({ content }) => blocksOf(content));
  if (!Array.isArray(message.content) || blocks.length === 0) yield `EMPTY message ${at} has no content`;
  if ([...blocks, ...nested].some(isBlank)) yield `B5 blank text in message ${at}`;
  if ([...blocksOf(message.content), ...nested].some((block) => Object.keys(block).length !== 1)) {
    yield `B8 a block of message ${at} does not have exactly one member`;
  }
  const [images, documents] = [valuesOf("image", message).length, valuesOf("document", message).length];
  if (images > 20 || documents > 5) yield `B7 message ${at} holds too many images or documents`;
  if (images + documents > 0 && message.role !== "user") yield `B7 message ${at} holds media and is not the user's`;
  if (documents > 0 && !blocks.some((block) => block.text))
    yield `B7 a document in message ${at} has no text beside it`;
}
