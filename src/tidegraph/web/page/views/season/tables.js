// The tables of each section of a season's report.
import { column, minor, money, number } from "../../columns/figures.js";
import { holderColumns, holderLink, nameOf, stockColumns, stockLink } from "../../columns/names.js";
import { h } from "../../dom.js";
import { count } from "../../format.js";
import { table } from "../../table.js";
import { filingsColumns } from "../ownership/filing.js";

const FIRST = 5;
const GROUP_CHANGES = { formed: "Formed", broke_up: "Broke up", merged: "Merged", gained: "Gained members" };
const holderOf = (row) => row.holder;
const stocks = (page, period) => stockColumns(page, period, { of: (row) => row.security, title: "Stock" });
const halves = (...tables) => tables.some(Boolean) && h("div.halves", {}, tables);
const some = (name, rows, total) => (total > rows.length ? `${name}: the largest ${count(rows.length)} of ${count(total)}` : name);

/** A table under its name, or nothing if it has no rows. */
const titled = (name, columns, rows, options) =>
  rows.length > 0 && h("div.titled", {}, h("h3", {}, name), table(name, columns, rows, options));

const moves = (page, { period }, name, rows, { holder = true, stock = true } = {}) =>
  titled(name, [
    ...(holder ? holderColumns(page, period, { of: holderOf }) : []),
    ...(stock ? stocks(page, period) : []),
    number("Shares", "shares", { minor: holder && stock }),
    money("Value", "value_usd"),
    ...filingsColumns(page),
  ], rows);

function filers(page, { period, filers }) {
  const list = (name, key, size, ...more) => titled(some(name, filers[key], filers[`${key}_count`]), [
    ...holderColumns(page, period),
    ...more,
    money(size, "value_usd"),
    ...filingsColumns(page, (holder) => ({ holder })),
  ], filers[key], { first: FIRST });
  const why = { title: "Why", value: (row) => row.reason, minor: true };
  return halves(
    list("Filed", "filed", "Book"), list("Not filed, or not loaded", "missing", "Book before"),
    list("Trades unknown", "uncompared", "Book", why), list("Reported by another filer", "elsewhere", "Book before", why));
}

const positions = (page, data) => [
  moves(page, data, "Largest new positions", data.new_positions),
  moves(page, data, "Largest exits", data.exits),
];

const byStock = (page, { period }, name, rows, ...figures) =>
  titled(name, [...stocks(page, period), ...figures, ...filingsColumns(page)], rows);

export function consensus(page, data, most) {
  const list = (name, rows) => byStock(page, data, name, rows.slice(0, most),
    number("Buyers", "buyers"), number("Sellers", "sellers"), minor("Net", "net_usd", "flow"));
  return halves(list("Consensus buys", data.consensus_buys), list("Consensus sales", data.consensus_sales));
}

export const mostHeld = (page, data) =>
  byStock(page, data, "Most widely held", data.most_held, number("Holders", "holders"), money("Value", "value_usd"));

function crowding(page, data) {
  const list = (name, rows) => byStock(page, data, name, rows,
    number("Came", "opened"), number("Left", "closed"), number("Holders now", "holders", { minor: true }));
  return [halves(list("More crowded", data.crowding_rose), list("Less crowded", data.crowding_fell)), mostHeld(page, data)];
}

const sectors = (page, { period, sectors }) =>
  titled("Trades by sector", [
    { title: "Sector", value: (row) => row.sector },
    money("Bought", "bought_usd", { minor: true }),
    money("Sold", "sold_usd", { minor: true }),
    column("Net", "net_usd", "flow"),
    {
      title: "A large trade",
      value: ({ example }) => example && `${example.name} ${example.relation} ${example.security.display_name}`,
      cell: ({ example }) => example && [holderLink(page, example, period), ` ${example.relation} `, stockLink(page, example.security, period)],
      minor: true,
    },
    ...filingsColumns(page, ({ example, sector }) => (example ? { ...example, holder: example } : { holder: { name: sector } })),
  ], sectors.filter(({ sector }) => sector));

function sellers(page, data) {
  const details = ({ holder, sales, purchases, absorbed }) =>
    h("details", {}, h("summary", {}, `The largest trades of ${holder.name}`), h("div.halves.more", {},
      moves(page, data, `Sold by ${holder.name}`, sales, { holder: false }),
      moves(page, data, `Bought by ${holder.name}`, purchases, { holder: false }),
      absorbed && moves(page, data, `Who bought ${nameOf(sales[0].security)} as ${holder.name} sold`, absorbed.buyers, { stock: false })));
  return [
    titled("Largest net sellers", [
      ...holderColumns(page, data.period, { of: holderOf }),
      money("Sold", "sold_usd", { minor: true }),
      money("Bought", "bought_usd", { minor: true }),
      column("Net", "net_usd", "flow"),
      money("Book", "book_usd", { minor: true }),
      ...filingsColumns(page),
    ], data.sellers),
    data.sellers.map(details),
  ];
}

const groups = (page, data) =>
  titled("Groups that changed", [
    {
      title: "Group around",
      value: (row) => row.largest.join("; "),
      cell: (row) => h("a", { href: page.href(["communities", row.community_id]) }, row.largest.slice(0, 2).join(" and ")),
    },
    { title: "Change", value: (row) => GROUP_CHANGES[row.change] },
    number("Members", "size"),
  ], data.groups, { first: FIRST });

function apart(page, { period, doubtful, first_reported, corporate_actions }) {
  const list = (name, rows, ...more) => titled(name, [
    ...holderColumns(page, period),
    ...stocks(page, period),
    number("Shares", "shares", { minor: true }),
    ...more,
    ...filingsColumns(page, (row) => ({ ...row, holder: row, caution: row.doubt && `Doubtful because ${row.reason}.` })),
  ], rows.map(({ count, largest }) => ({ ...largest, others: count - 1 })), { first: FIRST });
  return [
    list("Doubtful trades", doubtful,
      { title: "Doubtful because", value: (row) => row.reason, minor: true }, number("More like it", "others", { minor: true })),
    list("First reported at a listing", first_reported, number("More holders", "others", { minor: true })),
    titled("Corporate actions", [
      ...stocks(page, period),
      { title: "What happened", value: (row) => row.description },
      number("Holders before", "holders", { minor: true }),
      ...filingsColumns(page),
    ], corporate_actions, { first: FIRST }),
  ];
}

export const TABLES = { filers, positions, consensus, crowding, sectors, sellers, groups, apart };
