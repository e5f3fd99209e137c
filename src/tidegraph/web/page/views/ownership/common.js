// What the views of securities, managers and filings share.
import { h } from "../../dom.js";
import { count, plural, signed } from "../../format.js";
import { card, footnote, notices, table, tone } from "../../parts.js";

export const holderLink = (page, { kind, cik, name }, period) => h("a", { href: page.hrefOf({ kind, key: cik }, period) }, name);

export const securityLink = (page, { cusip, node_id, name, display_name, ticker, tickers }, period) => [
  h("a", { href: cusip ? page.hrefOf({ kind: "security", key: cusip }, period) : page.href(["security", node_id], { period }) }, display_name ?? name),
  ticker && h("span.muted.small", {}, ` ${tickers?.join(", ") || ticker}`),
];

export const change = ({ change: shares, set_apart }) =>
  h("span", { class: tone(shares) }, set_apart?.replace("_", " ") ?? (shares === 0 ? "none" : signed(count, shares)));

/** Doubtful trades and first reports, which no figure or chart counts. */
export function setApart(page, data) {
  const list = (title, rows, total, more) => total > 0 && card(title, `${count(total)} in no total, ranking or chart`, table([
    ["Holder", (row) => holderLink(page, row, row.period)],
    ["Security", (row) => securityLink(page, row.security, row.period)],
    ["Shares", (row) => count(row.shares), "number"],
    ...more,
  ], rows, { first: 5 }));
  return [
    list("First reported, and may have been held before", data.first_reported, data.first_reported_count, []),
    list("Doubtful trades", data.doubtful, data.doubtful_count, [["Seems to have", (row) => row.relation], ["Doubtful because", (row) => row.reason]]),
  ];
}

/** A position's options and principal, which are no part of its shares. */
export function besidesShares({ put_shares, call_shares, principal }) {
  const parts = [put_shares && `puts on ${count(put_shares)}`, call_shares && `calls on ${count(call_shares)}`, principal && `principal ${count(principal)}`];
  return parts.some(Boolean) && h("div.muted.small", {}, parts.filter(Boolean).join(", "));
}

export const caveats = ({ warnings, data }) =>
  notices([...new Set([...warnings.map(({ message }) => message), ...data.notes])].map((message) => ({ message })));

export const cutNote = (data) => data.truncated && footnote("Only the largest are listed. Counts and totals cover them all.");

export function coverageNote({ coverage }) {
  if (!coverage) return null;
  const missing = coverage.books_missing ? `; ${count(coverage.books_missing)} more with a book missing` : "";
  return `${plural(coverage.managers_compared, "manager")} compared${missing}`;
}

export const actionList = (actions) =>
  h("ul.list", {}, actions.map(({ holder, description }) => h("li", {}, h("div", {}, holder && `${holder}: `, description))));
