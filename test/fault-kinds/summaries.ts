import { expect } from "vitest";
import { textOf } from "../support/checks.js";
import { png, prose, say, step, user } from "../support/conversation.js";
import { reads } from "../support/fixtures.js";
import { type Behaviour, type Received, silence } from "../support/mock-provider.js";
import { tokensIn } from "../support/recount.js";
import { type Scenario, work } from "./scenario.js";
import { type Scene, type Sent, SUMMARIZER_WINDOW } from "./stage.js";

const setup = "summarizer";
const SUMMARY = "The quarter's entries were checked one by one.";

/** Goes on working until `isDone`, since some interfaces make their summaries in the background. */
async function workUntil({ send }: Scene, opening: ReturnType<typeof work>, isDone: (sent: Sent) => boolean) {
  for (let steps = 24; steps < 300; steps += 3) {
    const sent = await send([...opening, ...reads(steps, 200, 500)]);
    if (isDone(sent)) return sent;
  }
  throw new Error("it never happened");
}

/** Works until the summarizer is asked about the task. The last call may still be waiting for that answer. */
async function workUntilAsked({ send, summarizeWith }: Scene, task: string, answer: Promise<string>) {
  let asked: Received | undefined;
  const heard = new Promise<void>((resolve) =>
    summarizeWith((request) => {
      if (!request.text.includes(task)) return SUMMARY;
      asked = request;
      resolve();
      return answer;
    }),
  );
  for (let steps = 9; steps < 300; steps += 3) {
    const script = work(task, steps);
    const sending = send(script);
    await Promise.race([sending, heard]);
    if (asked) return { script, sending, asked };
  }
  throw new Error("the summarizer was never asked");
}

const BAD: Record<string, Behaviour> = {
  "an error": { status: 401, message: "POISON: no such key" },
  "a text that was cut off": { text: "POISON and then", finish: "length" },
  "a stream that died": { text: "POISON so far", cut: "end" },
  "a loop": "POISON again. ".repeat(60),
  "more words than it replaces": `POISON ${prose(1, 8000)}`,
};

export const summaries: Scenario[] = [
  {
    name: "gives the summarizer plain text in pieces that fit its window, and puts its words alone into the note",
    setup,
    async run(scene) {
      scene.summarizeWith(() => ({ reasoning: "PRIVATE musing", text: SUMMARY }));
      const scan = step({ calls: [{ name: "Read", args: {}, result: "A scan.", images: [png(9, 9)] }] });
      const opening = [user("Check the quarter."), scan, ...reads(30)];
      const { history, text } = await workUntil(scene, opening, ({ text }) => text.includes(SUMMARY));
      expect(history[0]?.role).toBe("user");
      expect(textOf(history[0])).toContain(SUMMARY);
      expect(text).not.toContain("PRIVATE");

      const asked = scene.summarized();
      expect(asked.at(-1)?.text).toContain(SUMMARY);
      for (const { body, text } of asked) {
        expect(tokensIn(text)).toBeLessThan(SUMMARIZER_WINDOW);
        expect(JSON.stringify(body)).not.toMatch(/"tools"|"tool_calls"|iVBOR/);
      }
    },
  },
  ...Object.entries(BAD).map(
    ([what, behaviour]): Scenario => ({
      name: `lets the excerpts stand where the summary is ${what}`,
      setup,
      async run(scene) {
        scene.summarizeWith(() => behaviour);
        const task = `Outlast ${what}.`;
        const all = await scene.grow(work(task, 42), 3);
        expect(scene.summarized().some(({ text }) => text.includes(task))).toBe(true);
        for (const { text } of all) expect(text).not.toContain("POISON");
        expect(all.at(-1)?.text).toContain(task);
      },
    }),
  ),
  {
    name: "loses no message that comes while a summary is being written",
    setup,
    async run(scene) {
      let release = (_: string) => {};
      const held = new Promise<string>((resolve) => (release = resolve));
      const { script, sending } = await workUntilAsked(scene, "Hold the summary.", held);
      const longer = [...script, say("Done."), user("One more thing: use euros.")];
      const second = scene.send(longer);
      release(SUMMARY);
      await Promise.all([sending, second]);
      expect(textOf(scene.provider.requests.slice(-2).map(({ history }) => history))).toContain("use euros.");
      expect((await scene.send(longer)).text).toMatch(/Hold the summary\..*use euros\./s);
    },
  },
  {
    name: "goes on without a summarizer that never answers, and hangs up on it",
    setup: "deadline",
    async run(scene) {
      const { sending, asked } = await workUntilAsked(scene, "Do not wait.", silence());
      await sending;
      expect((await scene.send(work("Do not wait.", 40))).text).toContain("Do not wait.");
      await asked.closed;
    },
  },
];
