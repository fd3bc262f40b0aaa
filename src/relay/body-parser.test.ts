import fc from "fast-check";
import { expect, test } from "vitest";
import { BodyParser } from "./body-parser.js";

const awkward = fc.string({ unit: fc.constantFrom('"', "\\", "[", "]", "{", "}", ",", "é", "😀", "messages", "\n") });
const value = fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 }), fc.dictionary(awkward, fc.array(awkward)));
const long = (seed: number) => ({ content: `${seed} \\"],`.repeat(3000) });
const change = fc.oneof(
  { weight: 5, arbitrary: fc.record({ add: fc.array(value, { maxLength: 5 }) }) },
  fc.record({ drop: fc.nat(6) }),
  fc.record({ edit: fc.nat(), to: value }),
  fc.record({ head: value }),
  fc.record({
    tail: fc.constantFrom("", ',"x":[1,[2]]', ',"messages":[null,1]', ',"m\\u0065ssages":[]', ',"messages":7', "]"),
  }),
);

test("gives what JSON.parse gives, however a body follows on from the last", () => {
  const outcome = (parse: () => unknown) => {
    try {
      return JSON.stringify(parse()).replace(/"\ufdd0(-?\d+)"/g, "$1");
    } catch (error) {
      return error instanceof SyntaxError ? "invalid" : error;
    }
  };
  const property = fc.property(fc.array(change, { minLength: 5 }), fc.constantFrom(0, 2), (changes, indent) => {
    const parser = new BodyParser(10_000_000);
    let [messages, head, tail]: [unknown[], unknown, string] = [[long(1), long(2), 1, 2, 3, 4], [], ""];
    for (const each of changes) {
      if ("add" in each) messages = [...messages, ...each.add];
      if ("drop" in each) messages = messages.slice(0, Math.max(2, messages.length - each.drop));
      if ("edit" in each) messages = messages.with(each.edit % messages.length, each.to);
      if ("head" in each) head = each.head;
      if ("tail" in each) tail = each.tail;
      const text = `${JSON.stringify({ head, messages }, null, indent).slice(0, -1)}${tail}}`;
      expect(outcome(() => parser.parse(Buffer.from(text), "messages"))).toBe(outcome(() => JSON.parse(text)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("parses the messages that it knows only once", () => {
  const parser = new BodyParser(10_000_000);
  const parse = (count: number) => {
    const body = JSON.stringify({ messages: Array.from({ length: count }, (_, at) => long(at)) });
    return (parser.parse(Buffer.from(body), "messages") as { messages: unknown[] }).messages;
  };
  const [first, second, third] = [parse(8), parse(10), parse(12)];
  expect(third[0]).toBe(first[0]);
  expect(third[5]).toBe(second[5]);
  expect(third[6]).not.toBe(second[6]);
});
