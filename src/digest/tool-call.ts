import { clip } from "../transcript/cut-text.js";
import { asArray, asObject, asString, isObject, type JsonObject, tryParse } from "../transcript/json.js";
import type { CallPart } from "../transcript/message.js";
import type { RoleOf, ToolRole } from "../transcript/tool-roles.js";
import { LOOK_COMMAND } from "./cues.js";
import { isFile } from "./names.js";
import { redactSecrets } from "./secrets.js";
import { loosenJson, stringsIn } from "./tidy.js";

/** What a call did, as far as its tool's name and the shape of its arguments tell. */
export interface Action {
  readonly tool: string;
  readonly role: ToolRole | undefined;
  readonly input: string;
  readonly args: JsonObject;
  /** Every string among the arguments. */
  readonly text: string;
  readonly command: string;
  /** The files it is about, each with the text written to it, if any. */
  readonly files: readonly { readonly path: string; readonly written: string }[];
}

const PATH_KEYS = ["file_path", "filePath", "path", "absolute_path", "notebook_path", "filename", "file"];
const WRITTEN_KEYS = ["content", "file_text", "new_string", "newString", "newText", "new_str", "diff", "edits"];
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/m;
const SHELL_WRITE =
  /(?:\b(?:cat|echo|printf)\b[^\n|>]{0,200}>>? ?|\btee (?:-a )?|\bsed -i\b[^\n]{0,400}['"] )([\w./~-]+\.\w+)/;

export function actionOf({ name, text: input }: Pick<CallPart, "name" | "text">, roleOf: RoleOf): Action {
  const parsed = tryParse(input);
  const args = asObject(parsed);
  const text = isObject(parsed) ? stringsIn(parsed).join("\n") : input;
  const action = { tool: name, input, args, text, command: "" };
  const known = roleOf(name);

  const [, ...patched] = text.includes("*** Begin Patch") ? text.split(PATCHED_FILE) : [];
  if (patched.length > 0) {
    const files = patched.flatMap((path, at) => (at % 2 ? [] : { path: path.trim(), written: patched[at + 1] ?? "" }));
    return { ...action, role: "edit", files };
  }

  const path = PATH_KEYS.map((key) => asString(args[key])).find((value) => value && value.length < 300);
  const written = WRITTEN_KEYS.flatMap((key) => stringsIn(args[key])).join("\n");
  if (path && (known === "edit" || (written && !known))) return { ...action, role: "edit", files: [{ path, written }] };
  if (path && isFile(path) && (known === "read" || args.command === "view")) {
    return { ...action, role: "read", files: /\.\w+$/.test(path) ? [{ path, written: "" }] : [] };
  }

  const line = args.command ?? args.cmd ?? args.commands ?? (known === "shell" ? text : "");
  const command = Array.isArray(line)
    ? stringsIn(line)
        .join(" ")
        .replace(/^\S*sh -l?c /, "")
    : asString(line);
  if (!command || (known && known !== "shell")) return { ...action, role: known, files: [] };
  const target = SHELL_WRITE.exec(command.slice(0, 1000))?.[1];
  if (target) return { ...action, role: "shell", command, files: [{ path: target, written: command }] };
  if (!LOOK_COMMAND.test(command)) return { ...action, role: "shell", command, files: [] };
  const read = command
    .slice(0, 1000)
    .split(/[\s'"]+/)
    .filter((word) => /^[\w./~-]+\.\w+$/.test(word) && isFile(word));
  return { ...action, role: "read", command, files: read.length === 1 ? [{ path: read.join(), written: "" }] : [] };
}

const SHELL_NOISE =
  /^cd \S+ && |^git add [^&\n]{1,600}&& | 2>(?:&1|\/dev\/null)| \| (?:tail|head)(?: -n)? -?\d+|(?<=git commit )-a?m [\s\S]*/g;

/** The call in a few words. */
export function describe({ role, args, input, text, command, files }: Action): string {
  if (command) return clip(command.replace(SHELL_NOISE, "").trim(), 110);
  // The list of files gives each path in full.
  if (files.length > 0 && !args.pattern)
    return clip(files.map(({ path }) => path.split("/").slice(-2).join("/")).join(", "), 300);
  if (role === "agent") return clip(asString(args.description) || text, 120);
  const listed = Object.keys(args).length > 0 ? clip(input, 2000).slice(1).replace(/\}$/, "") : text;
  return clip(loosenJson(redactSecrets(listed)), 240);
}

/** The items of a to-do list, whatever the tool calls their fields. */
export function todosOf({ args }: Action): { status: string; text: string }[] {
  return asArray(Object.values(args).find(Array.isArray)).flatMap((value) => {
    const item = asObject(value);
    const text = asString(item.content ?? item.step ?? item.description ?? item.title ?? item.text ?? item.task);
    return text ? { status: asString(item.status) || "listed", text: redactSecrets(text) } : [];
  });
}
