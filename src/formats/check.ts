import { allParts, callsOf, type Message, means, type Part } from "../transcript/message.js";
import { type Pair, type Pairing, pairCalls } from "../transcript/pairing.js";
import type { WireRules } from "./format.js";

export type FaultKind =
  | "unanswered-call"
  | "orphaned-result"
  | "misplaced-result"
  | "repeated-call-id"
  | "empty-content"
  | "dangling-reasoning"
  | "split-response"
  | "misplaced-system"
  | "repeated-role"
  | "split-character"
  | "no-opening-user-message";

export interface Fault {
  readonly kind: FaultKind;
  readonly at: number;
  readonly part?: Part;
  readonly pair?: Pair;
}

/** What a provider would refuse in these messages, which follow any leading system messages. */
export function findFaults(
  messages: readonly Message[],
  rules: WireRules,
  pairing = pairCalls(messages, rules.responseSpansMessages === true),
): Fault[] {
  return [...pairFaults(messages, rules, pairing), ...shapeFaults(messages, rules)];
}

function pairFaults(messages: readonly Message[], rules: WireRules, { pairs, orphans }: Pairing): Fault[] {
  const faults: Fault[] = orphans.map(({ at, part }) => ({ kind: "orphaned-result", at, part }));
  const ids = new Set<string>();
  let response = -1;
  let inPlace = new Set<Part>();
  for (const pair of pairs) {
    const { call, at, result } = pair;
    if (rules.uniqueIds && ids.size === ids.add(call.id).size) faults.push({ kind: "repeated-call-id", at, pair });
    if (!result) {
      const excused = pair.waiting || pair.approved || (call.server && !rules.serverCallsNeedResults);
      if (!excused) faults.push({ kind: "unanswered-call", at, pair });
    } else if (rules.resultsFollow && !call.server) {
      if (response !== pair.response) inPlace = resultsInPlace(messages, endOfResponse(messages, at, rules), rules);
      response = pair.response;
      if (!inPlace.has(result.part)) faults.push({ kind: "misplaced-result", at: result.at, pair });
    }
  }
  return faults;
}

export function endOfResponse(messages: readonly Message[], at: number, rules: WireRules): number {
  let end = at;
  while (rules.responseSpansMessages && messages[end + 1]?.role === "assistant") end++;
  return end;
}

/** The results that follow a response with nothing else in between. */
function resultsInPlace(messages: readonly Message[], end: number, rules: WireRules): Set<Part> {
  const results = new Set<Part>();
  const oneMessage = rules.resultsFollow === "in-one-message";
  for (let at = end + 1, message = messages[at]; message?.role === "tool"; message = messages[++at]) {
    for (const part of message.parts) {
      if (part.kind === "result") results.add(part);
      else if (part.kind !== "approval" && !oneMessage) return results;
    }
    if (oneMessage) break;
  }
  return results;
}

const sideOf = ({ role, foreign }: Message) =>
  role === "system" || foreign ? undefined : role === "assistant" ? "model" : "user";

function shapeFaults(messages: readonly Message[], rules: WireRules): Fault[] {
  const faults: Fault[] = [];
  const opening = messages.find(({ role }) => role !== "system");
  if (opening && opening.role !== "user" && !opening.parts.some((part) => means(part, "compaction"))) {
    faults.push({ kind: "no-opening-user-message", at: messages.indexOf(opening) });
  }
  for (const [at, message] of messages.entries()) {
    const { role, parts } = message;
    const before = messages[at - 1];
    const after = messages[at + 1];
    if (parts.length === 0) faults.push({ kind: "empty-content", at });
    for (const part of allParts(message)) if (means(part, "blank")) faults.push({ kind: "empty-content", at, part });
    if (rules.reasoningNeedsSequel && parts[0]?.kind === "reasoning" && after?.role !== "assistant") {
      faults.push({ kind: "dangling-reasoning", at });
    }
    if (rules.callsFollowInput && before?.role === "assistant" && callsOf(message).length > 0) {
      faults.push({ kind: "split-response", at });
    }
    if (rules.systemPrecedesAssistant && role === "system" && (after?.role === "user" || after?.role === "tool")) {
      faults.push({ kind: "misplaced-system", at });
    }
    if (rules.rolesAlternate && before && sideOf(message) && sideOf(message) === sideOf(before)) {
      faults.push({ kind: "repeated-role", at });
    }
  }
  return faults;
}
