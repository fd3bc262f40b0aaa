import { namesIn } from "../digest/names.js";
import { allParts } from "../transcript/message.js";
import type { Pace } from "./pace.js";
import type { SummaryTask } from "./types.js";

const HYPHENATED_WORDS = /^(?:[A-Z]?[a-z]+|\d{1,3})(?:-[A-Z]?[a-z]+)+$/;

/** Names in the summary that the model cannot have read, and so may have made up. */
export async function unknownNames(summary: string, { messages, to, previous }: SummaryTask, pace: Pace) {
  // "follow-up" is prose, unless the model marks it as code.
  let unknown = [...namesIn(summary)].filter((name) => !HYPHENATED_WORDS.test(name) || summary.includes(`\`${name}\``));
  const strike = (text: string) => {
    unknown = unknown.filter((name) => !text.includes(name.replace(/^\.\//, "")));
  };
  strike(previous ?? "");
  for (const message of messages.slice(0, to).reverse()) {
    if (unknown.length === 0) break;
    for (const part of allParts(message)) {
      if ("name" in part) strike(part.name);
      if ("text" in part) strike(part.text);
      await pace();
    }
  }
  return unknown;
}
