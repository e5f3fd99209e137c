// A question, its answer, and the evidence behind each citation.
import { h, show } from "../../dom.js";
import { cost, count, moment, plural } from "../../format.js";
import { choice } from "../../forms.js";
import { drawer } from "../../panels.js";
import { card, facts, footnote, heading, later, notices, outside, tag } from "../../parts.js";
import { fromQuote } from "../documents/quotation.js";
import { TYPES, citationButton, citedText, openSource } from "./citations.js";

const METHODS = [["graph", "Choose for me"], ["global", "Global search"], ["local", "Local search"], ["drift", "DRIFT search"], ["basic", "Basic search"]];
const TITLES = { answered: "Answer", declined: "No answer", ambiguous: "Which did you mean?" };
// The reply knows what the stored answer does not: the run's own warnings and cost.
let justAnswered;

/** The form. An address only fills it in: asking may cost money, so a link from elsewhere must not do it. */
export function questionForm(page, question, examples = []) {
  const input = h("input", { value: question, required: true, maxlength: 8000, "aria-label": "Question", placeholder: "Ask about this collection" });
  const method = choice("Method", METHODS, "graph");
  const outcome = h("div.stack", { hidden: true });

  async function send() {
    const reply = await page.api.post("/query", { question: input.value, search_type: method.value });
    if (!reply.explanation_id) return answerCards(page, reply, put);
    justAnswered = reply;
    return page.go(page.href(["answer", reply.explanation_id]));
  }

  function put(text) {
    input.value = text;
    if (!form.querySelector("button").disabled) form.requestSubmit();
  }

  function onsubmit(event) {
    event.preventDefault();
    const [button] = form.getElementsByTagName("button");
    button.disabled = true;
    show(outcome, later(() => send().finally(() => (button.disabled = false)), "Gathering the evidence")).hidden = false;
  }

  const form = h("form.question", { onsubmit }, input, method, h("button.primary", {}, "Ask"));
  const example = (text) => h("button.small", { onclick: () => put(text) }, text);
  const element = card(null, null, h("div.stack.tight", {}, form, examples.length > 0 && h("div.row.muted", {}, examples.map(example)), outcome));
  return Object.assign(element, { put });
}

export const earlierAnswers = (page) =>
  card("Earlier answers", null, later(async () => {
    const stored = await page.api.get("/explanations", { limit: 12 });
    if (!stored.length) return h("p.muted", {}, "Nothing has been asked yet.");
    return h("ul.list", {}, stored.map(({ explanation_id, question, created_at }) =>
      h("li", {}, h("div", {}, h("a", { href: page.href(["answer", explanation_id]) }, question), h("div.muted.small", {}, moment(created_at))))));
  }));

export const ask = (page) => [
  heading("Ask", "Every citation in an answer opens the passage or the filing behind it."),
  questionForm(page, page.query.q),
  earlierAnswers(page),
];

export async function answer(page) {
  const { question, created_at, answer } = await page.api.get(`/explanations/${encodeURIComponent(page.subject)}`);
  const shown = justAnswered?.explanation_id === page.subject ? justAnswered : answer;
  const form = questionForm(page);
  const verb = shown.outcome === "answered" ? "Answered" : "Asked";
  return [heading(question, `${verb} ${moment(created_at)}`), answerCards(page, shown, form.put), form];
}

/** `put(question)` asks one of the suggestions. */
function answerCards(page, { outcome, reading, suggestions, raw_answer, sources, unverified, generated_by, method, warnings, usage }, put) {
  const button = (source) => citationButton(page, { sources, raw_answer }, source);
  const author = generated_by === "template" ? "Built from the evidence by rule, with no language model." : `Written by ${generated_by}.`;
  const spent = usage.calls > 0 && ` ${plural(usage.calls, "call")}, ${count(usage.prompt_tokens + usage.completion_tokens)} tokens, cost ${cost(usage.cost_usd)}.`;
  const item = (source) =>
    h("li", {}, button(source), h("div", {},
      h("button.link", { onclick: () => openSource(page, source, raw_answer) }, h("span.clamp", {}, (source.title || TYPES[source.type]) + (source.file ? ` (${source.file})` : ""))),
      h("div.muted.small.clamp", {}, fromQuote(source.text, raw_answer))));
  return [
    notices(warnings),
    h("div.with-side", {},
      h("div.stack", {},
        card(TITLES[outcome], method && tag(method === "graph" ? "graph query" : `${method} search`),
          h("div.prose.large", {},
            reading ? h("p.reading.muted", {}, "Read as: ", reading) : null,
            citedText(page, { sources, raw_answer }),
            suggestions.length > 0 && h("div.row.suggestions", {}, suggestions.map((text) => h("button.small", { onclick: () => put(text) }, text)))),
          footnote(author, spent)),
        unverified.length > 0 && card("Not verified", "These failed the check against the evidence",
          notices(unverified.map(({ text, reason }) => ({ message: `${text}: ${reason}` }))))),
      card("Sources", null, sources.length ? h("ul.list.sources", {}, sources.map(item)) : h("p.muted", {}, "This answer cites nothing."))),
  ];
}
