import { nouns, prose, random, verbs } from "../filler.js";
import type { Body, Node } from "../rules/wire.js";
import { clients } from "./sdk-clients.js";
import type { Api, Recorded, Reply } from "./types.js";

export const TASK = "Move the ledger export to the new schema, and never touch the folder vendor/frozen.";
const STEPS_IN_TURN = 23;

/**
 * The model's side of an agent's session. The step comes in a header, since the history may have been folded. Most
 * steps read a file, some read two, and now and then one ends the turn.
 */
export function scriptedReply({ headers }: Pick<Recorded, "headers">): Reply {
  const step = Number(headers["x-step"]);
  const { pick } = random(step);
  const reasoning = step % 5 === 4 ? [] : step % 5 === 3 ? [prose(step, 8), prose(-step, 8)] : [prose(step, 14)];
  if (step % STEPS_IN_TURN === STEPS_IN_TURN - 1)
    return { reasoning, text: `Step ${step} is done. ${prose(step, 30)}` };
  const read = () => ({ name: "read_file", input: { path: `src/${pick(nouns)}/${pick(verbs)}.ts` } });
  return {
    reasoning,
    text: step % 3 === 0 ? undefined : `Step ${step}: ${prose(step + 1, 12)}`,
    calls: step % 7 === 6 ? [read(), read()] : [read()],
  };
}

export type AgentOptions = {
  api: Api;
  url: string;
  stream?: boolean;
  key?: string;
  model?: string;
  task?: string;
  headers?: Record<string, string>;
  /** What the tool returns. */
  output?: (step: number) => string;
  /** A client's habit: what it does to each body before sending it. */
  rewrite?: (body: Body) => Body;
};

export type Agent = ReturnType<typeof createAgent>;

/** An agent that knows nothing of compaction: it sends its whole history every time. A test may change any field. */
export function createAgent({ api, task = TASK, ...options }: AgentOptions) {
  const client = clients[api];
  return {
    stream: false,
    key: "dummy",
    model: client.model,
    headers: {},
    output: (step: number) => `${prose(step + 10_000, 200)} 完了 🎉`,
    rewrite: (body: Body) => body,
    ...options,
    system: `You are a careful coding agent. ${prose(0, 200)}`,
    history: [client.user(task)] as Node[],
    steps: 0,

    /** Sends the history and leaves it as it is. */
    send() {
      const headers = { ...this.headers, "x-step": String(this.steps) };
      return client.send(this.rewrite(client.body(this)), { ...this, headers });
    },

    async step() {
      const answer = await this.send();
      const results = answer.callIds.map((id) => ({ id, output: this.output(this.steps) }));
      const next = results.length > 0 ? client.results(results) : [client.user(`Go on with part ${this.steps}.`)];
      this.history = [...this.history, ...answer.items, ...next];
      this.steps++;
      return answer;
    },

    async run(steps: number) {
      for (let step = 0; step < steps; step++) await this.step();
    },
  };
}
