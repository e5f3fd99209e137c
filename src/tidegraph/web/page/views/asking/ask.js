// Where a conversation begins, and the conversation up to an answer.
import { h } from "../../dom.js";
import { plural } from "../../format.js";
import { remembered } from "../../history.js";
import { heading } from "../../parts.js";
import { earlierAnswers } from "./earlier.js";
import { offeredTo } from "./plan/parts.js";
import { questionForm, repliedTo } from "./question.js";
import { turn } from "./turn.js";

export { earlierAnswers, questionForm };

export const ask = (page) => [
  heading("Ask", "Every citation in an answer opens the passage or the filing behind it."),
  questionForm(page, page.query.q),
  earlierAnswers(page),
];

export async function answer(page) {
  const turns = await page.api.get(`/explanations/${encodeURIComponent(page.subject)}/conversation`);
  const offered = turns.some(({ answer }) => answer.plan) && await offeredTo(page);
  const [first, last] = [turns[0], turns.at(-1)];
  const form = questionForm(page, page.query.q, [], last.explanation_id);
  const shown = turns.map((one) => turn(page, one, { offered, put: form.put, fill: form.fill, isFirst: one === first, isLast: one === last }));
  if (remembered("window").scroll === undefined) {
    requestAnimationFrame(() => {
      if (turns.length > 1) shown.at(-1).scrollIntoView();
      if (page.query.q) form.input.focus();
      else if (repliedTo(last.explanation_id) && matchMedia("(hover: hover)").matches) form.input.focus({ preventScroll: true });
    });
  }
  return [
    heading(first.question, turns.length > 1 && `A conversation of ${plural(turns.length, "question")}`,
      h("a", { href: page.href(["ask"]) }, "New conversation")),
    first.answer.follows && h("p", {}, h("a", { href: page.href(["answer", first.answer.follows]) }, "Show how this conversation began")),
    h("div.stack.conversation", {}, shown, form.pending, form),
  ];
}
