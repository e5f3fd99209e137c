// The screener: a plan's editor beside its rows. The plan is in the address.
import { whichOne } from "../../candidates.js";
import { h, show } from "../../dom.js";
import { labelled } from "../../forms.js";
import { card, empty, failure, heading, later } from "../../parts.js";
import { planHref, planIn } from "./plan/address.js";
import { editor } from "./plan/editor.js";
import { KINDS, offeredTo, partsOf } from "./plan/parts.js";
import { result } from "./results/result.js";

const EMPTY = { kind: "screen", screen: {} };
const STARTS = [
  ["Most bought", "Companies by the number of managers that bought them",
    { group_by: ["stock"], having: [[{ measure: "buyers" }]], measures: ["buyers", "sellers", "net_usd"] }],
  ["New positions", "What managers opened, the largest first", { where: [[{ measure: "new" }]], measures: ["bought_usd", "weight", "shares"] }],
  ["Exits", "What managers sold out of", { where: [[{ measure: "exited" }]], measures: ["sold_usd", "weight_before", "shares_sold"] }],
  ["Big bets", "Positions that are a tenth of a book or more",
    { where: [[{ measure: "weight", op: ">=", value: 0.1 }]], measures: ["weight", "value_usd", "held_since"] }],
  ["Concentrated books", "Managers by the weight of their five largest positions",
    { group_by: ["holder"], measures: ["top5_weight", "book_value_usd", "book_positions"] }],
  ["Money by sector", "What was bought and sold in each", { group_by: ["sector"], measures: ["net_usd", "bought_usd", "sold_usd"] }],
];
const FIELDS = { limit_per: "Limit for each", period_start: "First quarter", period_end: "Last quarter", compare_with: "Against" };

const starts = (page) =>
  card("Start from one of these", "or fill in the form", h("ul.list", {}, STARTS.map(([title, text, screen]) =>
    h("li", {}, h("div", {}, h("div", {}, h("a", { href: planHref(page, { kind: "screen", screen }) }, title)), h("div.muted.small", {}, text))))));

/** Within a sentence, the server names a field or a measure as the API does. */
function inTheFormsWords(message, plan, offered) {
  const labels = Object.fromEntries(partsOf(plan, offered).flatMap(({ keys, label }) => keys.map((key) => [key, label])));
  return message.replace(/`(\w+)`(?!: )/g, (_, name) => `“${FIELDS[name] ?? labels[name] ?? offered.measures[name]?.title ?? name}”`);
}

async function outcome(page, plan, offered, run, form) {
  try {
    return await result(page, plan, offered, { key: page.query.plan });
  } catch (error) {
    if (!(error.status >= 400 && error.status < 500)) throw error;
    const choose = (asked, { node, name }) => run(JSON.parse(JSON.stringify(plan), (_, value) => (value === asked ? node ?? name : value)));
    const worded = { ...error, message: inTheFormsWords(labelled(error, form).message, plan, offered) };
    return card(null, null, whichOne(error, choose, JSON.stringify(plan)) ?? failure(worded));
  }
}

export async function screener(page) {
  const offered = await offeredTo(page);
  const { plan: text, from } = page.query;
  const plan = text ? planIn(text, offered) : null;
  if (!plan && !page.about.periods.length) return [heading("Screen"), empty("There are no holdings to screen", "Load 13F filings into this collection first.")];

  function run(changed) {
    scrollTo(0, 0);
    return page.go(planHref(page, changed, from));
  }

  const stale = h("div", { role: "status" });
  const onchange = (differs) => show(stale, plan && differs && h("p.notices", {}, "The form has changed, and these rows are from before. Press Run."));
  const form = card(null, null, editor(page, plan ?? EMPTY, offered, { verb: "Run", run, onchange }));
  const rows = h("div.stack", {},
    text && !plan && card(null, null, empty("This address holds no screen", "It may have been cut short.")),
    plan ? later(() => outcome(page, plan, offered, run, form), "Running") : starts(page));

  function toForm() {
    form.scrollIntoView();
    form.querySelector(".live").focus({ preventScroll: true });
  }

  return [
    heading(KINDS[(plan ?? EMPTY).kind], (plan ?? EMPTY).screen && "Choose positions, group them into rows, and measure them.",
      plan && h("button.to-form", { onclick: toForm }, "Change it"),
      from && h("a", { href: page.href(["answer", from]) }, "Back to the answer"),
      plan && h("a", { href: page.href(["screen"]) }, "New screen")),
    h("div.screener", {}, form, h("div.stack.results", {}, stale, rows)),
  ];
}
