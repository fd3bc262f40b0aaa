import {
  Agent,
  type AgentInputItem,
  MemorySession,
  type ModelProvider,
  type ModelRequest,
  OpenAIProvider,
  protocol,
  Runner,
  setTracingDisabled,
  tool,
  Usage,
} from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { describe, expect, it } from "vitest";
import { keepfold } from "../../src/adapters/openai-agents.js";
import { deepFreeze, textOf } from "../support/checks.js";
import { png, prose } from "../support/conversation.js";
import { lookup, SYSTEM } from "./scenario.js";
import { conformsWithMock, conformsWithProvider, type Respond, type Start } from "./suite.js";

// The SDK would otherwise send its traces to OpenAI.
setTracingDisabled(true);

type Models = { provider: ModelProvider; name: string };

const start: Start<Models> = ({ provider, name }, options, stream) => {
  const shared = keepfold(options);
  const own = tool({
    name: lookup.name,
    description: lookup.description,
    parameters: lookup.schema,
    execute: lookup.run,
  });
  return (conversation) => {
    const adapter = conversation ? keepfold({ ...options, conversation }) : shared;
    const agent = new Agent({ name: "Clerk", model: name, instructions: SYSTEM, tools: [own, ...adapter.tools] });
    const runner = new Runner({ modelProvider: adapter.provider(provider), tracingDisabled: true });
    const settings = { session: new MemorySession(), maxTurns: 20 };
    return {
      stored: () => settings.session.getItems(),
      async say(text) {
        if (!stream) return String((await runner.run(agent, text, settings)).finalOutput);
        const result = await runner.run(agent, text, { ...settings, stream });
        for await (const _ of result);
        await result.completed;
        return String(result.finalOutput);
      },
    };
  };
};

function mock(respond: Respond): Models {
  const step = modelResponder(async ({ request: { systemInstructions, input, tools } }) => {
    const { text, calls, inputTokens } = await respond({ messages: [systemInstructions, ...input], tools });
    const called = calls.map(({ id, name, input }) => functionCall(name, { ...input }, { callId: id }));
    return { output: [...(text ? [assistantMessage(text)] : []), ...called], usage: new Usage({ inputTokens }) };
  });
  return { name: "mock", provider: { getModel: () => new ScriptedModel([step]) } };
}

conformsWithMock(mock, start);

const openai = (name: string, useResponses: boolean) => (url: string) => ({
  name,
  provider: new OpenAIProvider({ baseURL: `${url}/v1`, apiKey: "dummy", useResponses }),
});
conformsWithProvider("OpenAI Responses", openai("gpt-5", true), start);
conformsWithProvider("OpenAI Chat", openai("gpt-4.1", false), start);

it("leaves a provider and its models their class and their other methods", async () => {
  const provider = keepfold().provider(new OpenAIProvider({ apiKey: "dummy", useResponses: false }));
  expect((await provider.getModel("gpt-4.1")).constructor.name).toBe("OpenAIChatCompletionsModel");
  await provider.close();
});

describe("items", () => {
  const task: AgentInputItem = { role: "user", content: "Go." };
  const call = (callId: string) => functionCall("read", {}, { callId });
  const result = (callId: string, output: protocol.FunctionCallResultItem["output"]): AgentInputItem => ({
    type: "function_call_result",
    name: "read",
    status: "completed",
    callId,
    output,
  });
  const work = Array.from({ length: 80 }, (_, n) => [call(`c${n}`), result(`c${n}`, prose(n, 200))]).flat();
  const long = prose(1, 12_000);
  const cut = expect.stringContaining("cut by keepfold");
  const image = `data:image/png;base64,${png(64, 48)}`;

  /** What the model gets, which the SDK's own schema has to accept. */
  async function sentFor(input: AgentInputItem[], options = {}, request: Partial<ModelRequest> = {}) {
    const model = new ScriptedModel([[assistantMessage("Done.")]]);
    const rest = { modelSettings: {}, tools: [], handoffs: [], outputType: "text", tracing: false, ...request };
    const wrapped = keepfold({ budget: 10_000, ...options }).model(model, "gpt-5");
    await wrapped.getResponse({ input: deepFreeze(input), ...rest } as ModelRequest);
    const sent = model.lastCall?.request.input as AgentInputItem[];
    expect(protocol.ModelItem.array().parse(sent)).toEqual(sent);
    return sent;
  }

  it("are cut in the shape that they came in", async () => {
    const shapes = (text: string): AgentInputItem[][] => [
      [call("a"), result("a", text)],
      [call("a"), result("a", { type: "text", text })],
      [
        call("a"),
        result("a", [
          { type: "input_image", image },
          { type: "input_text", text },
        ]),
      ],
      [assistantMessage(text)],
      [
        { type: "shell_call", callId: "a", action: { commands: ["ls"] } },
        {
          type: "shell_call_output",
          callId: "a",
          output: [{ stdout: text, stderr: "", outcome: { type: "timeout" } }],
        },
      ],
    ];
    for (const [at, newest] of shapes(long).entries()) {
      expect((await sentFor([task, ...newest])).slice(1)).toEqual(shapes(cut)[at]);
    }
  });

  it("lose their oldest images to a limit", async () => {
    const shot = (callId: string): AgentInputItem[] => [
      { type: "computer_call", callId, status: "completed", action: { type: "screenshot" } },
      { type: "computer_call_result", callId, output: { type: "computer_screenshot", data: image } },
    ];
    const looked = [call("a"), result("a", { type: "image", image: { data: png(64, 48) } })];
    const sent = await sentFor([task, ...looked, ...shot("b"), ...shot("c")], { maxImages: 2 });
    expect(sent[2]).toEqual(result("a", { type: "text", text: "[image of 64×48 pixels removed by keepfold]" }));
    expect(sent.slice(-2)).toEqual(shot("c"));
  });

  it("get the results that they lack", async () => {
    const open: AgentInputItem[] = [
      call("a"),
      { type: "shell_call", callId: "b", action: { commands: ["ls"] } },
      { type: "computer_call", callId: "c", status: "completed", action: { type: "screenshot" } },
      { type: "apply_patch_call", callId: "d", status: "completed", operation: { type: "delete_file", path: "a" } },
    ];
    const sent = await sentFor([task, ...work, ...open, task]);
    expect(sent.slice(-5, -1)).toMatchObject(["a", "b", "c", "d"].map((callId) => ({ callId })));
  });

  it("keep a hosted server's tool list, and an approval with its request", async () => {
    const hosted = (name: string, data: object): AgentInputItem => ({
      type: "hosted_tool_call",
      name,
      providerData: { type: name, ...data },
    });
    const list = hosted("mcp_list_tools", { id: "l", tools: [{ name: "find" }] });
    const approval = [
      hosted("mcp_approval_request", { id: "p" }),
      hosted("mcp_approval_response", { approval_request_id: "p" }),
    ];
    const sent = await sentFor([task, list, ...work, ...approval]);
    expect(textOf(sent[0])).toContain("<keepfold-note>");
    expect([sent[1], ...sent.slice(-2)]).toEqual([list, ...approval]);
  });

  it.each([
    ["claude-opus-5-5", []],
    ["claude-sonnet-4-5", ["last"]],
  ])("lose the signed thinking that a fold makes stale on %s", async (model, kept) => {
    // As the SDK's AI SDK extension writes it.
    const step = (id: string): AgentInputItem[] => [
      {
        type: "reasoning",
        content: [{ type: "input_text", text: "Hm." }],
        providerData: { anthropic: { signature: id } },
      },
      call(id),
      result(id, "Read."),
    ];
    const signatures = async (input: AgentInputItem[]) =>
      (await sentFor(input, { model })).flatMap(({ providerData }) => providerData?.anthropic?.signature ?? []);
    const steps = [...step("first"), ...step("last")];
    expect(await signatures([task, ...steps])).toEqual(["first", "last"]);
    expect(await signatures([{ role: "system", content: "Be brief." }, task, ...work, ...steps])).toEqual(kept);
  });

  it("are still known once a session has dropped their ids", async () => {
    let folds = 0;
    const { model } = keepfold({ budget: 10_000, hooks: { afterFold: () => folds++ } });
    const runner = new Runner({ tracingDisabled: true });
    const session = new MemorySession();
    for (const input of [[task, ...work.map((item, at) => ({ ...item, id: `fc_${at}` }))], "Go on."]) {
      const agent = new Agent({ name: "Clerk", model: model(new ScriptedModel([[assistantMessage("Done.")]])) });
      await runner.run(agent, input, { session });
    }
    expect(await session.getItems()).toHaveLength(work.length + 4);
    expect(folds).toBe(1);
  });

  it("go as they are where the server holds the history", async () => {
    const delta = [result("a", prose(1, 8000))];
    expect(await sentFor(delta, { threshold: 0.1, budget: 20_000 }, { previousResponseId: "resp_1" })).toEqual(delta);
  });
});
