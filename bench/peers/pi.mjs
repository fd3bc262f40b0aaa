import { sizeOf } from "../support/tokens.mjs";
import { assistant, callsOf, result, textOf, textParts } from "./chat.mjs";

// The package's entry point leaves the planner out.
const core = (file) => import(new URL(`core/${file}.js`, import.meta.resolve("@earendil-works/pi-coding-agent")));
const { compact, estimateProjectedContextTokens, prepareCompaction, shouldCompact } = await core("compaction/index");
const { convertToLlm } = await core("messages");
const { SessionManager } = await core("session-manager");

const usageOf = (totalTokens) => {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { ...none, totalTokens, cost: { ...none, total: 0 } };
};

function convert(message, tokensSoFar) {
  const { role, content, tool_call_id: toolCallId } = message;
  if (role === "tool") return { role: "toolResult", toolCallId, content: textParts(content) };
  if (role !== "assistant") return { role, content };
  const calls = callsOf(message).map(({ id, name, args }) => ({ type: "toolCall", id, name, arguments: args }));
  return { role, content: [...textParts(content), ...calls], stopReason: "stop", usage: usageOf(tokensSoFar) };
}

const read = (messages) =>
  convertToLlm(messages).map(({ role, content, toolCallId }) => {
    if (role === "toolResult") return result(toolCallId, textOf(content));
    if (role !== "assistant") return { role, content: textOf(content) };
    const calls = content.filter(({ type }) => type === "toolCall");
    return assistant(
      textOf(content),
      calls.map(({ id, name, arguments: args }) => ({ id, name, args })),
    );
  });

/** A session in memory whose responses report their exact usage, so that pi has only the newest results to estimate. */
function open({ budget, limit, keep }) {
  const manager = SessionManager.inMemory();
  let tokens;
  return {
    manager,
    settings: { enabled: true, reserveTokens: budget - limit, keepRecentTokens: keep },
    convert(message) {
      tokens ??= sizeOf(read(manager.buildSessionProjection().messages));
      tokens += sizeOf([message]);
      return convert(message, tokens);
    },
    append(added) {
      tokens = undefined;
      for (const message of added) manager.appendMessage(message);
    },
  };
}

/** Like `prepare`, it is given the whole history at every step. It only plans, so there is no context to judge. */
const planner = {
  name: "pi's planner, `prepareCompaction`",
  givesNoContext: true,
  start(options) {
    const { manager, settings, convert, append } = open(options);
    return {
      convert,
      store: append,
      step: () => prepareCompaction(manager.getBranch(), settings),
    };
  },
};

/** What pi's agent does before each response: it checks the size, and plans only when a compaction is due. */
const loop = {
  name: "pi's loop (stub)",
  start(options) {
    const { manager, settings, convert, append } = open(options);
    const stream = (_, { messages }) => ({
      result: async () => ({
        stopReason: "stop",
        usage: usageOf(0),
        content: textParts(options.summarise(textOf(messages.at(-1).content))),
      }),
    });
    async function step() {
      const projection = manager.buildSessionProjection();
      const { tokens } = estimateProjectedContextTokens(projection, manager.getBranch());
      const plan = shouldCompact(tokens, options.budget, settings) && prepareCompaction(manager.getBranch(), settings);
      if (!plan) return projection.messages;
      const made = await compact(plan, {}, ...Array(5), stream);
      manager.appendCompaction(made.summary, made.firstKeptEntryId, made.tokensBefore, made.details);
      return manager.buildSessionProjection().messages;
    }
    return { convert, store: append, step, read };
  },
};

export default [planner, loop];
