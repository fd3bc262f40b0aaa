import { isBlank, type Node, type Rules, startsWithUser } from "./wire.js";

const callsIn = (turn?: Node) => (turn?.parts ?? []).flatMap<Node>((part) => part.functionCall ?? []);
const responsesIn = (turn?: Node) => (turn?.parts ?? []).flatMap<Node>((part) => part.functionResponse ?? []);
const answers = (response: Node | undefined, call: Node) =>
  response?.id && call.id ? response.id === call.id : response?.name === call.name;

export const gemini: Rules = function* (turns, { allowOpenEnd }) {
  yield* startsWithUser(turns);
  for (const [at, turn] of turns.entries()) {
    const { role, parts = [] } = turn;
    const [calls, responses] = [callsIn(turn), responsesIn(turn)];
    if (role !== "user" && role !== "model") yield `G1 turn ${at} has the role ${role}`;
    if (role === "user" && calls.length > 0) yield `G1 user turn ${at} holds a call`;
    if (role === "model" && responses.length > 0) yield `G1 model turn ${at} holds a response`;
    if (calls.length > 0 && turns[at - 1]?.role !== "user") yield `G2 call turn ${at} does not follow a user turn`;
    if (responses.length > 0 && callsIn(turns[at - 1]).length === 0) yield `G3 turn ${at} answers no call`;
    const isFinal = at >= turns.length - 2 && (turns[at + 1]?.parts ?? []).every((part) => part.functionResponse);
    if (calls.length > 0 && !pairUp(calls, responsesIn(turns[at + 1]), allowOpenEnd && isFinal)) {
      yield `G3 the calls of turn ${at} are not answered one by one, in order`;
    }
    if (parts.length === 0 || parts.some((part) => Object.keys(part).length === 0)) yield `G9 turn ${at} lacks a part`;
    else if (parts.every((part) => isBlank(part) && !part.thoughtSignature)) yield `EMPTY turn ${at} has no content`;
  }
};

function pairUp(calls: Node[], responses: Node[], mayStayOpen: boolean) {
  let matched = 0;
  for (const call of calls) if (answers(responses[matched], call)) matched++;
  return matched === responses.length && (mayStayOpen || matched === calls.length);
}
