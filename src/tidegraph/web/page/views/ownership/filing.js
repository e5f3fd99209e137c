import { h } from "../../dom.js";
import { count, dollars, quarter } from "../../format.js";
import { drawer } from "../../panels.js";
import { card, facts, footnote, heading, later, outside, table, tag } from "../../parts.js";
import { besidesShares, securityLink } from "./common.js";

const load = (page, accession, cusips) =>
  page.api.get(`/filings/${encodeURIComponent(accession)}`, { cusip: cusips.length === 1 ? cusips[0] : null });

const cover = (page, { filing, filer, form, filed_on, period, state, url }) =>
  facts({
    Filer: filer && h("a", { href: page.hrefOf(filer, period) }, filer.name),
    Form: form && [form, state && state !== "in force" && [" ", tag(state, "partial")]],
    Quarter: period && quarter(period),
    Filed: filed_on,
    Accession: h("a", { href: page.hrefOf(filing) }, filing.key),
    Original: url && outside(url, "Open on EDGAR"),
  });

const positions = (page, { rows, period }, options) =>
  table([
    ["Security", (row) => [securityLink(page, row, period), besidesShares(row)]],
    ["CUSIP", (row) => row.cusip, "minor"],
    ["Shares", (row) => count(row.shares), "number"],
    ["Value", (row) => dollars(row.value_usd), "number"],
  ], rows, options);

const figure = (number) => (number === null ? "" : count(number));

/** The rows that the positions above are summed from. */
const asFiled = (found, cusips, options) => {
  const rows = found.as_filed.filter(({ security }) => !cusips || cusips.includes(security));
  if (!rows.length) return found.as_filed_note && footnote(found.as_filed_note);
  const managers = (row) => h("span", { title: row.manager_names.join("; ") }, row.other_managers ?? "");
  const stated = (field, column) => (rows.some((row) => row[field] !== null) ? [column] : []);
  return [
    table([
      ["Filed row", (row) => row.number],
      ...(cusips?.length === 1 ? [] : [["Security", (row) => row.name ?? row.security]]),
      ...stated("title", ["Class", (row) => row.title ?? ""]),
      ["Amount", (row) => [count(row.amount), row.unit !== "shares" && ` ${row.unit}`, row.put_call && [" ", tag(row.put_call)]], "number"],
      [found.value_unit ? `Value (${found.value_unit})` : "Value", (row) => figure(row.value), "number"],
      ...stated("discretion", ["Discretion", (row) => row.discretion ?? ""]),
      ...stated("other_managers", ["Other managers", managers]),
      ...["sole", "shared", "none"].flatMap((kind) =>
        stated(`voting_${kind}`, [`Votes: ${kind}`, (row) => figure(row[`voting_${kind}`]), "number"])),
    ], rows, options),
    found.as_filed_truncated && footnote("Only the rows of the largest positions are listed."),
  ];
};

export async function filing(page) {
  const found = await load(page, page.subject, []);
  return [
    heading(found.filing.name, "A filing, and the positions that it reports"),
    h("div.with-side", {},
      card("Positions", "A security's rows are summed",
        positions(page, found, { first: 50, none: "No position in the graph rests on this filing." }),
        found.truncated && footnote("Only the largest are listed.")),
      card("Cover", null, cover(page, found))),
    (found.as_filed.length > 0 || found.as_filed_note) && card("Rows as filed", null, asFiled(found, null, { first: 50 })),
  ];
}

/** Each filing's cover, and its rows for `cusips`: the evidence behind a position or a trade. */
export const filingRows = (page, accessions, cusips) =>
  later(async () => {
    const filings = await Promise.all(accessions.map((accession) => load(page, accession, cusips)));
    return filings.sort((a, b) => String(b.period).localeCompare(a.period) || String(a.filed_on).localeCompare(b.filed_on)).map((found) =>
      card(null, null, h("div.stack.tight", {},
        cover(page, found),
        cusips.length > 0 && positions(page, { ...found, rows: found.rows.filter(({ cusip }) => cusips.includes(cusip)) },
          { none: "This filing has no row for the security." }),
        cusips.length > 0 && asFiled(found, cusips))));
  });

export const openFilings = (page, title, { accessions }, cusips) => drawer(title, filingRows(page, accessions, cusips));

export const filingsButton = (page, title, row, cusips) =>
  row.accessions.length > 0 &&
  h("button.link", { onclick: () => openFilings(page, title, row, cusips), "aria-label": `Filings: ${title}` }, "Filings");
