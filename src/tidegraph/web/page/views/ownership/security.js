// Who sold a security and who bought it.
import { quartersChart } from "../../charts/quarters.js";
import { h } from "../../dom.js";
import { count, dollars, plural, quarter } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { card, failure, heading, later } from "../../parts.js";
import { watchButton } from "../season/watch.js";
import { classLinks, covers, title } from "./classes.js";
import { corporateActions, firstRows, setApart } from "./common.js";
import { holders } from "./holders.js";
import { sellersMoney } from "./sellers-money.js";
import { LISTS, summary, trades, untold } from "./trades.js";
import { unresolved } from "./unresolved.js";

export async function security(page) {
  const { period } = page.query;
  let stock;
  try {
    stock = await page.api.get("/classes", { node: page.subject, period });
  } catch (error) {
    // A wrong quarter is no fault of the name.
    if (error.code === "invalid_input" && page.subject) throw error;
    return unresolved(page, error);
  }
  const { node } = stock;
  const [history, rotation] = await Promise.all([
    page.graph("history", { node }),
    firstRows(page, "rotation", { node, period }, LISTS).catch((error) => ({ error })),
  ]);
  const chosen = rotation.data?.period ?? period ?? history.data.period;
  const watched = stock.covered.length === 1 && !node.startsWith("issuer:") ? history.data.resolved[0] : stock.company;
  return [
    heading(title(stock), [covers(stock), `Who sold and who bought in ${quarter(chosen)}`].filter(Boolean).join(" · "),
      watchButton(page, watched), quarterChoice(page.about.periods, chosen, (period) => page.go(page.with({ period })))),
    classLinks(page, stock, period),
    rotation.error ? card(null, null, failure(rotation.error)) : [summary(page, rotation, stock), setApart(page, rotation.data, rotation.rest)],
    card("Quarter by quarter", [h("span.bought", {}, "■ "), "Bought  ", h("span.sold", {}, " ■ "), "Sold"], chart(page, history.data, stock, chosen)),
    rotation.data && [
      trades(page, rotation, stock),
      later(() => holders(page, stock, chosen, rotation.data.notes)),
      rotation.data.sold.count > 0 && sellersMoney(page, stock, chosen),
      untold(page, rotation),
      corporateActions(page, rotation),
    ],
  ];
}

function chart(page, { quarters }, { splits }, chosen) {
  // Some holders may lack a book to compare with, so a total of nothing is not a known zero.
  const format = (value) => (value === 0 ? "none known" : dollars(value));
  return quartersChart({
    label: "Dollars bought and sold each quarter", chosen, format,
    columns: quarters.map(({ period, bought_usd, sold_usd, holders, buyers, sellers }) => ({
      period, up: bought_usd, down: sold_usd, href: page.with({ period }),
      note: holders != null && plural(holders, "holder"),
      detail: `Bought: ${format(bought_usd)}. Sold: ${format(sold_usd)}. Buyers: ${count(buyers)}. Sellers: ${count(sellers)}`,
      marks: splits.filter((split) => split.period === period),
    })),
  });
}
