// The columns that tables of positions and trades share. A phone keeps the name, the value and the weight.
import { h } from "../dom.js";
import { compact, count, percent, signed } from "../format.js";
import { meter, tag, tone } from "../parts.js";
import { column, hidden, minor, money } from "./figures.js";

/** A line below a row's name. */
export const aside = (...text) => h("div.aside", {}, text);
export const onPhones = (...text) => h("div.aside.on-phones", {}, text);
export const marked = (mark, text) => aside(tag(mark, "partial"), text && ` ${text}`);

export const sharesColumn = minor("Shares", "shares", "shares");
export const valueColumn = money("Value", "value_usd");
export const weightColumn = column("Weight", "weight", "fraction", { cell: (row) => meter(row.weight) });

const change = ({ change: shares, set_apart }) =>
  h("span", { class: tone(shares) }, set_apart?.replace("_", " ") ?? (shares === 0 ? "none" : signed(count, shares)));
export const changeColumn = column("Change", "change", "change", { cell: change });

export const optionColumns = [["Shares under puts", "put_shares"], ["Shares under calls", "call_shares"], ["Principal", "principal"]]
  .map(([title, field]) => hidden(title, field, "shares"));

export const stakeColumns = [
  sharesColumn,
  { ...changeColumn, minor: true },
  valueColumn,
  weightColumn,
  ...optionColumns,
  hidden("Caution", cautionOf),
];

/** Why a position, or its change, is not to be relied on. */
function doubtsOf({ set_apart, set_apart_reason, doubt_reason }) {
  return [
    set_apart === "doubtful" && ["Doubtful trade", `because ${set_apart_reason}`],
    set_apart === "first_reported" && ["First reported", "and may have been held before"],
    doubt_reason && doubt_reason !== set_apart_reason && ["Doubtful as filed", `because ${doubt_reason}`],
  ].filter(Boolean);
}

export function cautionOf(row) {
  return doubtsOf(row).map((words) => `${words.join(" ")}.`).join(" ");
}

/** A position's options and principal, which are no part of its shares, and the doubts about it. */
export function besidesShares(row) {
  const { put_shares, call_shares, principal } = row;
  const parts = [put_shares && `puts on ${count(put_shares)}`, call_shares && `calls on ${count(call_shares)}`, principal && `principal ${count(principal)}`];
  return [parts.some(Boolean) && aside(parts.filter(Boolean).join(", ")), doubtsOf(row).map((words) => marked(...words))];
}

export const belowStake = (row) => [
  onPhones(`${compact(row.shares)} shares`, row.change ? [" ", h("span", { class: tone(row.change) }, signed(compact, row.change))] : null),
  besidesShares(row),
];

/** A trade beside the position before it. */
function ofStake({ shares_before, shares_after, percent: points }) {
  if (shares_before === 0) return tag("new", "bought");
  if (shares_after === 0) return tag("all", "sold");
  return points >= 1000 ? `${count(points / 100)}×` : percent(points && points / 100);
}

export const tradeColumns = [
  sharesColumn,
  valueColumn,
  { title: "Of stake", number: true, value: (row) => row.percent && row.percent / 100, format: percent, cell: ofStake },
  hidden("Shares before", "shares_before", "shares"),
  hidden("Shares after", "shares_after", "shares"),
];
