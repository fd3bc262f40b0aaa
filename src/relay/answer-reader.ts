import type { Transform } from "node:stream";
import { finished } from "node:stream/promises";
import { createParser } from "eventsource-parser";
import { type Classified, classifyError } from "../formats/classify-error.js";
import type { Format, Usage } from "../formats/format.js";
import { asObject, asString, type JsonObject, tryParse } from "../transcript/json.js";
import { decoderFor } from "./content-encoding.js";
import type { Heard } from "./plan.js";
import { type Api, formatOf } from "./route.js";

export interface AnswerHead {
  readonly status: number;
  readonly contentType: string | undefined;
  /** Of the bytes that are given to the reader. */
  readonly encoding: string | undefined;
}

/** An answer or event that is longer is passed on unread. */
const MOST_CHARACTERS = 8_000_000;
/** Events that a stream opens with before the provider has looked at the prompt. */
const PREAMBLE = /^(?:ping|keepalive|response\.(?:created|in_progress|queued))$/;
const WORTH_READING = /"usage|"error"/;

/** Reads a copy of an answer as it passes, for its usage and its error. Nothing in the answer can make it throw. */
export class AnswerReader implements Heard {
  readonly status: number;
  usage: Usage = {};
  error: Classified | undefined;
  /** The model has begun to answer, so the request was accepted. */
  hasBegun: boolean;

  readonly #format: Format;
  readonly #decoder: Transform | undefined;
  readonly #text = new TextDecoder();
  readonly #events: ReturnType<typeof createParser> | undefined;
  /** The whole text, where it is no stream of events. */
  #whole = "";
  /** Since the last event. */
  #characters = 0;

  constructor(api: Api, { status, contentType, encoding }: AnswerHead) {
    this.status = status;
    this.#format = formatOf(api);
    const isStream = status < 300 && !contentType?.includes("json");
    this.hasBegun = status < 400 && !isStream;
    this.#events = isStream ? createParser({ onEvent: ({ data }) => this.#readEvent(data) }) : undefined;
    this.#decoder = decoderFor(encoding, 16 * MOST_CHARACTERS)
      ?.on("data", (chunk) => this.#readText(chunk))
      .on("error", () => (this.hasBegun = true));
  }

  async feed(chunk: Uint8Array): Promise<void> {
    const decoder = this.#decoder;
    if (!decoder) return this.#readText(chunk);
    if (decoder.destroyed) return;
    // zlib does not call back a write that fails.
    await new Promise<void>((resolve) => {
      const done = () => {
        decoder.off("close", done);
        resolve();
      };
      decoder.on("close", done).write(chunk, done);
    });
  }

  async end(): Promise<void> {
    if (this.#decoder) await finished(this.#decoder.end()).catch(() => undefined);
    const text = this.#whole;
    if (this.status >= 400) this.error = classifyError({ status: this.status, text });
    // Without `alt=sse`, Gemini streams one list of responses.
    else for (const value of [tryParse(text)].flat()) this.#readValue(asObject(value));
  }

  #readText(chunk: Uint8Array): void {
    this.#characters += chunk.length;
    if (this.#characters > MOST_CHARACTERS) {
      this.hasBegun = true;
      this.#decoder?.destroy();
    } else if (this.#events) this.#events.feed(this.#text.decode(chunk, { stream: true }));
    else this.#whole += this.#text.decode(chunk, { stream: true });
  }

  #readEvent(data: string): void {
    this.#characters = 0;
    if (this.hasBegun && !WORTH_READING.test(data)) return;
    const event = asObject(tryParse(data));
    this.#readValue(event);
    this.hasBegun ||= !this.error && !PREAMBLE.test(asString(event.type));
  }

  #readValue(value: JsonObject): void {
    // Later figures are totals, so they replace earlier ones.
    const given = Object.entries(this.#format.usage(value)).filter(([, tokens]) => tokens);
    this.usage = { ...this.usage, ...Object.fromEntries(given) };
    const error = value.error ?? asObject(value.response).error ?? (value.type === "error" ? value : undefined);
    if (error && !this.error) {
      this.error = classifyError({ text: asString(error) || describe(asObject(error)) });
      // The prompt was accepted, so what did not fit is the model's own work, such as its searches.
      if (this.#events && this.hasBegun && !this.error.limit) this.error = { kind: "other" };
    }
    if ((value.stop_reason ?? asObject(value.delta).stop_reason) === "model_context_window_exceeded") {
      this.error = { kind: "overflow", limit: (this.usage.prompt ?? 0) + (this.usage.output ?? 0) };
    }
  }
}

const describe = ({ type, code, status, message, metadata }: JsonObject): string =>
  [type, code, status, message, asObject(metadata).raw].map(asString).join(" ");
