import { KeepfoldError, messageOf } from "../error.js";
import { type Fingerprint, fingerprint } from "../transcript/fingerprint.js";
import { asObject, isObject, type JsonObject } from "../transcript/json.js";
import type { Message } from "../transcript/message.js";
import type { Format } from "./format.js";

export type Recorded = Message & Fingerprint;

/**
 * A history, read. System messages at its start are set apart as the lead: clients rewrite them freely,
 * so they are neither hashed nor numbered.
 */
export interface Transcript {
  readonly format: Format;
  readonly lead: readonly Recorded[];
  readonly messages: readonly Recorded[];
  /** The caller's own objects, for the lead and for the rest. */
  readonly rawLead: readonly JsonObject[];
  readonly raws: readonly JsonObject[];
}

/** Supplies readings made earlier: for the messages after the lead, those that are still true. */
export type Recall = (raws: readonly JsonObject[]) => (at: number, previousHash: string) => Recorded | undefined;

export function readTranscript(format: Format, list: readonly unknown[], recall?: Recall): Transcript {
  const leadLength = list.findIndex((raw) => !isLeading(asObject(raw)));
  const rawLead = list.slice(0, leadLength < 0 ? list.length : leadLength).map(asObject);
  const raws = list.slice(rawLead.length) as JsonObject[];
  const recalled = recall?.(raws);
  let hash = "";
  const messages = Array.from(raws, (raw, at) => {
    const message = recalled?.(at, hash) ?? record(format, raw, hash, rawLead.length + at);
    hash = message.hash;
    return message;
  });
  return { format, lead: rawLead.map((raw, at) => record(format, raw, "", at)), messages, rawLead, raws };
}

const isLeading = ({ role }: JsonObject) => role === "system" || role === "developer";

function record(format: Format, raw: unknown, previousHash: string, index: number): Recorded {
  try {
    if (!isObject(raw)) throw new KeepfoldError("INVALID_INPUT", "it is not an object");
    // First, since it refuses the nesting that a reader could not survive.
    const { hash, length, wellFormed } = fingerprint(raw, previousHash);
    const { role, parts, foreign } = format.read(raw);
    return { role, parts, foreign, hash, length, wellFormed };
  } catch (error) {
    const code = error instanceof KeepfoldError ? error.code : "INVALID_INPUT";
    throw new KeepfoldError(code, `${format.listKey}[${index}]: ${messageOf(error)}`, { cause: error });
  }
}
