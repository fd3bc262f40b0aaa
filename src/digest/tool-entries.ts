import { INSTRUCTION_FILE } from "../transcript/client-text.js";
import { clip } from "../transcript/cut-text.js";
import { asString } from "../transcript/json.js";
import { CHECK_COMMAND, FAILURE, OUTCOME, SPECIFIC } from "./cues.js";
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
const REJECTION = /^The user doesn't want to (?:[\s\S]{0,400}?(the user said:[\s\S]*))?/;
const ANSWER_WRAPPER =
  /^User has answered your questions: |\. You can now continue with[^\n]{0,60}$|(="([^"]{1,200})") user notes: \2/g;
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
  const entry = (weight: number, pieces: readonly Piece[], key = summary): Entry[] => {
    const ending =
      output === undefined ? " (no result)" : failed ? " (failed) →" : text && action.role !== "skill" ? " →" : "";
    const call = { text: `${summary}${ending} `, weight };
    return [{ at, voice: "tool", label, key: `${label} ${key}`, pieces: [call, ...pieces] }, ...instructions];
  };

  const [refusal, reason] = (failed && REJECTION.exec(text)) || [];
  if (refusal) {
    const call = { text: `${clip(summary, 70)} (rejected) `, weight: 3 };
    return [{ at, voice: "tool", label, pieces: [call, ...(reason ? userPieces(reason) : [])] }];
  }
  if (failed && action.role !== "shell")
    return entry(1, outcomePieces(exchange, text, action.role === "edit" ? 2.6 : 3.6), text.slice(0, 30));

  switch (action.role) {
    case "question": {
      const asked = action.text.split("\n")[0] ?? "";
      const question = text.includes(asked) ? "" : `Asked: ${clip(action.text, 400)}\nAnswer: `;
      return [{ at, voice: "answer", label, pieces: userPieces(question + text.replace(ANSWER_WRAPPER, "$1")) }];
    }
    case "plan":
      return [planEntry(at, action)];
    case "task": {
      const id = asString(action.args.taskId) || /#(\w+)/.exec(text)?.[1];
      const subject = redactSecrets(asString(action.args.subject));
      const status = asString(action.args.status) || (subject ? "pending" : undefined);
      const pieces = subject ? [{ text: clip(subject, 200), weight: 6 }] : [];
      return [{ at, voice: "plan", label: status, key: `task ${id ?? subject}`, pieces }];
    }
    case "skill":
      return entry(4, text.length > SHORT_OUTPUT ? documentPieces(text, 3) : []);
    case "agent":
      return entry(2, agentPieces(text, {}, 0.7));
    case "edit": {
      const written = exchange.inDetail ? action.files.map((file) => file.written).join("\n") : "";
      const pieces = /\.(?:md|txt|rst)$/.test(summary) ? agentPieces(written, {}, 0.55) : bulkPieces(written, 0.7);
      return [{ at, voice: "tool", label, pieces: [{ text: `${summary} `, weight: 0.6 }, ...pieces] }];
    }
    case "read":
      return entry(0.6, exchange.inDetail ? bulkPieces(text, text.length < SHORT_OUTPUT ? 1.2 : 0.55) : []);
    case "shell": {
      const { key, worth } = weighCommand(exchange, text);
      return entry(text ? 1 : worth * 0.7, outcomePieces(exchange, text, worth), key);
    }
    default:
      // For an agent that does not work on files, what its tools return is the substance of the work.
      return entry(3.8, dataPieces(exchange.inDetail ? text : clip(text, 600)));
  }
}

/** Runs with one key outdate each other, so the last build, test run and commit stand out from those before. */
function weighCommand({ action, failed }: Exchange, output: string): { key: string; worth: number } {
  const key = describe(action);
  if (/command not found/.test(output.slice(0, 300))) return { key, worth: 4.5 };
  const [check] = CHECK_COMMAND.exec(action.command.slice(0, 300)) ?? [];
  const trouble = failed || FAILURE.test(output) ? 0.4 : 0;
  if (!check) return { key, worth: 2 + trouble };
  // What was opened or merged stays so.
  if (check.startsWith("gh ")) return { key, worth: 5.5 };
  if (check.startsWith("git ") && check !== "git commit") return { key, worth: 3.6 + trouble };
  return { key: check.replace(/\w*test\w*/, "test"), worth: 5.4 + trouble };
}

function planEntry(at: number, action: Action): Entry {
  const todos = todosOf(action);
  if (todos.length === 0) {
    const plan = action.args.plan ? redactSecrets(asString(action.args.plan)) : action.text;
    return { at, voice: "plan", key: "written plan", pieces: agentPieces(plan, {}, 0.9) };
  }
  const pieces = todos.map(({ status, text }) => ({
    text: `${status}: ${clip(text, 200)}; `,
    weight: /^(?:completed|done)$/.test(status) ? 2.8 : 7.5,
  }));
  return { at, voice: "plan", key: "to-do list", pieces };
}

const bulkPieces = (text: string, weight: number): Piece[] =>
  chunks(text, 240).map((chunk, index) => ({ text: chunk, weight: weight / (1 + index / 3) ** 0.7 }));

/** A short result is an answer, worth reading to its end. A long one is a haystack. */
const dataPieces = (text: string): Piece[] =>
  chunks(text, 240).map((chunk, index) => ({
    text: chunk,
    weight: 4 / (1 + text.length / 20_000) / (1 + index / 10) ** 0.7,
  }));

/** A command's output, with the few lines that tell how it ended ranked first. */
function outcomePieces({ inDetail, failed }: Exchange, text: string, worth: number): Piece[] {
  if (text.length <= SHORT_OUTPUT) return text ? [{ text, weight: worth }] : [];
  const lines = text.split("\n").filter((line) => /[\p{L}\d]/u.test(line) && !(failed && /^Exit code \d+$/.test(line)));
  const telling = lines.flatMap((line, index) => (OUTCOME.test(line.slice(0, 300)) ? index : []));
  // A failure that names a place or a thing says more than a bare FAIL.
  const failures = telling.filter(
    (index) =>
      /^(?=.{20})(?=.*(?:error|fail|panic|fatal|conflict))/i.test(lines[index] ?? "") &&
      SPECIFIC.test(lines[index] ?? ""),
  );
  // The first failure is the cause, and the last telling line is the verdict.
  const best = [...new Set([failures[0], telling.at(-1), failures[1], telling[0], lines.length - 1, 0, failures[2]])];
  const order = best.filter((index) => index !== undefined);
  return lines.map((line, index) => {
    const place = order.indexOf(index);
    if (place >= 0)
      return { text: `${clip(line, 220)}\n`, weight: (telling.length ? worth : worth * 0.7) / (1 + place / 1.5) };
    return inDetail ? { text: `${clip(line, 400)}\n`, weight: 0.8 / (1 + index / 15) ** 0.7 } : GAP;
  });
}
