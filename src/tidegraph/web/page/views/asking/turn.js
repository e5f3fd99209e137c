// One question of a conversation: how it was read, its answer, and its sources.
import { h, show } from "../../dom.js";
import { cost, count, moment, plural } from "../../format.js";
import { card, footnote, later, notices, tag } from "../../parts.js";
import { citedText, sourceList } from "./citations.js";
import { readingParts, searchParts } from "./plan/reading.js";
import { repliedTo } from "./question.js";
import { hasChart, result } from "./results/result.js";

const TITLES = { answered: "Answer", declined: "No answer", ambiguous: "Which did you mean?" };
const HOW = { graph: "From the filings", local: "Local search", basic: "Basic search", global: "Global search", drift: "In-depth search" };
// One repeats the answer, and the other is about rows that the page fetches for itself.
const NOT_FOR_THE_PAGE = ["not_answered", "truncated"];
const CHANGES_SHOWN = 5;
const OF_THE_GRAPH = {
  true: "The ownership data has changed since this answer was written, so its counts, totals and rankings may be out of date.",
  null: "The collection has changed since this answer was written, so its figures may be out of date.",
};

function changeNotice({ question, changes, graph_changed, again }, put) {
  const [first, second] = [changes.length > 0 && "The sources of this answer have changed since it was written.", OF_THE_GRAPH[graph_changed]].filter(Boolean);
  const items = changes.map(({ message }) => h("li", {}, message));
  return first && h("div.notices.changed", { role: "note" },
    h("strong", {}, first),
    items.length > 0 && h("ul", {}, items.slice(0, CHANGES_SHOWN)),
    items.length > CHANGES_SHOWN && h("details", {}, h("summary", {}, `${count(items.length - CHANGES_SHOWN)} more`), h("ul", {}, items.slice(CHANGES_SHOWN))),
    second && h("span", {}, second),
    h("button", { onclick: () => put(question, { follows: undefined, ...again.fields }, again.route) }, "Ask again"));
}

/** The plan is run anew, so after a build its rows stay behind a button that says so. */
function rows(page, { answer: { plan }, built_since, explanation_id }, { offered, isLast }) {
  const place = h("div.stack", { tabindex: -1 });
  const load = (options) => later(() => result(page, plan, offered, { key: explanation_id, ...options }));

  function showAll() {
    show(place, built_since && h("p.muted", {}, "These are today's rows. The collection has changed since the answer, so they may differ from it."), load());
    place.focus({ preventScroll: true });
  }

  return show(place,
    isLast && !built_since && hasChart(plan) && load({ chartOnly: true }),
    h("div", {}, h("button", { onclick: showAll }, built_since ? "Show every row, as it is today" : "Show every row")));
}

export function turn(page, stored, options) {
  const { explanation_id, question, created_at, changes, names, gone } = stored;
  const answer = { ...stored.answer, names, gone };
  const { outcome, reading, plan, suggestions, unverified, generated_by, method, filters } = answer;
  const { warnings, usage } = repliedTo(explanation_id) ?? answer;
  const author = generated_by === "template" ? "built from the evidence by rule, with no language model" : `written by ${generated_by}`;
  const spent = usage.calls > 0 && ` ${plural(usage.calls, "call")}, ${count(usage.prompt_tokens + usage.completion_tokens)} tokens, cost ${cost(usage.cost_usd)}.`;
  const suggestion = (text) => h("button.small", { onclick: () => options.put(text, { follows: explanation_id }) }, text);
  // The box goes on from the last turn, so an earlier one is reworded where it is the last.
  const reword = () => (options.isLast ? options.fill(question) : page.go(page.href(["answer", explanation_id], { q: question })));
  return h("article.stack.turn", {},
    !options.isFirst && h("h2.asked", {}, answer.typed ?? question),
    changeNotice(stored, options.put),
    notices(warnings.filter(({ code }) => !NOT_FOR_THE_PAGE.includes(code))),
    h("div.with-side", {},
      h("div.stack", {},
        card(TITLES[outcome], outcome === "answered" && method && tag(HOW[method]),
          h("div.prose.large", {},
            reading ? h("p.reading.muted", {}, "Read as: ", reading) : null,
            plan ? readingParts(page, plan, options.offered, explanation_id) : searchParts(filters, reword),
            citedText(page, answer),
            suggestions.length > 0 && h("div.row.suggestions", {}, suggestions.map(suggestion))),
          footnote(`${moment(created_at)}, ${author}.`, spent)),
        unverified.length > 0 && card("Not verified", "These failed the check against the evidence",
          notices(unverified.map(({ text, reason }) => ({ message: `${text.replace(/\[Data: ([^\]]*)\]/g, "$1")}: ${reason}` }))))),
      (answer.sources.length > 0 || outcome === "answered") && card("Sources", null, sourceList(page, answer, changes))),
    plan && outcome === "answered" && rows(page, stored, options));
}
