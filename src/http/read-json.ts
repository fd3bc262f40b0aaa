import { KeepfoldError } from "../error.js";
import { shieldLongNumbers } from "../transcript/long-numbers.js";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/**
 * The body as JSON, whatever its Content-Type says: `curl -d` calls it a form. Whole numbers that JavaScript would round
 * are shielded, or refused where the value is to be hashed as canonical JSON, which has no place for them.
 */
export async function readJson(request: Request, maxBytes: number, { isHashed = false } = {}): Promise<unknown> {
  const bytes = await readBytes(request, maxBytes).catch(() => {
    throw new KeepfoldError("INVALID_INPUT", "the body was cut short");
  });
  if (!bytes) throw new KeepfoldError("INPUT_TOO_LARGE", `the body is over the limit of ${maxBytes} bytes`);
  try {
    const text = utf8.decode(bytes);
    const shielded = shieldLongNumbers(text);
    const value = JSON.parse(shielded);
    if (!isHashed || shielded.length === text.length) return value;
  } catch {
    throw new KeepfoldError("INVALID_INPUT", "the body must be JSON in UTF-8");
  }
  throw new KeepfoldError("INVALID_INPUT", "the body holds a whole number past 2^53; send it as a string");
}

/** Undefined as soon as the body is known to be too large. */
async function readBytes(request: Request, maxBytes: number): Promise<ArrayBuffer | Uint8Array | undefined> {
  const declared = request.headers.get("content-length");
  // Node's parser holds a body to its declared length.
  if (declared) return Number(declared) > maxBytes ? undefined : request.arrayBuffer();
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling would close the connection before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
