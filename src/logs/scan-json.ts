/** Where a JSON value ends or, with `problem`, where it first goes wrong. */
export interface Scan {
  offset: number;
  problem?: string;
}

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
// The first characters of a scalar or an escape, with nothing after them: the text was cut there.
const CUT_SCALAR = /(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|-?\d+(?:\.|(?:\.\d+)?[eE][+-]?))$/y;
const CUT_ESCAPE = /\\(?:u[\da-fA-F]{0,3})?$/y;

export const skipSpace = (text: string, offset: number): number => matchEnd(SPACE, text, offset) ?? offset;

/**
 * Checks the one JSON value that starts at `start`. `JSON.parse` cannot say where a value ends, and whether
 * it says where one fails depends on the Node version. A value that is merely unfinished fails at `text.length`.
 */
export function scanJson(text: string, start: number): Scan {
  const closers: string[] = [];
  let expecting: "value" | "key" | "colon" | "comma" = "value";
  let mayClose = false;
  let offset = start;

  do {
    offset = skipSpace(text, offset);
    const char = text[offset];
    const closer = closers.at(-1);
    let token: Scan = { offset: offset + 1 };

    if (mayClose && char === closer) {
      closers.pop();
      expecting = "comma";
    } else if (expecting === "comma") {
      if (char !== ",") return expected(`"," or "${closer}"`, text, offset);
      expecting = closer === "}" ? "key" : "value";
    } else if (expecting === "key") {
      if (char !== '"') return expected("a key in double quotes", text, offset);
      token = scanString(text, offset);
      expecting = "colon";
    } else if (expecting === "colon") {
      if (char !== ":") return expected('":"', text, offset);
      expecting = "value";
    } else if (char === "{" || char === "[") {
      closers.push(char === "{" ? "}" : "]");
      expecting = char === "{" ? "key" : "value";
    } else {
      token = char === '"' ? scanString(text, offset) : scanScalar(text, offset);
      expecting = "comma";
    }

    if (token.problem) return token;
    offset = token.offset;
    mayClose = expecting === "comma" || char === "{" || char === "[";
  } while (closers.length > 0);

  return { offset };
}

function scanString(text: string, start: number): Scan {
  let offset = start + 1;
  while (offset < text.length) {
    const char = text.charAt(offset);
    if (char === '"') return { offset: offset + 1 };
    if (char === "\n" || char === "\r") return { offset, problem: "the line ends inside a string" };
    if (char < " ") return { offset, problem: `a string holds an unescaped ${nameChar(text, offset)}` };
    const next = char === "\\" ? matchEnd(ESCAPE, text, offset) : offset + 1;
    if (next === undefined) {
      return matchEnd(CUT_ESCAPE, text, offset) ? cutShort(text) : { offset, problem: "a string holds a bad escape" };
    }
    offset = next;
  }
  return cutShort(text);
}

function scanScalar(text: string, offset: number): Scan {
  if (matchEnd(CUT_SCALAR, text, offset)) return cutShort(text);
  const end = matchEnd(SCALAR, text, offset);
  return end === undefined ? expected("a value", text, offset) : { offset: end };
}

function matchEnd(pattern: RegExp, text: string, offset: number): number | undefined {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

const cutShort = (text: string): Scan => ({ offset: text.length, problem: "the text ends before the value does" });

const expected = (what: string, text: string, offset: number): Scan =>
  offset < text.length ? { offset, problem: `expected ${what}, found ${nameChar(text, offset)}` } : cutShort(text);

/** Only printable ASCII is echoed, since the message may reach a terminal. */
function nameChar(text: string, offset: number): string {
  const code = text.codePointAt(offset) ?? 0;
  if (code > 0x20 && code < 0x7f) return JSON.stringify(text[offset]);
  return `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}
