import type { Bill, Cost, Item } from "../data.js";
import { dollars, number, percent, short } from "./format.js";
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

export function verdictOn({ unit, folded, full }: Cost) {
  const saved = sumOf(full) - sumOf(folded);
  if (saved === 0) return { name: "Saving", value: "None", detail: "the same as without folds" };
  const share = sumOf(full) > 0 ? percent(Math.abs(saved) / sumOf(full)) : "far";
  const words = saved > 0 ? { name: "Estimated saving", tone: "gain" } : { name: "Estimated loss", tone: "loss" };
  const than = `${saved > 0 ? "less" : "more"} than without folds`;
  return unit === "usd"
    ? { ...words, value: dollars(Math.abs(saved)), detail: `${share} ${than}` }
    : { ...words, value: share, detail: than };
}

export function CostCard({ cost }: { cost: Cost | string }) {
  return (
    <section class="card" aria-labelledby="cost">
      <h2 id="cost">Cost</h2>
      {typeof cost === "string" ? (
        <p class="fine">{cost}</p>
      ) : (
        <div class="halves">
          <Bills cost={cost} />
          <Remarks texts={cost.assumptions} />
        </div>
      )}
    </section>
  );
}

function Bills({ cost }: { cost: Cost }) {
  const { unit, usage, folded, full } = cost;
  const money = (amount: number) =>
    unit === "usd" ? dollars(amount, sumOf(full) / 10) : `${short(amount * 1e6)} units`;
  const cells = (bill: Bill, item: Item) => (
    <>
      <td class="quiet">{number(bill[item]?.tokens ?? 0)}</td>
      <td>{money(bill[item]?.amount ?? 0)}</td>
    </>
  );
  const { name, value, detail, tone } = { tone: "", ...verdictOn(cost) };
  return (
    <div class="scrolls">
      <table class="figures">
        <thead>
          <tr>
            <td />
            <th colSpan={2}>
              With keepfold <small>{usage} tokens</small>
            </th>
            <th colSpan={2}>
              Without folds <small>estimated tokens</small>
            </th>
          </tr>
        </thead>
        <tbody>
          {ITEMS.filter(([item]) => ALWAYS.includes(item) || folded[item] || full[item]).map(([item, label]) => (
            <tr key={item}>
              <th scope="row">{label}</th>
              {cells(folded, item)}
              {cells(full, item)}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">Total</th>
            <td colSpan={2}>{money(sumOf(folded))}</td>
            <td colSpan={2}>{money(sumOf(full))}</td>
          </tr>
          <tr class={tone}>
            <th scope="row">{name}</th>
            <td colSpan={4}>
              {value} · {detail}
            </td>
          </tr>
        </tfoot>
      </table>
    </div>
  );
}
