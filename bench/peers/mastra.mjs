import { TokenLimiterProcessor } from "@mastra/core/processors";
import { remembering, tokensIn } from "../support/tokens.mjs";
import { convert, read } from "./model-messages.mjs";

// "best-fit" keeps more, and "contiguous" counts less.
export default ["best-fit", "contiguous"].map((trimMode) => ({
  name: `Mastra \`TokenLimiterProcessor\`, ${trimMode}`,
  start({ limit }) {
    const processor = new TokenLimiterProcessor({ limit, trimMode });
    // No option gives these modes a counter. As shipped it estimates every message again at every step.
    processor.countTokens = tokensIn;
    processor.countPromptMessageTokens = remembering(processor.countPromptMessageTokens.bind(processor));
    const prompt = [];
    async function step(added) {
      prompt.push(...added);
      return (await processor.processLLMRequest({ prompt }))?.prompt ?? prompt;
    }
    return { convert, step, read };
  },
}));
