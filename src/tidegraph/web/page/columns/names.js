// The columns that name a holder or a security, and their links.
import { h } from "../dom.js";
import { plural } from "../format.js";
import { tag } from "../parts.js";
import { hidden } from "./figures.js";

const itself = (row) => row;

export const nodeLink = (page, node, period) => h("a", { href: page.hrefOf(node, period) }, node.display_name);

/** A screen's row does not say whether its holder is a manager or a fund. */
export const holderLink = (page, { kind, cik, node_id, name }, period) =>
  h("a", { href: kind ? page.hrefOf({ kind, key: cik }, period) : page.href(["manager", node_id], { period }) }, name);

// A stock is one security, or the sum of a company's: a screen's row then has `summed`, and a report's has `classes`.
const classesOf = (stock) => (stock.classes?.length ? stock.classes : [stock]);
export const cusipsOf = (stock) => stock.summed?.cusips ?? [...classesOf(stock).map(({ cusip }) => cusip).filter(Boolean), ...stock.former ?? []];

export function tickersIn(stock) {
  if (stock.summed) return stock.summed.tickers;
  return (stock.tickers?.length ? stock.tickers : classesOf(stock).map(({ ticker }) => ticker)).filter(Boolean).join(", ");
}

export function nameOf({ summed, issuer, classes = [], display_name, name }) {
  const together = classes.length > 1 ? `${display_name}, with ${plural(classes.length - 1, "more class", "more classes")}` : null;
  return summed?.name ?? issuer?.display_name ?? together ?? display_name ?? name;
}

/** A sum leads to just the classes that it adds up: one of them alone, or the whole company, would show another figure. */
export function stockLink(page, stock, period) {
  const node = stock.cusip ? `security:${cusipsOf(stock).join("+")}` : stock.node_id;
  const tickers = tickersIn(stock);
  return [h("a", { href: page.href(["security", node], { period }) }, nameOf(stock)), tickers ? h("span.muted.small", {}, ` ${tickers}`) : null];
}

/** `of(row)` is the row's holder, and `below(row)` is shown under its name. With no `period`, each row has its own. */
export function holderColumns(page, period, { of = itself, below } = {}) {
  const kindTag = ({ kind = "manager" }) => kind !== "manager" && [" ", tag(kind === "etf" ? "ETF" : kind)];
  return [
    { title: "Holder", value: (row) => of(row).name, cell: (row) => [holderLink(page, of(row), period ?? row.period), kindTag(of(row)), below?.(row)] },
    hidden("CIK", (row) => of(row).cik),
  ];
}

/** The same for a stock. */
export const stockColumns = (page, period, { of = itself, below, title = "Security" } = {}) => [
  { title, value: (row) => nameOf(of(row)), cell: (row) => [stockLink(page, of(row), period ?? row.period), below?.(row)] },
  hidden("Ticker", (row) => tickersIn(of(row))),
  hidden("CUSIP", (row) => cusipsOf(of(row)).join(", ")),
];
