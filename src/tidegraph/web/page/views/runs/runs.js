// Builds and other runs: starting one, its progress, and what came of it.
import { uploadCard } from "../documents/upload.js";
import { h, show } from "../../dom.js";
import { cost, count, duration, moment, plural } from "../../format.js";
import { choice } from "../../forms.js";
import { card, empty, failure, figures, heading, later, outside, table, tag } from "../../parts.js";

const REFRESH_MS = 2000;
const runHref = (id, page) => page.href(["run", id]);
const rejectedOf = (result) => result?.rejected ?? result?.build?.rejected ?? [];
function state({ status, progress, waiting, error }) {
  if (progress?.paused) return tag("paused", "paused");
  if (waiting) return tag("waiting", "paused");
  return tag(error?.code === "terminated" ? "terminated" : status, status);
}
const temporalLink = ({ temporal_url }) => temporal_url && outside(temporal_url, "Temporal");

function progressBar({ progress: { stage, done, total }, waiting }) {
  return h("div", {},
    h("div.small", {}, waiting?.message ?? stage, total > 0 && ` · ${count(done)} of ${count(total)}`),
    h("progress", { "aria-label": stage, max: total || null, value: total ? done : null }));
}

export async function runs(page) {
  const questions = page.query.show === "all";
  const list = h("div");

  async function refresh() {
    const found = await page.api.get("/runs", { questions });
    show(list, table([
      ["Workflow", (run) => h("a", { href: runHref(run.id, page) }, run.type)],
      ["Asked", (run) => h("span.muted.clamp", {}, run.asked ?? ""), "minor"],
      ["Status", state],
      ["Outcome", (run) => (run.progress ? progressBar(run) : h("span.muted.clamp", {}, run.error?.message ?? outcome(run)))],
      ["Started", (run) => moment(run.started_at), "number minor"],
      ["Took", (run) => duration(run.started_at, run.closed_at), "number minor"],
      ["Cost", (run) => run.usage && cost(run.usage.cost_usd), "number"],
      ["", temporalLink, "number"],
    ], found, { first: Infinity, none: "Temporal keeps no run of this collection." }));
    const busy = found.some(({ status }) => status === "running");
    setTimeout(() => refresh().catch((error) => show(list, failure(error, refresh))), REFRESH_MS * (busy ? 1 : 5));
  }

  await refresh();
  return [
    heading("Runs", "Temporal carries each one through crashes and restarts.",
      choice("Show", [["", "Builds"], ["all", "Builds and questions"]], page.query.show ?? "", (show) => page.go(page.with({ show })))),
    card(null, null, list),
    uploadCard(page),
  ];
}

const outcome = ({ rejected, warnings }) =>
  [rejected && `${plural(rejected, "file")} rejected`, warnings && plural(warnings, "warning")].filter(Boolean).join(", ");

export async function run(page) {
  const path = `/runs/${encodeURIComponent(page.subject)}`;
  const view = h("div.stack");
  const act = (action) => page.api.post(`${path}/${action}`).catch((error) => view.append(failure(error)));

  async function follow() {
    for await (const { data: update } of page.api.events(`${path}/events`)) {
      show(view, detail(page, update, act));
      if (update.status !== "running") return;
    }
    throw new Error("The server stopped reporting on this run. The run itself carries on.");
  }

  const watch = () => follow().catch((error) => view.append(failure(error, watch)));
  const first = await page.api.get(path);
  if (first.status === "running") watch();
  return show(view, detail(page, first, act));
}

function detail(page, run, act) {
  const { type, id, started_at, closed_at, status, progress, result, usage, error } = run;
  const built = result?.build ?? result ?? {};
  const rejected = rejectedOf(result);
  return [
    heading([type, state(run)], `${id} · started ${moment(started_at)}`,
      progress?.paused && h("button.primary", { onclick: () => act("resume") }, "Resume"),
      status === "running" && h("button", { onclick: () => act("cancel") }, "Cancel"),
      temporalLink(run)),
    progress && card("Progress", null, progressBar(run)),
    error && card(null, null, empty(["cancelled", "terminated"].includes(error.code) ? `The run was ${error.code}` : "The run failed", error.message)),
    result && [
      figures(
        { label: "Took", value: duration(started_at, closed_at) },
        ...["Nodes", "Edges", "Filings", "Documents"].map((label) =>
          typeof built[label.toLowerCase()] === "number" && { label, value: count(built[label.toLowerCase()]), note: "in the collection" }),
        { label: "Cost", value: cost(usage.cost_usd), note: `${plural(usage.calls, "call")}, ${count(usage.prompt_tokens + usage.completion_tokens)} tokens` }),
      rejected.length > 0 && card("Rejected files", "The rest was loaded", table([["File", ({ source }) => source], ["Why", ({ reason }) => reason]], rejected)),
      result.warnings.length > 0 && card("Warnings", null, table([["Code", ({ code }) => tag(code, "partial")], ["Message", ({ message }) => message]], result.warnings, { first: 8 })),
      card(null, null, h("details", {}, h("summary", {}, "The result as JSON"), h("pre.more", {}, JSON.stringify(result, null, 2)))),
    ],
  ];
}
