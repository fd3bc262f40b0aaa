import { type NameTally, namesIn, TIE, type Use } from "./names.js";
import type { Action } from "./tool-call.js";

const DEFINITION =
  /(?:^|[→:|\t+])[ \t]{0,16}(?:(?:export|pub|async|public|default) ){0,3}(?:func(?: \([^)\n]{1,80}\))?|function|def|class|type|interface|struct|enum|fn|export const) (\w{4,80})/gm;
const DOCUMENT = /\.(?:md|txt|rst)$/;

const definedIn = (code: string): string[] => Array.from(code.matchAll(DEFINITION), (match) => match[1] ?? "");

/** Counts the names in a call and its output, and ties each to the file that it belongs to. */
export function countNames(tally: NameTally, at: number, action: Action, output: string, failed: boolean): void {
  const { role, text, files } = action;
  for (const { path, written } of files) {
    const changed = !failed && (role === "edit" || written !== "");
    const inFile = { at, home: path, tie: TIE.definedInFile };
    tally.add(new Set([path]), { ...inFile, use: "file", changed });
    if (DOCUMENT.test(path)) continue;
    if (changed) tally.add(addedBy(action, written), { ...inFile, use: "definition", changed });
    else tally.add(namesIn(definedIn(output).join(" ")), { ...inFile, use: "definition" });
  }
  const only = files.length === 1 ? files[0]?.path : undefined;
  const isDocument = DOCUMENT.test(only ?? "");
  const typed: Use =
    role === "edit"
      ? isDocument
        ? "documentEdit"
        : "edit"
      : role === "shell"
        ? "command"
        : role === "read"
          ? "search"
          : "argument";
  const inCalls = only
    ? { home: only, tie: isDocument ? TIE.seenInFile : TIE.usedInFile }
    : { home: "in calls", tie: TIE.mention };
  tally.add(namesIn(text), { at, use: typed, ...inCalls });
  if (only) tally.add(namesIn(output), { at, use: "fileContent", home: only, tie: TIE.seenInFile });
  else
    tally.add(namesIn(output), {
      at,
      use: role === "shell" || role === "read" ? "commandOutput" : "output",
      home: "in output",
      tie: TIE.output,
    });
}

/** For a call too old to be read closely: only which files it changed. */
export function countChanges(tally: NameTally, at: number, { role, files }: Action): void {
  for (const { path, written } of files) {
    if (role !== "edit" && !written) continue;
    tally.add(new Set([path]), { at, use: "edit", home: path, tie: TIE.definedInFile, changed: true });
  }
}

/** An edit repeats the code around its change, so a definition is new only if the call holds it just once. */
function addedBy({ text }: Action, written: string): Set<string> {
  const isPatch = text.includes("*** Begin Patch");
  const times = new Map<string, number>();
  for (const name of definedIn(isPatch ? written.replace(/^-/gm, "") : text))
    times.set(name, (times.get(name) ?? 0) + 1);
  const fresh = isPatch ? (written.match(/^\+.*/gm) ?? []).join("\n") : written;
  return new Set(definedIn(fresh).filter((name) => times.get(name) === 1));
}
