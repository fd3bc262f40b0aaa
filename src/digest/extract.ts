import { isCommandOutput, segmentsOf } from "../transcript/client-text.js";
import { cutMiddle } from "../transcript/cut-text.js";
import type { Frame } from "../transcript/frames.js";
import { tryParse } from "../transcript/json.js";
import { callsOf, type Message, type Part, type ResultPart } from "../transcript/message.js";
import type { RoleOf } from "../transcript/tool-roles.js";
import { FAILURE } from "./cues.js";
import type { Entry, Piece, Voice } from "./digest.js";
import { type NameTally, namesIn, TIE } from "./names.js";
import { agentPieces, documentPieces, reasoningPieces, userPieces } from "./prose.js";
import { redactSecrets } from "./secrets.js";
import { type Action, actionOf, stringsIn } from "./tool-call.js";
import { toolEntries } from "./tool-entries.js";

/** Newest first, so much tool traffic is read closely. Of the rest only the ends are read, which bounds the time. */
const CLOSE_READING = 600_000;
const LONGEST_READ = 60_000;
const GLANCE = 400;

const DEFINITION =
  /\b(?:func(?: \([^)\n]{1,80}\))?|function|def|class|type|interface|struct|enum|fn|const) (\w{4,80})/g;
const FENCED_COMMAND = /```(?:bash|sh|shell|\w*_command)?\n([\s\S]*?)```\s*$/;

export interface Source {
  readonly messages: readonly Message[];
  readonly roleOf: RoleOf;
  /** How many characters of bulk output could find room in a note. */
  readonly capacity: number;
  /** Protected frames that could not be kept. The note quotes them ahead of their kind. */
  readonly misfits: ReadonlySet<Frame>;
}

/** Reads frames into entries, oldest first, and counts the names in them. */
export function extract(
  frames: readonly Frame[],
  { messages, roleOf, capacity, misfits }: Source,
  tally: NameTally,
): Entry[] {
  let read = 0;
  let isMisfit = false;
  const readsClosely = () => isMisfit || read < Math.max(CLOSE_READING, capacity);

  function readTool(at: number, action: Action, printed: string | undefined, failed: boolean): Entry[] {
    const limit = readsClosely() ? LONGEST_READ : action.role === "question" ? 4000 : GLANCE;
    const skim = (text: string) => redactSecrets(cutMiddle(text, limit));
    const output = printed === undefined ? undefined : skim(printed).replace(WRAPPER, "");
    const files = action.files.map(({ path, written }) => ({ path, written: skim(written) }));
    const safe = { ...action, text: skim(action.text), command: skim(action.command), files };
    const inDetail = isMisfit || read < capacity;
    read += safe.text.length + (output?.length ?? 0);
    countNames(tally, at, safe, output ?? "", failed);
    return toolEntries({ at, action: safe, output, failed, inDetail });
  }

  function readProse(at: number, voice: Voice, text: string, weight: number, split: (text: string) => Piece[]): Entry {
    tally.add(namesIn(cutMiddle(text, LONGEST_READ)), { at, weight, home: "discussed", tie: TIE.mention });
    return { at, voice, pieces: split(text) };
  }

  function readAgent(at: number, { parts }: Message, frame: Frame): Entry[] {
    const next = messages[(frame.members.at(-1) ?? at) + 1];
    const answeredByOutput = next !== undefined && isCommandOutput(next);
    const isFinal = at === frame.members.at(-1);
    const closesTurn =
      isFinal && !answeredByOutput && next?.role !== "assistant" && callsOf(messages[at] as Message).length === 0;
    const followsFailure = messages[at - 1]?.parts.some(tellsOfFailure) ?? false;
    return parts.flatMap((part) => {
      if (part.kind === "reasoning" && part.text && readsClosely()) {
        return readProse(at, "reasoning", redactSecrets(cutMiddle(part.text, LONGEST_READ)), 0.3, reasoningPieces);
      }
      if (part.kind !== "text") return [];
      const said = redactSecrets(answeredByOutput ? part.text.replace(FENCED_COMMAND, "") : part.text).trim();
      return said
        ? readProse(at, "assistant", said, 0.6, (text) => agentPieces(text, { closesTurn, followsFailure }))
        : [];
    });
  }

  function readUser(at: number, { parts, foreign }: Message): Entry[] {
    const entries: Entry[] = [];
    const own: string[] = [];
    for (const part of parts) {
      if (part.kind === "media") own.push(`(${part.medium} attached)`);
      if (part.kind !== "text") continue;
      for (const segment of foreign ? [{ origin: "output", text: part.text } as const] : segmentsOf(part.text)) {
        const { text } = segment;
        if (segment.origin === "user") own.push(text);
        else if (segment.origin === "output") entries.push(...readTool(at, commandBefore(at), text, false));
        else {
          const weight = { standing: 6, summary: 3.6, skill: 2.4 }[segment.origin];
          const entry = readProse(at, segment.origin, text, 0.3, (whole) => documentPieces(whole, weight));
          entries.push(segment.origin === "standing" ? { ...entry, key: segment.key } : entry);
        }
      }
    }
    return own.length > 0 ? [...entries, readProse(at, "user", own.join("\n"), 0.7, userPieces)] : entries;
  }

  /** An agent without tool calls writes its command into its text. */
  function commandBefore(at: number): Action {
    const before = messages[at - 1];
    const last = before?.role === "assistant" ? before.parts.at(-1) : undefined;
    const command = last?.kind === "text" ? FENCED_COMMAND.exec(last.text)?.[1]?.trim() : undefined;
    return actionOf({ name: "output", text: command ? JSON.stringify({ command }) : "" }, roleOf);
  }

  function readFrame(frame: Frame): Entry[] {
    isMisfit = misfits.has(frame);
    const answered = new Set<Part | undefined>(frame.pairs.map(({ result }) => result?.part));
    const entries = frame.members.flatMap((at) => {
      const message = messages[at] as Message;
      const strays = message.parts.flatMap((part) =>
        part.kind === "result" && !answered.has(part)
          ? readTool(at, actionOf({ name: "output", text: "" }, roleOf), outputOf(part), false)
          : [],
      );
      return [...strays, ...(message.role === "assistant" ? readAgent(at, message, frame) : readUser(at, message))];
    });
    const calls = frame.pairs.flatMap(({ at, call, result }) =>
      readTool(at, actionOf(call, roleOf), result && outputOf(result.part), result?.part.failed === true),
    );
    const all = [...entries, ...calls].sort((a, b) => a.at - b.at);
    return isMisfit ? all.map(stress) : all;
  }

  return frames.toReversed().map(readFrame).reverse().flat();
}

const stress = (entry: Entry): Entry => ({
  ...entry,
  pieces: entry.pieces.map(({ text, weight }, index) => ({
    text,
    weight: weight && Math.max(weight, 5.5 / (1 + index / 6)),
  })),
});

const tellsOfFailure = (part: Part): boolean =>
  part.kind === "result"
    ? part.failed === true || part.content.some(tellsOfFailure)
    : part.kind === "text" && FAILURE.test(part.text.slice(0, 500));

// Lines that some shells put before every output.
const WRAPPER =
  /^(?:Command: .*\n)?(?:(?:Chunk ID|Wall time|Original token count): .*\n|(?:Process exited with code|Exit code:) 0\n|Output:\n)+|<returncode>0<\/returncode>\n?|<\/?output>\n?/g;

function outputOf({ content }: ResultPart): string {
  const texts = content.map((part) => {
    if (part.kind === "media") return `(${part.medium})`;
    if (part.kind !== "text" && part.kind !== "opaque") return "";
    // Output that is merely wrapped in JSON reads better, and costs less, without the escapes.
    const wrapped = /^\{\s*"(?:output|stdout)":/.test(part.text) ? tryParse(part.text) : undefined;
    return wrapped ? stringsIn(wrapped).join("\n") : part.text;
  });
  return texts.join("\n");
}

/** A name in a call was chosen by the agent; one in output was merely shown to it, among many. */
function countNames(tally: NameTally, at: number, action: Action, output: string, failed: boolean): void {
  const { tool, role, text, files } = action;
  for (const { path, written } of files) {
    const changed = !failed && (role === "edit" || written !== "");
    tally.add([path], { at, weight: 1, home: path, tie: TIE.definedInFile, changed });
    const inFile = { at, home: path };
    const defined = Array.from((written || output).matchAll(DEFINITION), (match) => match[1] ?? "").join(" ");
    tally.add(namesIn(defined), { ...inFile, weight: written ? 0.8 : 0.06, tie: TIE.definedInFile });
    if (written) tally.add(namesIn(written), { ...inFile, weight: 0, tie: TIE.usedInFile });
  }
  const used = namesIn(text);
  const only = files.length === 1 ? files[0]?.path : undefined;
  tally.add(used, { at, weight: 1.2 / (1 + used.size / 40), home: `used with ${tool}`, tie: TIE.mention });
  const shown = namesIn(output);
  const place = only ? { home: only, tie: TIE.seenInFile } : { home: `from ${tool}`, tie: TIE.output };
  tally.add(shown, { at, weight: 0.3 / (1 + shown.size / 60), ...place });
}
