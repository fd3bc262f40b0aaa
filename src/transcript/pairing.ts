import type { ApprovalPart, CallPart, Message, ResultPart } from "./message.js";

export interface Pair {
  readonly call: CallPart;
  /** Index of the message that holds the call, and of the one that starts its response. */
  readonly at: number;
  readonly response: number;
  result?: { readonly part: ResultPart; readonly at: number };
  /** The user answered a request to approve this call, so the client owes no result. */
  approved?: boolean;
  /** No result yet, and the conversation has not moved on. */
  waiting?: boolean;
}

export interface Pairing {
  readonly pairs: readonly Pair[];
  readonly orphans: readonly { readonly part: ResultPart | ApprovalPart; readonly at: number }[];
  /** For each message, the last one that must stay or go with it. */
  readonly reach: readonly number[];
}

/**
 * Matches results to calls. Ids may repeat or be mere tool names, so a result answers the first open call
 * with its id in the newest response that has one.
 */
export function pairCalls(messages: readonly Message[], responseSpansMessages: boolean): Pairing {
  const pairs: Pair[] = [];
  const orphans: Pairing["orphans"][number][] = [];
  const reach = messages.map((_, at) => at);
  // Counted rather than shifted, which would copy a long list each time.
  const open = new Map<string, { readonly pairs: Pair[]; answered: number }>();
  const approvals = new Map<string, { callId: string; at: number }>();
  let response = -1;
  let lastUserInput = -1;

  for (const [at, { role, parts }] of messages.entries()) {
    if (role === "assistant") {
      if (responseSpansMessages && messages[at - 1]?.role === "assistant") reach[response] = at;
      else response = at;
    }
    for (const part of parts) {
      if (part.kind === "call") {
        const pair: Pair = { call: part, at, response };
        const siblings = open.get(part.id);
        if (siblings?.pairs[0]?.response === response) siblings.pairs.push(pair);
        else open.set(part.id, { pairs: [pair], answered: 0 });
        pairs.push(pair);
      } else if (part.kind === "result") {
        const siblings = open.get(part.id);
        const pair = siblings?.pairs[siblings.answered];
        if (pair) {
          siblings.answered++;
          pair.result = { part, at };
          reach[pair.at] = at;
        } else orphans.push({ part, at });
      } else if (part.kind === "approval") {
        const request = approvals.get(part.id);
        if (part.callId !== undefined) approvals.set(part.id, { callId: part.callId, at });
        else if (!request) orphans.push({ part, at });
        else {
          reach[request.at] = at;
          for (const pair of open.get(request.callId)?.pairs ?? []) if (!pair.result) pair.approved = true;
        }
      } else if (role === "user" || (role === "tool" && part.kind === "text")) lastUserInput = at;
    }
  }

  for (const pair of pairs) {
    if (pair.result || pair.at < lastUserInput || (pair.response !== response && !pair.call.server)) continue;
    pair.waiting = true;
    reach[pair.at] = messages.length - 1;
  }
  return { pairs, orphans, reach };
}
