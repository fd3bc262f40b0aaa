import type { MessageParam } from "@anthropic-ai/sdk/resources";
import { expect } from "vitest";
import { orphan, png, prose, say, step, toRequest, user } from "../support/conversation.js";
import { read, reads } from "../support/fixtures.js";
import { post } from "./driver.js";
import { rewritesIn, type Scenario, work } from "./scenario.js";
import type { Sent } from "./stage.js";

const lookup = (result: string, images?: string[]) => step({ calls: [{ name: "Read", args: {}, result, images }] });
const imagesIn = ({ text }: Sent) => text.match(/iVBORw0KGgo/g)?.length ?? 0;

/** Requests that a provider would refuse, for their shape or their size. The stage checks both of every request. */
export const requests: Scenario[] = [
  {
    name: "never parts parallel calls from their results, wherever the cut falls",
    async run({ grow }) {
      const steps = Array.from({ length: 18 }, (_, n) =>
        step({ text: `Step ${n}.`, calls: [...read(n, 20 + n * 23).calls, ...read(-n, 300 - n * 13).calls] }),
      );
      expect(rewritesIn(await grow([user("Compare the pairs."), ...steps], 2))).toBeGreaterThan(1);
    },
  },
  {
    name: "repairs a result that has lost its call",
    async run({ send }) {
      const { text } = await send([...work("Mend it.", 40), say("Hm."), orphan("stray output"), user("Go on.")]);
      expect(text).toContain("stray output");
    },
  },
  {
    name: "sends no thinking that a fold has made stale, and all that came after it",
    except: { "OpenAI Agents": "its reasoning is OpenAI's, which the adapter's own suite sends to the provider" },
    async run({ send, provider }) {
      provider.options.reply = ({ history }) => ({ reasoning: `Thought ${history.length}.`, text: "Noted." });
      const messages: MessageParam[] = [];
      const all: Sent[] = [];
      for (let turn = 0; turn < 12; turn++) {
        messages.push({ role: "user", content: `Think about part ${turn}. ${prose(turn, 600)}` });
        all.push(await send([], { messages: [...messages] }));
        // Asked again, since only the provider can sign for the prompt that it was sent.
        messages.push({ role: "assistant", content: (await post(provider.url, all.at(-1)?.body ?? {})).content });
      }
      expect(rewritesIn(all)).toBeGreaterThan(0);
      expect(all[1]?.text).toContain("Thought 1.");
    },
  },
  {
    name: "cuts a giant result to head and tail between characters, and keeps the task",
    async run({ send }) {
      for (const lead of ["", "x"]) {
        const { text } = await send(
          [user(`Count the rockets${lead}.`), lookup(`HEAD${lead}${"🚀".repeat(30_000)}TAIL`)],
          {
            conversation: `rockets${lead}`,
          },
        );
        expect(text).toMatch(/Count the rockets.*HEAD.*🚀.*cut by keepfold.*🚀TAIL/s);
        expect(text.isWellFormed()).toBe(true);
      }
    },
  },
  {
    name: "folds inside one endless turn",
    async run({ send }) {
      const { text } = await send(work("Read all 200 files.", 200));
      expect(text).toContain("Read all 200 files.");
      expect(text).toContain(prose(199, 200));
    },
  },
  {
    name: "counts Chinese at its real size",
    async run({ send }) {
      // At four characters to the token, all of this would seem to fit.
      const steps = Array.from({ length: 20 }, (_, n) =>
        lookup(`${n}${"账目已经核对完毕，没有发现差错。".repeat(40)}`),
      );
      expect((await send([user("请核对账目。"), ...steps])).text).toContain("请核对账目。");
    },
  },
  {
    name: "prices an image by its size, and not by its bytes or as nothing",
    setup: "defaults",
    async run({ send }) {
      const heavy = png(100, 100, 2_000_000);
      expect((await send([user("Look at this."), lookup("A scan.", [heavy])])).text.includes(heavy)).toBe(true);
      const pages = Array.from({ length: 20 }, (_, n) => lookup(`Page ${n}.`, [png(1000, 1000 + n)]));
      const small = await send([user("Look at these."), ...pages], { conversation: "pages", model: "gpt-4" });
      expect(imagesIn(small)).toBeLessThan(20);
    },
    except: { service: "it takes no budget from a model's window" },
  },
  {
    name: "removes the oldest images past the provider's limit, and no text",
    setup: "defaults",
    async run({ send }) {
      const shots = Array.from({ length: 110 }, (_, n) => lookup(`Shot ${n}.`, [png(20, 20 + n)]));
      const sent = await send([user("Watch the screen."), ...shots], { model: "claude-sonnet-4-5" });
      expect(imagesIn(sent)).toBeLessThanOrEqual(100);
      for (const kept of ["Shot 0.", png(20, 129)]) expect(sent.text).toContain(kept);
    },
  },
  {
    name: "takes the budget from the model's window, less its output",
    setup: "defaults",
    except: { service: "it takes no budget from a model's window" },
    async run({ send }) {
      expect((await send(work("Fit the window.", 60), { model: "gpt-4" })).tokens).toBeLessThanOrEqual(8192 - 1024);
    },
  },
  {
    name: "refuses what can never fit, names the cause and calls no model",
    except: { service: "the system prompt is not part of its context" },
    async run({ send, provider }) {
      const calls = provider.requests.length;
      await expect(send(work("Try.", 4), { system: prose(1, 9000) })).rejects.toThrow(/over the budget.*system/s);
      expect(provider.requests).toHaveLength(calls);
    },
  },
  {
    name: "passes a quota error on, and does not take it for an overflow",
    except: { CLI: "it never sees the provider's answer", service: "it never sees the provider's answer" },
    async run({ send, provider }) {
      const script = work("Mind the quota.", 8);
      const before = await send(script);
      const error = { type: "rate_limit_error", message: "Rate limit reached: 30,000 input tokens per minute" };
      provider.options.reply = () => ({ status: 429, body: { type: "error", error } });
      await expect(send(script)).rejects.toThrow("Rate limit");
      provider.options.reply = undefined;
      expect((await send(script)).prefixes).toEqual(before.prefixes);
    },
  },
  {
    name: "leaves a history that fits as it is",
    async run({ send, provider }) {
      const script = [...work("Leave it be.", 4), say("Done."), user("Thanks."), ...reads(2, 200, 50)];
      const { text, api, history } = await send(script);
      expect(text).not.toContain("keepfold");
      expect(provider.count(api, { messages: history, input: history })).toBeGreaterThanOrEqual(
        provider.count("anthropic", toRequest("anthropic", script)),
      );
    },
  },
];
