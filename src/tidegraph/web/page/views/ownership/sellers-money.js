// What a security's sellers bought in the same quarter.
import { h } from "../../dom.js";
import { dollars, quarter, signed } from "../../format.js";
import { card, footnote, later, tone } from "../../parts.js";
import { securityColumns } from "./columns.js";
import { firstRows, tableOf } from "./common.js";

const TITLE = "Where the sellers' money went";

const screenOf = (node) => ({
  holders: { all_of: [{ securities: [node], where: ["sold"], group_by: ["holder", "stock"], measures: ["sold_usd"] }] },
  where: ["traded"], group_by: ["stock"], having: ["buyers"], measures: ["bought_usd", "buyers", "sellers", "net_usd"],
});

function columnsOf(page, period) {
  const [security, ...codes] = securityColumns(page, period);
  // A row adds up a company's classes, so it leads to all of them.
  const link = (row) => h("a", { href: page.hrefOf({ kind: "issuer", key: row.cusip }, period) }, row.display_name);
  return [
    { ...security, cell: (row) => [link(row), row.ticker && h("span.muted.small", {}, ` ${row.ticker}`)] },
    ...codes,
    { title: "Bought", number: true, value: (row) => row.bought_usd, format: dollars },
    { title: "Bought by", number: true, minor: true, value: (row) => row.buyers },
    { title: "Sold by", number: true, minor: true, value: (row) => row.sellers },
    { title: "Net", number: true, value: (row) => row.net_usd, cell: (row) => h("span", { class: tone(row.net_usd) }, signed(dollars, row.net_usd)) },
    { title: "Accessions of the largest trades", hidden: true, value: (row) => row.accessions.join(" ") },
  ];
}

export const sellersMoney = (page, { node }, period) =>
  card(TITLE, `What the managers that sold it bought in ${quarter(period)}`, later(async () => {
    const result = await firstRows(page, "screen", { screen: screenOf(node), period }, ["rows"]);
    return [
      tableOf("What the sellers bought", columnsOf(page, period), result, ({ rows }) => rows, { first: 10, none: "No sure purchase of theirs is known." }),
      footnote("Filings do not trace money: these are purchases of the same quarter, and the proceeds may have gone anywhere. " +
        "“Net” takes off what others of these sellers sold of the stock. A company's classes that are alike in price are added up, under the name of one."),
      result.data.notes.length > 0 && footnote(result.data.notes.join(" ")),
    ];
  }));
