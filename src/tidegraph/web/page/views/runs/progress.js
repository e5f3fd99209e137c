// A run while it is under way.
import { h, show } from "../../dom.js";
import { count } from "../../format.js";

export const runHref = (page, { id }) => page.href(["run", id]);

export function progressBar({ progress, waiting }) {
  const { stage = "Starting", done, total } = progress ?? {};
  return h("div", {},
    h("div.small", {}, waiting?.message ?? stage, total > 0 && ` · ${count(done)} of ${count(total)}`),
    h("progress", { "aria-label": stage, max: total || null, value: total ? done : null }));
}

/** The run each time that it changes, up to its end. */
export async function* updates(page, { id }) {
  for await (const { data: run } of page.api.events(`/runs/${encodeURIComponent(id)}/events`)) {
    yield run;
    if (run.status !== "running") return;
  }
  throw new Error("The server stopped reporting on this run. The run itself carries on.");
}

/** Show a run's progress in `place`, and return its result or throw its error. `note` says what leaving the page does. */
export async function resultOf(page, started, place, note) {
  for await (const run of updates(page, started)) {
    const underWay = run.status === "running";
    show(place, underWay && [progressBar(run), note]);
    if (run.error) throw Object.assign(new Error(run.error.message), { code: run.error.code });
    if (!underWay) return run.result;
  }
}
