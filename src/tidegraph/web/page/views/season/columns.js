// The columns that reports, watchlists and back-tests share.
import { h } from "../../dom.js";
import { dollars, signed } from "../../format.js";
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

export const holderColumn = (page, period, of = (row) => row.holder) =>
  ({ title: "Holder", value: (row) => of(row).name, cell: (row) => holderLink(page, of(row), period) });

const classesOf = (stock) => (stock.classes?.length ? stock.classes : [stock]);
const tickersOf = (stock) => classesOf(stock).map(({ ticker }) => ticker).filter(Boolean);
export const cusipsOf = (stock) => classesOf(stock).map(({ cusip }) => cusip);

/** A row that adds up share classes leads to their issuer. */
export function stockLink(page, stock, period) {
  const whole = stock.issuer && { ...stock.issuer, ticker: tickersOf(stock)[0], tickers: tickersOf(stock) };
  return securityLink(page, whole || stock, period);
}

export const stockColumns = (page, period, of = (row) => row.security) => [
  { title: "Stock", value: (row) => (of(row).issuer ?? of(row)).display_name, cell: (row) => stockLink(page, of(row), period) },
  { title: "Ticker", value: (row) => tickersOf(of(row)).join(", "), hidden: true },
  { title: "CUSIP", value: (row) => cusipsOf(of(row)).join(", "), hidden: true },
];

/** `about(row)` gives the row's `holder`, its `security`, or both. */
export function filingsColumns(page, about = (row) => row) {
  function cell(row) {
    const { holder, security, accessions = row.accessions } = about(row);
    const title = [holder?.name, security && (security.issuer ?? security).display_name].filter(Boolean).join(", ");
    return filingsButton(page, title, { accessions }, security ? cusipsOf(security) : []);
  }
  return [{ title: "Accessions", value: (row) => row.accessions.join(" "), hidden: true }, { title: "Filings", cell }];
}

/** A table under its name, or nothing if it has no rows. */
export const titled = (name, columns, rows, options) =>
  rows.length > 0 && h("div.titled", {}, h("h3", {}, name), table(name, columns, rows, options));
