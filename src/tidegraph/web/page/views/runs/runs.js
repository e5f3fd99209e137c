// A collection's runs, open ones first.
import { h, show } from "../../dom.js";
import { cost, duration, moment, plural, seconds } from "../../format.js";
import { choice } from "../../forms.js";
import { card, heading, plainly, problem } from "../../parts.js";
import { table } from "../../table.js";
import { kindOf, stateOf, stateTag, storedLink } from "./common.js";
import { progressBar, runHref } from "./progress.js";

const PAGE = 30;
const [BUSY_MS, IDLE_MS] = [2000, 10_000];

function outcome({ waiting, progress, error, rejected, warnings }) {
  // One warning only counts the rejected files, and the run's own page does not list it.
  const others = warnings - (rejected ? 1 : 0);
  return waiting?.message ?? progress?.stage ?? error?.message ??
    [rejected && `${plural(rejected, "file")} not loaded`, others > 0 && plural(others, "warning")].filter(Boolean).join(", ");
}

const columns = (page) => [
  { title: "Run", value: (run) => [kindOf(run), run.asked].filter(Boolean).join(": "), cell: (run) => [
    h("a", { href: runHref(page, run) }, kindOf(run)),
    run.asked && h("div.muted.clamp.breaks", {}, run.asked),
    h("div.muted.small.on-phone", {}, moment(run.started_at)),
  ] },
  { title: "Status", value: stateOf, cell: (run) => [
    h("div.row", {}, stateTag(run), storedLink(page, run)),
    run.status === "running" ? progressBar(run) : h("div.muted.small.clamp", {}, plainly(outcome(run))),
  ] },
  { title: "Outcome", value: outcome, hidden: true },
  { title: "Started", value: (run) => run.started_at, format: moment, minor: true },
  { title: "Took", value: (run) => seconds(run.started_at, run.closed_at), format: duration, number: true, minor: true },
  { title: "Cost", value: (run) => run.usage?.cost_usd, cell: (run) => run.usage && cost(run.usage.cost_usd), number: true, minor: true },
];

export async function runs(page) {
  const questions = page.query.show !== "builds";
  const load = (offset) => page.api.get("/runs", { questions, offset, limit: PAGE });
  const trouble = h("div");
  let listed = await load(0);
  let more = listed.length === PAGE && older;
  const list = table("Runs", columns(page), listed, { first: Infinity, more, none: "No run of this collection is kept." });

  // A run that starts or ends moves the others, so a page may repeat some.
  const besides = (some, others) => some.filter((run) => !others.some(({ id }) => id === run.id));

  async function older() {
    const found = await load(listed.length);
    const rows = besides(found, listed);
    [listed, more] = [[...listed, ...rows], found.length === PAGE && older];
    return { rows, more };
  }

  async function refresh() {
    try {
      const latest = await load(0);
      listed = [...latest, ...besides(listed, latest)];
      list.update(listed, more);
      show(trouble);
    } catch (error) {
      show(trouble, problem(error));
    }
    refreshLater();
  }

  function refreshLater() {
    if (!page.signal.aborted) setTimeout(refresh, listed.some(({ status }) => status === "running") ? BUSY_MS : IDLE_MS);
  }

  refreshLater();
  return [
    heading("Runs", "Builds, edits and questions. Each carries on through crashes and restarts.",
      choice("Show", [["", "All runs"], ["builds", "Builds and edits"]], page.query.show ?? "", (show) => page.go(page.with({ show }))),
      h("a", { href: page.href(["documents"]) }, "Add files")),
    card(null, null, trouble, list),
  ];
}
