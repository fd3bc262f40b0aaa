// JSON.parse rounds whole numbers past 2^53, and ids in tool calls are often that long.
// They travel as marked strings instead. The mark is a noncharacter, which text in the wild does not use.

const MARK = "\ufdd0";
const STRING_OR_LONG = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?[1-9]\d{15,}(?![\d.eE])/g;
const MARKED = /(\\*")\ufdd0(-?\d+)\1|\ufdd0(?=-?\d)/g;

export const shieldLongNumbers = (json: string): string =>
  /[:,[]\s{0,200}-?\d{16}/.test(json)
    ? json.replace(STRING_OR_LONG, (token) => (token.startsWith('"') ? token : `"${MARK}${token}"`))
    : json;

export const restoreLongNumbers = (json: string): string => (json.includes(MARK) ? json.replace(MARKED, "$2") : json);

/** Shields only a text that turns out to need it: looking at the numbers is far quicker than at the characters. */
export function parseShielded(json: string): unknown {
  const value = JSON.parse(json);
  for (const pending = [value]; pending.length > 0; ) {
    const item = pending.pop();
    if (typeof item === "object") for (const key in item) pending.push(item[key]);
    else if (typeof item === "number" && Math.abs(item) >= 1e15) return JSON.parse(shieldLongNumbers(json));
  }
  return value;
}
