import { Transform } from "node:stream";
import { createBrotliDecompress, createGunzip, createInflate } from "node:zlib";
import { Decompress } from "fzstd";
import { KeepfoldError } from "../error.js";

/** Node 20 has no zstd of its own. The library gives all that a chunk holds at once, so it is stopped from within. */
function createUnzstd(maxBytes: number): Transform {
  let bytes = 0;
  const decoder = new Decompress((chunk) => {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    stream.push(chunk);
  });
  const feed = (chunk: Uint8Array, isLast: boolean, done: (error?: Error) => void) => {
    try {
      decoder.push(chunk, isLast);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
  const stream = new Transform({
    transform: (chunk, _, done) => feed(chunk, false, done),
    flush: (done) => feed(new Uint8Array(), true, done),
  });
  return stream;
}

const DECODERS = new Map<string, (maxBytes: number) => Transform>([
  ["gzip", () => createGunzip()],
  ["x-gzip", () => createGunzip()],
  ["deflate", () => createInflate()],
  ["br", () => createBrotliDecompress()],
  ["zstd", createUnzstd],
]);

/** Undefined for `identity`, and for an encoding that is not known. */
export const decoderFor = (encoding: string | undefined, maxBytes: number): Transform | undefined =>
  DECODERS.get(encoding?.trim().toLowerCase() ?? "")?.(maxBytes);

export const tooLarge = (maxBytes: number) =>
  new KeepfoldError("INPUT_TOO_LARGE", `the request's body is over the limit of ${maxBytes} bytes`);

export async function decode(body: Uint8Array, encoding: string | undefined, maxBytes: number): Promise<Uint8Array> {
  const decoder = decoderFor(encoding, maxBytes);
  if (!decoder) return body;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of decoder.end(body)) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
