import { openaiChat } from "../../.bench/rules/openai-chat.js";
import { sizeOf, textsOf } from "../support/tokens.mjs";

const says = (context, text) => context.some((message) => textsOf(message).some((said) => said.includes(text)));

/** What can be wrong with a context. The same checks judge everyone, and share no code with keepfold. */
export const FAULTS = {
  "Over budget": (context, { budget }) => sizeOf(context) > budget,
  "Broken pairs": (context) => [...openaiChat(context, {})].some((violation) => /^C[12] /.test(violation)),
  "First task lost": (context, { tasks }) => !says(context, tasks[0]),
  "Newest task lost": (context, { tasks }) => !says(context, tasks[1]),
  "Newest result lost": (context, { history }) => {
    const id = history.at(-1).tool_call_id;
    return id !== undefined && !context.some(({ tool_call_id }) => tool_call_id === id);
  },
};
