// An answer's citations, and the evidence that each opens.
import { h } from "../../dom.js";
import { drawer } from "../../panels.js";
import { footnote } from "../../parts.js";
import { prose } from "../../prose.js";
import { openPassage, whereFrom } from "../documents/passage.js";
import { quotation } from "../documents/quotation.js";
import { filingRows } from "../ownership/filing.js";

export const TYPES = { Reports: "Report", Sources: "Passage", Entities: "Entity", Relationships: "Relationship", Claims: "Claim" };

export const citationButton = (page, { sources, raw_answer }, source) =>
  h("button.citation", { onclick: () => openSource(page, source, raw_answer), title: source.title }, sources.indexOf(source) + 1);

export function citedText(page, answer) {
  const sourceOf = ({ type, number }) => answer.sources.find((source) => source.type === type && source.number === number);
  return prose(answer.raw_answer, (references) => references.map(sourceOf).filter(Boolean).map((source) => citationButton(page, answer, source)));
}

export function openSource(page, source, answer) {
  const { type, id, title, text, accessions, passages, cusips } = source;
  if (type === "Sources") return openPassage(page, source, answer);
  const panel = drawer(title || TYPES[type],
    type === "Reports" ? h("div.prose", {}, prose(text)) : quotation(text, answer),
    whereFrom(source),
    type === "Reports" && h("a", { href: page.href(["communities", id]) }, "Show this community"),
    accessions.length > 0 && filingRows(page, accessions.slice(0, 6), cusips),
    accessions.length > 6 && footnote(`Also: ${accessions.slice(6).join(", ")}`),
    passages.length > 0 && h("h3", {}, "It rests on"),
    passages.map((passage) => h("details", {}, h("summary", {}, passage.title), h("div.stack.tight.more", {}, quotation(passage.text), whereFrom(passage)))));
  panel.querySelector("mark")?.scrollIntoView({ block: "nearest" });
}
