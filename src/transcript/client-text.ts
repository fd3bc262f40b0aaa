import { type Message, textOf } from "./message.js";

/** A stretch of a user message, by who really wrote it. */
export type Segment =
  | { readonly origin: "user" | "skill"; readonly text: string }
  /** The client's own summary of a conversation that it compacted. */
  | { readonly origin: "summary"; readonly text: string }
  /** Put there by the client for the whole session. A later one with the same key replaces it. */
  | { readonly origin: "standing"; readonly text: string; readonly key: string }
  /** Printed by a command or a sub-agent, and delivered in the user's role. */
  | { readonly origin: "output"; readonly text: string };

const STANDING_TAGS = "environment_context|session_context|user_instructions|INSTRUCTIONS";
const DISPOSABLE_TAGS = "local-command-caveat|command-message|ide_opened_file|total_tokens|keepfold-attachment";
const OUTPUT_TAGS = "bash-stdout|bash-stderr|local-command-stdout|subagent_notification|task-notification";
const OPENING = new RegExp(
  `^(?:# AGENTS\\.md[^\\n]*\\s{1,8})?<(system-reminder|${STANDING_TAGS}|${DISPOSABLE_TAGS}|${OUTPUT_TAGS})>`,
  "gm",
);
const DISPOSABLE = new RegExp(`^(?:${DISPOSABLE_TAGS})$`);
const OUTPUT = new RegExp(`^(?:${OUTPUT_TAGS})$`);

// How agents without tool calls hand back what a command printed.
const OUTPUT_BLOCK =
  /^\s{0,8}<(returncode|exit_code|output|stdout|observation|tool_(?:result|response|output)|function_results?)\b/i;
const OUTPUT_LABEL =
  /^\s{0,8}(?:(?:observation|execution result(?: of \[\w+\])?|exit ?code|command output|tool (?:result|output)):|\[[^\]\n]{1,200}\] Result:)/i;
const ENDS_IN_COMMAND = /(?:```|<\/\w+>|\bAction(?: Input)?:[^\n]*|[\]}])\s*$/;

/** A person can open a message with the same words, so a mere label counts only in answer to a command. */
function isObservation(text: string, before: Message | undefined): boolean {
  const tag = OUTPUT_BLOCK.exec(text)?.[1];
  if (tag) return text.includes(`</${tag}>`);
  return (
    OUTPUT_LABEL.test(text) && before?.role === "assistant" && ENDS_IN_COMMAND.test(textOf(before.parts).slice(-2000))
  );
}

const SKILL = /^(?:Base directory for this skill|<skill>|<skill )/;

const SUMMARY =
  /^(?:This session is being continued from|Another language model started to|The conversation history before this point|<state_snapshot>)/;

export const INSTRUCTION_FILE = /\b(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md\b/;
const INSTRUCTION_PATHS = /(?:Contents of|Instructions from:?|instructions for) (\S{1,300})/g;
// The same tag wraps rules for the whole session and nudges for one turn.
const NUDGE = /<total_tokens>|todo ?(?:list|write)|task tools|was (?:modified|read)|opened the file|token usage/i;

/** Splits a user message's text by origin, leaving out what the client meant for one turn only. */
export function segmentsOf(text: string, before?: Message): Segment[] {
  if (isObservation(text, before)) return [{ origin: "output", text }];
  if (SKILL.test(text)) return [{ origin: "skill", text }];
  const segments: Segment[] = [];
  const unclosed = new Set<string>();
  let from = 0;
  const takeUserText = (end: number) => {
    const own = text.slice(from, end).trim();
    if (own) segments.push({ origin: SUMMARY.test(own) ? "summary" : "user", text: own });
  };
  for (const { 1: tag = "", index } of text.matchAll(OPENING)) {
    if (index < from || unclosed.has(tag)) continue;
    // Output may hold its own closing tag, so only the last one ends it.
    const close = OUTPUT.test(tag) ? text.lastIndexOf(`</${tag}>`) : text.indexOf(`</${tag}>`, index);
    if (close < index) {
      unclosed.add(tag);
      continue;
    }
    takeUserText(index);
    from = close + tag.length + 3;
    const block = text.slice(index, from);
    if (OUTPUT.test(tag)) segments.push({ origin: "output", text: block });
    else if (!isDisposable(tag, block)) segments.push({ origin: "standing", text: block, key: keyOf(tag, block) });
  }
  takeUserText(text.length);
  return segments;
}

const isDisposable = (tag: string, block: string): boolean =>
  DISPOSABLE.test(tag) ||
  (tag === "system-reminder" && !INSTRUCTION_FILE.test(block) && NUDGE.test(block.slice(0, 300)));

function keyOf(tag: string, block: string): string {
  // An update may hold only some fields, so it replaces just a block that has the same ones.
  if (tag === "environment_context") return `${tag} ${block.match(/<\w+>/g)?.join("")}`;
  // Without its client's heading this is a tag that the user chose, and a second one adds to the first.
  if (tag === "INSTRUCTIONS" && block.startsWith("<")) return block;
  if (tag !== "system-reminder") return tag;
  const files = Array.from(block.matchAll(INSTRUCTION_PATHS), (match) => match[1]);
  return `${tag} ${files.join(" ") || block}`;
}

// Each of these states a whole setting, so only the newest of a kind has any effect.
const SETTING =
  /^\s*<(permissions instructions|skills_instructions|collaboration_mode|multi_agent_mode|multi_agent_role|model_switch)>/;

/** System texts with equal keys say the same thing, or the later one replaces the earlier. */
export const systemKeyOf = (text: string): string => SETTING.exec(text)?.[1] ?? text;

/** A user message that only hands back what a command printed. */
export const isCommandOutput = ({ role, parts: [first] }: Message, before?: Message): boolean =>
  role === "user" && first?.kind === "text" && isObservation(first.text, before);

export const holdsUserWords = ({ role, parts, foreign }: Message, at: number, messages: readonly Message[]): boolean =>
  (role === "user" || role === "tool") &&
  !foreign &&
  parts.some(
    (part) => part.kind === "text" && segmentsOf(part.text, messages[at - 1]).some(({ origin }) => origin === "user"),
  );
