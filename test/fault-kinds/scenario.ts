import { type Script, user } from "../support/conversation.js";
import { reads } from "../support/fixtures.js";
import { continues } from "../support/strict-provider/index.js";
import type { Scene, Sent, Setup } from "./stage.js";

export type Interface = "library" | "CLI" | "proxy" | "fetch" | "AI SDK" | "LangChain" | "OpenAI Agents" | "service";

/** One way in which compaction is known to go wrong, and what has to happen instead. */
export interface Scenario {
  readonly name: string;
  /** Default: a budget and a pin. */
  readonly setup?: Setup;
  /** The interfaces that cannot meet it, each with the reason. */
  readonly except?: Partial<Record<Interface, string>>;
  run(scene: Scene): Promise<void>;
}

/** A task and about 250 tokens for each step. Scenarios differ in their task, so that none finds another's fold. */
export const work = (task: string, steps: number): Script => [user(task), ...reads(steps)];

/** How often the prompt did not go on from the one before. */
export const rewritesIn = (all: readonly Sent[]): number =>
  all.filter((sent, at) => at > 0 && !continues(all[at - 1] as Sent, sent)).length;
