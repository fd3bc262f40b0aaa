import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { getSystemErrorMap } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { KeepfoldError, messageOf } from "../error.js";

const MAX_INPUT_MB = 256;

export const nameOf = (file: string): string => (file === "-" ? "standard input" : file);

const causeOf = (error: unknown): string =>
  getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);

export const statOf = (file: string) => stat(file).catch(() => undefined);

export async function readText(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  const checkSize = (bytes: number) => {
    if (bytes <= MAX_INPUT_MB * 1e6) return;
    throw new KeepfoldError("INPUT_TOO_LARGE", `${nameOf(file)}: larger than the limit of ${MAX_INPUT_MB} MB`);
  };
  try {
    if (file !== "-") checkSize((await stat(file)).size);
    let size = 0;
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 1 << 20 })) {
      chunks.push(chunk);
      size += chunk.length;
      checkSize(size);
    }
    const bytes = Buffer.concat(chunks);
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    if (cause instanceof KeepfoldError) throw cause;
    const why = cause instanceof TypeError ? "not valid UTF-8 text; save it as UTF-8" : causeOf(cause);
    throw new KeepfoldError("INVALID_INPUT", `${nameOf(file)}: ${why}`, { cause });
  }
}

/** Writes all the files beside their places first, so that a failure leaves each as it was. */
export async function writeFiles(files: readonly (readonly [file: string, text: string])[]): Promise<void> {
  const staged: [temporary: string, target: string][] = [];
  let current = "";
  try {
    for (const [file, text] of files) {
      current = file;
      const existing = await statOf(file);
      // A device or a pipe cannot be replaced.
      if (existing && !existing.isFile()) await writeFile(file, text);
      else {
        const target = existing ? await realpath(file) : file;
        const temporary = `${target}.${randomUUID().slice(0, 8)}.tmp`;
        staged.push([temporary, target]);
        await writeFile(temporary, text, { mode: existing?.mode ?? 0o600, flag: "wx" });
      }
    }
    for (const [temporary, target] of staged) await rename(temporary, target);
  } catch (cause) {
    await Promise.allSettled(staged.map(([temporary]) => rm(temporary)));
    throw new Error(`cannot write ${current}: ${causeOf(cause)}`, { cause });
  }
}
