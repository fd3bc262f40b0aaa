import type { Transcript } from "../formats/read-transcript.js";
import type { ProtectionRules } from "../plan/protection.js";
import type { Limits } from "../tokens/model-profile.js";
import type { Scale } from "../tokens/scale.js";

/** The parts of a request that no fold touches. */
export interface Fixed {
  readonly system: number;
  readonly tools: number;
  readonly bytes: number;
}

/** One request, with everything that folding it depends on. */
export interface Job {
  readonly transcript: Transcript;
  readonly scale: Scale;
  readonly fixed: Fixed;
  readonly budget: number;
  readonly limits: Limits;
  /** A fold is due past this many tokens. */
  readonly trigger: number;
  /** The share of the room under the trigger that a fold aims to fill. */
  readonly aim: number;
  readonly keepTailRatio: number;
  readonly oversize: "shorten" | "refuse";
  readonly protection: ProtectionRules;
  readonly pins: readonly string[];
  /** The originals are stored, and the agent has the tool that reads them. */
  readonly canRecall?: boolean;
  /** That tool is the MCP server's, which knows a conversation only by the handle that it is shown. */
  readonly needsHandle?: boolean;
}
