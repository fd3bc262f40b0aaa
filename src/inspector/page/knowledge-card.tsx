import { useRef, useState } from "preact/hooks";
import { NOW, type Place, type Session, type Source } from "../data.js";
import { number, short, totalOf } from "./format.js";
import { useAnswer, useEvent, useSettled } from "./hooks.js";
import { MessagesPane } from "./messages-pane.js";
import { NotePane } from "./note-pane.js";
import { Problem } from "./problem.js";
import { Remarks } from "./remarks.js";

interface Props {
  readonly source: Source;
  readonly session: Session;
  readonly place: Place;
  readonly stamp: string;
  onView(view: string): void;
}

function choicesIn({ folds, steps, unit }: Session) {
  const earlier = folds.flatMap(({ step, view }, at) => {
    const [before, after] = [steps[step - 1], steps[step]].map((each) => short(totalOf(each?.kinds ?? {})));
    const label = `Fold ${at + 1}, at ${unit} ${number(step + 1)}: ${step > 0 ? `${before} → ` : ""}${after}`;
    return view ? { view, label } : [];
  });
  return [...earlier, { view: NOW, label: "Latest" }];
}

export function KnowledgeCard({ source, session, place, stamp, onView }: Props) {
  const [typed, setTyped] = useState("");
  const q = useSettled(typed.trim(), 150);
  const field = useRef<HTMLInputElement>(null);
  const { value: shown, error } = useAnswer(async () => ({ place, view: await source.view(place) }), [place, stamp]);
  const choices = choicesIn(session);
  const at = choices.findIndex(({ view }) => view === place.view);
  const go = (by: number) => onView(choices[at + by]?.view ?? place.view);

  useEvent(document, "keydown", (event: KeyboardEvent) => {
    const isBusy = (event.target as Element).closest("input:not([type=checkbox]), dialog") || event.metaKey;
    const act = { "/": () => field.current?.focus(), "[": () => go(-1), "]": () => go(1) }[event.key];
    if (isBusy || !act) return;
    event.preventDefault();
    act();
  });

  return (
    <section class="card" aria-labelledby="knows">
      <div class="bar">
        <h2 id="knows">What the agent knows</h2>
        {choices.length > 1 && (
          <div class="stepper">
            <button
              type="button"
              aria-label="Earlier fold"
              title="Earlier fold: ["
              aria-disabled={at === 0}
              onClick={() => go(-1)}
            >
              ‹
            </button>
            <select aria-label="Fold" value={place.view} onChange={(event) => onView(event.currentTarget.value)}>
              {choices.map(({ view, label }) => (
                <option key={view} value={view}>
                  {label}
                </option>
              ))}
            </select>
            <button
              type="button"
              aria-label="Later fold"
              title="Later fold: ]"
              aria-disabled={place.view === NOW}
              onClick={() => go(1)}
            >
              ›
            </button>
          </div>
        )}
        <input
          ref={field}
          type="search"
          aria-label="Search the note and the messages"
          aria-keyshortcuts="/"
          placeholder="Search the note and messages  /"
          maxLength={200}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </div>
      <Problem what="read this fold" error={error} />
      {shown && !error && (
        <>
          <Remarks texts={shown.view.remarks} />
          <div class="halves">
            <NotePane note={shown.view.note} q={q} />
            <MessagesPane {...{ source, q, stamp }} {...shown} />
          </div>
        </>
      )}
    </section>
  );
}
