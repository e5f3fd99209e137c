// Find in a document. Only the sheet of the current match is marked, so that a long one stays quick.
import { h, show } from "../../dom.js";
import { count, literally } from "../../format.js";
import { markAll, readText, unmark } from "./marks.js";
import { reveal } from "./sheets.js";

const patternOf = (words) =>
  new RegExp(literally(words).replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]").replace(/["“”]/g, '["“”]'), "giu");

/** A search begins at the sheet that `inView()` gives. */
export function finder(sheets, inView) {
  let [texts, pattern, matches, current, marks] = [null, null, [], 0, []];
  const status = h("span.muted.small", { role: "status" });
  const field = h("input", { type: "search", placeholder: "Find in it", "aria-label": "Find in the document", oninput: search, onkeydown });
  const steps = [["Previous match", "↑", -1], ["Next match", "↓", 1]].map(([label, text, by]) =>
    h("button", { "aria-label": label, title: label, hidden: true, onclick: () => goTo(current + by) }, text));

  function onkeydown({ key, shiftKey }) {
    if (key === "Enter") goTo(current + (shiftKey ? -1 : 1));
  }

  function search() {
    texts ??= sheets.map(({ body }) => readText([body]).text);
    pattern = field.value.trim() && patternOf(field.value.trim());
    matches = pattern ? texts.flatMap((text, sheet) => (text.match(pattern) ?? []).map((_, place) => ({ sheet, place }))) : [];
    steps.forEach((step) => (step.hidden = matches.length < 2));
    const from = inView();
    goTo(Math.max(matches.findIndex(({ sheet }) => sheet >= from), 0));
  }

  function goTo(wanted) {
    marks.splice(0).forEach(unmark);
    if (!matches.length) return show(status, pattern && "Not found");
    current = (wanted + matches.length) % matches.length;
    const { sheet, place } = matches[current];
    sheets[sheet].body.normalize();
    const found = markAll([sheets[sheet].body], pattern);
    marks = found.flatMap((match) => match.marks);
    found[place].marks.forEach((mark) => mark.classList.add("current"));
    show(status, `${count(current + 1)} of ${count(matches.length)}`);
    reveal(found[place].marks[0], "center");
  }

  return h("div.row.finder", {}, field, status, steps);
}
