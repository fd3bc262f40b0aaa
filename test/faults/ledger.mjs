// A memory that lists what went into it, such as `ledger(7) s0[1-40] s1[1-12]`: seven folds, and the numbers of each
// session's messages. A message that was skipped, repeated or out of order splits a range, and that shows for ever.

export const MESSAGES_PER_TURN = 2;

export const turnOf = (session, seq) => [
  { role: "user", content: `${session}#${2 * seq - 1}` },
  { role: "assistant", content: `${session}#${2 * seq}` },
];

/** The ledger that `text` holds, with the messages that it holds entered after. */
export function readLedger(text) {
  const sessions = new Map();
  for (const [, session, ranges] of text.matchAll(/(s\d+)\[([\d,-]+)\]/g)) {
    const parsed = ranges.split(",").map((range) => range.split("-").map(Number));
    sessions.set(session, [...(sessions.get(session) ?? []), ...parsed]);
  }
  for (const [, session, digits] of text.matchAll(/(s\d+)#(\d+)/g)) {
    const [ranges, number] = [sessions.get(session) ?? [], Number(digits)];
    if (ranges.at(-1)?.[1] === number - 1) ranges.at(-1)[1] = number;
    else ranges.push([number, number]);
    sessions.set(session, ranges);
  }
  return { folds: Number(/ledger\((\d+)\)/.exec(text)?.[1] ?? 0), sessions };
}

export const showRanges = (ranges = []) => ranges.map((range) => range.join("-")).join(",");

/** How the ranges read when exactly the first `turns` turns are in them. */
export const rangesThrough = (turns) => (turns === 0 ? "" : `1-${turns * MESSAGES_PER_TURN}`);

export function nextLedger({ prior, sessions }) {
  const ledger = readLedger(`${prior?.text ?? ""} ${JSON.stringify(sessions)}`);
  const entries = [...ledger.sessions].map(([session, ranges]) => `${session}[${showRanges(ranges)}]`);
  return `ledger(${ledger.folds + 1}) ${entries.join(" ")}`;
}
