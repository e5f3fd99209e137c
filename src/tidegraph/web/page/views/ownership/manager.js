// A manager, fund or ETF: its book, what it changed, and who holds the like.
import { quartersChart } from "../../charts/quarters.js";
import { column, hidden } from "../../columns/figures.js";
import { holderColumns, stockColumns } from "../../columns/names.js";
import { aside, belowStake, cautionOf, marked, onPhones, stakeColumns, tradeColumns } from "../../columns/positions.js";
import { h } from "../../dom.js";
import { count, dollars, plural, quarter } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { handleOf } from "../../page.js";
import { card, empty, failure, figures, heading, later, meter, tag } from "../../parts.js";
import { watchButton } from "../season/watch.js";
import { APART, caveats, corporateActions, firstRows, setApart, tableOf } from "./common.js";
import { filingsColumns } from "./filing.js";
import { unresolved } from "./unresolved.js";

const SIDES = { new: "bought", added: "bought", trimmed: "sold", exited: "sold" };
const CHANGES = [...Object.keys(SIDES), "corporate_actions", ...APART];

/** A history takes a name like NVIDIA for the stock. `changes` takes it for a holder, or says why it is none. */
async function historyOf(page) {
  const found = await page.graph("history", { node: page.subject }).catch(() => null);
  if (found?.data.of === "book") return found.data;
  const { data } = await page.graph("changes", { node: page.subject, limit: 1 });
  return (await page.graph("history", { node: handleOf(data.resolved[0]) })).data;
}

export async function manager(page) {
  let history;
  try {
    history = await historyOf(page);
  } catch (error) {
    return unresolved(page, error);
  }
  const period = page.query.period ?? history.quarters.findLast(({ reported }) => reported)?.period ?? history.period;
  const fields = { node: page.subject, period };
  const [holdings, changes] = await Promise.all([firstRows(page, "holdings", fields, ["positions"]), firstRows(page, "changes", fields, CHANGES)]
    .map((result) => result.catch((error) => ({ error }))));
  // In an earlier quarter, the name may mean another filer.
  const [subject] = (holdings.data ?? history).resolved;
  if (subject.node_id !== history.resolved[0].node_id) history = (await page.graph("history", { node: handleOf(subject) })).data;
  const identity = subject.kind === "manager" ? `Manager · CIK ${subject.key}` : `${subject.kind === "etf" ? "ETF" : "Fund"} · ${subject.key}`;
  const chosen = holdings.data?.period ?? period;
  const [current] = history.resolved;
  return [
    heading(subject.name, `${identity} · ${quarter(chosen)}`,
      h("a.beside", { href: page.href(["backtest"], { node: handleOf(current) }) }, "Back-test its picks"),
      watchButton(page, current),
      quarterChoice(page.about.periods, chosen, (period) => page.go(page.with({ period })))),
    holdings.data && [totals(holdings.data, changes.data?.unknown ? null : changes.data), caveats(holdings, ...(changes.data && !changes.data.unknown ? [changes] : []))],
    card("Value of the book", "Quarter by quarter", quartersChart({
      label: "The value of the book each quarter", chosen, format: dollars,
      columns: history.quarters.map(({ period, value_usd }) => ({ period, up: value_usd, href: page.with({ period }) })),
    })),
    holdings.error ? card(null, null, noBook(holdings.error, chosen)) : [
      card("Holdings", `As of ${holdings.data.asof}`, positions(page, subject, holdings, changes)),
      h("div.halves", {},
        card("Changes", "Largest first, split-adjusted", changes.error ? empty(null, changes.error.message) : trades(page, subject, changes)),
        card("Similar managers", "Those whose books overlap it most", later(() => similar(page, chosen)))),
      changes.data && [setApart(page, changes.data, changes.rest), corporateActions(page, changes)],
    ],
  ];
}

const noBook = (error, period) => (error.code === "not_found" ? empty(`No book for ${quarter(period)}`, error.message) : failure(error));

function totals(holdings, changes) {
  const traded = (label, tone) =>
    changes ? { label, tone, value: dollars(changes[tone].value_usd), note: `in ${plural(changes[tone].count, "security", "securities")}` }
      : { label, value: "unknown", note: "no book to compare with" };
  return figures(
    { label: "Value", value: dollars(holdings.total_value_usd), note: `as of ${holdings.asof}` },
    { label: "Positions", value: count(holdings.position_count), note: `from ${plural(holdings.accessions.length, "filing")}` },
    traded("Bought", "bought"),
    traded("Sold", "sold"));
}

function withSplits(rows, { corporate_actions = [] } = {}) {
  const split = new Set(corporate_actions.filter(({ action }) => action === "split").map(({ cusip }) => cusip));
  return rows.map((row) => ({ ...row, split: split.has(row.cusip) }));
}

const splitMark = (row) => row.split && marked("Split", "this quarter, and the change is in the new shares");

export const positionColumns = (page, period, holder) => [
  ...stockColumns(page, period, { below: (row) => [belowStake(row), splitMark(row)] }),
  ...stakeColumns,
  ...filingsColumns(page, (row) => ({ title: `${holder.name} in ${row.display_name}`, security: row, caution: cautionOf(row) })),
];

function positions(page, holder, holdings, changes) {
  const { data } = holdings;
  const whole = ({ data, rest }) => rest?.((all) => all) ?? data;
  const rest = (data.truncated || changes.data?.truncated) && Promise.all([whole(holdings), whole(changes)]).then(([all, changed]) => withSplits(all.positions, changed));
  return tableOf("Holdings", positionColumns(page, data.period, holder), { data },
    (first) => withSplits(first.positions, changes.data), { rest: rest || null, none: "The book is empty." });
}

function trades(page, holder, changes) {
  const { data } = changes;
  if (data.unknown) return empty("Its trades are unknown", data.unknown);
  const rows = (all) => withSplits(Object.keys(SIDES).flatMap((how) => all[how].map((row) => ({ ...row, how }))), all).sort((a, b) => b.value_usd - a.value_usd);
  const [shares, value, ofStake, ...others] = tradeColumns;
  return tableOf("Changes", [
    ...stockColumns(page, data.period, { below: (row) => [onPhones(h("span", { class: SIDES[row.how] }, row.how), ` ${count(row.shares)} shares`), splitMark(row)] }),
    { title: "Trade", minor: true, value: (row) => row.how, cell: (row) => tag(row.how, SIDES[row.how]) },
    shares, value, { ...ofStake, hidden: true }, ...others,
    ...filingsColumns(page, (row) => ({ title: `${holder.name} ${SIDES[row.how]} ${count(row.shares)} shares of ${row.display_name}`, security: row })),
  ], changes, rows, { first: 10, none: data.doubtful_count ? "No sure trade is known." : "It did not trade." });
}

const shared = (row) => row.shared.slice(0, 4).map(({ ticker, display_name }) => ticker ?? display_name).join(", ");

export const similarColumns = (page, period) => [
  ...holderColumns(page, period, { below: (row) => aside(`${count(row.shared_count)} in common: ${shared(row)}`) }),
  hidden("In common", "shared_count", "count"),
  column("Overlap", "overlap", "fraction", { cell: (row) => meter(row.overlap) }),
];

async function similar(page, period) {
  const { data } = await page.graph("similar", { node: page.subject, period });
  return tableOf("Similar managers", similarColumns(page, period), { data }, ({ matches }) => matches, { none: "No other book shares a holding with this one." });
}
