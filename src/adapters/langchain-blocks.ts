import { asObject, asString, type JsonObject } from "../transcript/json.js";

const REASONING = /^(?:(?:redacted_)?thinking|reasoning(?:_content)?)$/;
const MEDIA = /^(?:(?:input_)?(?:image|audio|file)|image_url|video|media|document)$/;

/** A content block as a part of an AI SDK message. It may be in LangChain's own form, or in any provider's. */
export function partOf(block: JsonObject): JsonObject {
  const type = asString(block.type);
  if (type === "text") return { type, text: block.text, ...sealedBy({ thoughtSignature: block.thoughtSignature }) };
  if (REASONING.test(type)) {
    const { text, signature = block.signature } = asObject(block.reasoningText);
    return {
      type: "reasoning",
      text: block.thinking ?? block.reasoning ?? text ?? block.reasoningText,
      ...sealedBy({ signature: signature || undefined, redactedData: block.data ?? block.redactedContent }),
    };
  }
  return (MEDIA.test(type) && mediaOf(block, type)) || { type: "other", block };
}

/** Whose the options are makes no difference to how they are read. */
export const sealedBy = (options: JsonObject) => ({ providerOptions: { any: options } });

function mediaOf(block: JsonObject, type: string): JsonObject | undefined {
  const outer = { ...block, ...asObject(block[type]) };
  const source = { ...outer, ...asObject(outer.source) };
  if (/^(?:text|content)$/.test(asString(source.source_type ?? source.type))) return undefined;
  const data = source.data ?? source.file_data ?? source.bytes ?? source.url ?? source.image_url;
  const stated = source.mimeType ?? source.mime_type ?? source.media_type;
  return { type: "file", data, mediaType: stated ?? /image|audio|video/.exec(type)?.[0] ?? "pdf" };
}
