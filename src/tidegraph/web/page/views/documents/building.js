// A change to a collection's documents, with the user's consent to what it replaces and what it costs.
import { h, show } from "../../dom.js";
import { cost, count, plural } from "../../format.js";
import { confirmed } from "../../panels.js";
import { loading } from "../../parts.js";
import { resultOf, runHref } from "../runs/progress.js";

const STAY = "Checking what it will cost. If you leave this page now, nothing is changed.";

/** A dry run is a step of the change, and no run of the user's. */
async function runDry(page, type, request, place) {
  const started = await page.api.post(`/workflows/${type}?listed=false`, { ...request, dry_run: true });
  return resultOf(page, started, place, h("span.small.muted", {}, STAY));
}

/**
 * An estimate reads every file, so a dry run of nothing first asks the worker whether it has a model at all.
 * Only the worker knows, and it may have been restarted with one since the last change.
 */
async function estimate(page, request, place) {
  const { has_model } = await runDry(page, "graphBuild", { by_rule: false }, place);
  return has_model ? (await runDry(page, "graphRefresh", request, place)).usage : null;
}

function priceOf({ calls, prompt_tokens, completion_tokens, cost_usd }) {
  const work = `about ${plural(calls, "call")} and ${count(prompt_tokens + completion_tokens)} tokens`;
  return cost_usd === null
    ? `The language model will take ${work}. Its price is not known. Nothing has been spent yet.`
    : `The language model will cost about ${cost(cost_usd)}, for ${work}. Nothing has been spent yet.`;
}

/** Run `request`, with its progress in `place`. Return its result, or null if the user won't pay for it. */
export async function build(page, request, place) {
  try {
    show(place, loading(STAY)).scrollIntoView({ block: "nearest" });
    const usage = await estimate(page, request, place);
    if (usage && (usage.calls > 0 || usage.prompt_tokens > 0) && !await confirmed("Estimated cost", priceOf(usage), "Go on")) return null;
    show(place, loading("Starting"));
    const started = await page.api.post("/workflows/graphRefresh", request);
    return await resultOf(page, started, place, h("a.small", { href: runHref(page, started) }, "It carries on if you leave this page"));
  } finally {
    show(place);
  }
}

/** Stage `files`, which are `{ file, name }`. */
export function stage(page, files, fields = {}) {
  const body = new FormData();
  for (const { file, name } of files) body.append("files", file, name);
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return page.api.post("/uploads", body);
}
