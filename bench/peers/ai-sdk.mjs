import { pruneMessages } from "ai";
import { remembering, tokenise } from "../support/tokens.mjs";
import { convert, read } from "./model-messages.mjs";

// It knows no budget, so an exact, cached count decides when to prune and how many messages to spare.
const prune = {
  name: "AI SDK `pruneMessages`",
  start({ limit, keep }) {
    const count = remembering((message) => tokenise(read([message])));
    const messages = [];
    /** How many of the newest messages fit in `tokens`. */
    function fitting(tokens) {
      let left = tokens;
      const over = messages.findLastIndex((message) => {
        left -= count(message);
        return left < 0;
      });
      return messages.length - over - 1;
    }
    function step(added) {
      messages.push(...added);
      if (fitting(limit) === messages.length) return messages;
      return pruneMessages({ messages, toolCalls: `before-last-${Math.max(1, fitting(keep))}-messages` });
    }
    return { convert, step, read };
  },
};

export default [prune];
