// The scripted model: it reads file after file, and at the end of each turn recalls a line of the first.
import assert from "node:assert/strict";

const WORDS = "order queue retry limit ledger invoice cache worker batch shard token export".split(" ");
const LINES = 400;
export const FINISHED = "The scripted turn is finished.";

/** About 6,000 tokens. The answer in its middle is lower-case prose, which a note has no reason to keep. */
export const fileText = (file) =>
  Array.from({ length: LINES }, (_, line) => {
    const words = Array.from({ length: 12 }, (_, at) => WORDS[(file * 7 + line * 5 + at * at) % WORDS.length]);
    return `${words.join(" ")} ${file === 0 && line === LINES / 2 ? "marmalade is kept beside the teapot" : line}`;
  }).join("\n");

const noteIn = ({ history }) => /<keepfold-note>.*?<\/keepfold-note>/.exec(JSON.stringify(history))?.[0];
const newestIn = ({ history }) => JSON.stringify(history.slice(-2));

/** Gives replies and is sent each next request. It adds the notes that it is shown to `notes`. */
export function* turn(client, files, notes) {
  let request;
  for (const file of files) {
    request = yield { reasoning: "Another file is left.", text: `Reading ${file}.`, calls: [client.read(file)] };
    assert.match(newestIn(request), /ledger|invoice/, `${file} was not read`);
    if (noteIn(request)) notes.add(noteIn(request));
  }
  assert.doesNotMatch(JSON.stringify(request.history), /teapot/, "the first file is still in view");
  if (client.recall) {
    const handle = /the handle ([\w-]+)/.exec(noteIn(request))?.[1];
    assert.ok(handle, "the note has no handle");
    request = yield { calls: [client.recall({ handle, query: "marmalade" })] };
    const [, ref, offset] = /(#\d+[a-z]{4}) \(tool, offset (\d+)\)/.exec(newestIn(request)) ?? [];
    assert.ok(ref, `the search found nothing: ${newestIn(request).slice(-600)}`);
    request = yield { calls: [client.recall({ handle, ref, offset: Number(offset) })] };
    assert.match(newestIn(request), /From the earlier conversation.*marmalade is kept beside the teapot/);
  }
  yield { text: FINISHED };
}
