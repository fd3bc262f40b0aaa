import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Place, Source } from "../data.js";
import { Highlight } from "./highlight.js";
import { useAnswer } from "./hooks.js";
import type { Row } from "./message-list.js";
import { Problem } from "./problem.js";

interface Props {
  readonly source: Source;
  readonly place: Place;
  readonly row: Row;
  readonly q: string;
  readonly absence: string | undefined;
  onClose(): void;
}

/** A message as it was before any fold, a page at a time. */
export function OriginalDialog({ source, place, row: { index, fate, reason }, q, absence, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [read, setRead] = useState({ text: "", offset: 0 });
  const { value, error } = useAnswer(async () => {
    const { text, next } = await source.original({ ...place, index, offset: read.offset });
    return { text: read.text + text, next };
  }, [read.offset]);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => dialog.current?.querySelector("mark")?.scrollIntoView({ block: "center" }), [Boolean(value)]);

  return (
    <dialog ref={dialog} onClose={onClose} closedby="any" aria-labelledby="original">
      <div class="bar">
        <h2 id="original">Original of message #{index}</h2>
        <span class={`tag ${fate}`}>{fate}</span>
        <span class="quiet">{reason}</span>
        <span class="spacer" />
        {value?.next != null && (
          <button type="button" onClick={() => setRead({ text: value.text, offset: value.next ?? 0 })}>
            Show more
          </button>
        )}
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </div>
      <Problem what="show it" error={error} />
      {error && <p class="fine">{absence}</p>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys should scroll it at once */}
      <pre class="well" tabIndex={0} autofocus hidden={error && !value}>
        {value && <Highlight text={value.text} q={q} />}
      </pre>
    </dialog>
  );
}
