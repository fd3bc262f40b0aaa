import { setTimeout } from "node:timers/promises";
import { MESSAGES_PER_TURN, rangesThrough, readLedger, showRanges, turnOf } from "./ledger.mjs";

/** What is wrong with a context that was read when the session had `turns` turns. */
export function checkContext(id, turns, { messages, memoryVersion }) {
  const { folds, sessions } = readLedger(JSON.stringify(messages));
  const held = showRanges(sessions.get(id));
  return [
    held !== rangesThrough(turns) && `a context of ${id} held messages ${held} of ${turns * MESSAGES_PER_TURN}`,
    folds + 1 !== memoryVersion && `a context of ${id} at version ${memoryVersion} held fold ${folds}`,
  ].filter(Boolean);
}

/** One session's user, who sends a turn again under the same key until it is acknowledged, and sometimes after. */
export class Client {
  acknowledged = 0;

  constructor(id, { api, random, count, onProblem }) {
    Object.assign(this, { id, api, random, count, onProblem });
  }

  async step() {
    const { id, api, random, count, onProblem } = this;
    const seq = this.acknowledged + 1;
    const append = () => this.#persist(() => api.append(id, { messages: turnOf(id, seq) }, `turn ${seq}`));
    const receipt = await append();
    if (receipt.seq !== seq) onProblem(`turn ${seq} of ${id} was acknowledged as ${receipt.seq}`);
    this.acknowledged = seq;
    count("turns acknowledged");

    if (random() < 0.05) {
      const again = await append();
      if (again.created || again.seq !== seq) onProblem(`turn ${seq} of ${id} was taken twice`);
      count("appends repeated");
    }
    await setTimeout(random() * 200);
    if (random() < 0.25) {
      checkContext(id, seq, await this.#persist(() => api.context(id))).forEach(onProblem);
      count("contexts checked");
    }
  }

  async #persist(call) {
    for (let attempt = 1; ; attempt++) {
      try {
        return await call();
      } catch (error) {
        if (attempt === 300) throw error;
        this.count("calls retried");
        await setTimeout(200);
      }
    }
  }
}
