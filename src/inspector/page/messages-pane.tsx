import { useMemo, useState } from "preact/hooks";
import { type Fate, MOST, type Place, type Source, type View } from "../data.js";
import { capital, number } from "./format.js";
import { useAnswer } from "./hooks.js";
import { MessageList, type Row } from "./message-list.js";
import { OriginalDialog } from "./original-dialog.js";
import { Problem } from "./problem.js";

const FATES: Fate[] = ["kept", "shortened", "folded", "cleared"];

interface Props {
  readonly source: Source;
  readonly place: Place;
  readonly view: View;
  readonly q: string;
  readonly stamp: string;
}

export function MessagesPane({ source, place, view, q, stamp }: Props) {
  const [only, setOnly] = useState<Fate>();
  const [opened, setOpened] = useState<Row>();
  const search = useAnswer(
    async () => (q ? { q, hits: await source.search({ ...place, q }) } : undefined),
    [place, q, stamp],
  );
  const found = search.error ? undefined : search.value;
  const all = useMemo(
    () =>
      view.spans.flatMap(({ from, count, fate, reason }) =>
        Array.from({ length: count }, (_, at): Row => ({ index: from + at, fate, reason })),
      ),
    [view],
  );
  const matching = useMemo(() => {
    const hits = found?.hits.toSorted((a, b) => a.index - b.index);
    return hits?.flatMap((hit) => all.slice(hit.index, hit.index + 1).map((row) => ({ ...row, hit }))) ?? all;
  }, [all, found]);
  const rows = useMemo(() => matching.filter(({ fate }) => fate === (only ?? fate)), [matching, only]);

  const chip = (fate: Fate | undefined, count: number) => (
    <button key={fate} type="button" class="chip" aria-pressed={only === fate} onClick={() => setOnly(fate)}>
      {capital(fate ?? "all")} <b>{number(count)}</b>
    </button>
  );
  return (
    <div class="pane">
      <div class="bar">
        <h3>{found ? "Matches" : "Messages"}</h3>
        <div class="chips">
          {chip(undefined, matching.length)}
          {FATES.map((fate) => {
            const count = matching.filter((row) => row.fate === fate).length;
            return (count > 0 || only === fate) && chip(fate, count);
          })}
        </div>
      </div>
      <Problem what="search" error={search.error} />
      <MessageList
        {...{ source, place, rows, stamp }}
        q={found?.q ?? ""}
        identity={JSON.stringify([place, only, found?.q])}
        onOpen={setOpened}
      />
      {found?.hits.length === MOST.hits && (
        <p class="fine">Only {MOST.hits} matches are shown. Add a word to narrow them.</p>
      )}
      {view.absence && (
        <p class="fine">
          {view.absence} {found && "Search finds stored text only."}
        </p>
      )}
      {opened && (
        <OriginalDialog
          {...{ source, place, q }}
          row={opened}
          absence={view.absence}
          onClose={() => setOpened(undefined)}
        />
      )}
    </div>
  );
}
