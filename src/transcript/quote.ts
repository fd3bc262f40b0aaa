// Tags that clients, chat templates and keepfold itself use to mark who is speaking.
const AUTHORITY_TAG =
  /<(?=\s{0,3}\/?\s{0,3}(?:\||(?:keepfold|system|user|human|assistant|developer|instructions?|important|permissions|skill)\b|[a-z]{1,30}[_:-][\w:-]{1,40}[\s>]))/gi;
const AUTHORITY_LABEL = /\[(?=(?:user|pinned|standing|assistant|system|keepfold)\b)/gi;
const LINE_BREAKS = /[\r\n\v\f\u0085\u2028\u2029]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes and NUL are what it removes
const CONTROL = /\x1b\[[\d;?]{0,20}[a-zA-Z]|[\x00-\x08\x0e-\x1f\x7f]/g;

/**
 * Makes text from a tool or a model safe to place among the user's. It becomes one line, so it cannot start
 * an entry of its own, and tags and labels that carry authority lose their opening bracket.
 */
export function quoteAsData(text: string): string {
  const lines = text.replace(CONTROL, "").split(LINE_BREAKS);
  const line = lines.flatMap((each) => each.trim() || []).join(" | ");
  return line
    .replace(/\s{2,}|\t/g, " ")
    .replace(AUTHORITY_TAG, "‹")
    .replace(AUTHORITY_LABEL, "⟦")
    .toWellFormed();
}
