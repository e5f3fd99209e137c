// The columns that tables of positions and trades share. A phone keeps the name, the value and the weight.
import { h } from "../../dom.js";
import { compact, count, dollars, percent, signed } from "../../format.js";
import { meter, tag, tone } from "../../parts.js";

export const holderLink = (page, { kind, cik, name }, period) => h("a", { href: page.hrefOf({ kind, key: cik }, period) }, name);

export const securityLink = (page, { cusip, node_id, name, display_name, ticker, tickers }, period) => [
  h("a", { href: cusip ? page.hrefOf({ kind: "security", key: cusip }, period) : page.href(["security", node_id], { period }) }, display_name ?? name),
  ticker && h("span.muted.small", {}, ` ${tickers?.join(", ") || ticker}`),
];

/** A line below a row's name. */
export const aside = (...text) => h("div.aside", {}, text);
export const onPhones = (...text) => h("div.aside.on-phones", {}, text);
export const marked = (mark, text) => aside(tag(mark, "partial"), text && ` ${text}`);

/** `below(row)` is shown under the name. With no `period`, each row has its own. */
export const holderColumns = (page, period, below) => [
  {
    title: "Holder", value: (row) => row.name,
    cell: (row) => [holderLink(page, row, period ?? row.period), row.kind !== "manager" && [" ", tag(row.kind === "etf" ? "ETF" : row.kind)], below?.(row)],
  },
  { title: "CIK", hidden: true, value: (row) => row.cik },
];

export const securityColumns = (page, period, below, of = (row) => row) => [
  { title: "Security", value: (row) => of(row).display_name, cell: (row) => [securityLink(page, of(row), period ?? row.period), below?.(row)] },
  { title: "Ticker", hidden: true, value: (row) => of(row).ticker },
  { title: "CUSIP", hidden: true, value: (row) => of(row).cusip },
];

export const sharesColumn = { title: "Shares", number: true, minor: true, value: (row) => row.shares };
export const valueColumn = { title: "Value", number: true, value: (row) => row.value_usd, format: dollars };
export const weightColumn = { title: "Weight", number: true, value: (row) => row.weight, format: percent, cell: (row) => meter(row.weight) };

const change = ({ change: shares, set_apart }) =>
  h("span", { class: tone(shares) }, set_apart?.replace("_", " ") ?? (shares === 0 ? "none" : signed(count, shares)));

export const optionColumns = [["Shares under puts", "put_shares"], ["Shares under calls", "call_shares"], ["Principal", "principal"]]
  .map(([title, field]) => ({ title, hidden: true, number: true, value: (row) => row[field] }));

export const stakeColumns = [
  sharesColumn,
  { title: "Change", number: true, minor: true, value: (row) => row.change, cell: change },
  valueColumn,
  weightColumn,
  ...optionColumns,
  { title: "Caution", hidden: true, value: cautionOf },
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
  { title: "Shares before", hidden: true, number: true, value: (row) => row.shares_before },
  { title: "Shares after", hidden: true, number: true, value: (row) => row.shares_after },
];
