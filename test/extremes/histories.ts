import { type Script, say, step, toRequest, user } from "../support/conversation.js";
import { reads } from "../support/fixtures.js";

export interface Extreme {
  readonly name: string;
  /** As JSON, since some cannot be made by `JSON.stringify`. */
  readonly messages: string;
  /** What the request has to hold as it was written, beside the task. */
  readonly keeps?: string | undefined;
  readonly refusal?: RegExp;
}

export const TASK = "Audit the zeppelin.";

/** `EXTREMES=full` gives each character a history of its own, with a megabyte in each field, and takes minutes. */
const IS_FULL = process.env.EXTREMES === "full";
const CHARACTERS = ["a", " ", "\n", '"', "\\", "7", "語", "🚀", "\0", "\ud83d"];

const jsonOf = (script: Script) => JSON.stringify(toRequest("anthropic", [user(TASK), ...script]).messages);
const call = (args: Record<string, unknown>, result = "ok") => step({ calls: [{ name: "Bash", args, result }] });
const withArgument = (json: string) => jsonOf([...reads(20), call({ id: "HERE" })]).replace('"HERE"', json);

function inEachField(character: string, length: number): Script {
  const run = `<${character.repeat(length / character.length)}>`;
  return [say(run, { thinking: run }), user(run), call({ command: run, [run]: 1 }), call({ command: "ls" }, run)];
}

const runs = IS_FULL
  ? CHARACTERS.map((each) => ({ name: `runs of ${JSON.stringify(each)}`, script: inEachField(each, 1e6) }))
  : [{ name: "runs of one character", script: CHARACTERS.flatMap((each) => inEachField(each, 20_000)) }];

export const EXTREMES: Extreme[] = [
  ...runs.map(({ name, script }) => ({ name, messages: jsonOf(script) })),
  {
    name: "millions of escapes beside a long number",
    messages: jsonOf([call({ text: "\n".repeat(2e6) }), ...reads(20), call({ id: "HERE" })]).replace(
      '"HERE"',
      "12345678901234567891",
    ),
    keeps: '{"id":12345678901234567891}',
  },
  {
    name: "many tiny messages",
    messages: jsonOf(Array.from({ length: IS_FULL ? 100_000 : 20_000 }, (_, n) => (n % 2 ? user("a") : say("b")))),
  },
  {
    name: "many standing instructions",
    messages: jsonOf([
      say("Yes."),
      user(Array.from({ length: 30_000 }, (_, n) => `<system-reminder>${n}</system-reminder>`).join("\n")),
      ...reads(20),
    ]),
  },
  { name: "a __proto__ key", messages: withArgument('{"__proto__":{"a":1}}'), keeps: '{"__proto__":{"a":1}}' },
  {
    name: "deep nesting",
    messages: withArgument("[".repeat(100_000) + "]".repeat(100_000)),
    refusal: /nested deeper than 200 levels/,
  },
];
