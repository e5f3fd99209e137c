// The tables of a screen.
import { h } from "../../../dom.js";
import { plural, quarter } from "../../../format.js";
import { securityLink } from "../../ownership/common.js";
import { FORMATS, column, filings, hidden } from "./columns.js";

const ONLY_EXPORTED = ["cik", "ticker", "cusip"];

const nameOf = (row) => row.summed?.name ?? row.display_name;

/** A row that sums a company's classes leads to the company. */
function stockLink(page, row, period) {
  const { name, tickers, issuer_cik } = row.summed ?? {};
  if (!name) return securityLink(page, row, period);
  return securityLink(page, { name, ticker: tickers, ...(issuer_cik ? { node_id: `issuer:${issuer_cik}` } : { cusip: row.cusip }) }, period);
}

function columnsOf(page, { columns, period }) {
  const periodOf = (row) => row.quarter ?? period;
  const links = {
    holder: { cell: (row) => h("a", { href: page.href(["manager", row.holder_id], { period: periodOf(row) }) }, row.holder) },
    security: { value: nameOf, cell: (row) => stockLink(page, row, periodOf(row)) },
  };
  const own = columns.map(({ name, title, unit }) =>
    (ONLY_EXPORTED.includes(name) ? hidden(title, name) : column(title, name, name === "action" ? "note" : unit, links[name])));
  const title = (row) => [row.holder, nameOf(row), row.sector, row.industry, row.quarter && quarter(row.quarter)].filter(Boolean).join(", ") || "All together";
  return [...own, ...filings(page, title, (row) => (row.cusips.length ? row.cusips : [row.cusip].filter(Boolean)))];
}

function totalsOf({ totals, columns }, withSums) {
  if (!totals) return null;
  const sums = columns.filter(({ name }) => withSums && totals[name] != null).map(({ name, title, unit }) => `${title.toLowerCase()} ${FORMATS[unit](totals[name])}`);
  return `In all: ${[plural(totals.row_count ?? 0, "row"), ...sums].join(", ")}`;
}

export const screenLists = (page, data, plan) =>
  [data, ...data.further].map((rows, index) => {
    const screen = index ? plan.further[index - 1] : plan.screen;
    return {
      title: index ? `Rows of screen ${index + 1}` : "Rows",
      note: [index > 0 && quarter(rows.period), totalsOf(rows, screen.totals)].filter(Boolean).join(" · "),
      rowsIn: (result) => (index ? result.further[index - 1] : result).rows,
      columns: columnsOf(page, rows),
      none: "No row meets it.",
      footnote: "“Filings” opens those of the three positions that add most to a row.",
      apart: index > 0 && rows,
    };
  });
