// What the views of securities, managers and filings share.
import { holderColumns, stockColumns, stockLink } from "../../columns/names.js";
import { aside, onPhones, sharesColumn, valueColumn } from "../../columns/positions.js";
import { h } from "../../dom.js";
import { count, plural, quarter } from "../../format.js";
import { ofSameGraph } from "../../page.js";
import { card, notices } from "../../parts.js";
import { table } from "../../table.js";
import { filingsColumns } from "./filing.js";

const FIRST_ROWS = 100;
export const APART = ["doubtful", "first_reported"];

/**
 * The first rows of a query, to draw at once. Its `rest(pick)` is for a table: if the `lists` were cut, a promise of
 * what `pick` makes of the whole data, which is fetched once.
 */
export async function firstRows(page, kind, fields, lists) {
  const result = await page.graph(kind, { ...fields, limit: FIRST_ROWS });
  let whole;
  const rest = (pick) => (result.data.truncated ? (whole ??= page.everyRow(kind, fields, lists)).then((all) => pick(ofSameGraph(result, all).data)) : null);
  return { ...result, warnings: result.warnings.filter(({ code }) => code !== "truncated"), rest };
}

/** A table of what `pick` makes of the data that `firstRows` gave. */
export const tableOf = (name, columns, { data, rest }, pick, options) =>
  h("div.ownership", {}, table(name, columns, pick(data), { rest: rest?.(pick), file: fileName(name, data), ...options }));

const fileName = (name, { resolved, period }) => [resolved?.[0]?.display_name, period, name].filter(Boolean).join(" ");

/** Doubtful trades and first reports, which no figure or chart counts. */
export function setApart(page, data, rest) {
  const seems = (row) => (row.doubt ? `seems to have ${row.relation}` : "first reported");
  const said = (row) => `${row.name} ${seems(row)} ${count(row.shares)} shares of ${row.security.display_name} in ${quarter(row.period)}`;
  const why = (row) => (row.doubt ? `Doubtful because ${row.reason}.` : "It may have been held before it was listed.");
  const columns = [
    ...holderColumns(page, null, { below: (row) => [
      onPhones(stockLink(page, row.security, row.period)),
      row.doubt && aside(`Seems to have ${row.relation}. ${why(row)}`),
    ] }),
    ...stockColumns(page, null, { of: (row) => row.security }).map((column) => ({ ...column, minor: true })),
    { ...sharesColumn, minor: false },
    { ...valueColumn, minor: true },
    { title: "Seems to have", hidden: true, value: (row) => row.doubt && row.relation },
    { title: "Reason", hidden: true, value: (row) => row.reason },
    ...filingsColumns(page, (row) => ({ title: said(row), security: row.security, caution: why(row) })),
  ];

  function list(title, field) {
    const total = data[`${field}_count`];
    const cut = !rest && total > data[field].length ? `; the ${count(data[field].length)} largest are listed` : "";
    return total > 0 && card(title, `${count(total)} in no total, ranking or chart${cut}`,
      tableOf(title, columns, { data, rest }, (all) => all[field], { first: 5 }));
  }

  return [list("First reported, and may have been held before", "first_reported"), list("Doubtful trades", "doubtful")];
}

/** The warnings and notes of one result or several, each once. */
export const caveats = (...results) =>
  notices([...new Set(results.flatMap(({ warnings, data }) => [...warnings.map(({ message }) => message), ...data.notes]))]
    .map((message) => ({ message })));

export function coverageNote({ coverage }) {
  if (!coverage) return null;
  const missing = coverage.books_missing ? `; ${count(coverage.books_missing)} more with a book missing` : "";
  return `${plural(coverage.managers_compared, "manager")} compared${missing}`;
}

export function corporateActions(page, result) {
  // A split comes again with each page of a query's rows.
  const once = ({ corporate_actions }) => [...new Map(corporate_actions.map((row) => [row.description, row])).values()];
  return result.data.corporate_actions.length > 0 && card("Corporate actions", "Not counted as trades", tableOf("Corporate actions", [
    { title: "What happened", value: (row) => row.description },
    { title: "CUSIP", hidden: true, value: (row) => row.cusip },
    { title: "Shares", hidden: true, number: true, value: (row) => row.shares },
    ...filingsColumns(page, (row) => ({ title: `${row.holder} in ${row.display_name}`, security: row, caution: row.description })),
  ], result, once, { first: 5 }));
}
