const MOST_MARKS = 500;

const sourcesOf = (q: string) => q.match(/\S+/g)?.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")) ?? [];

/** One for each word of a query, which is never syntax. */
export const patternsOf = (q: string): RegExp[] => sourcesOf(q).map((source) => new RegExp(source, "iu"));

const anyWord = (q: string) => new RegExp(`(${sourcesOf(q).join("|") || "(?!)"})`, "iu");

/** Starts a text shortly before its first match, so that one line shows it. */
export function fromMatch(text: string, q: string): string {
  const start = text.search(anyWord(q)) - 24;
  return start > 0 ? `…${text.slice(start).toWellFormed()}` : text;
}

export function Highlight({ text, q }: { text: string; q: string }) {
  const pieces = text.split(anyWord(q));
  const marked = pieces.slice(0, 2 * MOST_MARKS).map((piece, at) => (at % 2 ? <mark key={at}>{piece}</mark> : piece));
  return (
    <>
      {marked}
      {pieces.slice(2 * MOST_MARKS).join("")}
    </>
  );
}
