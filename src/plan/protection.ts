import type { WireRules } from "../formats/format.js";
import { endOf, type Frame, startOf } from "../transcript/frames.js";
import { allParts, type Message, means } from "../transcript/message.js";
import type { RoleOf, ToolRole } from "../transcript/tool-roles.js";
import type { Protected } from "./retain.js";

const REASONS: Partial<Record<ToolRole, string>> = {
  skill: "skill",
  plan: "to-do list",
  question: "question to the user",
  agent: "sub-agent result",
};

export interface ProtectionRules {
  readonly roleOf: RoleOf;
  readonly protectedTools: readonly string[];
  isMarked(at: number): boolean;
}

/** The frames worth keeping exactly, newest first. */
export function wantedFrames(
  frames: readonly Frame[],
  { roleOf, protectedTools, isMarked }: ProtectionRules,
): Protected[] {
  const rewritten = new Set<string>();
  return frames.toReversed().flatMap((frame) => {
    const reasons = frame.pairs.map(({ call: { name } }) => {
      if (protectedTools.includes(name)) return `call to ${name}`;
      const role = roleOf(name);
      // Each to-do list replaces the one before it.
      if (role === "plan" && rewritten.size === rewritten.add(name).size) return undefined;
      return role && REASONS[role];
    });
    const reason = frame.members.some(isMarked) ? "marked by the caller" : reasons.find(Boolean);
    return reason ? { frame, reason } : [];
  });
}

/** The frames that make tools callable, newest first. Folding one would take those tools away. */
export function declaringFrames(frames: readonly Frame[], messages: readonly Message[]): Protected[] {
  const declared = new Set<string>();
  return frames.toReversed().flatMap((frame) => {
    const before = declared.size;
    for (const at of frame.members) {
      for (const part of allParts(messages[at] as Message)) {
        if (part.kind === "opaque" && means(part, "declaration")) declared.add(part.text);
      }
    }
    return declared.size > before ? { frame, reason: "declares tools" } : [];
  });
}

/** Whether one frame may directly precede another that it did not precede in the record. */
export function canPrecede(frame: Frame, next: Frame, messages: readonly Message[], rules: WireRules): boolean {
  if (endOf(frame) + 1 === startOf(next)) return true;
  const [last, first] = [messages[endOf(frame)]?.role, messages[startOf(next)]?.role];
  if (first !== "assistant") return last === "assistant" || rules.userFollowsAnything === true;
  // With no user turn between them both count as the current turn, in which Gemini wants every step signed.
  const losesSignature = next.pairs[0]?.call.signed && frame.pairs[0] && !frame.pairs[0].call.signed;
  return last !== "assistant" && !losesSignature;
}
