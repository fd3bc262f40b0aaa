import { INSTRUCTION_FILE } from "../transcript/client-text.js";
import { clip } from "../transcript/cut-text.js";
import { asString } from "../transcript/json.js";
import { CHECK_COMMAND, FAILURE, OUTCOME } from "./cues.js";
import { type Entry, GAP, type Piece } from "./digest.js";
import { agentPieces, chunks, documentPieces, userPieces } from "./prose.js";
import { redactSecrets } from "./secrets.js";
import { type Action, describe, todosOf } from "./tool-call.js";

export interface Exchange {
  readonly at: number;
  readonly action: Action;
  /** Undefined where the call was never answered. */
  readonly output: string | undefined;
  readonly failed: boolean;
  /** Recent enough for the bulk of its output to be a candidate too. */
  readonly inDetail: boolean;
}

const SHORT_OUTPUT = 200;
const REJECTION = /^(The user doesn't want to [^.]{1,60}\.)(?:[\s\S]{0,400}?(the user said:[\s\S]*))?/;
const REMINDER = /<system-reminder>[\s\S]{0,20000}?<\/system-reminder>|^--- Newly Discovered [\s\S]*/gm;

/** What a call and its result are worth remembering for. */
export function toolEntries(exchange: Exchange): Entry[] {
  const { at, action, failed } = exchange;
  const label = action.tool;
  const instructions: Entry[] = [];
  // Clients append a folder's instructions to whatever was read there. They matter, but stay under the tool's name.
  const output = exchange.output?.replace(REMINDER, (block) => {
    if (INSTRUCTION_FILE.test(block.slice(0, 400))) {
      const pieces = documentPieces(block.replace(/<\/?system-reminder>/g, ""), 6);
      instructions.push({ at, voice: "tool", label, key: `instructions ${block.slice(0, 200)}`, pieces });
    }
    return "";
  });
  const text = output?.trim() ?? "";
  const summary = describe(action);
  const entry = (weight: number, pieces: readonly Piece[]): Entry[] => {
    const ending = output === undefined ? " (no result)" : failed ? " (failed) →" : text ? " →" : "";
    const call = { text: `${summary}${ending} `, weight };
    return [{ at, voice: "tool", label, key: `${label} ${summary}`, pieces: [call, ...pieces] }, ...instructions];
  };

  const [, refusal, reason] = (failed && REJECTION.exec(text)) || [];
  if (refusal) return entry(4, [{ text: `${refusal} `, weight: 4 }, ...(reason ? userPieces(reason) : [])]);
  if (failed && action.role !== "shell") return entry(1, outcomePieces(exchange, text, 1.8));

  switch (action.role) {
    case "question": {
      const asked = action.text.split("\n")[0] ?? "";
      const question = text.includes(asked) ? "" : `Asked: ${clip(action.text, 400)}\nAnswer: `;
      return [{ at, voice: "answer", label, pieces: userPieces(question + text) }];
    }
    case "plan":
      return [planEntry(at, action)];
    case "task": {
      const id = asString(action.args.taskId) || /#(\w+)/.exec(text)?.[1];
      const subject = redactSecrets(asString(action.args.subject));
      const status = asString(action.args.status) || (subject ? "pending" : undefined);
      const pieces = subject ? [{ text: clip(subject, 200), weight: 5 }] : [];
      return [{ at, voice: "plan", label: status, key: `task ${id ?? subject}`, pieces }];
    }
    case "skill":
      return entry(5, documentPieces(text, 3));
    case "agent":
      return entry(3, agentPieces(text, {}, 0.8));
    case "edit": {
      const written = exchange.inDetail ? action.files.map((file) => file.written).join("\n") : "";
      const pieces = bulkPieces(written, /\.(?:md|txt|rst)$/.test(summary) ? 1.6 : 0.7);
      return [{ at, voice: "tool", label, pieces: [{ text: `${summary}: `, weight: 0.9 }, ...pieces] }];
    }
    case "read":
      return entry(0.6, exchange.inDetail ? bulkPieces(text, text.length < SHORT_OUTPUT ? 1.2 : 0.55) : []);
    case "shell": {
      const checks = CHECK_COMMAND.test(action.command.slice(0, 300));
      const worth = (checks ? 3.4 : 2) + (failed || FAILURE.test(text) ? 0.4 : 0);
      return entry(text ? 1 : worth, outcomePieces(exchange, text, worth));
    }
    default:
      // For an agent that does not work on files, what its tools return is the substance of the work.
      return entry(3, text ? bulkPieces(exchange.inDetail ? text : clip(text, 600), 3.2) : []);
  }
}

function planEntry(at: number, action: Action): Entry {
  const todos = todosOf(action);
  if (todos.length === 0) {
    return { at, voice: "assistant", key: "written plan", pieces: agentPieces(action.text, { closesTurn: true }, 0.9) };
  }
  const pieces = todos.map(({ status, text }) => ({
    text: `${status}: ${clip(text, 200)}; `,
    weight: /^(?:completed|done)$/.test(status) ? 3.5 : 7.5,
  }));
  return { at, voice: "plan", key: "to-do list", pieces };
}

const bulkPieces = (text: string, weight: number): Piece[] =>
  chunks(text, 240).map((chunk, index) => ({ text: chunk, weight: weight / (1 + index / 3) ** 0.7 }));

/** A command's output, with the few lines that tell how it ended ranked first. */
function outcomePieces({ inDetail }: Exchange, text: string, worth: number): Piece[] {
  if (text.length <= SHORT_OUTPUT) return text ? [{ text, weight: worth }] : [];
  const lines = text.split("\n").filter((line) => line.trim());
  const telling = lines.flatMap((line, index) => (OUTCOME.test(line.slice(0, 300)) ? index : []));
  const failures = telling.filter((index) => /error|fail|panic|fatal|conflict/i.test(lines[index] ?? ""));
  // The first failure is the cause, and the last telling line is the verdict.
  const best = [...new Set([failures[0], telling.at(-1), failures[1], lines.length - 1, telling[0], 0, failures[2]])];
  const order = best.filter((index) => index !== undefined);
  return lines.map((line, index) => {
    const place = order.indexOf(index);
    if (place >= 0)
      return { text: `${clip(line, 220)}\n`, weight: (telling.length ? worth : worth * 0.7) / (1 + place / 5) };
    return inDetail ? { text: `${clip(line, 400)}\n`, weight: 0.8 / (1 + index / 15) ** 0.7 } : GAP;
  });
}
