// A filing's page, and the panel that shows the filings behind a figure.
import { hidden } from "../../columns/figures.js";
import { cusipsOf, nameOf } from "../../columns/names.js";
import { h } from "../../dom.js";
import { plural, quarter } from "../../format.js";
import { ofSameGraph } from "../../page.js";
import { drawer } from "../../panels.js";
import { card, facts, heading, later, notices, outside, tag } from "../../parts.js";
import { filedTable } from "./filed.js";

const [FIRST_POSITIONS, MOST_POSITIONS] = [100, 2000];
const NO_ROW = "This filing has no row for the security.";
const STATES = {
  superseded: "Another filing has replaced this one, so its rows are in no position and no total",
  notice: "A notice that another manager reports this filer's holdings",
  "no table": "Only this filing's cover is loaded",
};

function load(page, accession, cusips, limit, offset = 0) {
  const query = new URLSearchParams([["limit", limit], ["offset", offset], ...cusips.map((cusip) => ["cusip", cusip])]);
  return page.api.get(`/filings/${encodeURIComponent(accession)}?${query}`);
}

async function withEveryRow(page, found) {
  while (found.next_offset != null) {
    const more = ofSameGraph(found, await load(page, found.filing.key, [], MOST_POSITIONS, found.next_offset));
    found = { ...more, rows: found.rows.concat(more.rows), as_filed: found.as_filed.concat(more.as_filed) };
  }
  return found;
}

const cover = (page, { filing, filer, form, filed_on, period, state, url }, href) =>
  facts({
    Filer: filer && h("a", { href: page.hrefOf(filer, period) }, filer.name),
    Form: form && [form, state && state !== "in force" && [" ", tag(state, "partial")]],
    Quarter: period && quarter(period),
    Filed: filed_on,
    Accession: href ? h("a", { href }, filing.key) : filing.key,
    Original: url && outside(url, "Open on EDGAR"),
  });

export async function filing(page) {
  const { cusip } = page.query;
  const found = await load(page, page.subject, cusip ? [cusip] : [], FIRST_POSITIONS);
  const all = found.position_count ? `Show all ${plural(found.position_count, "position")}` : "Show the whole filing";
  return [
    heading(found.filing.name, STATES[found.state] ?? `A filing of ${plural(found.position_count, "position")}`),
    card("Cover", null, h("div.cover", {}, cover(page, found))),
    card(cusip ? `Rows for ${found.rows[0]?.display_name ?? cusip}` : "Positions", "Each sum, and under it the rows as filed",
      filedTable(page, "Positions", found, {
        whole: found.truncated ? withEveryRow(page, found) : null,
        none: cusip ? NO_ROW : "No position rests on this filing.",
      }),
      cusip && h("div.more", {}, h("a", { href: page.with({ cusip: null }) }, all))),
  ];
}

/** The splits between the first filing and the last, which make their share counts differ with no trade. */
function splitsBetween(filings) {
  const periods = filings.map(({ period }) => period).filter(Boolean).sort();
  const splits = filings.flatMap(({ rows }) => rows.flatMap((row) => row.splits))
    .filter(({ period }) => period > periods[0] && period <= periods.at(-1));
  const explained = ({ description }) =>
    `${description} A filing from before it counts the old shares, and one from after it the new. Trades are counted in the new.`;
  return notices([...new Set(splits.map(explained))].map((message) => ({ message })));
}

/** Each filing's cover, and its rows for `cusips`: the evidence behind a position or a trade. */
export const filingRows = (page, accessions, cusips) =>
  later(async () => {
    const filings = await Promise.all(accessions.map((accession) => load(page, accession, cusips, cusips.length || 1)));
    filings.sort((a, b) => String(b.period).localeCompare(a.period) || String(a.filed_on).localeCompare(b.filed_on));
    return [
      cusips.length > 0 && splitsBetween(filings),
      filings.map((found) => card(null, null, h("div.stack.tight", {},
        cover(page, found, page.href(["filing", found.filing.key], { cusip: found.rows.length === 1 && cusips.length ? found.rows[0].cusip : null })),
        cusips.length > 0 && filedTable(page, `Rows of ${found.filing.key}`, found, { brief: true, none: NO_ROW })))),
    ];
  });

/** `caution` is said above the filings. */
export const openFilings = (page, title, { accessions }, cusips, caution) =>
  drawer(title, notices(caution ? [{ message: caution }] : []), filingRows(page, accessions, cusips));

export const filingsButton = (page, title, row, cusips, caution) =>
  row.accessions.length > 0 &&
  h("button.link", { onclick: () => openFilings(page, title, row, cusips, caution), "aria-label": `Filings: ${title}` }, "Filings");

/**
 * A table's button for each row's filings, and their accessions for its export. `about(row)` gives the row's `holder`, its
 * `security` or both, and any `caution` about it. It gives a `title`, `cusips` or `accessions` where those don't follow.
 */
export function filingsColumns(page, about = (row) => row) {
  function cell(row) {
    const { holder, security, title, cusips, caution, accessions = row.accessions } = about(row);
    const named = [holder?.name, security && nameOf(security)].filter(Boolean).join(", ");
    return filingsButton(page, title ?? named, { accessions }, cusips ?? (security ? cusipsOf(security) : []), caution);
  }
  return [hidden("Accessions", (row) => row.accessions.join(" ")), { title: "Filings", number: true, cell }];
}
