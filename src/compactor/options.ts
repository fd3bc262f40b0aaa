import { KeepfoldError } from "../error.js";
import type { Fold } from "../fold/fold.js";
import type { Report } from "../fold/report.js";
import { FORMATS } from "../formats/detect.js";
import type { FormatName } from "../formats/format.js";
import type { SummarizerOptions, SummaryModel } from "../summary/summarizer.js";
import { type CountTokens, TOKENIZERS, type TokenizerName } from "../tokens/tokenizer.js";
import { isObject } from "../transcript/json.js";
import { TOOL_ROLES, type ToolRole } from "../transcript/tool-roles.js";
import type { Originals } from "./originals.js";

type Optional<T> = { [Key in keyof T]?: T[Key] | undefined };

export interface BeforeFold {
  /** The request as it came. */
  readonly request: unknown;
  readonly conversation: string | undefined;
  readonly budget: number;
  readonly signal: AbortSignal | undefined;
}

export interface Hooks {
  /** Runs once a fold is due. Text that it returns is attached to the fold, within the budget. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that only observes returns nothing
  beforeFold?(event: BeforeFold): string | string[] | void | Promise<string | string[] | void>;
  /** Runs once a new fold is checked and stored, before its request is returned. */
  afterFold?(event: {
    readonly fold: Fold;
    readonly report: Report;
    readonly conversation: string | undefined;
  }): unknown;
}

/** What may differ from one request to the next. */
export type RequestOptions = Optional<{
  /** The most tokens that the whole request may hold. Default: the model's window less its output reserve and 5%. */
  budget: number;
  /** Default: the body's. */
  model: string;
  /** Default: detected. */
  format: FormatName;
  /** Text that survives every fold word for word. */
  pins: readonly string[];
  /** A fold from an earlier result, as it was or through JSON. */
  fold: Fold;
  /** Keeps this conversation's folds apart from those of any other, even one with the same history. */
  conversation: string;
  /** Whether the agent has the recall tool. It needs a `store`. Default: whether the request's tools include it. */
  canRecall: boolean;
  signal: AbortSignal;
}>;

type SharedOptions = Optional<{
  /** Counts text in place of the built-in tokenizer, and is taken as exact. */
  countTokens: CountTokens;
  /** Counts with this vocabulary and takes it as exact, whatever the model. */
  tokenizer: TokenizerName;
  /** The most of the history's tokens that the tail and protected frames may keep together. Default: 0.35. */
  keepTailRatio: number;
  /** Tools whose frames are protected, beside skills, to-do lists, questions and sub-agents. */
  protectedTools: readonly string[];
  /** Marks the frame of a message as protected. */
  protect: (message: unknown, index: number) => boolean;
  /** What your own tools are for, by name. */
  toolRoles: Readonly<Record<string, ToolRole>>;
  /** What to do with a newest frame that crowds out the note or the budget. Default: `"shorten"`. */
  oversize: "shorten" | "refuse";
  /** Text to add at each fold, such as the files being worked on. */
  attachments: readonly string[];
  /** Default: the provider's limit on a request's size. */
  maxBytes: number;
  /** Default: the provider's limit on a request's images. */
  maxImages: number;
  hooks: Hooks;
  /** A model whose checked summary goes into the note beside the digest. Default: none. */
  summarizer: SummaryModel | SummarizerOptions;
  /** Keeps what is folded or shortened, and a compactor's folds: see `openStore` in `keepfold/recall`. Default: none. */
  store: Originals;
}>;

export type CompactOptions = RequestOptions & SharedOptions;

export type CompactorOptions = Omit<CompactOptions, "fold" | "conversation"> &
  Optional<{
    /** When to fold: a share of the budget if at most 1, else tokens. Default: 0.9. */
    threshold: number;
    /** About how many bytes to spend on remembering conversations and folds. Default: 256 MB. */
    maxMemory: number;
  }>;

type Check = readonly [expected: string, test: (value: unknown) => boolean];

const number = (expected: string, test: (value: number) => boolean): Check => [
  expected,
  (value) => typeof value === "number" && Number.isFinite(value) && test(value),
];
const oneOf = (values: readonly unknown[]): Check => [`one of ${values.join(", ")}`, (value) => values.includes(value)];
const positive = number("a positive number", (value) => value > 0);
const text: Check = ["a string", (value) => typeof value === "string"];
const func: Check = ["a function", (value) => typeof value === "function"];
const texts: Check = [
  "a list of strings without split characters",
  (value) => Array.isArray(value) && value.every((item) => typeof item === "string" && item.isWellFormed()),
];
const objectOf = (expected: string, test: (key: string, value: unknown) => boolean): Check => [
  expected,
  (value) => isObject(value) && Object.entries(value).every(([key, item]) => test(key, item)),
];

const REQUEST: Record<keyof RequestOptions, Check> = {
  budget: number("a number of tokens, 1 or more", (value) => value >= 1),
  model: text,
  format: oneOf(FORMATS.map(({ name }) => name)),
  pins: texts,
  fold: ["a fold", isObject],
  conversation: text,
  canRecall: oneOf([true, false]),
  signal: ["an AbortSignal", (value) => isObject(value) && "aborted" in value],
};

const COMPACT: Record<keyof CompactOptions, Check> = {
  ...REQUEST,
  countTokens: func,
  tokenizer: oneOf(TOKENIZERS),
  keepTailRatio: number("a number from 0 to 1", (value) => value >= 0 && value <= 1),
  protectedTools: texts,
  protect: func,
  toolRoles: objectOf(`tool names with roles out of ${TOOL_ROLES.join(", ")}`, (_, role) => oneOf(TOOL_ROLES)[1](role)),
  oversize: oneOf(["shorten", "refuse"]),
  attachments: texts,
  maxBytes: positive,
  maxImages: number("a number, 0 or more", (value) => value >= 0),
  summarizer: [
    "a function, an AI SDK model, a provider:model string or an object with one as `model`",
    (value) => isObject(value) || typeof value === "function" || (typeof value === "string" && value !== ""),
  ],
  store: ["a store, as `await openStore(…)` gives it", (value) => isObject(value) && typeof value.keep === "function"],
  hooks: objectOf(
    "an object with the functions beforeFold and afterFold",
    (key, hook) => (key === "beforeFold" || key === "afterFold") && (hook === undefined || typeof hook === "function"),
  ),
};

const { fold: _fold, conversation: _conversation, ...LASTING } = COMPACT;
const COMPACTOR: Record<keyof CompactorOptions, Check> = { ...LASTING, threshold: positive, maxMemory: positive };

const CHECKS = { compact: COMPACT, createCompactor: COMPACTOR, prepare: REQUEST };

/** Refuses what is misspelt or out of range, and leaves out what is undefined so that defaults apply. */
export function checkOptions<Options extends object>(caller: keyof typeof CHECKS, options: Options): Options {
  if (!isObject(options)) throw new KeepfoldError("INVALID_OPTION", `the options of ${caller}() must be an object`);
  const checks: Record<string, Check> = CHECKS[caller];
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    const check = Object.hasOwn(checks, name) ? checks[name] : undefined;
    if (!check) throw new KeepfoldError("INVALID_OPTION", `${caller}() has no option \`${name}\``);
    if (!check[1](value)) throw new KeepfoldError("INVALID_OPTION", `\`${name}\` must be ${check[0]}`);
  }
  return Object.fromEntries(given) as Options;
}
