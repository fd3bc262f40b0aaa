import type { Correction } from "../relay/limits.js";
import { failed } from "../relay/notice.js";
import type { Incoming, Plan } from "../relay/plan.js";
import { UNAVAILABLE } from "../relay/refusal.js";
import type { PlannerApi } from "./planner-thread.js";
import type { Settings } from "./settings.js";
import { Thread } from "./thread.js";

/** About how much longer a history takes in a thread that has not seen it. */
const COLD = 4;

/** Parsing, counting, folding and the database stay off the thread that streams. */
export class PlannerPool {
  readonly #planners: { readonly thread: Thread<PlannerApi>; bytes: number }[];

  constructor(settings: Settings, size: number) {
    const module = new URL("./planner-thread.js", import.meta.url);
    this.#planners = Array.from({ length: size }, () => ({
      thread: new Thread<PlannerApi>(module, settings),
      bytes: 0,
    }));
  }

  async start(): Promise<void> {
    await Promise.all(this.#planners.map(({ thread }) => thread.api()));
  }

  /** Requests with one `affinity` go to one thread, which remembers their history, unless it has far more to do. */
  async plan(affinity: number, incoming: Incoming, correction?: Correction): Promise<Plan> {
    const { length } = incoming.body;
    const home = this.#planners[affinity % this.#planners.length];
    const wait = (planner: { bytes: number }) => (planner === home ? planner.bytes : 2 * planner.bytes + COLD * length);
    const planner = this.#planners.reduce((best, each) => (wait(each) < wait(best) ? each : best));
    planner.bytes += length;
    try {
      const plan = async () => (await planner.thread.api()).plan(incoming, correction);
      // It may have been another request that ended the thread.
      return await plan().catch(plan);
    } catch (error) {
      // Whether the history has a fold is not known, so the original may not go.
      return { refusal: UNAVAILABLE, notices: [failed(error, "and its thread with it")] };
    } finally {
      planner.bytes -= length;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#planners.map(({ thread }) => thread.close()));
  }
}
