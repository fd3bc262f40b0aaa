import { redactSecrets } from "../digest/secrets.js";
import { hasFailed, outputOf } from "../digest/tidy.js";
import type { FormatName } from "../formats/format.js";
import { segmentsOf } from "../transcript/client-text.js";
import type { Message, Part, TextPart } from "../transcript/message.js";
import type { RoleOf } from "../transcript/tool-roles.js";
import { plainText } from "./opening-message.js";

// The digest cannot quote, or take a name from, what it is never shown. So a history is cut down first.

/** Tools whose arguments are the model's reasoning. */
const THINKING_TOOL = /think|thought|reasoning|scratchpad/i;
/** Reasoning that open models write into their text. A chat template may have supplied the opening tag. */
const INLINE_REASONING = /<(think(?:ing)?|thought|reasoning|scratchpad)>[\s\S]*?(?:<\/\1>|$)/gi;
const UNOPENED_REASONING = /^[\s\S]*<\/think(?:ing)?>/i;

/** Where clients start to paste a command's output or a file into the user's message, up to the end of that part. */
const PASTED =
  /^(?:The user ran a command \(|I ran the following shell command:|Result of calling the \w+ tool|<(?:user_shell_command|local-command-stderr|teammate-message|ide_selection)\b)/m;
/** The same, where the pasted text goes on in the message's later parts. */
const PASTED_IN_PARTS = /^(?:--- Content from referenced files ---|Called the \w+ tool with the following input)/m;
/** In Claude Code's summary: the model's working, and an order to go on with the last task. */
const AROUND_SUMMARY = /^Analysis:\n[\s\S]{0,50000}?^Summary:\n|^Please continue the conversation from where .*/gm;
/** Tells the digest that a command was answered, and nothing more. */
const NO_OUTPUT = "<output></output>";

export const textPart = (text: string): TextPart => ({ kind: "text", text, block: [] });

/** What the user and the agent said, the agent's calls, and whether each failed. */
export function spokenParts(messages: readonly Message[], format: FormatName, roleOf: RoleOf): Message[] {
  const tools = new Map<string, string>();
  const isLeftOut = (id: string) =>
    THINKING_TOOL.test(tools.get(id) ?? "") || roleOf(tools.get(id) ?? "") === "question";

  return messages.map(({ role, parts, foreign }, at) => {
    // Gemini's tools may answer in parts of their own, beside the response.
    let isPasted = foreign === true || role === "system" || (role === "tool" && format === "gemini");
    const kept = parts.flatMap((part): Part | Part[] => {
      switch (part.kind) {
        case "call":
          tools.set(part.id, part.name);
          return isLeftOut(part.id) ? [] : part;
        case "result": {
          if (isLeftOut(part.id)) return [];
          const failed = hasFailed(part);
          // The digest needs a new to-do item's number to match its updates, and prints it nowhere.
          const isTask = !failed && roleOf(tools.get(part.id) ?? "") === "task";
          const [number] = (isTask && /#\d{1,4}\b/.exec(outputOf(part))) || [];
          return { ...part, failed, content: number ? [textPart(number)] : [] };
        }
        case "text": {
          if (isPasted) return [];
          if (role === "assistant") return textPart(withoutReasoning(part.text));
          isPasted = PASTED_IN_PARTS.test(part.text);
          return usersWords(part.text, messages[at - 1]).map(textPart);
        }
        default:
          return [];
      }
    });
    return { role, parts: kept };
  });
}

export const withoutReasoning = (text: string): string =>
  text.replace(INLINE_REASONING, "").replace(UNOPENED_REASONING, "");

/** Leaves out what a client put into the user's message: the next carrier's client brings its own. */
export function usersWords(text: string, before?: Message): string[] {
  return segmentsOf(text, before).flatMap((segment) => {
    if (segment.origin === "output") return NO_OUTPUT;
    const isOwnTag = segment.origin === "standing" && segment.key === segment.text;
    if (segment.origin !== "user" && segment.origin !== "summary" && !isOwnTag) return [];
    const own = segment.text.split(PASTED, 1)[0]?.split(PASTED_IN_PARTS, 1)[0] ?? "";
    const plain = plainText(own);
    return redactSecrets(segment.origin === "summary" ? plain.replace(AROUND_SUMMARY, "") : plain) || [];
  });
}
