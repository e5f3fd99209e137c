// How a run is named, and where it leads.
import { h } from "../../dom.js";
import { outside, tag } from "../../parts.js";

const KINDS = {
  graphRefresh: "Build", graphBuild: "Build, without communities", communityDetect: "Finding communities",
  communitySummarize: "Writing community reports", graphQuery: "Query", seasonReport: "Season report", ask: "Question",
  globalSearch: "Global search", localSearch: "Local search", driftSearch: "In-depth search", basicSearch: "Basic search",
};
const STATES = { complete: "done", partial: "ended with problems" };

export const kindOf = ({ type, edit }) => edit ?? KINDS[type] ?? type;

export function stateOf({ status, progress, waiting, error }) {
  if (progress?.paused) return "paused";
  if (waiting) return "waiting";
  return error?.code === "terminated" ? "terminated" : STATES[status] ?? status;
}

export const stateTag = (run) => tag(stateOf(run), run.waiting || run.progress?.paused ? "paused" : run.status);
export const temporalLink = ({ temporal_url }) => temporal_url && outside(temporal_url, "Temporal");

/** What it stored, if that has a view. */
export function storedLink(page, { type, explanation_id }) {
  const [view, text] = ["seasonReport", "graphRefresh"].includes(type) ? ["season", "The report"] : ["answer", "The answer"];
  return explanation_id && h("a", { href: page.href([view, explanation_id]) }, text);
}
