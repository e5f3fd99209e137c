// An answer's citations, and the evidence that each opens.
import { h } from "../../dom.js";
import { drawer } from "../../panels.js";
import { footnote, tag } from "../../parts.js";
import { prose } from "../../prose.js";
import { fileName } from "../documents/about.js";
import { citing } from "../documents/citing.js";
import { openPassage, whereFrom } from "../documents/passage.js";
import { fromQuote, quotation } from "../documents/quotation.js";
import { filingRows } from "../ownership/filing.js";
import { linkNames } from "./links.js";
import { asMarkdown, withTables } from "./text.js";

const TYPES = { Reports: "Report", Sources: "Passage", Entities: "Entity", Relationships: "Relationship", Claims: "Claim" };
const MOST_FILINGS = 6;
const goneBeside = new WeakMap();
const reviews = new WeakMap();

const pagesOf = ({ page, last_page }) => (last_page > page ? `Pages ${page}–${last_page}` : `Page ${page}`);
const ofDocuments = ({ document, passages }) => Boolean(document) || passages.some(ofDocuments);

const citationButton = (page, { sources, raw_answer }, source) =>
  h("button.citation", { onclick: () => openSource(page, source, raw_answer), title: source.title }, sources.indexOf(source) + 1);

/** The answer's `names` and what is `gone`, fetched once for a view however many of its parts are shown. */
function reviewOf(page, id) {
  if (!reviews.has(page)) reviews.set(page, {});
  return (reviews.get(page)[id] ??= page.api.get(`/explanations/${id}`));
}

/** `answer` has `raw_answer` and `sources`. Its names are linked if it has `names` and `gone`, or an `explanation_id`. */
export function citedText(page, answer) {
  const sourceOf = ({ type, number }) => answer.sources.find((source) => source.type === type && source.number === number);
  const cite = (references) => references.map(sourceOf).filter(Boolean).map((source) => citationButton(page, answer, source));
  const quoting = answer.sources.some(ofDocuments);
  const { elements, texts } = withTables(prose(asMarkdown(answer.raw_answer), cite, { quoting }), { key: answer.explanation_id, quoting });

  function review({ names, gone }) {
    for (const source of answer.sources) goneBeside.set(source, new Set(gone));
    linkNames(page, texts, names);
  }

  if (answer.names) review(answer);
  // Without it the text is whole, and only lacks its links.
  else if (answer.explanation_id) reviewOf(page, answer.explanation_id).then(review, () => {});
  return elements;
}

export function sourceList(page, answer, changes) {
  if (!answer.sources.length) return h("p.muted", {}, "This answer cites nothing.");
  const changed = new Set(changes.flatMap(({ sources }) => sources));
  const item = (source) =>
    h("li", {}, citationButton(page, answer, source), h("div", {},
      h("button.link", { onclick: () => openSource(page, source, answer.raw_answer) },
        h("span.clamp", {}, source.title || TYPES[source.type])),
      changed.has(source.id) && [" ", tag("changed", "partial")],
      (source.page || source.file) ? h("div.small", {}, source.page && `${pagesOf(source)}${source.file ? " of " : ""}`, source.file && fileName(source.file)) : null,
      h("div.muted.small.clamp", {}, fromQuote(source.text, citing(asMarkdown(answer.raw_answer), source)))));
  return h("ul.list.sources", {}, answer.sources.map(item));
}

export function openSource(page, source, rawAnswer) {
  const answer = citing(asMarkdown(rawAnswer), source);
  const { type, id, title, text, passages, cusips } = source;
  if (type === "Sources") return openPassage(page, source, answer);
  const gone = goneBeside.get(source) ?? new Set();
  const filings = source.accessions.filter((accession) => !gone.has(accession));
  const [shown, unshown] = [filings.slice(0, MOST_FILINGS), filings.slice(MOST_FILINGS)];
  const lost = source.accessions.filter((accession) => gone.has(accession));
  const panel = drawer(title || TYPES[type],
    gone.has(id) && h("p.notices", {}, "The collection does not have this now. Here is the answer's own copy."),
    type === "Reports" ? h("div.prose", {}, prose(text, undefined, { quoting: ofDocuments(source) })) : quotation(text, answer),
    whereFrom(source),
    type === "Reports" && !gone.has(id) && h("a", { href: page.href(["communities", id]) }, "Show this community"),
    shown.length > 0 && filingRows(page, shown, cusips),
    unshown.length > 0 && footnote("Also: ", unshown.map((key) => [h("a", { href: page.href(["filing", key]) }, key), " "])),
    lost.length > 0 && footnote(`Not in the collection: ${lost.join(", ")}`),
    passages.length > 0 && h("h3", {}, "It rests on"),
    passages.map((passage) => h("details", {}, h("summary", {}, passage.title), h("div.stack.tight.more", {}, quotation(passage.text), whereFrom(passage)))));
  // The notice that it is gone must not be scrolled past.
  if (!gone.has(id)) panel.querySelector("mark")?.scrollIntoView({ block: "nearest" });
}
