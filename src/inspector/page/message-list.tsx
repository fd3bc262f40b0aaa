import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Fate, Place, Preview, Source } from "../data.js";
import { fromMatch, Highlight } from "./highlight.js";
import { moveBy, useAnswer } from "./hooks.js";
import { Problem } from "./problem.js";

export interface Row {
  readonly index: number;
  readonly fate: Fate;
  readonly reason: string;
  readonly hit?: Preview;
}

interface Props {
  readonly source: Source;
  readonly place: Place;
  readonly rows: readonly Row[];
  readonly q: string;
  readonly stamp: string;
  /** Changes when the rows are another list, and not just a longer one. */
  readonly identity: string;
  onOpen(row: Row): void;
}

const ROW_HEIGHT = 50;
/** More than fit the list's height. Three such blocks are in the document at a time. */
const BLOCK = 20;
const FOLDED_IN_SIGHT = 4;

/** The ids of calls would fill most of a line. The original has them. */
const withoutIds = (text: string) =>
  text.replace(/(?<=\[call \S+) \S+(?=\])|(?<=\[(?:result|failure)) of \S+(?=\])/g, "");

export function MessageList({ source, place, rows, q, stamp, identity, onOpen }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [block, setBlock] = useState(0);
  const [active, setActive] = useState(0);
  const from = Math.max(0, (block - 1) * BLOCK);
  const shown = rows.slice(from, from + 3 * BLOCK);
  const indexes = shown.flatMap(({ index, hit }) => (hit ? [] : index));
  const previews = useAnswer(
    async () => (indexes.length > 0 ? source.previews({ ...place, indexes }) : []),
    [place, indexes, stamp],
  );

  const follow = () => setBlock(Math.floor((box.current?.scrollTop ?? 0) / ROW_HEIGHT / BLOCK));
  function scrollTo(top: number): void {
    box.current?.scrollTo({ top });
    follow();
  }
  // A list opens where the note ends and the exact messages begin.
  useLayoutEffect(() => {
    const edge = q ? 0 : rows.findLastIndex(({ fate }) => fate === "folded") + 1;
    const start = edge < rows.length ? edge : 0;
    setActive(start);
    scrollTo((start - FOLDED_IN_SIGHT) * ROW_HEIGHT);
  }, [identity]);

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[active];
    if (row && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      onOpen(row);
    }
    const { scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    const next = moveBy(event, active, rows.length, Math.floor(clientHeight / ROW_HEIGHT));
    if (next === undefined) return;
    setActive(next);
    scrollTo(Math.min(next * ROW_HEIGHT, Math.max(scrollTop, (next + 1) * ROW_HEIGHT - clientHeight)));
  }

  return (
    <>
      <div
        class="well messages"
        ref={box}
        role="listbox"
        tabIndex={0}
        aria-label="Messages"
        aria-activedescendant={`row-${active}`}
        onScroll={follow}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `${rows.length * ROW_HEIGHT}px` }} />
        {rows.length === 0 && <p class="empty">No messages.</p>}
        {shown.map((row, offset) => {
          const at = from + offset;
          const preview = row.hit ?? previews.value?.find(({ index }) => index === row.index);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus
            <div
              key={row.index}
              id={`row-${at}`}
              class={`row ${row.fate}`}
              style={{ top: `${at * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
              role="option"
              aria-selected={at === active}
              aria-posinset={at + 1}
              aria-setsize={rows.length}
              onClick={() => {
                setActive(at);
                onOpen(row);
              }}
            >
              <span class="quiet">#{row.index}</span>
              <b>{preview?.role}</b>
              <span class="reason">{row.reason}</span>
              <span class={`tag ${row.fate}`}>{row.fate}</span>
              <span class="preview">
                {preview ? (
                  <Highlight text={q ? fromMatch(preview.text, q) : withoutIds(preview.text)} q={q} />
                ) : (
                  !previews.isStale && !previews.error && <em>Text not stored</em>
                )}
              </span>
            </div>
          );
        })}
      </div>
      <Problem what="read the messages" error={previews.error} />
    </>
  );
}
