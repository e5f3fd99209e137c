// The tables of a screen.
import { FORMATS, column, hidden } from "../../../columns/figures.js";
import { cusipsOf, holderLink, nameOf, stockLink, tickersIn } from "../../../columns/names.js";
import { plural, quarter } from "../../../format.js";
import { filingsColumns } from "../../ownership/filing.js";

const ONLY_EXPORTED = { cik: "cik", ticker: tickersIn, cusip: (row) => cusipsOf(row).join(", ") };

function columnsOf(page, { columns, period }) {
  const periodOf = (row) => row.quarter ?? period;
  const links = {
    holder: { cell: (row) => holderLink(page, { node_id: row.holder_id, name: row.holder }, periodOf(row)) },
    security: { value: nameOf, cell: (row) => stockLink(page, row, periodOf(row)) },
  };
  const own = columns.map(({ name, title, unit }) =>
    (name in ONLY_EXPORTED ? hidden(title, ONLY_EXPORTED[name]) : column(title, name, name === "action" ? "note" : unit, links[name])));
  const title = (row) => [row.holder, nameOf(row), row.sector, row.industry, row.quarter && quarter(row.quarter)].filter(Boolean).join(", ") || "All together";
  return [...own, ...filingsColumns(page, (row) => ({ title: title(row), cusips: row.cusips.length ? row.cusips : cusipsOf(row) }))];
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
