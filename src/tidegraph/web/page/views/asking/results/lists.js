// The tables of each kind of query but the screen: their titles, where their rows are, and their columns.
import { h } from "../../../dom.js";
import { quarter } from "../../../format.js";
import { holderColumns, securityColumns } from "../../ownership/columns.js";
import { joined } from "../plan/members.js";
import { column, filings, hidden, minor, nodeLink } from "./columns.js";

const list = (title, field, columns, always = false) => ({ title, rowsIn: (data) => data[field], columns: columns.flat(), optional: !always });
const shares = (title = "Shares") => column(title, "shares", "shares");
const value = column("Value", "value_usd", "usd");
const trade = [shares(), value, minor("Held before", "shares_before", "shares"), minor("Held after", "shares_after", "shares")];
const changed = column("Change", "change", "change", { minor: true });
const stake = [minor("Shares", "shares", "shares"), value, column("Weight", "weight", "fraction"), changed];
const options = (rows) => [["Puts on", "put_shares"], ["Calls on", "call_shares"], ["Principal", "principal"]]
  .filter(([, field]) => rows.some((row) => row[field])).map(([title, field]) => minor(title, field, "shares"));
const flows = [column("Net bought", "net_usd", "flow"), minor("Bought", "bought_usd", "usd"), minor("Sold", "sold_usd", "usd")];
const tickers = (rows) => rows.map((one) => one.ticker ?? one.display_name).join(", ");

const managers = (page, period) => column("Managers", ({ names }) => names.join(", "), "text", {
  cell: ({ names, node_ids }) => joined(names.map((name, index) => h("a", { href: page.href(["manager", node_ids[index]], { period }) }, name)), ", "),
});

const HISTORIES = {
  book: [value, column("Positions", "positions", "count"), ...flows.slice(1)],
  position: [shares(), column("Change", "change", "change"), minor("Value", "value_usd", "usd"), minor("Weight", "weight", "fraction")],
  security: [shares(), column("Holders", "holders", "count"), minor("Value", "value_usd", "usd"), ...flows.slice(1)],
};

export const LISTS = {
  rotation(page, { period }) {
    const traders = [holderColumns(page, period), trade, filings(page)];
    return [
      list("Sellers", "sellers", traders, true), list("Buyers", "buyers", traders, true),
      list("Funds that sold", "fund_sellers", traders), list("Funds that bought", "fund_buyers", traders),
      list("Trades unknown", "unknown", [holderColumns(page, period), column("Why", "reason"), minor("Shares in the one book", "shares", "shares")]),
    ];
  },
  holdings: (page, { period, positions }) => [list("Positions", "positions", [securityColumns(page, period), stake, options(positions), filings(page)], true)],
  changes: (page, { period, unknown }) => Object.entries({ new: "New", added: "Added to", trimmed: "Trimmed", exited: "Exited" })
    .map(([field, title]) => list(title, field, [securityColumns(page, period), trade, filings(page)], !unknown)),
  history: (page, { of, securities }) => [list("Quarters", "quarters",
    [column("Quarter", "period", "quarter"), HISTORIES[of], filings(page, (row) => quarter(row.period), () => securities.map(({ cusip }) => cusip))], true)],
  crowding: (page, { period, by }) => [list("Ranking", "rows", [
    // A row sums its issuer's share classes, so it leads to the issuer.
    by === "sector" ? column("Sector", "name") : securityColumns(page, period, null, (row) => ({ ...row, cusip: null })),
    column("Holders", "holders", "count"), column("Buyers", "buyers", "count"), column("Sellers", "sellers", "count"), minor("Held", "held_usd", "usd"), flows,
  ], true)],
  holders: (page, { period, holders, funds }) => [
    list("Managers", "holders", [holderColumns(page, period), stake, options(holders), filings(page)], true),
    list("Funds", "funds", [holderColumns(page, period), stake, options(funds), filings(page)]),
    list("Large owners", "beneficial_owners", [holderColumns(page, period), shares(), column("Percent of the class", "percent", "number"), minor("As of", "asof")]),
  ],
  flows: (page, { period, out_of }) => [list("Managers", "holders",
    [holderColumns(page, period), flows, out_of ? minor(`Net in ${out_of}`, "out_of_usd", "flow") : [], column("Trades", "trades", "count")], true)],
  similar: (page, { period }) => [list("Closest books", "matches",
    [holderColumns(page, period), column("Overlap", "overlap", "fraction"), column("Shared", "shared_count", "count"), minor("Led by", (row) => tickers(row.shared.slice(0, 5)))], true)],
  coordination: (page, { period }) => [
    list("Pairs", "pairs", [managers(page, period), column("Shared trades", "shared_count", "count"), minor("By chance", "expected", "number"),
      column("p-value", "p_value", "number", { format: (p) => p.toPrecision(2) })], true),
    list("Groups", "groups", [managers(page, period)]),
  ],
  neighborhood(page, { period, nodes }) {
    const byId = new Map(nodes.map((node) => [node.node_id, node]));
    const end = (title, field) => column(title, (edge) => byId.get(edge[field]).display_name, "text", { cell: (edge) => nodeLink(page, byId.get(edge[field]), period) });
    return [list("Links", "edges", [end("From", "src"), column("Relation", ({ relation }) => relation.replaceAll("_", " ")), end("To", "dst"), minor("Weight", "weight", "number")], true)];
  },
  paths: (page, { period }) => [list("Paths", "paths", [
    column("Path", ({ nodes }) => nodes.map((node) => node.display_name).join(" → "), "text", { cell: ({ nodes }) => joined(nodes.map((node) => nodeLink(page, node, period)), " → ") }),
    column("Strength", "weight", "number"),
  ], true)],
  central: (page, { period }) => [list("Ranking", "nodes",
    [column("Name", "display_name", "text", { cell: (node) => nodeLink(page, node, period) }), column("PageRank", "pagerank", "number")], true)],
  backtest: (page, { benchmark }) => [
    list("Books copied", "quarters", [column("Book", "period", "quarter"), minor("Bought on", "bought_on"), minor("Sold on", "sold_on"), column("Return", "return", "gain"),
      benchmark ? column(benchmark, "benchmark_return", "gain") : [], hidden("Why there is no return", "lacks"), filings(page, (row) => quarter(row.period))], true),
    list("Books not copied", "skipped", [column("Book", "period", "quarter"), column("Why", "reason")]),
  ],
  shorts: () => [list("Short interest", "figures", [column("Stock", "name"), hidden("Ticker", "ticker"), column("Settled on", "settled_on"), shares("Shares short"),
    minor("Change", "change", "gain"), minor("Days to cover", "days_to_cover", "number")], true)],
};
