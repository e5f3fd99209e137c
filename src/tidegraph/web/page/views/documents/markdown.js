// A line of a Markdown source as what it means. Links and images give only their words, and markup stays text.
import { h } from "../../dom.js";
import { build } from "../../prose.js";
import markdownIt from "../../vendor/markdown-it.js";

const parser = markdownIt("zero").enable(["emphasis", "backticks", "escape", "entity", "link", "image"]).disable("text_join");
const MAY_BE_MARKED = /[*_`\\[&]/;
// Marks that mean themselves: a product such as 2*3*4, the blanks of a form, and the two slashes of a network path.
const LITERAL = /(?<=\d)\*(?=\d)|_{3,}|\\\\(?=\w)/g;

export function inline(text) {
  if (!MAY_BE_MARKED.test(text)) return [text];
  const guarded = text.split(/(`[^`]*`)/).map((part, index) => (index % 2 ? part : part.replace(LITERAL, (marks) => marks.replace(/./g, "\\$&"))));
  return [...build(h("span"), parser.parseInline(guarded.join(""), {}), { quoting: true }).childNodes];
}

export const withoutMarkup = (text) => h("span", {}, inline(text)).textContent;

/** A description or a finding, which rules quote on one line from a passage that may have had a table. */
export const inOneLine = (text) =>
  withoutMarkup(text.replace(/(?:\|\s*:?-{3,}:?\s*)+/g, "").replace(/\s*(?:(?<!\\)\|\s*)+/g, " · "));
