import type { JsonObject } from "../transcript/json.js";
import type { Warn } from "./log-reader.js";

interface Tree {
  /** In file order. */
  records: JsonObject[];
  leaf: number;
  idKey: string;
  parentKey: string;
}

/**
 * The records from a root down to `leaf`. Only a null parent makes a root. A record that names no parent, or
 * one that the file lacks, continues the record before it: one lost line should not cost all earlier history.
 */
export function activeBranch({ records, leaf, idKey, parentKey }: Tree, warn: Warn): JsonObject[] {
  const positions = new Map(records.map((record, position) => [record[idKey], position]));
  const branch = new Set<JsonObject>();
  let position = leaf;

  for (let record = records[position]; record; record = records[position]) {
    if (branch.has(record)) {
      warn("The log's parent links form a loop; the history starts where it closes.");
      break;
    }
    branch.add(record);

    const parent = record[parentKey];
    if (parent === null) break;
    if (parent !== undefined && !positions.has(parent) && position > 0) {
      warn("A record's parent is missing from the log; the record before it was taken instead.");
    }
    position = (parent === undefined ? undefined : positions.get(parent)) ?? position - 1;
  }
  return [...branch].reverse();
}
