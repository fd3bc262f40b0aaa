// The scripted model: it reads file after file, and at the end of each turn recalls a line of that turn's first.
import assert from "node:assert/strict";

const WORDS = "order queue retry limit ledger invoice cache worker batch shard token export".split(" ");
const LINES = 400;
export const FINISHED = "The scripted turn is finished.";

const labelOf = (file) => `marmalade${file}x`;

/** About 6,000 tokens. A note has no reason to keep the line in its middle. */
export const fileText = (file) =>
  Array.from({ length: LINES }, (_, line) => {
    const words = Array.from({ length: 12 }, (_, at) => WORDS[(file * 7 + line * 5 + at * at) % WORDS.length]);
    return `${words.join(" ")} ${line === LINES / 2 ? `jar ${labelOf(file)} is beside the teapot` : line}`;
  }).join("\n");

const noteIn = ({ history }) => /<keepfold-note>.*?<\/keepfold-note>/.exec(JSON.stringify(history))?.[0];
const newestIn = ({ history }) => JSON.stringify(history.slice(-2));

/** Gives replies and is sent each next request. It adds the notes that it is shown to `notes`. */
export function* turn(client, files, first, notes) {
  const line = new RegExp(`jar ${labelOf(first)} is beside the teapot`);
  let request;
  for (const file of files) {
    request = yield { reasoning: "Another file is left.", text: `Reading ${file}.`, calls: [client.read(file)] };
    assert.match(newestIn(request), /ledger|invoice/, `${file} was not read`);
    if (noteIn(request)) notes.add(noteIn(request));
  }
  assert.doesNotMatch(JSON.stringify(request.history), line, "the first file is still in view");
  if (client.recall) {
    const handle = /the handle ([\w-]+)/.exec(noteIn(request))?.[1];
    assert.ok(handle, "the note has no handle");
    request = yield { calls: [client.recall({ handle, query: labelOf(first) })] };
    const [, ref, offset] = /(#\d+[a-z]{4}) \(tool, offset (\d+)\)/.exec(newestIn(request)) ?? [];
    assert.ok(ref, `the search found nothing: ${newestIn(request).slice(-600)}`);
    request = yield { calls: [client.recall({ handle, ref, offset: Number(offset) })] };
    assert.match(newestIn(request).split("From the earlier conversation")[1] ?? "", line);
  }
  yield { text: FINISHED };
}
