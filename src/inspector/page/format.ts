import type { Kinds } from "../../tokens/kinds.js";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export const number = (value: number): string => Math.round(value).toLocaleString("en-US");
export const short = (value: number): string => COMPACT.format(value).replace("K", "k");
export const plural = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time: number | string): string => MOMENT.format(new Date(time));
export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const totalOf = (kinds: Kinds): number => Object.values(kinds).reduce((sum, tokens) => sum + tokens, 0);

/** Never rounds a little to nothing, nor most to all. */
export function percent(share: number): string {
  if (share > 0 && share < 0.005) return "under 1%";
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : Math.round(share * 100)}%`;
}

/** Amounts that stand together take their digits from one `scale`. */
export function dollars(amount: number, scale = amount): string {
  const digits = scale < 0.1 ? 4 : 2;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}
