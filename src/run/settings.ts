import { dirname } from "node:path";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { KeepfoldError } from "../error.js";
import { asObject, asString, isObject, type JsonObject } from "../transcript/json.js";
import type { Launch } from "./client.js";

const PARSERS = {
  JSON: JSON.parse,
  TOML: parseToml,
  JSONC(text: string): unknown {
    const errors: ParseError[] = [];
    const value = parseJsonc(text, errors, { allowTrailingComma: true });
    return errors.length === 0 && value;
  },
};

type Syntax = keyof typeof PARSERS;

export function parseSettings(text: string, syntax: Syntax, name: string): JsonObject {
  try {
    const value = text.trim() ? PARSERS[syntax](text) : {};
    if (isObject(value)) return value;
  } catch {
    // A parser's message quotes the text, which may hold a key.
  }
  throw new KeepfoldError("INVALID_INPUT", `cannot read the client's settings: ${name} is not valid ${syntax}`);
}

/** Empty where there is no such file. */
export const readSettings = async ({ read }: Launch, file: string, syntax: Syntax): Promise<JsonObject> =>
  parseSettings((await read(file)) ?? "", syntax, file);

export const valueAt = (settings: unknown, ...path: string[]): unknown =>
  path.reduce((value, key) => asObject(value)[key], settings);

/** A text setting, from the last layer that has it. */
export const settingIn = (layers: readonly unknown[], ...path: string[]): string =>
  asString(layers.map((layer) => valueAt(layer, ...path)).findLast((value) => value !== undefined));

/** A copy of the settings with one value set. */
export const withValue = (settings: unknown, [key = "", ...path]: readonly string[], value: unknown): JsonObject => ({
  ...asObject(settings),
  [key]: path.length > 0 ? withValue(asObject(settings)[key], path, value) : value,
});

/** A folder and those above it, nearest first. */
export const upFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...upFrom(dirname(folder))];
