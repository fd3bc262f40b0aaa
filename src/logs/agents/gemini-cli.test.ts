import { describe, expect, it } from "vitest";
import { readInput } from "../read-input.js";

const header = { sessionId: "s", projectHash: "p" };
const contentsOf = (...records: object[]) =>
  (readInput(JSON.stringify([header, ...records])).request as { contents: { parts: object[] }[] }).contents;
const partsOf = (...records: object[]) => contentsOf(...records).flatMap(({ parts }) => parts);
const user = (id: string, content: unknown = id) => ({ id, type: "user", content });
const reply = (id: string, more = {}) => ({ id, type: "gemini", content: id, model: "gemini-test", ...more });
const call = (id: string) => ({ functionCall: { id, name: "ls", args: {} } });
const response = (id: string) => ({ functionResponse: { id, name: "ls", response: { output: "ok" } } });
const ran = (id: string, result: unknown = [response(id)]) => ({ id, name: "ls", args: {}, result });
const texts = (...words: string[]) => words.map((text) => ({ text }));

describe("Gemini CLI logs", () => {
  it("reads a document, without notices, commands and thought summaries", () => {
    const messages = [
      user("/stats"),
      user("ask"),
      reply("Looking.", { thoughts: [{ subject: "Plan" }] }),
      { id: "i", type: "info", content: "An update is available." },
      reply("r", { content: "", toolCalls: [ran("x"), ran("y", "ok")] }),
      user("/etc/hosts too"),
    ];
    expect(readInput(JSON.stringify({ ...header, messages }))).toEqual({
      source: "gemini-cli",
      format: "gemini",
      warnings: [],
      request: {
        model: "gemini-test",
        contents: [
          { role: "user", parts: texts("ask") },
          { role: "model", parts: [{ text: "Looking." }, call("x"), call("y")] },
          { role: "user", parts: [response("x"), response("y")] },
          { role: "user", parts: texts("/etc/hosts too") },
        ],
      },
    });
  });

  it("marks the current turn's first call where its signature is not logged", () => {
    const [, step] = contentsOf(user("ask"), reply("r", { content: "", toolCalls: [ran("x"), ran("y")] }));
    expect(step?.parts).toEqual([{ ...call("x"), thoughtSignature: "skip_thought_signature_validator" }, call("y")]);
  });

  it("takes calls and results once where they are logged twice", () => {
    const signed = { ...call("x"), thoughtSignature: "sig" };
    const parts = partsOf(reply("r", { content: [signed], toolCalls: [ran("x")] }), user("u", [response("x")]));
    expect(parts).toEqual([signed, response("x")]);
  });

  it("keeps media, after all the responses", () => {
    const image = { inlineData: { mimeType: "image/png", data: "AAAA" } };
    const [, results] = contentsOf(reply("r", { toolCalls: [ran("x", [response("x"), image]), ran("y")] }));
    expect(results?.parts).toEqual([response("x"), response("y"), image]);
  });

  it("replays rewrites, rewinds and replacements", () => {
    const log = [user("a"), reply("b"), user("c"), reply("b", { content: "B" }), reply("d")];
    expect(partsOf(...log, { $rewindTo: "c" }, user("__proto__"))).toEqual(texts("a", "B", "__proto__"));
    expect(partsOf(...log, { $set: { messages: [user("sum")] } }, reply("b"))).toEqual(texts("sum", "b"));
  });

  it("replays patches", () => {
    const $patch = { updates: [{ id: "b", content: "B" }], removeIds: ["a"], orderIds: ["sum", "b"] };
    expect(partsOf(user("a"), reply("b"), user("sum"), { $patch })).toEqual(texts("sum", "B"));
  });
});
