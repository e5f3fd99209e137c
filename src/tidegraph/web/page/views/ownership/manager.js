// A manager, fund or ETF: its book, what it changed, and who holds the like.
import { quartersChart } from "../../charts/quarters.js";
import { h } from "../../dom.js";
import { count, dollars, plural, quarter } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { card, empty, failure, figures, heading, later, meter, table, tag } from "../../parts.js";
import { filingsButton } from "./filing.js";
import { actionList, besidesShares, caveats, change, cutNote, holderLink, securityLink, setApart } from "./common.js";

const SIDES = { new: "bought", added: "bought", trimmed: "sold", exited: "sold" };

export async function manager(page) {
  const node = page.subject;
  const { data: history } = await page.graph("history", { node });
  const [subject] = history.resolved;
  const period = page.query.period ?? history.quarters.findLast(({ reported }) => reported)?.period ?? history.period;
  const [holdings, changes] = await Promise.all(["holdings", "changes"].map((kind) =>
    page.graph(kind, { node, period, limit: 500 }).catch((error) => ({ error }))));
  const identity = subject.kind === "manager" ? `Manager · CIK ${subject.key}` : `${subject.kind === "etf" ? "ETF" : "Fund"} · ${subject.key}`;
  const chosen = holdings.data?.period ?? period;
  return [
    heading(subject.name, `${identity} · ${quarter(chosen)}`,
      quarterChoice(page.about.periods, chosen, (period) => page.go(page.with({ period })))),
    holdings.data && [totals(holdings.data, changes.data?.unknown ? null : changes.data), caveats(holdings)],
    card("Value of the book", "Quarter by quarter", quartersChart({
      label: "The value of the book each quarter", chosen, format: dollars,
      columns: history.quarters.map(({ period, value_usd }) => ({ period, up: value_usd, href: page.with({ period }) })),
    })),
    holdings.error ? card(null, null, noBook(holdings.error, chosen)) : [
      card("Holdings", `As of ${holdings.data.asof}`, positions(page, subject, holdings.data), cutNote(holdings.data)),
      h("div.halves", {},
        card("Changes", "Largest first", changes.error ? h("p.muted", {}, changes.error.message) : trades(page, subject, changes.data)),
        card("Similar managers", "By the overlap of their books", later(() => similar(page, chosen)))),
      changes.data && setApart(page, changes.data),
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

const positions = (page, holder, { positions, period }) =>
  table([
    ["Security", (row) => [securityLink(page, row, period), besidesShares(row)]],
    ["Shares", (row) => count(row.shares), "number"],
    ["Change", (row) => change(row), "number minor"],
    ["Value", (row) => dollars(row.value_usd), "number minor"],
    ["Of the book", (row) => meter(row.weight), "number minor"],
    ["", (row) => filingsButton(page, `${holder.name} in ${row.display_name}`, row, [row.cusip]), "number"],
  ], positions, { first: 10, none: "The book is empty." });

function trades(page, holder, data) {
  if (data.unknown) return empty("Its trades are unknown", data.unknown);
  const rows = Object.keys(SIDES).flatMap((how) => data[how].map((row) => ({ ...row, how })));
  return [
    table([
      ["Security", (row) => securityLink(page, row, data.period)],
      ["", (row) => tag(row.how, SIDES[row.how])],
      ["Shares", (row) => count(row.shares), "number"],
      ["Value", (row) => dollars(row.value_usd), "number minor"],
      ["", (row) => filingsButton(page, `${holder.name} ${SIDES[row.how]} ${count(row.shares)} shares of ${row.display_name}`, row, [row.cusip])],
    ], rows.sort((a, b) => b.value_usd - a.value_usd), { first: 12, none: data.doubtful_count ? "No sure trade is known." : "It did not trade." }),
    cutNote(data),
    data.corporate_actions.length > 0 && [h("h3.more", {}, "Corporate actions, not counted as trades"), actionList(data.corporate_actions)],
  ];
}

async function similar(page, period) {
  const { data } = await page.graph("similar", { node: page.subject, period });
  const shared = (row) => row.shared.slice(0, 4).map(({ ticker, display_name }) => ticker ?? display_name).join(", ");
  return table([
    ["Manager", (row) => [holderLink(page, row, period), h("div.muted.small", {}, `${count(row.shared_count)} in common: ${shared(row)}`)]],
    ["Overlap", (row) => meter(row.overlap), "number"],
  ], data.matches, { first: 8, none: "No other book shares a holding with this one." });
}
