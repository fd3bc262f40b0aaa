import type { Session } from "../data.js";
import { verdictOn } from "./cost-card.js";
import { number, percent, plural, short, totalOf } from "./format.js";

const Tile = ({ name, value, detail, tone }: { name: string; value: string; detail: string; tone?: string }) => (
  <div class="card">
    <dt>{name}</dt>
    <dd class={`value ${tone ?? ""}`}>{value}</dd>
    <dd>{detail}</dd>
  </div>
);

export function Tiles({ session: { steps, folds, unit, cost } }: { session: Session }) {
  const last = steps.at(-1);
  const sent = totalOf(last?.kinds ?? {});
  const full = last?.full ?? 0;
  const failed = steps.filter(({ failure }) => failure).length;
  const share = full > sent ? `${percent(1 - sent / full)} of it left out` : "all of it in the context";
  const wasRefused = sent === 0 && last?.failure !== undefined;
  const overflows = typeof cost !== "string" && cost.overflows > 0;
  return (
    <dl class="tiles">
      <Tile
        name="In the context"
        value={short(sent)}
        detail={last?.budget ? `tokens, of a budget of ${short(last.budget)}` : "tokens"}
      />
      <Tile
        name="Whole history"
        value={short(full)}
        detail={`tokens, ${overflows ? "over the model's window" : wasRefused ? "and the request was not sent" : share}`}
      />
      <Tile
        name="Folds"
        value={number(folds.length)}
        detail={`in ${plural(steps.length, unit)}${failed > 0 ? `, of which ${number(failed)} failed` : ""}`}
      />
      {typeof cost !== "string" && <Tile {...verdictOn(cost)} />}
    </dl>
  );
}
