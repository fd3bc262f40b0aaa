import type { Comparison } from "../data.js";
import { capital } from "./format.js";
import { Remarks } from "./remarks.js";

export function ComparisonPage({ comparison: { advice, columns, rows, remarks, limits } }: { comparison: Comparison }) {
  return (
    <>
      <h1>Budgets and policies</h1>
      <section class="card advice" aria-label="Advice">
        {advice.map((text) => (
          <p key={text}>{text}</p>
        ))}
      </section>
      <section class="card" aria-label="Policies">
        <table class="figures policies">
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column}>{capital(column)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ cells, isAdvised }, row) => (
              <tr key={row} class={isAdvised ? "advised" : undefined}>
                {cells.map((cell, column) => (
                  <td key={column}>
                    {cell} {isAdvised && column === 1 && <span class="tag">advised</span>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        <Remarks texts={remarks} />
      </section>
      <section class="card">
        <h2>What this cannot show</h2>
        <Remarks texts={limits} />
      </section>
    </>
  );
}
