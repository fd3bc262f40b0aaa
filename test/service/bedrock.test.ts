import { expect, it } from "vitest";
import { violations } from "../support/wire-rules.js";
import { marksIn, start, turn, untilRuns, WHERE } from "./harness.js";

const blocks = (mark: string) => ({
  messages: turn(mark).messages.map(({ role, content }) => ({ role, content: [{ text: content }] })),
});

it("keeps plain strings out of a Bedrock session, and Bedrock's turns out of a plain one", async () => {
  const { api } = await start(":memory:");
  await api.openSession("t", { ...WHERE, user: "u2" });
  await api.append("s", blocks("s1"));
  await api.append("t", turn("t1"));
  await expect(api.append("s", turn("x1"))).rejects.toThrow("turns are bedrock, and this one is plain text");
  await expect(api.append("t", blocks("x2"))).rejects.toThrow("turns are plain text, and this one is bedrock");
  const mixed = { messages: [...blocks("x3").messages, ...turn("x4").messages] };
  await expect(api.append("s", mixed)).rejects.toThrow("its message 2 is not");
  await expect(api.append("s", { ...turn("x5"), format: "bedrock" })).rejects.toThrow("its message 0 is not");

  for (const mark of ["s2", "s3", "s4"]) await api.append("s", blocks(mark));
  await untilRuns(api, ["succeeded"]);
  const { messages } = await api.context("s");
  expect(marksIn(messages)).toEqual(["s1", "s2", "s3", "s4"]);
  expect(violations("bedrock", messages)).toEqual([]);
});
