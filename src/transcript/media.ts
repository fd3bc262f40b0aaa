import { imageDimensionsFromData } from "image-dimensions";
import type { MediaPart } from "./message.js";

type Measured = Pick<MediaPart, "kind" | "medium" | "bytes" | "size" | "pages">;

/** Measures media given as bytes, base64 or a data URL. Anything else is a reference of unknown size. */
export function measureMedia(data: unknown, mediaType: string): Measured {
  const source = data instanceof URL ? data.href : data;
  const header = typeof source === "string" ? /^data:([^;,]*)[^,]{0,200},/.exec(source) : null;
  const medium = mediumOf(header?.[1] || mediaType);
  const bytes = bytesOf(source, header?.[0].length ?? 0);
  return {
    kind: "media",
    medium,
    bytes: bytes.length,
    size: medium === "image" ? dimensionsOf(bytes) : undefined,
    pages: medium === "pdf" ? bytes.toString("latin1").match(/\/Type\s{0,8}\/Page\b/g)?.length : undefined,
  };
}

function mediumOf(mediaType: string): MediaPart["medium"] {
  const [top] = mediaType.split("/");
  if (top === "image" || top === "audio" || top === "video") return top;
  return mediaType.endsWith("pdf") ? "pdf" : "file";
}

function bytesOf(source: unknown, start: number): Buffer {
  if (source instanceof ArrayBuffer) return Buffer.from(source);
  if (source instanceof Uint8Array) return Buffer.from(source.buffer, source.byteOffset, source.length);
  if (typeof source !== "string" || /^\w{2,8}:\/\//.test(source)) return Buffer.alloc(0);
  return Buffer.from(source.slice(start), "base64");
}

function dimensionsOf(bytes: Buffer): MediaPart["size"] {
  // The copy matters: small Buffers are views into a shared pool, and the parser reads from offset 0.
  const found = imageDimensionsFromData(new Uint8Array(bytes));
  return found && found.width > 0 && found.height > 0 ? { width: found.width, height: found.height } : undefined;
}
