// A plan, run: its chart, its tables with every row within reach, and its files.
import { nodeLink } from "../../../columns/names.js";
import { h } from "../../../dom.js";
import { saveFile } from "../../../files.js";
import { action } from "../../../forms.js";
import { percent, signed, span } from "../../../format.js";
import { ofSameGraph } from "../../../page.js";
import { card, footnote } from "../../../parts.js";
import { table } from "../../../table.js";
import { caveats, corporateActions, coverageNote, setApart } from "../../ownership/common.js";
import { backtestHref } from "../../season/backtest.js";
import { joined } from "../plan/members.js";
import { KINDS, tidied } from "../plan/parts.js";
import { chartOf } from "./charts.js";
import { LISTS } from "./lists.js";
import { screenLists } from "./screen.js";

const PAGE = 1000;

export const hasChart = (plan) => Boolean(chartOf(plan));

function summary(page, data, plan) {
  const download = (text, format) => action(text, async () =>
    saveFile(`${KINDS[plan.kind]}.${format}`, await page.api.file(`/graph/export?format=${format}&every_row=true&ids=false`, plan)));
  const name = (one) => [nodeLink(page, one, data.period), one.passed_over.length > 0 && ` (not ${one.passed_over.join(", nor ")})`];
  const returned = "total_return" in data && `Return: ${signed(percent, data.total_return)}${data.benchmark ? `, against ${signed(percent, data.benchmark_return)} for ${data.benchmark}` : ""}`;
  const notes = [span(data), data.known_on && `as known on ${data.known_on}`, coverageNote(data), returned, typeof data.unknown === "string" && `Unknown: ${data.unknown}`];
  return h("div.heading.summary", {},
    h("div", {}, data.resolved.length > 0 && h("p", {}, joined(data.resolved.map(name), " · ")), h("p", {}, notes.filter(Boolean).join(" · "))),
    h("div.row", {},
      plan.kind === "backtest" && h("a", { href: backtestHref(page, plan) }, "Show its curve"),
      download("Download CSV", "csv"), download("Download Excel", "xlsx")));
}

/** `key` keeps the tables' order apart from that of others on the same view. */
export async function result(page, given, { kinds }, { chartOnly, key } = {}) {
  const plan = tidied(given);
  const paged = kinds[plan.kind].includes("offset") && !plan.limit && !plan.top_k;
  const fetched = (fields) => page.graph(plan.kind, { ...plan, ...(paged && { limit: PAGE }), ...fields });
  const { data, warnings, edition } = await fetched(plan.screen && { screen: { ...plan.screen, totals: true } });
  const chart = chartOf(plan) && chartOf(plan)(page, data, plan);
  if (chartOnly) return chart;

  /** What fetches the rows after those that `rowsIn` finds in `last`, if there are any. */
  function moreAfter(last, offset, rowsIn) {
    const next = last.next_offset;
    return paged && next != null && rowsIn(last).length >= next - offset && (async () => {
      const { data: more } = ofSameGraph({ edition }, await fetched({ offset: next }));
      return { rows: rowsIn(more), more: moreAfter(more, next, rowsIn) };
    });
  }

  function listCard({ title, note, rowsIn, columns, none, optional, apart, footnote: below }) {
    const [rows, more] = [rowsIn(data), moreAfter(data, plan.offset ?? 0, rowsIn)];
    return (rows.length > 0 || !optional) && [
      card(title, note, table(title, columns, rows, { first: 25, none, more, key }),
        more && footnote("The table sorts, finds and exports the rows that are loaded. The downloads above have every row."),
        below && rows.length > 0 && footnote(below)),
      apart && setApart(page, apart),
    ];
  }

  return [
    summary(page, data, plan),
    chart,
    (plan.screen ? screenLists : LISTS[plan.kind])(page, data, plan).map(listCard),
    !paged && data.truncated && footnote("Only the first are listed. Raise the limit for more."),
    caveats({ data, warnings: warnings.filter(({ code }) => code !== "truncated") }),
    data.corporate_actions && corporateActions(page, { data }),
    setApart(page, data),
  ];
}
