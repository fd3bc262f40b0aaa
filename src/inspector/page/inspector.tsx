import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Source } from "../data.js";
import { Brand } from "./brand.js";
import { ComparisonPage } from "./comparison-page.js";
import { useAnswer, useEvent, useSettled } from "./hooks.js";
import { Problem } from "./problem.js";
import { Unauthorized } from "./remote-source.js";
import { COMPARISON, SessionList } from "./session-list.js";
import { SessionPage } from "./session-page.js";

const POLL_MS = 5000;
const DARK = matchMedia("(prefers-color-scheme: dark)");
const ORIGINS = { files: "Recorded", proxy: "Proxy", service: "Service" };
const EMPTY = {
  files: "This file holds no session.",
  proxy: "Point an agent at the proxy, and its conversation will show here.",
  service: "Open a session and append a turn, and it will show here.",
};

const linked = () =>
  location.hash === COMPARISON ? null : (new URLSearchParams(location.hash.slice(1)).get("session") ?? undefined);

/** `leave` is given where there is a token to forget, and so a server to ask for news. */
export function Inspector({ source, leave }: { source: Source; leave?: (wasRefused: boolean) => void }) {
  // Null is the comparison.
  const [chosen, setChosen] = useState(linked);
  const [filter, setFilter] = useState("");
  const [round, setRound] = useState(0);
  const [isDark, setDark] = useState(DARK.matches);
  const q = useSettled(filter.trim(), 150);
  const { value: overview, error, isStale } = useAnswer(() => source.overview({ q }), [q, round]);
  const refresh = () => setRound((count) => count + 1);

  useEvent(window, "hashchange", () => setChosen(linked));
  useEvent(DARK, "change", () => setDark(DARK.matches));
  useEvent(document, "visibilitychange", () => leave && refresh());
  useLayoutEffect(() => void document.documentElement.classList.toggle("dark", isDark), [isDark]);
  useEffect(() => {
    if (error instanceof Unauthorized) leave?.(true);
    if (!leave || isStale || document.hidden) return;
    const timer = setTimeout(refresh, POLL_MS);
    return () => clearTimeout(timer);
  }, [round, isStale, error]);
  // The first session stays chosen when another becomes the newest, unless it is erased or the proxy renames it.
  const first = overview?.sessions[0]?.id;

  const listing = overview?.sessions.find(({ id }) => id === chosen);
  const isGone = !listing && !q && !isStale && !overview?.hasMore && linked() === undefined;
  useEffect(() => {
    if (chosen === undefined || isGone) setChosen(first);
  }, [first, chosen, isGone]);

  const hasList = overview && (leave || overview.comparison);
  return (
    <>
      <header class="top">
        <Brand />
        {overview && <span class="tag">{ORIGINS[overview.origin]}</span>}
        <span class="spacer" />
        <button type="button" onClick={() => setDark(!isDark)}>
          {isDark ? "Light theme" : "Dark theme"}
        </button>
        {leave && (
          <button type="button" onClick={() => leave(false)}>
            Sign out
          </button>
        )}
      </header>
      <div class={hasList ? "frame listed" : "frame"}>
        {hasList && <SessionList overview={overview} chosen={chosen} filter={filter} onFilter={setFilter} />}
        <main tabIndex={-1}>
          <Problem what="list the sessions" error={error} />
          {typeof chosen === "string" ? (
            <SessionPage
              key={chosen}
              {...{ source, isDark, refresh }}
              id={chosen}
              stamp={JSON.stringify(listing ?? round)}
            />
          ) : overview?.comparison && chosen === null ? (
            <ComparisonPage comparison={overview.comparison} />
          ) : (
            overview &&
            !first && (
              <div class="empty">
                <h1>No sessions yet</h1>
                <p>{EMPTY[overview.origin]}</p>
              </div>
            )
          )}
        </main>
      </div>
    </>
  );
}
