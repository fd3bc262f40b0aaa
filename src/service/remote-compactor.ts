import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { tryParse } from "../transcript/json.js";
import { restoreLongNumbers } from "../transcript/long-numbers.js";
import type { CompactorEvent, MemoryCompactor } from "./compactor.js";

const MOST_BYTES = 16_000_000;

/** A compactor behind a URL, such as `keepfold judge`. It takes the input as JSON and answers one event a line. */
export const remoteCompactor = ({ url, token }: { url: string; token?: string | undefined }): MemoryCompactor =>
  async function* (input, { signal }) {
    const headers = { "content-type": "application/json", ...(token ? { authorization: `Bearer ${token}` } : {}) };
    // Tenants can read a run's diagnostic, so it does not say where the compactor is.
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: restoreLongNumbers(JSON.stringify(input)),
      redirect: "error",
      signal,
    }).catch((error) => {
      throw new Error(`the compactor cannot be reached (${error?.cause?.code ?? error?.name})`);
    });
    if (!response.ok || !response.body) throw new Error(`the compactor answered with status ${response.status}`);
    // The loop hears of errors while it runs. One that comes later, from hanging up, must not end the process.
    const body = Readable.from(bounded(response.body)).on("error", () => undefined);
    for await (const line of createInterface({ input: body }).on("error", () => undefined)) {
      if (!line.trim()) continue;
      const event = tryParse(line);
      if (event === undefined) throw new Error("the compactor sent a line that is not JSON");
      yield event as CompactorEvent;
    }
  };

async function* bounded(body: AsyncIterable<Uint8Array>) {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) throw new Error(`the compactor sent more than ${MOST_BYTES} bytes`);
    yield Buffer.from(chunk);
  }
}
