// JSON.parse rounds whole numbers past 2^53, and ids in tool calls are often that long.
// They travel as marked strings instead. The mark is a noncharacter, which text in the wild does not use.

const MARK = "\ufdd0";
const MAY_HOLD_ONE = /[:,[]\s{0,200}-?\d{16}/;
// Not a whole string at a time, which overflows the matcher's stack on one that is full of escapes.
const TOKEN = /\\.|"|(?<![\d.eE+-])-?[1-9]\d{15}\d*(?![\d.eE])/gs;
const MARKED = /(?<!\\)(\\*")\ufdd0(-?\d{16}\d*)\1|\ufdd0(?=-?\d{16})/g;

export function shieldLongNumbers(json: string): string {
  if (!MAY_HOLD_ONE.test(json)) return json;
  let shielded = "";
  let copied = 0;
  let isInString = false;
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && !token.startsWith("\\") && String(Number(token)) !== token) {
      shielded += `${json.slice(copied, index)}"${MARK}${token}"`;
      copied = index + token.length;
    }
  }
  return shielded + json.slice(copied);
}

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
