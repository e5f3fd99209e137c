// A season's report: on today's data, or as it was stored.
import { withQuery } from "../../api.js";
import { h } from "../../dom.js";
import { saveFile } from "../../files.js";
import { moment, quarter } from "../../format.js";
import { action, choice, quarterChoice } from "../../forms.js";
import { card, empty, failure, footnote, heading, later, tag } from "../../parts.js";
import { table } from "../../table.js";
import { seasonFigures, told } from "./headline.js";
import { TABLES } from "./tables.js";

const FORMATS = { html: "HTML", md: "Markdown" };
const SHORT_NAMES = {
  filers: "Who has filed", positions: "New and exited", consensus: "Consensus", crowding: "Crowding", sectors: "Sectors",
  sellers: "Largest sellers", groups: "Groups", apart: "Kept apart", basis: "Basis",
};
const MOST_STORED = 1000;

const titleOf = ({ title, data }) => title.replace(data.period, quarter(data.period));

export function report(page) {
  if (page.subject) return stored(page);
  if (page.about.periods.length) return current(page);
  return [heading("Season"), empty("No filings yet", "A season's report is written from the holdings in 13F filings.")];
}

async function current(page) {
  const { period, watchlist } = page.query;
  const [lists, { season, error }] = await Promise.all([
    page.api.get("/watchlists"),
    page.api.get("/season", { period, watchlist }).then((season) => ({ season }), (error) => ({ error })),
  ]);
  const shown = season?.data.period ?? page.about.periods.find((one) => one === period) ?? page.about.periods.at(-1);
  const names = lists.map(({ name }) => name);
  const chosen = names.find((name) => name.toLowerCase() === watchlist?.toLowerCase()) ?? watchlist;
  const whose = [...new Set([...names, chosen].filter(Boolean))].map((name) => [name, name]);
  const choices = [
    whose.length > 0 && choice("Whose", [["", "All holders"], ...whose], chosen ?? "", (watchlist) => page.go(page.with({ watchlist }))),
    quarterChoice(page.about.periods, shown, (period) => page.go(page.with({ period }))),
  ];
  if (error) return [heading("Filing season", null, choices), failure(error, page.reload), storedReports(page)];

  async function keep() {
    const { explanation_id } = await page.api.post("/reports", { period: shown, holders: watchlist && [`watchlist:${watchlist}`] });
    page.go(page.href(["season", explanation_id]));
  }

  return [
    heading(titleOf(season), "From the filings that are loaded now", choices,
      exportButtons(page, season, "/season/export", { period: shown, watchlist }), action("Keep a copy", keep)),
    sections(page, season),
    storedReports(page),
  ];
}

async function stored(page) {
  const path = `/reports/${encodeURIComponent(page.subject)}`;
  const season = await page.api.get(`${path}/parts`);
  const { period, holder_titles, security_titles } = season.data;
  const titles = [...holder_titles, ...security_titles];
  const watchlist = titles.length === 1 ? (await page.api.get("/watchlists")).find(({ name }) => name === titles[0])?.name : null;
  return [
    heading([titleOf(season), tag("Kept copy")], null, exportButtons(page, season, `${path}/export`)),
    h("p.notices", {}, `These are the figures of ${moment(season.written_at)}. Nothing that was loaded or corrected since is in them. `,
      page.about.periods.includes(period) && h("a", { href: page.href(["season"], { period, watchlist }) }, `See ${quarter(period)} as it stands now`)),
    sections(page, season),
    storedReports(page),
  ];
}

const exportButtons = (page, { data }, path, query) =>
  Object.entries(FORMATS).map(([format, name]) => action(`Save as ${name}`, async () =>
    saveFile(`season-${data.period}.${format}`, await page.api.file(withQuery(path, { ...query, format })))));

function sections(page, season) {
  const parts = season.parts.filter(({ name }) => name !== "lead");
  const cards = parts.map(({ name, heading }) =>
    card(heading, null, h("div.stack", {}, told(page, season, name), TABLES[name]?.(page, season.data)),
      ["consensus", "crowding"].includes(name) && !season.data.omitted[name] && footnote("A row's filings are those of its three largest trades.")));
  const jump = (section) => () => {
    Object.assign(section, { tabIndex: -1 }).focus({ preventScroll: true });
    section.scrollIntoView();
  };
  return [
    seasonFigures(season.data),
    card("What stands out", null, told(page, season, "lead", "large")),
    h("nav.row.sections", { "aria-label": "Sections" }, parts.map(({ name, heading }, place) =>
      h("button.small", { onclick: jump(cards[place]) }, SHORT_NAMES[name] ?? heading))),
    cards,
  ];
}

const storedReports = (page) =>
  card("Earlier reports", "Each with the figures that it had when it was kept", later(async () =>
    table("Earlier reports", [
      {
        title: "Report",
        value: (row) => row.title,
        cell: (row) => h("a", { href: page.href(["season", row.explanation_id]) }, titleOf({ title: row.title, data: row })),
      },
      { title: "Written", value: (row) => row.created_at, format: moment },
      { title: "Kept", value: (row) => (row.by_refresh ? "when the quarter was loaded" : "on request"), minor: true },
    ], await page.api.get("/reports", { limit: MOST_STORED }), { first: 5, none: "No report has been kept yet." })));
