// The one table: sorted by any column, searched, exported, and with every row within reach.
import { h, show } from "./dom.js";
import { saveCsv } from "./files.js";
import { count, plural } from "./format.js";
import { action, choice } from "./forms.js";
import { remembered } from "./history.js";
import { problem } from "./parts.js";
import { markFocus } from "./place.js";

const FEWEST_TO_SEARCH = 6;
const STEP = 100;
const PHONE = "(max-width: 600px)";
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("−", "-").toLowerCase();

/** A figure may come as an exact decimal in a string. */
function valueOf({ value, number }, row) {
  const found = value(row);
  return found == null || found === "" ? null : number ? Number(found) : found;
}

function textOf(column, row) {
  const value = valueOf(column, row);
  return (column.format ?? (column.number ? count : (text) => String(text ?? "")))(value);
}

/** What is unknown comes last, whichever way the rest goes. */
function sorted(rows, column, direction) {
  const compare = column.number ? (a, b) => a - b : collator.compare;
  const sign = direction === "ascending" ? 1 : -1;
  return rows.map((row) => [valueOf(column, row), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)))
    .map(([, row]) => row);
}

/** A phone leaves some headings out, so it sorts from a list. */
const ordersOf = (columns) => columns.filter(({ value }) => value).flatMap(({ title, number }) =>
  Object.entries(number ? { descending: "highest first", ascending: "lowest first" } : { ascending: "ascending", descending: "descending" })
    .map(([direction, words]) => [`${direction} ${title}`, `${title}, ${words}`]));

/** On a phone, a table that is too wide is stacked: each row becomes its name above its labelled cells. Return what checks that. */
function fitting(element, scroller) {
  function fit() {
    element.classList.remove("stacked");
    element.classList.toggle("stacked", matchMedia(PHONE).matches && scroller.scrollWidth > scroller.clientWidth);
  }
  // Stacking changes the table's height, so its width is watched on an element that has none.
  new ResizeObserver(fit).observe(scroller.appendChild(h("div")));
  return fit;
}

/**
 * `name` labels the table and its export. A column has a `title`, and:
 * - `value(row)`, by which it is sorted, searched and exported. A column of buttons has none, and no visible title.
 * - `format(value)` or `cell(row)`, where it is not shown as plain text or as a whole number.
 * - `exported(row)`, where the value is good enough only to sort by.
 * - `number`, if it is one. `minor`, if a phone shows it only when sorted by. `hidden`, if it is only searched and exported.
 *
 * Rows past the `first` wait behind a button. `more()` fetches further rows, and gives `{ rows, more }`.
 * `rest` is a promise of all the rows, which take the place of `rows` when they come. An export has them all.
 * `under(row)` gives the rows that a row sums, shown below it through each column's `part(row)`. `file` names the export.
 * A `key` tells tables of one name apart, so that each remembers its own order.
 * `counted(rows)` says how many there are, where "rows" would mislead.
 * `tools` are further buttons. The element's `update(rows, more)` shows other rows in the same order.
 */
export function table(name, columns, rows, options = {}) {
  const { first = 15, none = "None", under, file = name, tools, key = "", counted = (all) => plural(all.length, "row") } = options;
  let { more, rest } = options;
  const state = remembered(`table ${name} ${key}`);
  const visible = columns.filter(({ hidden }) => !hidden);
  const valued = columns.filter(({ value }) => value);
  const texts = new WeakMap();
  const [body, status, foot] = [h("tbody"), h("span.muted.small", { role: "status" }), h("div.row")];
  const find = h("input", { type: "search", placeholder: "Find", "aria-label": `Search ${name}`, value: state.find, oninput: () => change({ find: find.value }) });
  const headings = visible.map((column) => h("th", { scope: "col" },
    column.value ? h("button", { type: "button", onclick: () => sortBy(column) }, column.title) : h("span.unseen", {}, column.title)));
  const order = choice("Sort by", [["", "Sort by…"], ...ordersOf(visible)], "", (picked) => {
    const [direction, ...title] = picked.split(" ");
    change({ sort: title.join(" ") || null, direction });
  });
  const scroller = h("div.scroll", { tabindex: 0, role: "group", "aria-label": name },
    h("table", { "aria-label": name }, h("thead", {}, h("tr", {}, headings)), body));
  const whole = h("div", {},
    h("div.tools", {}, find, order, status, tools, action("Export", save, { class: "link", "aria-label": `Export ${name}` })), scroller, foot);
  const nothing = h("p.muted", {}, none);
  const element = h("div.table");
  const fit = fitting(element, scroller);
  const styleOf = ({ title, number, minor }) => [number && "number", minor && title !== state.sort && "minor"].filter(Boolean).join(" ");
  const waiting = h("div.muted.small.loading", {}, "Loading the other rows");

  async function save() {
    await rest;
    while (more) await fetchMore();
    draw();
    saveCsv(file, valued.map(({ title }) => title), chosen().map((row) => valued.map((column) => column.exported?.(row) ?? valueOf(column, row))));
  }

  function searched(row) {
    if (!texts.has(row)) texts.set(row, folded(valued.flatMap((column) => [valueOf(column, row), textOf(column, row)]).join(" ")));
    return texts.get(row);
  }

  function chosen() {
    const words = folded(state.find ?? "").split(/\s+/).filter(Boolean);
    const found = words.length ? rows.filter((row) => words.every((word) => searched(row).includes(word))) : rows;
    const column = valued.find(({ title }) => title === state.sort);
    return column ? sorted(found, column, state.direction) : found;
  }

  function sortBy({ title, number }) {
    const descending = state.sort === title ? state.direction === "ascending" : number;
    change({ sort: title, direction: descending ? "descending" : "ascending" });
  }

  function change(changes) {
    Object.assign(state, changes);
    draw();
  }

  /** The focus goes on from the first new row, since the button that had it may be gone. */
  function extend(shown) {
    const before = body.rows.length;
    change({ shown });
    Object.assign(body.rows[before] ?? body, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  async function fetchMore() {
    const next = await more();
    [rows, more] = [[...rows, ...next.rows], next.more];
  }

  async function showMore() {
    await fetchMore();
    extend(rows.length);
  }

  function draw() {
    const refocus = markFocus(element);
    const found = chosen();
    const shown = Math.min(found.length, state.shown ?? first);
    const left = found.length - shown;
    const button = (text, work) => action(text, work, { class: "link" });
    const line = (selector, cell) => h(selector, {}, visible.map((column) =>
      h("td", { class: styleOf(column) || null, "data-title": column.value ? column.title : null }, cell(column))));
    show(body, found.slice(0, shown).map((row) => [
      line("tr", (column) => (column.cell ? column.cell(row) : textOf(column, row))),
      under?.(row).map((part) => line("tr.under", (column) => column.part?.(part))),
    ]));
    visible.forEach((column, index) =>
      Object.assign(headings[index], { className: styleOf(column), ariaSort: column.title === state.sort ? state.direction : null }));
    Object.assign(order, { value: state.sort ? `${state.direction} ${state.sort}` : "", hidden: rows.length < 2 });
    find.hidden = rows.length < FEWEST_TO_SEARCH && !state.find;
    show(status, state.find?.trim() && `${count(found.length)} of `, counted(rows), more || rest ? " so far" : null);
    show(foot,
      left > STEP && button(`Show ${STEP} more`, () => extend(shown + STEP)),
      left > 0 ? button(`Show all ${count(found.length)}`, () => extend(rows.length)) : more && button("Load more", showMore),
      rest && waiting);
    const content = rows.length || more || rest ? whole : nothing;
    if (element.firstChild !== content) show(element, content);
    if (element.isConnected) fit();
    refocus();
  }

  function update(newRows, newMore) {
    [rows, more] = [newRows, newMore];
    draw();
  }

  rest?.then((all) => {
    rest = null;
    update(all);
  }, (error) => {
    waiting.classList.remove("loading");
    waiting.replaceChildren(problem(error));
  });
  draw();
  return Object.assign(element, { update });
}
