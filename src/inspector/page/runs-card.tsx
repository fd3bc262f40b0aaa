import { useState } from "preact/hooks";
import type { Run } from "../../service/api.js";
import { moment } from "./format.js";
import { Problem } from "./problem.js";

const FIRST_SHOWN = 5;

export function RunsCard({ runs, retry }: { runs: readonly Run[]; retry(): Promise<void> }) {
  const [error, setError] = useState<Error>();
  const [showsAll, setShowsAll] = useState(false);
  const shown = runs.toReversed().slice(0, showsAll ? undefined : FIRST_SHOWN);
  return (
    <section class="card scrolls" aria-labelledby="runs">
      <h2 id="runs">Runs</h2>
      <Problem what="retry" error={error} />
      {runs.length === 0 ? (
        <p class="fine">No fold has been due yet.</p>
      ) : (
        <table class="runs">
          <thead>
            <tr>
              {["Memory version", "Status", "Attempts", "Updated", "Detail"].map((column) => (
                <th key={column}>{column}</th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {shown.map((run, at) => (
              <tr key={run.id}>
                <td>{run.memoryVersion}</td>
                <td>
                  <span class={`tag ${run.status}`}>{run.status}</span>
                </td>
                <td>{run.attempts}</td>
                <td>{moment(run.updatedAt)}</td>
                <td>
                  {run.diagnostic}
                  {run.retryAt && <small>Tries again by itself at {moment(run.retryAt)}.</small>}
                </td>
                <td>
                  {run.status === "failed" && at === 0 && (
                    <button
                      type="button"
                      class="primary"
                      onClick={() => retry().then(() => setError(undefined), setError)}
                    >
                      Retry
                    </button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {runs.length > FIRST_SHOWN && (
        <button type="button" onClick={() => setShowsAll(!showsAll)}>
          Show the newest {showsAll ? FIRST_SHOWN : runs.length}
        </button>
      )}
    </section>
  );
}
