import { asArray, asString, isObject, type JsonObject } from "../transcript/json.js";

export const objectsIn = (value: unknown): JsonObject[] => asArray(value).filter(isObject);

export const textBlock = (text: string): JsonObject => ({ type: "text", text });

/** Message content as blocks, whether it was logged as a string or a list. */
export const blocksOf = (content: unknown): JsonObject[] =>
  typeof content === "string" ? [textBlock(content)] : objectsIn(content);

export const isBlankText = (block: JsonObject): boolean => block.type === "text" && asString(block.text).trim() === "";
