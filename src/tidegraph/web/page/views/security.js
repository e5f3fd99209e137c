// Who sold a security and who bought it.
import { quartersChart } from "../charts/quarters.js";
import { rotationChart } from "../charts/rotation.js";
import { h } from "../dom.js";
import { compact, count, dollars, percent, plural, quarter, signed } from "../format.js";
import { card, empty, failure, figures, footnote, heading, later, meter, quarterChoice, table, tag, tone } from "../parts.js";
import { filingsButton } from "./filing.js";
import { actionList, besidesShares, caveats, change, coverageNote, cutNote, holderHref, holderLink } from "./ownership.js";

export async function security(page) {
  const { subject: node, query: { period } } = page;
  const [history, rotation] = await Promise.all([
    page.graph("history", { node }),
    page.graph("rotation", { node, period }).catch((error) => ({ error })),
  ]);
  const [subject] = (rotation.data ?? history.data).resolved;
  const chosen = rotation.data?.period ?? period ?? history.data.period;
  const cusips = rotation.data?.securities.map(({ cusip }) => cusip) ?? [];
  const identity = cusips.length ? `CUSIP ${cusips.join(", ")} · ` : "";
  return [
    heading([subject.name, subject.ticker && tag(subject.ticker)], `${identity}Who sold and who bought in ${quarter(chosen)}`,
      quarterChoice(page.about.periods, chosen, (period) => page.go(page.with({ period })))),
    rotation.error ? card(null, null, failure(rotation.error)) : summary(page, rotation, subject),
    card("Quarter by quarter", [h("span.bought", {}, "■ "), "Bought  ", h("span.sold", {}, " ■ "), "Sold"], h("div.scroll", {}, quartersChart({
      label: "Dollars bought and sold each quarter", chosen, format: dollars,
      columns: history.data.quarters.map(({ period, bought_usd, sold_usd }) => ({ period, up: bought_usd, down: sold_usd, href: page.with({ period }) })),
    }))),
    rotation.data && details(page, rotation.data, subject),
    card("Holders", `At the end of ${quarter(chosen)}`, later(() => holders(page, subject, chosen))),
  ];
}

function summary(page, result, subject) {
  const { sellers, buyers, sold, bought, unchanged, period, coverage } = result.data;
  const net = bought.shares == null || sold.shares == null ? null : bought.shares - sold.shares;
  const traded = sold.count + bought.count > 0;
  if (!traded && !coverage?.managers_compared) {
    return [caveats(result), card(null, null, empty("Trades are unknown for this quarter", "A trade is the difference between two books, and no holder has both."))];
  }
  const flow = (total, who) => ({ value: `${compact(total.shares)} shares`, note: `${dollars(total.value_usd)} · ${plural(total.count, who)}` });
  const [largest] = [...sellers, ...buyers].sort((a, b) => b.shares - a.shares);
  const verb = sellers.includes(largest) ? "sold" : "bought";
  return [
    figures(
      { label: "Sold", tone: "sold", ...flow(sold, "seller") },
      { label: "Bought", tone: "bought", ...flow(bought, "buyer") },
      { label: "Net", tone: tone(net), value: `${signed(compact, net)} shares`, note: `${plural(unchanged, "holder")} did not trade` },
      largest && { label: "Largest trade", value: `${count(largest.shares)}`, note: `${verb} by ${largest.name}` }),
    card(`Rotation in ${quarter(period)}`, ["Shares, split-adjusted", coverageNote(result.data)].filter(Boolean).join(" · "),
      traded
        ? rotationChart({
          label: subject.ticker ?? subject.name, sellers, buyers, sold, bought,
          hrefOf: (row) => row.cik && holderHref(page, row, period),
        })
        : empty("No holder in this collection traded it"),
      traded && footnote("Filings show what each holder changed, not who traded with whom, or why.")),
    caveats(result),
  ];
}

function details(page, data, subject) {
  const trades = (rows, side) =>
    table([
      ["Holder", (row) => holderLink(page, row, data.period)],
      ["Shares", (row) => count(row.shares), "number"],
      ["Value", (row) => dollars(row.value_usd), "number"],
      ["Of stake", (row) => (row.shares_before === 0 ? tag("new", side) : row.shares_after === 0 ? tag("all", side) : percent(row.percent && Math.abs(row.percent) / 100)), "number"],
      ["", (row) => filingsButton(page, `${row.name} ${side} ${count(row.shares)} shares of ${subject.name}`, row, row.cusips)],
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
  const { data } = await page.graph("holders", { node: page.subject, period });
  return [
    table([
      ["Holder", (row) => [holderLink(page, row, period), row.kind !== "manager" && [" ", tag(row.kind)], besidesShares(row)]],
      ["Shares", (row) => count(row.shares), "number"],
      ["Change", (row) => change(row.change), "number"],
      ["Value", (row) => dollars(row.value_usd), "number"],
      ["Of its book", (row) => meter(row.weight), "number"],
      ["", (row) => filingsButton(page, `${row.name} in ${subject.name}`, row, row.cusips), "number"],
    ], [...data.holders, ...data.funds], { first: 10, none: "No book in this collection holds it." }),
    cutNote(data),
  ];
}
