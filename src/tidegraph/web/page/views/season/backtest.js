// What copying a manager's largest positions would have returned.
import { growthChart } from "../../charts/growth.js";
import { whichOne } from "../../candidates.js";
import { FORMATS, column, minor, money, number } from "../../columns/figures.js";
import { stockColumns } from "../../columns/names.js";
import { onPhones } from "../../columns/positions.js";
import { h } from "../../dom.js";
import { count, plural, quarter } from "../../format.js";
import { choice, field, form, labelled } from "../../forms.js";
import { rewrite } from "../../history.js";
import { nameBox } from "../../names.js";
import { handleOf } from "../../page.js";
import { card, empty, failure, figures, heading, notices, tone } from "../../parts.js";
import { table } from "../../table.js";
import { filingsColumns } from "../ownership/filing.js";
import { ROLES, watchButton } from "./watch.js";

const [USUAL_POSITIONS, MOST_POSITIONS] = [10, 500];
const PRICES = [["", "The best at hand"], ["filings", "From the filings"], ["daily", "My daily prices"]];
const FIELDS = ["node", "top_k", "period", "period_start", "period_end", "benchmark", "prices", "known_on"];
const { gain } = FORMATS;
const price = (value) => (value == null ? "unknown" : value.toLocaleString("en-US", { style: "currency", currency: "USD" }));
const day = (date, planned) => [h("span.whole", {}, date), planned && " (planned)"];

const fieldsIn = (given) => Object.fromEntries(FIELDS.map((name) => [name, given[name]]));

/** The address has the fields of the query, under the API's names. */
export const backtestHref = (page, plan) => page.href(["backtest"], fieldsIn(plan));

export async function backtest(page) {
  const { node, benchmark } = page.query;
  if (!node) {
    return [
      heading("Back-test", "What if you had copied a manager's largest positions, once each filing was public?"),
      choices(page, []),
      empty(null, "Choose a manager to see how its picks would have grown, quarter by quarter, beside a benchmark."),
    ];
  }
  const { result, error } = await page.graph("backtest", fieldsIn(page.query)).then((result) => ({ result }), (error) => ({ error }));
  if (error) {
    const box = choices(page, await namesOf(page, node, benchmark));
    const choose = (asked, one) => page.go(page.with({ [node.includes(asked) ? "node" : "benchmark"]: one.node ?? one.name }));
    return [heading("Back-test"), box, whichOne(error, choose, `${node} ${benchmark ?? ""}`) ?? failure(labelled(error, box), page.reload)];
  }
  const { data, warnings } = result;
  const [manager] = data.resolved;
  const copied = data.top_k === 1 ? "its largest position" : `its ${count(data.top_k)} largest positions, in equal weights`;
  return [
    heading(`Copying ${manager.display_name}`, `A back-test of ${copied}${data.known_on ? `, as known on ${data.known_on}` : ""}`,
      h("a.onward", { href: page.hrefOf(manager) }, "Its holdings"), watchButton(page, manager)),
    choices(page, data.resolved),
    notices(warnings),
    totals(data),
    curve(data),
    card("What these figures rest on", null, h("div.prose", {}, h("ul", {}, data.notes.map((note) => h("li", {}, note))))),
    card("Quarter by quarter", "Each quarter's book is bought after it is filed", quarters(page, data, manager)),
    data.quarters.length > 0 && picks(page, data, manager),
  ];
}

/** The nodes behind an address's keys, so that a back-test that failed still shows names in its form. */
async function namesOf(page, ...asked) {
  const named = async (text) => (await page.api.get("/nodes", { q: text.split(":").at(-1) }).catch(() => []))
    .filter((node) => handleOf(node) === text).map((node) => ({ ...node, asked: text }));
  return (await Promise.all(asked.filter(Boolean).map(named))).flat();
}

function choices(page, resolved) {
  const { query, about: { periods } } = page;

  /** A box whose `given()` is the node that was picked, or else what was typed. */
  function box(label, asked, kinds, placeholder, onchoose) {
    let picked = [resolved.find((node) => node.asked === asked)?.display_name ?? asked, asked];
    const element = nameBox(page, { label, kinds, placeholder, value: picked[0], keeps: true, onchoose: (node) => {
      picked = [node.display_name, handleOf(node)];
      onchoose?.();
    } });
    return Object.assign(element, { given: () => (element.input.value === picked[0] ? picked[1] : element.input.value.trim()) });
  }

  const quarters = (label, none, chosen) => choice(label, [["", none], ...periods.map((period) => [period, quarter(period)])], chosen ?? "");
  const manager = box("Manager", query.node, ROLES.holder.kinds, "A manager or a fund", () => element.requestSubmit());
  const benchmark = box("Benchmark", query.benchmark, ROLES.security.kinds, "An S&P 500 fund");
  const top = h("input", { type: "number", min: 1, max: MOST_POSITIONS, required: true, value: query.top_k ?? USUAL_POSITIONS });
  const [from, to] = [quarters("First book", "The earliest", query.period_start ?? query.period), quarters("Last book", "The latest", query.period_end ?? query.period)];
  const prices = choice("Prices", PRICES, query.prices ?? "");
  const known = h("input", { type: "date", value: query.known_on });
  const controls = { node: manager.input, top_k: top, period_start: from, period_end: to, benchmark: benchmark.input, prices, known_on: known };
  for (const [name, control] of Object.entries(controls)) control.name = name;
  manager.input.required = true;

  function send() {
    if (from.value && to.value && from.value > to.value) throw new Error("The first book must not be later than the last.");
    return page.go(backtestHref(page, { ...Object.fromEntries(new FormData(element)), node: manager.given(), benchmark: benchmark.given() }));
  }

  const element = form("Run", send,
    field("Manager", manager), field("Positions", top), field("First book", from), field("Last book", to),
    field("Benchmark", benchmark), field("Prices", prices), field("As known on", known));
  element.classList.add("backtest");
  return card(null, null, element);
}

function totals({ total_return, total_from, total_to, benchmark, benchmark_return, pick_count, priced_count, prices }) {
  const span = total_from && [h("span.whole", {}, total_from), " to ", h("span.whole", {}, total_to)];
  return figures(
    { label: "The copy returned", value: gain(total_return), tone: tone(total_return), note: span },
    benchmark && { label: `${benchmark} returned`, value: gain(benchmark_return), tone: tone(benchmark_return), note: "over the same days" },
    pick_count > 0 && { label: "Picks with a return", value: `${count(priced_count)} of ${count(pick_count)}` },
    { label: "Prices", value: prices === "daily" ? "Daily" : "Quarterly", note: prices === "daily" ? "from your table" : "from the filings" });
}

function curve({ quarters, total_from, total_to, benchmark }) {
  const held = quarters.filter(({ bought_on, sold_on }) => total_from && bought_on >= total_from && sold_on <= total_to);
  if (!held.length) return null;
  const line = (name, field) => ({ name, totals: held.map((book) => book[field]) });
  return card("Growth", `Return since ${total_from}`, growthChart({
    spans: held.map(({ bought_on, sold_on }) => [bought_on, sold_on]),
    lines: [line("The copy", "total_so_far"), ...(benchmark ? [line(benchmark, "benchmark_so_far")] : [])],
    format: gain,
  }));
}

const bookOf = (manager, { period }) => ({ name: `${manager.display_name}, ${quarter(period)}` });
/** A return is of these days, which are not those of the book's quarter. */
export const heldOnPhones = ({ bought_on, sold_on, purchase_planned, sale_planned }) =>
  bought_on && onPhones(h("div", {}, "Bought ", day(bought_on, purchase_planned)), sold_on && h("div", {}, "Sold ", day(sold_on, sale_planned)));
const bookColumn = (page, manager, below) => ({
  title: "Book",
  value: (row) => row.period,
  format: quarter,
  cell: (row) => [h("a.whole", { href: page.hrefOf(manager, row.period) }, quarter(row.period)), below?.(row)],
});

/** A return, or why there is none. */
const returned = column("Return", "return", "gain", { cell: (row) => h("span", { class: tone(row.return), title: row.lacks }, gain(row.return)) });

function quarters(page, { quarters, skipped, benchmark }, manager) {
  const rows = [...quarters, ...skipped.map(({ period, reason }) => ({ period, lacks: `Not copied: ${reason}`, accessions: [] }))];
  const note = (row) => row.lacks ?? (row.priced_count < row.pick_count ? `${count(row.priced_count)} of ${plural(row.pick_count, "pick")} priced` : "");
  const ifCopied = (column) => ({ ...column, cell: (row) => row.picks && column.cell(row) });
  const dated = (title, field, planned) =>
    ifCopied({ title, value: (row) => row[field], cell: (row) => h("span.whole", {}, day(row[field], row[planned])), minor: true });
  return table("Quarters", [
    bookColumn(page, manager, (row) => [heldOnPhones(row), note(row) ? onPhones(note(row)) : null]),
    dated("Bought", "bought_on", "purchase_planned"),
    dated("Sold", "sold_on", "sale_planned"),
    ifCopied(returned),
    ...(benchmark ? [ifCopied(column(benchmark, "benchmark_return", "gain"))] : []),
    ifCopied(minor("So far", "total_so_far", "gain")),
    { title: "Note", value: note, minor: true },
    ...filingsColumns(page, (row) => ({ holder: bookOf(manager, row) })),
  ], rows.sort((a, b) => a.period.localeCompare(b.period)), { first: 20 });
}

function picks(page, { quarters }, manager) {
  const books = quarters.toReversed();
  const options = [...books.map(({ period }) => [period, `Book of ${quarter(period)}`]), ["all", "All books"]];
  const chosen = options.find(([value]) => value === page.query.book)?.[0] ?? (books.find((book) => book.return !== null) ?? books[0]).period;
  const rowsOf = (book) => books.filter(({ period }) => book === "all" || period === book)
    .flatMap((held) => held.picks.map((pick) => ({ ...pick, period: held.period, accessions: held.accessions, held })));
  const list = table("Picks", [
    bookColumn(page, manager),
    ...stockColumns(page, null, { title: "Stock", below: (row) => heldOnPhones(row.held) }),
    money("Position", "value_usd", { minor: true }),
    number("Bought at", "bought_at", { format: price, minor: true }),
    number("Worth when sold", "sold_at", { format: price, minor: true }),
    returned,
    { title: "Note", value: (row) => row.lacks ?? row.adjusted_for.join("; "), minor: true },
    ...filingsColumns(page, (row) => ({ holder: bookOf(manager, row), security: row })),
  ], rowsOf(chosen), { first: 25 });

  function choose(book) {
    rewrite(page.with({ book }));
    list.update(rowsOf(book));
  }

  return card("Picks", choice("Book", options, chosen, choose), list);
}
