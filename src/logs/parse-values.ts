import { KeepfoldError } from "../error.js";
import { tryParse } from "../transcript/json.js";
import { scanJson, skipSpace } from "./scan-json.js";

export interface ParsedValues {
  /** The top-level values, each with the offset of its first character. Never empty. */
  values: { value: unknown; offset: number }[];
  /** Where an unfinished last record starts, if one was left out. */
  cutOffset?: number;
}

/** Reads one JSON document, or a run of them however they are spread over lines. */
export function parseValues(input: string): ParsedValues {
  const text = input.trimEnd();
  if (text === "") throw new KeepfoldError("INVALID_INPUT", "The input is empty.");

  let offset = skipSpace(text, 0);
  const document = tryParse(text);
  if (document !== undefined) return { values: [{ value: document, offset }] };

  const values: ParsedValues["values"] = [];
  let previous = "";
  while (offset < text.length) {
    const scan = scanJson(text, offset);
    if (scan.problem) {
      // Where records take one line each, an open one that spans lines has swallowed its successors.
      const isOneRecord = previous.includes("\n") || !text.includes("\n", offset);
      const wasCut = scan.offset === text.length && text[offset] === "{" && isOneRecord;
      if (wasCut && values.length > 0) return { values, cutOffset: offset };
      throw new KeepfoldError("INVALID_INPUT", `Invalid JSON at ${locate(text, scan.offset)}: ${scan.problem}.`);
    }
    previous = text.slice(offset, scan.offset);
    values.push({ value: JSON.parse(previous), offset });
    offset = skipSpace(text, scan.offset);
  }
  return { values };
}

/** An offset as people read it: "line 3, column 14". */
export function locate(text: string, offset: number): string {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", end + 1)) {
    line += 1;
    lineStart = end + 1;
  }
  return `line ${line}, column ${offset - lineStart + 1}`;
}
