import { useLayoutEffect, useRef } from "preact/hooks";
import { plural } from "./format.js";
import { Highlight, patternsOf } from "./highlight.js";

const LABELLED = /^(\[[^\]]{1,80}\])?(.*)$/s;

/** The note as the model reads it, line for line. */
export function NotePane({ note, q }: { note: string; q: string }) {
  const box = useRef<HTMLElement>(null);
  const lines = note.split("\n");
  const patterns = patternsOf(q);
  const matching = lines.map((line) => q !== "" && patterns.every((pattern) => pattern.test(line)));
  useLayoutEffect(() => {
    const first = box.current?.querySelector<HTMLElement>(".match");
    box.current?.scrollTo({ top: first ? first.offsetTop - 12 : 0 });
  }, [note, q]);

  const count = matching.filter(Boolean).length;
  return (
    <div class="pane">
      <div class="bar">
        <h3>Note</h3>
        <span class="quiet" role="status">
          {q && note
            ? count > 0
              ? `Found in ${plural(count, "line")}`
              : "Not in the note"
            : note && "Stands for the folded messages"}
        </span>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which the keyboard has to be able to do */}
      <section class="well note" ref={box} tabIndex={0} aria-label="Note">
        {note ? (
          lines.map((line, at) => {
            const [, label = "", rest = ""] = LABELLED.exec(line) ?? [];
            return (
              <div key={at} class={`${label && "labelled"} ${matching[at] ? "match" : ""}`}>
                <b>
                  <Highlight text={label} q={q} />
                </b>
                <Highlight text={rest} q={q} />
              </div>
            );
          })
        ) : (
          <p class="empty">There is no note, since no message is folded.</p>
        )}
      </section>
    </div>
  );
}
