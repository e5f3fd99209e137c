// What a watchlist's members did in a quarter.
import { column, minor, money, number } from "../../columns/figures.js";
import { holderColumns, stockColumns } from "../../columns/names.js";
import { h } from "../../dom.js";
import { quarter } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { card, later } from "../../parts.js";
import { table } from "../../table.js";
import { caveats, setApart } from "../ownership/common.js";
import { filingsColumns } from "../ownership/filing.js";

const DEEDS = { new: "New", added: "Added", trimmed: "Trimmed", exited: "Exited" };
const TRADES = { where: ["traded"], measures: ["traded_usd", "net_usd", "change", ...Object.keys(DEEDS)] };
const holderOf = ({ holder, holder_id, cik }) => ({ name: holder, node_id: holder_id, cik });
const securityOf = ({ security, security_id, ...row }) => ({ ...row, name: security, node_id: security_id });
const deedOf = (row) => DEEDS[Object.keys(DEEDS).find((flag) => row[flag])];

export function activity(page, { holders, securities }) {
  const [managers, stocks] = [holders, securities].map((members) => members.flatMap(({ keys }) => keys));
  if (!page.about.periods.length || !(managers.length || stocks.length)) return null;
  return later(async () => {
    const period = page.query.period ?? await latestQuarter(page);
    const change = () => quarterChoice(page.about.periods, period, (period) => page.go(page.with({ period })));
    const part = (title, ...asked) => card(`${title} in ${quarter(period)}`, change(), later(() => traded(page, period, ...asked)));
    return [
      managers.length > 0 && part("What its managers did", { holders: managers }, byManager(page, period)),
      stocks.length > 0 && part("Who traded its securities", { securities: stocks }, bySecurity(page, period)),
    ];
  });
}

/** The last in which managers report. A fund's snapshot may be later. */
const latestQuarter = async (page) => (await page.graph("screen", { screen: { group_by: [], measures: ["holders"] } })).data.period;

const byManager = (page, period) => ({
  name: "Managers",
  screen: { group_by: ["holder"], measures: ["value_usd", "bought_usd", "sold_usd", "net_usd"] },
  columns: [
    ...holderColumns(page, period, { of: holderOf }),
    money("Holds", "value_usd"),
    money("Bought", "bought_usd", { minor: true }),
    money("Sold", "sold_usd", { minor: true }),
    column("Net", "net_usd", "flow"),
    ...filingsColumns(page, (row) => ({ holder: holderOf(row) })),
  ],
});

const bySecurity = (page, period) => ({
  name: "Securities",
  screen: { group_by: ["security"], measures: ["holders", "buyers", "sellers", "net_usd"] },
  columns: [
    ...stockColumns(page, period, { of: securityOf, title: "Stock" }),
    number("Holders", "holders", { minor: true }),
    number("Buyers", "buyers"),
    number("Sellers", "sellers"),
    column("Net", "net_usd", "flow"),
  ],
});

async function traded(page, period, whose, summary) {
  const run = (screen) => page.everyRow("screen", { period, screen: { ...whose, ...screen } }, ["rows"]);
  let totals, trades;
  try {
    [totals, trades] = await Promise.all([run(summary.screen), run(TRADES)]);
  } catch (error) {
    // That nobody on the list has filed yet is an answer, and no failure.
    if (error.code === "not_found") return h("p.muted", {}, error.message);
    throw error;
  }
  const notes = [...totals.data.notes, ...trades.data.notes];
  return h("div.stack", {},
    table(`${summary.name} in sum`, summary.columns, totals.data.rows, { none: "Nothing is reported for this quarter." }),
    h("div.titled", {}, h("h3", {}, "Trades, largest first"), table(`Trades of the list's ${summary.name.toLowerCase()}`, [
      ...holderColumns(page, period, { of: holderOf }),
      ...stockColumns(page, period, { of: securityOf, title: "Stock" }),
      { title: "Trade", value: deedOf, minor: true },
      minor("Shares", "change", "change"),
      column("Value", "net_usd", "flow"),
      ...filingsColumns(page, (row) => ({ holder: holderOf(row), security: securityOf(row) })),
    ], trades.data.rows, { first: 10, none: "No trade is known." })),
    caveats({ warnings: trades.warnings, data: { notes } }),
    setApart(page, trades.data));
}
