// The columns that reports, watchlists and back-tests share.
import { h } from "../../dom.js";
import { dollars, plural, signed } from "../../format.js";
import { tone } from "../../parts.js";
import { table } from "../../table.js";
import { holderLink, securityLink } from "../ownership/common.js";
import { filingsButton } from "../ownership/filing.js";

export const number = (title, field, more) => ({ title, value: (row) => row[field], number: true, ...more });
export const money = (title, field, more) => number(title, field, { format: dollars, ...more });

/** A figure that may be above or below zero. */
export function balance(title, field, format = dollars, more = {}) {
  const told = (value) => signed(format, value);
  return number(title, field, { format: told, cell: (row) => h("span", { class: tone(row[field]) }, told(row[field])), ...more });
}

export function holderColumn(page, period, of = (row) => row.holder) {
  // A screen's row does not say whether its holder is a manager or a fund.
  const link = (holder) => (holder.kind ? holderLink(page, holder, period) : h("a", { href: page.href(["manager", holder.node_id], { period }) }, holder.name));
  return { title: "Holder", value: (row) => of(row).name, cell: (row) => link(of(row)) };
}

const classesOf = (stock) => (stock.classes?.length ? stock.classes : [stock]);
const tickersOf = (stock) => classesOf(stock).map(({ ticker }) => ticker).filter(Boolean);
export const cusipsOf = (stock) => classesOf(stock).map(({ cusip }) => cusip);

export function nameOf({ issuer, classes = [], display_name }) {
  return issuer?.display_name ?? (classes.length ? `${display_name}, with ${plural(classes.length - 1, "more class", "more classes")}` : display_name);
}

/** A row that adds up share classes leads to their issuer. */
export function stockLink(page, stock, period) {
  const tickers = tickersOf(stock);
  return securityLink(page, { ...(stock.issuer ?? stock), display_name: nameOf(stock), ticker: tickers[0], tickers }, period);
}

export const stockColumns = (page, period, of = (row) => row.security) => [
  { title: "Stock", value: (row) => nameOf(of(row)), cell: (row) => stockLink(page, of(row), period ?? row.period) },
  { title: "Ticker", value: (row) => tickersOf(of(row)).join(", "), hidden: true },
  { title: "CUSIP", value: (row) => cusipsOf(of(row)).join(", "), hidden: true },
];

/** `about(row)` gives the row's `holder`, its `security`, or both, and any `caution` about it. */
export function filingsColumns(page, about = (row) => row) {
  function cell(row) {
    const { holder, security, caution, accessions = row.accessions } = about(row);
    const title = [holder?.name, security && nameOf(security)].filter(Boolean).join(", ");
    return filingsButton(page, title, { accessions }, security ? cusipsOf(security) : [], caution);
  }
  return [{ title: "Accessions", value: (row) => row.accessions.join(" "), hidden: true }, { title: "Filings", number: true, cell }];
}

/** A table under its name, or nothing if it has no rows. */
export const titled = (name, columns, rows, options) =>
  rows.length > 0 && h("div.titled", {}, h("h3", {}, name), table(name, columns, rows, options));
