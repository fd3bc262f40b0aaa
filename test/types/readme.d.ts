// What the README's snippets take as given.
declare const body: import("@anthropic-ai/sdk").Anthropic.MessageCreateParamsNonStreaming;
declare const client: import("@anthropic-ai/sdk").Anthropic;
declare const model: import("ai").LanguageModel;
declare const tools: import("ai").ToolSet;
declare const messages: import("ai").ModelMessage[];
