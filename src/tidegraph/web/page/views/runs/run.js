// One run: what it was asked, its progress, and what came of it.
import { h, show } from "../../dom.js";
import { saveFile } from "../../files.js";
import { cost, count, duration, moment, plural, seconds } from "../../format.js";
import { action } from "../../forms.js";
import { confirmed } from "../../panels.js";
import { card, empty, failure, figures, footnote, heading, plainly } from "../../parts.js";
import { markFocus } from "../../place.js";
import { table } from "../../table.js";
import { rejectedTable, summaryOf, warningsOf } from "../documents/outcome.js";
import { kindOf, stateTag, storedLink, temporalLink } from "./common.js";
import { progressBar, updates } from "./progress.js";

export async function run(page) {
  const path = `/runs/${encodeURIComponent(page.subject)}`;
  const first = await page.api.get(path);
  const view = h("div.stack", {}, detail(page, first, path));

  async function follow() {
    for await (const update of updates(page, first)) {
      const refocus = markFocus(view);
      show(view, detail(page, update, path));
      refocus();
    }
    // A build can give the collection its first books or entities, and the bar its tabs for them.
    if (!document.querySelector("dialog")) page.reload();
  }

  if (first.status === "running") follow().catch((error) => page.signal.aborted || view.append(failure(error, page.reload)));
  return view;
}

function detail(page, run, path) {
  const { asked, started_at, status, progress, result, error, published } = run;
  const cancel = async () => await confirmed("Stop this run?", "What it has finished stays.", "Stop it") && page.api.post(`${path}/cancel`);
  const ending = ["cancelled", "terminated"].includes(error?.code) ? `The run was ${error.code}` : "The run failed";
  return [
    heading([kindOf(run), stateTag(run)], `Started ${moment(started_at)}`,
      progress?.paused && action("Resume", () => page.api.post(`${path}/resume`), { class: "primary" }),
      status === "running" && action("Stop", cancel),
      temporalLink(run)),
    asked && card("What it was asked", null, h("p", {}, asked)),
    status === "running" && card("Progress", null, progressBar(run)),
    error && card(null, null, empty(ending, error.message, status === "failed" && published?.length > 0 && h("p", {}, `It had published ${published.join(", and ")}.`))),
    result && outcome(page, run),
  ];
}

function outcome(page, run) {
  const { id, started_at, closed_at, result, usage } = run;
  const built = result.build ?? result;
  const { rejected = [] } = built;
  const summary = summaryOf(built);
  const warnings = warningsOf(result);
  const link = (view, text) => h("a", { href: page.href(view) }, text);
  const held = (label, value) => value > 0 && { label, value: count(value), note: "in the collection after this run" };
  const save = () => saveFile(`${id}.json`, new Blob([JSON.stringify(result, null, 2)], { type: "application/json" }));
  return [
    card("Result", null, summary && h("p", {}, h("strong", {}, summary)), h("div.row.links", {},
      storedLink(page, run),
      built.documents > 0 && link(["documents"], "The documents"),
      built.filings > 0 && link([], "The overview"),
      (result.detect?.some(({ communities }) => communities) || result.communities > 0 || "summarized" in result) && link(["communities"], "The communities"),
      built.alerts?.length > 0 && link(["watchlists"], plural(built.alerts.length, "alert")),
      action("Save it as a file", save, { class: "link" }))),
    figures(
      { label: "Took", value: duration(seconds(started_at, closed_at)) },
      held("Ownership filings", built.filings),
      held("Documents", built.documents),
      { label: "Cost", value: cost(usage.cost_usd), note: `${plural(usage.calls, "model call")}, ${count(usage.prompt_tokens + usage.completion_tokens)} tokens` }),
    rejected.length > 0 && card("Not loaded", result.warnings.find(({ code }) => code === "rejected")?.message, rejectedTable(rejected),
      footnote("These are the files as they were sent. A loaded file that one was to replace stays as it was.")),
    warnings.length > 0 && card("Warnings", plural(warnings.length, "warning"), table("Warnings", [
      { title: "Warning", value: ({ message }) => message, cell: ({ message }) => h("span.breaks", {}, plainly(message)) },
    ], warnings, { first: 8 })),
  ];
}
