import type { Overview } from "../data.js";
import { moment, plural } from "./format.js";
import { moveBy } from "./hooks.js";

export const COMPARISON = "#comparison";

interface Props {
  readonly overview: Overview;
  readonly chosen: string | null | undefined;
  readonly filter: string;
  onFilter(text: string): void;
}

/** The list is one stop for the Tab key, and the arrows move within it. */
function move(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const links = [...event.currentTarget.querySelectorAll("a")];
  links[moveBy(event, links.indexOf(event.target as HTMLAnchorElement), links.length, 10) ?? -1]?.focus();
}

export function SessionList({ overview: { sessions, hasMore, comparison }, chosen, filter, onFilter }: Props) {
  const stop = sessions.find(({ id }) => id === chosen) ?? sessions[0];
  return (
    <nav aria-label="Sessions">
      {comparison && (
        <a class="entry" href={COMPARISON} aria-current={chosen === null ? "page" : undefined}>
          <strong>Budgets and policies</strong>
          <small>All sessions compared</small>
        </a>
      )}
      <input
        type="search"
        aria-label="Filter sessions"
        placeholder="Filter sessions"
        maxLength={200}
        value={filter}
        onInput={(event) => onFilter(event.currentTarget.value)}
      />
      <ul onKeyDown={move}>
        {sessions.map((session) => (
          <li key={session.id}>
            <a
              class="entry"
              href={`#session=${encodeURIComponent(session.id)}`}
              tabIndex={session === stop ? 0 : -1}
              aria-current={session.id === chosen ? "page" : undefined}
            >
              <strong>{session.title}</strong>
              <small>
                {session.isFailing && <span class="tag failed">failing</span>} {session.detail}
              </small>
              <small>
                {plural(session.messages, "message")}
                {session.at !== undefined && ` · ${moment(session.at)}`}
              </small>
            </a>
          </li>
        ))}
      </ul>
      {hasMore && <p class="fine">There are more. Filter to find them.</p>}
      {filter && sessions.length === 0 && <p class="fine">No session matches.</p>}
    </nav>
  );
}
