// Who sold a security and who bought it.
import { quartersChart } from "../../charts/quarters.js";
import { rotationChart } from "../../charts/rotation.js";
import { h } from "../../dom.js";
import { compact, count, dollars, percent, plural, quarter, signed } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { card, empty, failure, figures, footnote, heading, later, meter, table, tag, tone } from "../../parts.js";
import { filingsButton, openFilings } from "./filing.js";
import { actionList, besidesShares, caveats, change, coverageNote, cutNote, holderLink, setApart } from "./common.js";

const traded = (row, side, subject) => `${row.name} ${side} ${count(row.shares)} shares of ${subject.display_name}`;

/** A trade beside the position before it. */
function ofStake({ shares_before, shares_after, percent: points }, side) {
  if (shares_before === 0 || shares_after === 0) return tag(shares_before === 0 ? "new" : "all", side);
  return points >= 1000 ? `${count(points / 100)}×` : percent(points && Math.abs(points) / 100);
}

export async function security(page) {
  const { subject: node, query: { period } } = page;
  const [history, rotation] = await Promise.all([
    page.graph("history", { node }),
    page.graph("rotation", { node, period, limit: 500 }).catch((error) => ({ error })),
  ]);
  const [subject] = (rotation.data ?? history.data).resolved;
  const chosen = rotation.data?.period ?? period ?? history.data.period;
  const cusips = rotation.data?.securities.map(({ cusip }) => cusip) ?? [];
  // A company has the tickers of all its classes, and its first is no name for the others.
  const listed = (rotation.data ?? history.data).securities.map(({ ticker }) => ticker).filter(Boolean);
  const tickers = [...new Set(listed.length ? listed : [subject.ticker].filter(Boolean))];
  const identity = cusips.length ? `CUSIP ${cusips.join(", ")} · ` : "";
  return [
    heading([subject.display_name, tickers.map((ticker) => tag(ticker))], `${identity}Who sold and who bought in ${quarter(chosen)}`,
      quarterChoice(page.about.periods, chosen, (period) => page.go(page.with({ period })))),
    rotation.error ? card(null, null, failure(rotation.error)) : [summary(page, rotation, subject, tickers), setApart(page, rotation.data)],
    card("Quarter by quarter", [h("span.bought", {}, "■ "), "Bought  ", h("span.sold", {}, " ■ "), "Sold"], quartersChart({
      label: "Dollars bought and sold each quarter", chosen,
      // Some holders may lack a book to compare with, so a total of nothing is not a known zero.
      format: (value) => (value === 0 ? "none known" : dollars(value)),
      columns: history.data.quarters.map(({ period, bought_usd, sold_usd, holders, buyers, sellers }) => ({
        period, up: bought_usd, down: sold_usd, href: page.with({ period }),
        note: holders != null && plural(holders, "holder"), detail: `Buyers: ${count(buyers)}. Sellers: ${count(sellers)}.`,
      })),
    })),
    rotation.data && details(page, rotation.data, subject),
    card("Holders", `At the end of ${quarter(chosen)}`, later(() => holders(page, subject, chosen))),
  ];
}

function summary(page, result, subject, tickers) {
  const { sellers, buyers, sold, bought, unchanged, period, coverage } = result.data;
  const net = bought.shares == null || sold.shares == null ? null : bought.shares - sold.shares;
  const anyTrade = sold.count + bought.count > 0;
  if (!anyTrade && !coverage?.managers_compared) {
    return [caveats(result), card(null, null, empty("Trades are unknown for this quarter", "A trade is the difference between two books, and no holder has both."))];
  }
  const flow = (total, who) => total.shares == null ? { value: dollars(total.value_usd), note: plural(total.count, who) }
    : { value: `${compact(total.shares)} shares`, note: `${dollars(total.value_usd)} · ${plural(total.count, who)}` };
  const [largest] = [...sellers, ...buyers].sort((a, b) => b.value_usd - a.value_usd || b.shares - a.shares);
  const balance = net == null ? signed(dollars, bought.value_usd == null || sold.value_usd == null ? null : bought.value_usd - sold.value_usd) : `${signed(compact, net)} shares`;
  const verb = sellers.includes(largest) ? "sold" : "bought";
  return [
    figures(
      { label: "Sold", tone: "sold", ...flow(sold, "seller") },
      { label: "Bought", tone: "bought", ...flow(bought, "buyer") },
      { label: "Net", tone: tone(net), value: balance, note: `${plural(unchanged, "holder")} did not trade` },
      largest && { label: "Largest trade", value: `${count(largest.shares)}`, note: `${verb} by ${largest.name}` }),
    card(`Rotation in ${quarter(period)}`, ["Shares, split-adjusted", coverageNote(result.data)].filter(Boolean).join(" · "),
      anyTrade
        ? rotationChart({
          label: tickers.join(", ") || subject.display_name, sellers, buyers, sold, bought,
          onChoose: (row, side) => openFilings(page, traded(row, side, subject), row, row.cusips),
        })
        : empty(result.data.doubtful_count + result.data.first_reported_count ? "No sure trade is known" : "No holder in this collection traded it"),
      anyTrade && footnote("Click a holder for its filings. They show what each holder changed, not who traded with whom, or why.")),
    caveats(result),
  ];
}

function details(page, data, subject) {
  const trades = (rows, side) =>
    table([
      ["Holder", (row) => holderLink(page, row, data.period)],
      ["Shares", (row) => count(row.shares), "number"],
      ["Value", (row) => dollars(row.value_usd), "number minor"],
      ["Of stake", (row) => ofStake(row, side), "number minor"],
      ["", (row) => filingsButton(page, traded(row, side, subject), row, row.cusips)],
    ], rows);
  const counted = "Their managers' filings count these too";
  return [
    h("div.halves", {},
      card("Sellers", null, trades(data.sellers, "sold"), cutNote(data)),
      card("Buyers", null, trades(data.buyers, "bought"), cutNote(data))),
    data.fund_sellers.length + data.fund_buyers.length > 0 && h("div.halves", {},
      card("Funds that sold", counted, trades(data.fund_sellers, "sold")),
      card("Funds that bought", counted, trades(data.fund_buyers, "bought"))),
    data.unknown.length > 0 && card("Trades unknown", "In no total above", table([
      ["Holder", (row) => holderLink(page, row, data.period)],
      ["Why", (row) => row.reason],
      ["Shares in the one book", (row) => count(row.shares), "number"],
    ], data.unknown)),
    data.corporate_actions.length > 0 && card("Corporate actions", "Not counted as trades", actionList(data.corporate_actions)),
    data.index_events.length > 0 && card("Index changes", null,
      actionList(data.index_events.map(({ index, day, action }) => ({ description: `${index}: ${action} on ${day}` })))),
  ];
}

async function holders(page, subject, period) {
  const { data } = await page.graph("holders", { node: page.subject, period, limit: 500 });
  return [
    table([
      ["Holder", (row) => [holderLink(page, row, period), row.kind !== "manager" && [" ", tag(row.kind)], besidesShares(row)]],
      ["Shares", (row) => count(row.shares), "number"],
      ["Change", (row) => change(row), "number minor"],
      ["Value", (row) => dollars(row.value_usd), "number minor"],
      ["Of its book", (row) => meter(row.weight), "number minor"],
      ["", (row) => filingsButton(page, `${row.name} in ${subject.display_name}`, row, row.cusips), "number"],
    ], [...data.holders, ...data.funds], { first: 10, none: "No book in this collection holds it." }),
    cutNote(data),
  ];
}
