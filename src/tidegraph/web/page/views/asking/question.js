// The box that a question is typed in, and its answer while that is being written.
import { ApiError } from "../../api.js";
import { whichOne } from "../../candidates.js";
import { h, show } from "../../dom.js";
import { choice } from "../../forms.js";
import { card, failure, loading, tag } from "../../parts.js";
import { prose } from "../../prose.js";
import { begunMarkdown } from "./text.js";

const METHODS = {
  graph: "Choose for me",
  local: "Local: around its names",
  basic: "Basic: the nearest passages",
  global: "Global: the whole collection",
  drift: "In depth: themes, then details",
};
const FORMATS = { default: "As it suits", single_paragraph: "One paragraph", list: "A list", table: "A table", essay: "An essay", markdown: "A report" };
const replies = new Map();

/** The reply knows what the stored answer does not: the run's own warnings and cost. */
export const repliedTo = (id) => replies.get(id);

/** A choice that this browser keeps. */
function preference(label, options) {
  const key = `tidegraph-${label.toLowerCase()}`;
  return choice(label, Object.entries(options), localStorage.getItem(key), (value) => localStorage.setItem(key, value));
}

/** Show a model's text in `place` as it comes, and return the checked result. */
async function streamed(page, request, place) {
  const words = h("div.prose.large.muted");
  const draft = card("Draft", tag("Not yet checked", "partial"), words, loading("Writing"));
  let text = "";
  show(place, loading("Gathering the evidence"));
  for await (const { event, data } of page.api.events("/query/stream", request)) {
    if (event === "result") return data.data;
    if (event === "error") throw new ApiError(["not_found", "ambiguous", "invalid_input"].includes(data.error.code) ? 422 : 502, data.error);
    if (event === "restart") {
      text = "";
      show(place, loading(data.reason));
    } else if (event === "text") {
      text += data.text;
      show(words, prose(begunMarkdown(text)));
      if (!draft.isConnected) show(place, draft);
    }
  }
  throw new TypeError("The stream ended");
}

/** For a question with the fields of a query, which the stream does not take. */
function queried(page, request, place) {
  show(place, loading("Gathering the evidence"));
  return page.api.post("/graph", request);
}

const BROKEN_OFF = { message: "The connection broke off. If the answer is finished all the same, it will be among the earlier answers." };

/**
 * The form. An address only fills it in: asking may cost money, so a link from elsewhere must not do it.
 * With `follows` it goes on from that answer, and the caller places its `pending`. `put(question, fields, route)` asks one.
 */
export function questionForm(page, question, examples = [], follows = undefined) {
  const placeholder = follows ? "Ask a follow-up" : "Ask about this collection";
  const input = h("input", { value: question, required: true, maxlength: 8000, pattern: ".*\\S.*", autocomplete: "off", "aria-label": "Question", placeholder });
  const [method, format] = [preference("Method", METHODS), preference("Format", FORMATS)];
  const button = h("button.primary", {}, "Ask");
  const pending = h("div.stack.pending", { hidden: true });

  async function put(text, fields, route) {
    if (button.ariaDisabled) return;
    button.ariaDisabled = true;
    const request = { question: text, answer_format: format.value, follows, ...fields };
    // Sent from the box after a failure, another turn's question would go on from the wrong answer.
    if (request.follows === follows) input.value = text;
    const place = h("div");
    show(pending, follows && h("h2.asked", {}, text), place).hidden = false;
    const answering = route === "graph" ? queried(page, request, place) : streamed(page, { search_type: method.value, ...request }, place);
    pending.scrollIntoView({ block: follows ? "center" : "nearest" });
    try {
      const reply = await answering;
      replies.set(reply.explanation_id, reply);
      await page.go(page.href(["answer", reply.explanation_id]));
    } catch (error) {
      if (page.signal.aborted) return;
      const choose = (asked, { name }) => put(text.replace(asked, () => name), fields, route);
      show(place, whichOne(error, choose, text) ?? failure(error instanceof TypeError ? BROKEN_OFF : error, () => put(text, fields, route)));
    } finally {
      button.ariaDisabled = null;
    }
  }

  function fill(text) {
    input.value = text;
    input.focus();
  }

  function onsubmit(event) {
    event.preventDefault();
    put(input.value);
  }

  const labelled = (text, control) => h("div.row.small", {}, h("span.muted", { "aria-hidden": "true" }, text), control);
  const example = (text) => h("button.small", { onclick: () => put(text) }, text);
  const box = card(null, null, h("div.stack.tight", {},
    h("form.question", { onsubmit }, input, button, h("div.row.preferences", {}, labelled("Method", method), labelled("Format", format))),
    examples.length > 0 && h("div.row.muted", {}, examples.map(example))));
  return Object.assign(follows ? box : h("div.stack", {}, box, pending), { put, fill, input, pending });
}
