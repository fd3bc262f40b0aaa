import type { Bill, Cost, Item } from "../data.js";
import { dollars, number, percent, plural, short } from "./format.js";
import { Remarks } from "./remarks.js";

const ITEMS: [Item, string][] = [
  ["input", "Uncached input"],
  ["cacheRead", "Cache reads"],
  ["cacheWrite", "Cache writes"],
  ["output", "Output"],
  ["summarizer", "Summariser"],
];
const ALWAYS: Item[] = ["cacheRead", "cacheWrite", "summarizer"];

const sumOf = (bill: Bill) => Object.values(bill).reduce((sum, { amount }) => sum + amount, 0);

export function verdictOn({ unit, folded, full, overflows }: Cost) {
  const saved = sumOf(full) - sumOf(folded);
  if (saved === 0)
    return {
      name: "Saving",
      value: "None",
      detail: overflows > 0 ? "but folds kept it within the window" : "the same as without folds",
    };
  const share = sumOf(full) > 0 ? percent(Math.abs(saved) / sumOf(full)) : "far";
  const words = saved > 0 ? { name: "Estimated saving", tone: "gain" } : { name: "Estimated loss", tone: "loss" };
  const than = `${saved > 0 ? "less" : "more"} than without folds`;
  return unit === "usd"
    ? { ...words, value: dollars(Math.abs(saved)), detail: `${share} ${than}` }
    : { ...words, value: share, detail: than };
}

const overflowsIn = ({ overflows }: Cost) =>
  overflows > 0
    ? [
        `Without folds, ${plural(overflows, "request")} would not have fitted the model's window. No saving is claimed there: both columns carry the cost with keepfold.`,
      ]
    : [];

export function CostCard({ cost }: { cost: Cost | string }) {
  return (
    <section class="card" aria-labelledby="cost">
      <h2 id="cost">Cost</h2>
      {typeof cost === "string" ? (
        <p class="fine">{cost}</p>
      ) : (
        <div class="halves">
          <Bills cost={cost} />
          <Remarks texts={[...overflowsIn(cost), ...cost.assumptions]} />
        </div>
      )}
    </section>
  );
}

function Bills({ cost }: { cost: Cost }) {
  const { unit, usage, folded, full } = cost;
  const money = (amount: number) =>
    unit === "usd" ? dollars(amount, sumOf(full) / 10) : `${short(amount * 1e6)} units`;
  const cell = (bill: Bill, item: Item) => (
    <td>
      <span class="quiet">{number(bill[item]?.tokens ?? 0)}</span>{" "}
      <span class="amount">{money(bill[item]?.amount ?? 0)}</span>
    </td>
  );
  const { name, value, detail, tone } = { tone: "", ...verdictOn(cost) };
  return (
    <div class="scrolls">
      <table class="figures">
        <thead>
          <tr>
            <td />
            <th>
              With keepfold <small>{usage} tokens</small>
            </th>
            <th>
              Without folds <small>estimated tokens</small>
            </th>
          </tr>
        </thead>
        <tbody>
          {ITEMS.filter(([item]) => ALWAYS.includes(item) || folded[item] || full[item]).map(([item, label]) => (
            <tr key={item}>
              <th scope="row">{label}</th>
              {cell(folded, item)}
              {cell(full, item)}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">Total</th>
            <td>{money(sumOf(folded))}</td>
            <td>{money(sumOf(full))}</td>
          </tr>
          <tr class={tone}>
            <th scope="row">{name}</th>
            <td colSpan={2}>
              {value} · {detail}
            </td>
          </tr>
        </tfoot>
      </table>
    </div>
  );
}
