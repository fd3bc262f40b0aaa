import type { MessageParam } from "@anthropic-ai/sdk/resources";

/** What a user would configure, in terms that every interface can be given. */
export interface Settings {
  readonly budget?: number;
  readonly pins?: string[];
  readonly summarizer?: { model: string; baseURL: string; window: number; timeoutMs: number };
  readonly db: string;
  /** The provider's URL. */
  readonly upstream: string;
}

/** One call of an agent that keeps its whole history. Drivers put it into their framework's own terms. */
export interface Call {
  readonly conversation: string;
  readonly model: string;
  readonly system: string;
  readonly messages: readonly MessageParam[];
}

export interface Running {
  /** Takes the call through the interface to the provider, and throws whatever the caller would be told. */
  send(call: Call): Promise<unknown>;
  close(): Promise<void>;
}

export type Driver = (settings: Settings) => Promise<Running>;

export const MAX_TOKENS = 1024;

export const bodyOf = ({ model, system, messages }: Call) => ({ model, max_tokens: MAX_TOKENS, system, messages });

export async function post(url: string, body: object, send: typeof fetch = fetch) {
  const response = await send(`${url}/v1/messages`, {
    method: "POST",
    headers: { "content-type": "application/json", "x-api-key": "dummy" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return (await response.json()) as { content: MessageParam["content"]; usage: { input_tokens: number } };
}
