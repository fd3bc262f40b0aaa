import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { tryParse } from "../transcript/json.js";
import { parseValues } from "./parse-values.js";
import { scanJson, skipSpace } from "./scan-json.js";

const valuesOf = (text: string) => parseValues(text).values.map(({ value }) => value);

describe("parseValues", () => {
  it.each([
    ["blank lines and CRLF", '\r\n{"a":1}\r\n\r\n{"b":"}{"}\r\n'],
    ["two records on a line", '{"a":1}{"b":"}{"}'],
    ["pretty-printed records", '{\n  "a": 1\n}\n{\n  "b": "}{"\n}'],
  ])("reads %s", (_, text) => {
    expect(valuesOf(text)).toEqual([{ a: 1 }, { b: "}{" }]);
  });

  it.each([0, 2])("leaves out a last record wherever it was cut (indent %i)", (indent) => {
    const record = JSON.stringify({ a: [true, false, null, -1.5e-9, '\u0001"'], b: {} }, null, indent);
    for (let length = 1; length < record.length; length++) {
      const parsed = parseValues(`${record}\n${record.slice(0, length)}\n`);
      expect(parsed).toMatchObject({ values: [{ offset: 0 }], cutOffset: record.length + 1 });
    }
  });

  it.each([
    [" \n", "The input is empty."],
    ['{"messages":[{"role":"us', "Invalid JSON at line 1, column 25: the text ends before the value does."],
    ['{\n  "a": 1,\n}', 'Invalid JSON at line 3, column 1: expected a key in double quotes, found "}".'],
    ['{"a":1}\n{"a":"cu\n{"a":3}', "Invalid JSON at line 2, column 9: the line ends inside a string."],
    ['{"a":1}\n{"a":[\n{"a":3}', "Invalid JSON at line 3, column 8: the text ends before the value does."],
    ['{"a":1}\n{"a" 2}', 'Invalid JSON at line 2, column 6: expected ":", found "2".'],
    ['["\\q"]', "Invalid JSON at line 1, column 3: a string holds a bad escape."],
    ['["\t"]', "Invalid JSON at line 1, column 3: a string holds an unescaped U+0009."],
    ["\u001b[2J", "Invalid JSON at line 1, column 1: expected a value, found U+001B."],
  ])("refuses %j", (text, message) => {
    expect(() => parseValues(text)).toThrow(expect.objectContaining({ code: "INVALID_INPUT", message }));
  });

  it("survives deep nesting and long strings", () => {
    expect(valuesOf(`{}\n${"[".repeat(50_000)}${"]".repeat(50_000)}`).length).toBe(2);
    expect(valuesOf(`{}\n"${"a\\n".repeat(1_000_000)}"`).length).toBe(2);
  });
});

describe("scanJson", () => {
  it("accepts exactly what JSON.parse accepts", () => {
    const insertion = fc.constantFrom("", ...'{}[]",:\\-.e0 \n');
    fc.assert(
      fc.property(fc.json(), fc.nat(), fc.nat(2), insertion, (json, seed, removed, inserted) => {
        const at = seed % json.length;
        const text = json.slice(0, at) + inserted + json.slice(at + removed);
        const { offset, problem } = scanJson(text, 0);
        expect(!problem && skipSpace(text, offset) === text.length).toBe(tryParse(text) !== undefined);
      }),
      { numRuns: 3000 },
    );
  });
});
