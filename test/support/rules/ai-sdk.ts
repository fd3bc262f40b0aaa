import { modelMessageSchema } from "ai";
import { blocksOf, isBlank, type Node, type Rules, startsWithUser } from "./wire.js";

export const aiSdk: Rules = function* (messages, { allowOpenEnd }) {
  yield* startsWithUser(messages);
  for (const [at, message] of messages.entries()) {
    if (!modelMessageSchema.safeParse(message).success) yield `V4 message ${at} does not match the schema`;
    if (blocksOf(message.content).every((part) => part.type === "text" && isBlank(part))) {
      yield `EMPTY message ${at} has no content`;
    }
  }
  yield* pairs(messages, allowOpenEnd);
};

/** Stricter than the SDK, which lets an orphaned result through for the provider to refuse. */
function* pairs(messages: Node[], allowOpenEnd: boolean) {
  const open = new Map<unknown, { at: number; providerExecuted: unknown; decidedAt?: number }>();
  const approvals = new Map<unknown, unknown>();
  for (const [at, { role, content }] of messages.entries()) {
    if (role === "user" || role === "system") yield* unanswered(messages.length);
    for (const { type, toolCallId: id, approvalId, providerExecuted } of blocksOf(content)) {
      if (type === "tool-call") open.set(id, { at, providerExecuted });
      if (type === "tool-result" && !open.delete(id)) yield `V2 result ${id} answers no open call`;
      if (type === "tool-approval-request") {
        approvals.set(approvalId, id);
        if (!open.has(id)) yield `V3 approval request ${approvalId} has no call`;
      }
      if (type === "tool-approval-response") {
        const call = open.get(approvals.get(approvalId));
        if (call) call.decidedAt = at;
        if (!approvals.has(approvalId)) yield `V3 approval response ${approvalId} has no request`;
      }
    }
  }
  yield* unanswered(allowOpenEnd ? messages.findLastIndex(({ role }) => role !== "tool") : messages.length);

  function* unanswered(madeBefore: number) {
    for (const [id, { at, providerExecuted, decidedAt }] of open) {
      if (providerExecuted || at >= madeBefore || decidedAt === messages.length - 1) continue;
      open.delete(id);
      yield decidedAt === undefined ? `V2 call ${id} has no result` : `V3 the approval of ${id} is not last, so unread`;
    }
  }
}
