// Who holds a security, how much of its book that is, and since when.
import { column, hidden } from "../../columns/figures.js";
import { holderColumns } from "../../columns/names.js";
import { aside, belowStake, cautionOf, onPhones, sharesColumn, stakeColumns } from "../../columns/positions.js";
import { count, quarter } from "../../format.js";
import { ofSameGraph } from "../../page.js";
import { card, footnote } from "../../parts.js";
import { classesIn } from "./classes.js";
import { firstRows, tableOf } from "./common.js";
import { filingsColumns } from "./filing.js";

const MOST_NAMES = 400;

/** When each holder's unbroken run began. A screen counts funds only if it is given them by name. */
async function runsOf(page, node, period, { holders, funds }, first) {
  const screen = { securities: [node], where: ["held"], group_by: ["holder", "stock"], measures: ["held_since", "first_book"] };
  const named = [...new Set(funds.map(({ node_id }) => node_id))];
  const screens = holders.length ? [screen] : [];
  while (named.length) screens.push({ ...screen, holders: named.splice(0, MOST_NAMES) });
  const results = await Promise.all(screens.map((screen) => page.everyRow("screen", { screen, period }, ["rows"])));
  return Map.groupBy(results.flatMap((result) => ofSameGraph(first, result).data.rows), (row) => row.holder_id);
}

/** A screen's row names only the first of the classes that it sums, which the holder may not have. */
function withRuns({ holders, funds }, runs) {
  const rows = [...holders, ...funds];
  const stakes = Map.groupBy(rows, (row) => row.node_id);
  return rows.map((row) => {
    const own = runs.get(row.node_id) ?? [];
    const has = (stake, run) => stake.cusips.includes(run.cusip);
    const unclaimed = own.filter((run) => !stakes.get(row.node_id).some((stake) => has(stake, run)));
    const run = own.find((run) => has(row, run)) ?? (unclaimed.length === 1 && row.shares > 0 ? unclaimed[0] : null);
    return { ...row, since: run?.held_since ?? null, earlier: Boolean(run?.held_since) && run.held_since === run.first_book };
  });
}

function since({ since, earlier, shares }) {
  if (since === undefined) return "…";
  return since ? `${quarter(since)}${earlier ? " or earlier" : ""}` : shares > 0 ? "unknown" : "no shares";
}

/** `told` are the notes that the page has already. */
export async function holders(page, stock, period, told) {
  const { node } = stock;
  // With no quarter chosen, stakes that were declared since the last one are listed too.
  const first = await firstRows(page, "holders", { node, period: page.query.period }, ["holders", "funds", "beneficial_owners"]);
  const { data } = first;
  const rest = Promise.resolve(first.rest((all) => all) ?? data).then(async (all) => withRuns(all, await runsOf(page, node, period, all, first)));
  const columns = ownerColumns(page, period, stock, (row) => row.shares > 0 && onPhones(`Since ${since(row)}`), [
    { title: "Held since", minor: true, value: (row) => row.since, cell: since },
    hidden("Held since its first book", (row) => row.since && (row.earlier ? "yes" : "no")),
  ]);
  return [
    card("Holders", `At the end of ${quarter(period)}`,
      tableOf("Holders", columns, { data }, (all) => [...all.holders, ...all.funds], { first: 10, rest, none: "No book in this collection holds it." }),
      footnote("Weight is the part of the holder's own book. “Held since” is the start of its unbroken run of books with the stock, and “or earlier” " +
        "means that the run goes back to its first book in this collection.", data.notes.filter((note) => !told.includes(note)).map((note) => ` ${note}`))),
    data.beneficial_owners.length > 0 && largeStakes(page, first, stock),
  ];
}

/** `below(row)` is added under each holder's name, and the `more` columns after its stake. */
export const ownerColumns = (page, period, stock, below, more = []) => [
  ...holderColumns(page, period, { below: (row) => [classesIn(stock, row) && aside(classesIn(stock, row)), belowStake(row), below?.(row)] }),
  ...stakeColumns,
  ...more,
  hidden("CUSIP", (row) => row.cusips.join(" ")),
  ...filingsColumns(page, (row) => ({ title: `${row.name} in ${stock.name}`, cusips: row.cusips, caution: cautionOf(row) })),
];

export const declaredColumns = (page, period, stock) => [
  ...holderColumns(page, period, { below: (row) => row.reported_by && aside(`jointly with ${row.reported_by}`) }),
  sharesColumn,
  column("Of the class", (row) => row.percent && row.percent / 100, "fraction"),
  column("As of", "asof"),
  ...filingsColumns(page, (row) => ({ title: `${row.name} declared ${count(row.shares)} shares`, cusips: stock.covered.map(({ cusip }) => cusip) })),
];

const largeStakes = (page, result, stock) =>
  card("Declared stakes", "The latest Schedule 13D or 13G of each filer",
    tableOf("Declared stakes", declaredColumns(page, result.data.period, stock), result, (all) => all.beneficial_owners, { first: 5 }));
