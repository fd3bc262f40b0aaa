import { isCommandOutput, segmentsOf } from "../transcript/client-text.js";
import { cutMiddle } from "../transcript/cut-text.js";
import { endOf, type Frame } from "../transcript/frames.js";
import type { Message, Part } from "../transcript/message.js";
import type { RoleOf, ToolRole } from "../transcript/tool-roles.js";
import { countChanges, countNames } from "./count-names.js";
import { CHECK_COMMAND } from "./cues.js";
import type { Entry, Piece, Voice } from "./digest.js";
import { SUMMARY_KEY } from "./model-summary.js";
import { type NameTally, namesIn, TIE } from "./names.js";
import { agentPieces, documentPieces, reasoningPieces, userPieces } from "./prose.js";
import { redactSecrets } from "./secrets.js";
import { hasFailed, isSlashCommand, outputOf, tellsOfFailure, tidyOutput, tidyUserText } from "./tidy.js";
import { type Action, actionOf } from "./tool-call.js";
import { toolEntries } from "./tool-entries.js";

export interface Source {
  readonly messages: readonly Message[];
  readonly roleOf: RoleOf;
  /** How many characters the digest may keep. */
  readonly capacity: number;
  /** Protected frames that could not be kept. The note quotes them ahead of their kind. */
  readonly misfits: ReadonlySet<Frame>;
}

/** Characters, newest first, that are searched for names. */
const CLOSE_READING = 320_000;
const LONGEST_READ = 40_000;
const TEMPLATE = 1000;
/** Beyond those, how much of test runs, commits and looked-up records is still glanced at. */
const MOST_DISTANT = 40_000;
const GLANCE = 600;
const FENCED_COMMAND = /```(?:bash|sh|shell|\w*_command)?\n([\s\S]*?)```\s*$/;

/** Reads frames into entries, oldest first, and counts the names in them. */
export function extract(frames: readonly Frame[], source: Source, tally: NameTally): Entry[] {
  const reader = new Reader(source, tally);
  return frames.toReversed().map(reader.frame).reverse().flat();
}

/**
 * Reads newest first, and less closely once it has more than a note could use. However old they are, it reads the
 * user's words, how each turn closed, plans and changes to files.
 */
class Reader {
  #read = 0;
  #proseRead = 0;
  #distantRead = 0;
  #isMisfit = false;

  constructor(
    private readonly source: Source,
    private readonly tally: NameTally,
  ) {}

  get #isClose(): boolean {
    return this.#isMisfit || this.#read < CLOSE_READING;
  }

  /** Whether bulk output could still find room. */
  get #inDetail(): boolean {
    return this.#isMisfit || this.#read < this.source.capacity / 2;
  }

  /** Whether a call to such a tool is now too old even to look at. */
  #passesOver(role: ToolRole | undefined): boolean {
    if (this.#isClose || this.#inDetail) return false;
    return role === "read" || (role === "shell" && this.#distantRead > MOST_DISTANT);
  }

  readonly frame = (frame: Frame): Entry[] => {
    const { messages, misfits, roleOf } = this.source;
    this.#isMisfit = misfits.has(frame);
    const entries: Entry[] = [];
    let answered: Set<Part | undefined> | undefined;
    for (const at of frame.members) {
      const message = messages[at] as Message;
      for (const part of message.parts) {
        if (part.kind !== "result") continue;
        answered ??= new Set(frame.pairs.map(({ result }) => result?.part));
        if (!answered.has(part)) entries.push(...this.#tool(at, this.#commandBefore(at), () => outputOf(part), false));
      }
      const own = message.role === "assistant" ? this.#agent(at, message, frame) : this.#user(at, message);
      for (const entry of own) entries.push(entry);
    }
    for (const { at, call, result } of frame.pairs) {
      const failed = result !== undefined && hasFailed(result.part);
      if (!failed && this.#passesOver(roleOf(call.name))) continue;
      const output = () => result && outputOf(result.part);
      entries.push(...this.#tool(at, actionOf(call, roleOf), output, failed));
    }
    entries.sort((a, b) => a.at - b.at);
    // A sub-agent's report is ranked as prose, and the agent usually retells it.
    return this.#isMisfit && !frame.pairs.some(({ call }) => roleOf(call.name) === "agent")
      ? entries.map(stress)
      : entries;
  };

  #tool(at: number, action: Action, readOutput: () => string | undefined, failed: boolean): Entry[] {
    const { role } = action;
    const inDetail = this.#inDetail;
    const isLasting = role === "question" || role === "plan" || role === "task" || role === "skill";
    const isDistant = !this.#isClose && !inDetail && !isLasting;
    if (!this.#isClose && !failed) countChanges(this.tally, at, action);
    if (isDistant && !failed) {
      const isRoutine = role === "read" || role === "edit" || (role === "shell" && !CHECK_COMMAND.test(action.command));
      if (isRoutine || this.#distantRead > MOST_DISTANT) return [];
    }

    const skim = (text: string) => redactSecrets(cutMiddle(text, isDistant ? GLANCE : LONGEST_READ));
    const printed = readOutput();
    const output = printed === undefined ? undefined : tidyOutput(skim(printed));
    const files = action.files.map(({ path, written }) => ({ path, written: skim(written) }));
    const safe = { ...action, text: skim(action.text), command: skim(action.command), files };
    if (this.#isClose) countNames(this.tally, at, safe, output ?? "", failed);
    const length = safe.text.length + (output?.length ?? 0);
    if (isDistant) this.#distantRead += length;
    else this.#read += length;
    return toolEntries({ at, action: safe, output, failed, inDetail });
  }

  #prose(at: number, voice: Voice, text: string, split: (text: string) => Piece[]): Entry {
    if (this.#isClose || this.#proseRead < CLOSE_READING / 8 || at === 0) {
      const use = voice === "user" || voice === "assistant" || voice === "reasoning" ? voice : "instruction";
      this.tally.add(namesIn(cutMiddle(text, LONGEST_READ)), { at, use, home: "discussed", tie: TIE.mention });
    }
    this.#proseRead += text.length;
    return { at, voice, pieces: split(text) };
  }

  #agent(at: number, { parts }: Message, frame: Frame): Entry[] {
    const { messages, capacity } = this.source;
    const next = messages[endOf(frame) + 1];
    const answeredByOutput = next !== undefined && isCommandOutput(next, messages[endOf(frame)]);
    const closesTurn =
      at === endOf(frame) && !answeredByOutput && next?.role !== "assistant" && parts.at(-1)?.kind !== "call";
    const mostProse = Math.max(CLOSE_READING / 3, capacity / 3) * (closesTurn ? 3 : 1);
    if (!this.#isMisfit && this.#proseRead > mostProse) return [];
    const followsFailure = messages[at - 1]?.parts.some(tellsOfFailure) ?? false;
    return parts.flatMap((part) => {
      if (part.kind === "reasoning" && part.text && this.#isClose) {
        const entry = this.#prose(at, "reasoning", redactSecrets(cutMiddle(part.text, LONGEST_READ)), reasoningPieces);
        // Little of it is ever used, so it is no reason to pass over what the agent said aloud.
        this.#proseRead -= Math.min(part.text.length, LONGEST_READ);
        return entry;
      }
      if (part.kind !== "text") return [];
      const said = redactSecrets(answeredByOutput ? part.text.replace(FENCED_COMMAND, "") : part.text).trim();
      if (!said) return [];
      return {
        ...this.#prose(at, "assistant", said, (text) => agentPieces(text, { closesTurn, followsFailure })),
        closed: closesTurn,
      };
    });
  }

  #user(at: number, { parts, foreign }: Message): Entry[] {
    const entries: Entry[] = [];
    const own: string[] = [];
    let afterCommand = false;
    for (const part of parts) {
      if (part.kind === "media") own.push(`(${part.medium} attached)`);
      if (part.kind !== "text") continue;
      for (const segment of foreign
        ? [{ origin: "output", text: part.text } as const]
        : segmentsOf(part.text, this.source.messages[at - 1])) {
        const { text } = segment;
        // What follows a slash command is its template, unless that is all the task there is.
        const origin =
          segment.origin === "user" && afterCommand && at > 0 && text.length > TEMPLATE ? "skill" : segment.origin;
        afterCommand = isSlashCommand(text);
        if (origin === "user") own.push(tidyUserText(text));
        else if (origin === "output") entries.push(...this.#tool(at, this.#commandBefore(at), () => text, false));
        else {
          const weight = { standing: 6, summary: 3.6, skill: 2.4 }[origin];
          const entry = this.#prose(at, origin, text, (whole) => documentPieces(whole, weight));
          if (segment.origin === "standing") entries.push({ ...entry, key: segment.key });
          else entries.push(origin === "summary" ? { ...entry, label: "client", key: SUMMARY_KEY } : entry);
        }
      }
    }
    const written = own.filter(Boolean).join("\n");
    return written ? [...entries, this.#prose(at, "user", written, userPieces)] : entries;
  }

  /** For output that answers no call. An agent without tool calls writes its command into its text. */
  #commandBefore(at: number): Action {
    const before = this.source.messages[at - 1];
    const last = before?.role === "assistant" ? before.parts.at(-1) : undefined;
    const command = last?.kind === "text" ? FENCED_COMMAND.exec(last.text)?.[1]?.trim() : undefined;
    return actionOf(
      { name: command ? "shell" : "output", text: command ? JSON.stringify({ command }) : "" },
      this.source.roleOf,
    );
  }
}

const stress = (entry: Entry): Entry => ({
  ...entry,
  pieces: entry.pieces.map(({ text, weight }, index) => ({
    text,
    weight: weight && Math.max(weight * 1.15, 5 / (1 + index / 6)),
  })),
});
