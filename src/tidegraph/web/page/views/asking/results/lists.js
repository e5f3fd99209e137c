// The tables of each kind of query but the screen: their titles, where their rows are, and their columns.
import { column, hidden, minor } from "../../../columns/figures.js";
import { cusipsOf, holderColumns, nodeLink, stockColumns, tickersIn } from "../../../columns/names.js";
import { changeColumn, onPhones, tradeColumns, valueColumn } from "../../../columns/positions.js";
import { h } from "../../../dom.js";
import { count, quarter } from "../../../format.js";
import { stockIn } from "../../ownership/classes.js";
import { filingsColumns } from "../../ownership/filing.js";
import { declaredColumns, ownerColumns } from "../../ownership/holders.js";
import { positionColumns, similarColumns } from "../../ownership/manager.js";
import { traderColumns, unknownColumns, withCautions } from "../../ownership/trades.js";
import { heldOnPhones } from "../../season/backtest.js";
import { joined } from "../plan/members.js";

const list = (title, field, columns, always = false) => ({ title, rowsIn: (data) => data[field], columns: columns.flat(), optional: !always });
const shares = (title = "Shares") => column(title, "shares", "shares");
/** These tables have the view's whole width, so they show the position on each side of a trade. */
const widened = (columns) => columns.map((one) => (tradeColumns.includes(one) && one.hidden ? { ...one, hidden: false, minor: true } : one));
const flows = [column("Net bought", "net_usd", "flow"), minor("Bought", "bought_usd", "usd"), minor("Sold", "sold_usd", "usd")];

const managers = (page, period) => column("Managers", ({ names }) => names.join(", "), "text", {
  cell: ({ names, node_ids }) => joined(names.map((name, index) => h("a", { href: page.href(["manager", node_ids[index]], { period }) }, name)), ", "),
});

const HISTORIES = {
  book: [valueColumn, column("Positions", "positions", "count"), ...flows.slice(1)],
  position: [shares(), changeColumn, minor("Value", "value_usd", "usd"), minor("Weight", "weight", "fraction")],
  security: [shares(), column("Holders", "holders", "count"), minor("Value", "value_usd", "usd"), ...flows.slice(1)],
};

export const LISTS = {
  rotation(page, data) {
    const traders = (title, field, side, always) =>
      ({ ...list(title, field, widened(traderColumns(page, data.period, stockIn(data), side)), always), rowsIn: (part) => withCautions(data, part[field]) });
    return [
      traders("Sellers", "sellers", "sold", true), traders("Buyers", "buyers", "bought", true),
      traders("Funds that sold", "fund_sellers", "sold"), traders("Funds that bought", "fund_buyers", "bought"),
      list("Trades unknown", "unknown", unknownColumns(page, data.period)),
    ];
  },
  holdings: (page, { period, resolved: [holder] }) => [list("Positions", "positions", positionColumns(page, period, holder), true)],
  changes: (page, { period, unknown, resolved: [holder] }) => Object.entries({ new: "New", added: "Added to", trimmed: "Trimmed", exited: "Exited" })
    .map(([field, title]) => list(title, field, [
      stockColumns(page, period, { below: (row) => onPhones(`${count(row.shares)} shares`) }), widened(tradeColumns), filingsColumns(page, (security) => ({ holder, security })),
    ], !unknown)),
  history: (page, { of, securities }) => [list("Quarters", "quarters", [
    column("Quarter", "period", "quarter"), HISTORIES[of], filingsColumns(page, (row) => ({ title: quarter(row.period), cusips: securities.flatMap(cusipsOf) })),
  ], true)],
  crowding: (page, { period, by }) => [list("Ranking", "rows", [
    // A row sums its issuer's share classes, so it leads to the issuer.
    by === "sector" ? column("Sector", "name") : stockColumns(page, period, { of: (row) => ({ node_id: row.node_id, summed: { name: row.display_name, tickers: tickersIn(row), cusips: row.cusips } }) }),
    column("Holders", "holders", "count"), column("Buyers", "buyers", "count"), column("Sellers", "sellers", "count"), minor("Held", "held_usd", "usd"), flows,
  ], true)],
  holders: (page, data) => [
    list("Managers", "holders", ownerColumns(page, data.period, stockIn(data)), true),
    list("Funds", "funds", ownerColumns(page, data.period, stockIn(data))),
    list("Large owners", "beneficial_owners", declaredColumns(page, data.period, stockIn(data))),
  ],
  flows: (page, { period, out_of }) => [list("Managers", "holders",
    [holderColumns(page, period), flows, out_of ? minor(`Net in ${out_of}`, "out_of_usd", "flow") : [], column("Trades", "trades", "count")], true)],
  similar: (page, { period }) => [list("Closest books", "matches", similarColumns(page, period), true)],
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
    list("Books copied", "quarters", [column("Book", "period", "quarter", { cell: (row) => [quarter(row.period), heldOnPhones(row)] }),
      minor("Bought on", "bought_on"), minor("Sold on", "sold_on"), column("Return", "return", "gain"),
      benchmark ? column(benchmark, "benchmark_return", "gain") : [], hidden("Why there is no return", "lacks"), filingsColumns(page, (row) => ({ title: quarter(row.period) }))], true),
    list("Books not copied", "skipped", [column("Book", "period", "quarter"), column("Why", "reason")]),
  ],
  shorts: () => [list("Short interest", "figures", [column("Stock", "name"), hidden("Ticker", "ticker"), column("Settled on", "settled_on"), shares("Shares short"),
    minor("Change", "change", "gain"), minor("Days to cover", "days_to_cover", "number")], true)],
};
