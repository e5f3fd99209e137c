// What a security's sellers bought in the same quarter.
import { column, hidden, minor, money } from "../../columns/figures.js";
import { stockColumns } from "../../columns/names.js";
import { quarter } from "../../format.js";
import { card, footnote, later } from "../../parts.js";
import { firstRows, tableOf } from "./common.js";

const TITLE = "Where the sellers' money went";

const screenOf = (node) => ({
  holders: { all_of: [{ securities: [node], where: ["sold"], group_by: ["holder", "stock"], measures: ["sold_usd"] }] },
  where: ["traded"], group_by: ["stock"], having: ["buyers"], measures: ["bought_usd", "buyers", "sellers", "net_usd"],
});

const columnsOf = (page, period) => [
  ...stockColumns(page, period),
  money("Bought", "bought_usd"),
  minor("Bought by", "buyers", "count"),
  minor("Sold by", "sellers", "count"),
  column("Net", "net_usd", "flow"),
  hidden("Accessions of the largest trades", (row) => row.accessions.join(" ")),
];

export const sellersMoney = (page, { node }, period) =>
  card(TITLE, `What the managers that sold it bought in ${quarter(period)}`, later(async () => {
    const result = await firstRows(page, "screen", { screen: screenOf(node), period }, ["rows"]);
    return [
      tableOf("What the sellers bought", columnsOf(page, period), result, ({ rows }) => rows, { first: 10, none: "No sure purchase of theirs is known." }),
      footnote("Filings do not trace money: these are purchases of the same quarter, and the proceeds may have gone anywhere. " +
        "“Net” takes off what others of these sellers sold of the stock. A company's classes that are alike in price are added up."),
      result.data.notes.length > 0 && footnote(result.data.notes.join(" ")),
    ];
  }));
