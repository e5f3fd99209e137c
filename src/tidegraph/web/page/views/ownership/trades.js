// A security's trades in one quarter: the totals, the chart and the tables.
import { rotationChart } from "../../charts/rotation.js";
import { column, hidden, number } from "../../columns/figures.js";
import { holderColumns } from "../../columns/names.js";
import { aside, marked, onPhones, tradeColumns } from "../../columns/positions.js";
import { h } from "../../dom.js";
import { compact, count, dollars, plural, signed, span } from "../../format.js";
import { card, empty, figures, footnote, tone } from "../../parts.js";
import { classesIn, classesInBrief, tickersOf } from "./classes.js";
import { APART, caveats, coverageNote, tableOf } from "./common.js";
import { filingsColumns, openFilings } from "./filing.js";

export const LISTS = ["sellers", "buyers", "fund_sellers", "fund_buyers", "unknown", "corporate_actions", ...APART];

const traded = (row, side, stock) =>
  `${row.name} ${side} ${count(row.shares)} shares of ${stock.name}${classesIn(stock, row) ? ` (${classesIn(stock, row)})` : ""}`;

/** A holder with a sure trade in one class may have a doubtful one in another. */
function otherClassCaution({ doubtful }, { cik }) {
  const own = doubtful.filter((row) => row.cik === cik);
  return own.map((row) => `Its trade in ${row.security.ticker ?? row.security.cusip} is left out, as doubtful because ${row.reason}.`).join(" ");
}

/** Shares of classes that differ in price can't be added up, or drawn to one scale. */
const isInDollars = ({ sold, bought }) => [sold, bought].some((total) => total.shares == null || Boolean(total.shares_of));

function totals(data, stock) {
  const { sellers, buyers, sold, bought, net_shares, net_usd, unchanged } = data;
  const inDollars = isInDollars(data);
  const shares = (text) => `${text} shares${sold.shares_of ? ` of ${sold.shares_of}` : ""}`;
  const sized = (label, tone, [inShares, value], note) => ({
    label, tone, value: inDollars ? value : shares(inShares), note: [inDollars ? sold.shares != null && shares(inShares) : value, note].filter(Boolean).join(" · "),
  });
  const side = (label, total, who) => sized(label, label.toLowerCase(), [compact(total.shares), dollars(total.value_usd)], plural(total.count, who));
  const [largest] = [...sellers, ...buyers].sort((a, b) => b.value_usd - a.value_usd || b.shares - a.shares);
  return figures(
    side("Sold", sold, "seller"),
    side("Bought", bought, "buyer"),
    sized("Net", tone(inDollars ? net_usd : net_shares), [signed(compact, net_shares), signed(dollars, net_usd)], `${plural(unchanged, "holder")} did not trade`),
    largest && {
      label: "Largest trade", value: count(largest.shares),
      note: `${classesIn(stock, largest) || "shares"} ${sellers.includes(largest) ? "sold" : "bought"} by ${largest.name}`,
    });
}

export const hasTrades = ({ sold, bought }) => sold.count + bought.count > 0;

export function rotationCard(page, data, stock) {
  const { sold, bought } = data;
  const rowsOf = Map.groupBy([...data.sellers, ...data.buyers], ({ cik }) => cik);
  const [sellers, buyers] = [data.sellers, data.buyers].map((rows) =>
    rows.map((row) => ({ ...row, which: rowsOf.get(row.cik).length > 1 && classesInBrief(stock, row) })));
  const inDollars = isInDollars(data);
  return card(`Rotation in ${span(data)}`, [inDollars ? "Dollars" : "Shares, split-adjusted", coverageNote(data)].filter(Boolean).join(" · "),
    hasTrades(data) ? [
      rotationChart({
        label: tickersOf(stock).join(", ") || stock.name, sellers, buyers, sold, bought, field: inDollars ? "value_usd" : "shares",
        onChoose: (row, side) => openFilings(page, traded(row, side, stock), row, row.cusips, otherClassCaution(data, row)),
      }),
      footnote("Choose a holder for its filings. They show what each holder changed, not who traded with whom, or why."),
    ] : empty(data.doubtful_count + data.first_reported_count ? "No sure trade is known" : "No holder in this collection traded it"));
}

export function summary(page, result, stock) {
  const { data } = result;
  if (!hasTrades(data) && !data.coverage?.managers_compared) {
    return [caveats(result), card(null, null, empty("Trades are unknown for this quarter", "A trade is the difference between two books, and no holder has both."))];
  }
  return [totals(data, stock), rotationCard(page, data, stock), caveats(result)];
}

export const withCautions = (data, rows) => rows.map((row) => ({ ...row, caution: otherClassCaution(data, row) }));

/** For rows `withCautions`. */
export function traderColumns(page, period, stock, side) {
  const below = (row) => [
    classesIn(stock, row) && aside(classesIn(stock, row)), onPhones(`${count(row.shares)} shares`), row.caution ? marked("Doubtful trade", row.caution) : null,
  ];
  return [
    ...holderColumns(page, period, { below }),
    ...tradeColumns,
    hidden("CUSIP", (row) => row.cusips.join(" ")),
    hidden("Caution", "caution"),
    ...filingsColumns(page, (row) => ({ title: traded(row, side, stock), cusips: row.cusips, caution: row.caution })),
  ];
}

export const unknownColumns = (page, period) => [...holderColumns(page, period), column("Why", "reason"), number("Shares in the one book", "shares")];

export function trades(page, result, stock) {
  const { data } = result;
  const list = (title, note, field, side) => card(title, note,
    tableOf(title, traderColumns(page, data.period, stock, side), result, (all) => withCautions(all, all[field]), { first: 10, none: "None is known." }));
  const counted = "Their managers' filings count these too";
  return [
    h("div.halves", {}, list("Sellers", null, "sellers", "sold"), list("Buyers", null, "buyers", "bought")),
    data.fund_sellers.length + data.fund_buyers.length > 0 && h("div.halves", {},
      list("Funds that sold", counted, "fund_sellers", "sold"), list("Funds that bought", counted, "fund_buyers", "bought")),
  ];
}

/** The holders whose trades can't be told, and the index changes that may explain some that can. */
export function untold(page, result) {
  const { unknown, index_events, period } = result.data;
  return [
    unknown.length > 0 && card("Trades unknown", "In no total above", tableOf("Trades unknown", unknownColumns(page, period), result, (all) => all.unknown, { first: 5 })),
    index_events.length > 0 && card("Index changes", null,
      h("ul.list", {}, index_events.map(({ index, day, action }) => h("li", {}, `${index}: ${action} on ${day}`)))),
  ];
}
