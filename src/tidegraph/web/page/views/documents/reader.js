// One document, to read.
import { h } from "../../dom.js";
import { count, shorten } from "../../format.js";
import { choice } from "../../forms.js";
import { remembered, rewrite } from "../../history.js";
import { drawer } from "../../panels.js";
import { card, empty, facts, footnote, heading, notices } from "../../parts.js";
import { downloadButton, fileName, inBrief, whyNoOriginal } from "./about.js";
import { changeButtons, lastOutcome } from "./changing.js";
import { finder } from "./finder.js";
import { original } from "./picture.js";
import { fetchBlocks, pathOf, reveal, sheetsOf } from "./sheets.js";

const LONGEST_ENTRY = 70;

export async function reader(page) {
  const wanted = { node_id: page.subject ?? "" };
  const found = await Promise.all([
    page.api.get(pathOf(wanted)),
    fetchBlocks(page, wanted),
    page.query.passage && page.api.post("/documents/locate", { id: page.query.passage }),
  ]).catch((error) => {
    if (![404, 422].includes(error.status)) throw error;
  });
  if (!found) return [heading("There is no such document"), empty(null, "It may have been removed.", h("a", { href: page.href(["documents"]) }, "Show the documents"))];
  const [file, { blocks }, located] = found;
  const passage = located?.document?.node_id === file.node_id ? located.passage : null;
  const onoriginal = (number) => drawer(file.title, original(page, file, number)).classList.add("wide", "filled");
  const sheets = sheetsOf(file, blocks, { passage, top: 2, onoriginal });
  const text = h("article.card.reading", { "aria-label": "The text" }, sheets.map(({ element }) => element));
  const place = remembered("reader");
  const start = sheets[place.sheet]?.element ?? text.querySelector(".within") ?? (page.query.page && sheetAt(sheets, Number(page.query.page)));
  if (start && place.sheet !== 0) requestAnimationFrame(() => reveal(start));
  return [
    heading(file.title, inBrief(file).join(" · "), downloadButton(page, file), changeButtons(page, file)),
    lastOutcome(page),
    page.query.passage && !passage && notices([{ message: "The passage that this link names is no longer in the document." }]),
    h("div.with-side.document", {}, h("div", {}, tools(page, sheets, text, place), text), details(file)),
  ];
}

const sheetAt = (sheets, wanted) => (sheets.find(({ number }) => number >= wanted) ?? sheets.at(-1))?.element;

function tools(page, sheets, text, place) {
  const last = sheets.at(-1)?.number;
  const number = h("input", { type: "number", min: 1, max: last, value: sheets[0]?.number, "aria-label": "Page", onchange: turn });
  const headings = [...text.querySelectorAll("h2, h3, h4, h5, h6")];
  const entries = headings.map(({ localName, textContent }, index) => [index, "\u2003".repeat(localName[1] - 2) + shorten(textContent, LONGEST_ENTRY)]);
  const outline = choice("Outline", [["", "Outline"], ...entries], "", (index) => index && reveal(headings[index]));
  const bar = h("div.row.reading-tools", {},
    headings.length > 1 && outline,
    last > 1 && h("div.row", {}, number, h("span.muted", {}, `of ${count(last)}`)),
    finder(sheets, () => place.sheet ?? 0));

  function turn() {
    if (!(number.valueAsNumber >= 1)) return;
    rewrite(page.with({ page: Math.min(Math.round(number.valueAsNumber), last), passage: null }));
    reveal(sheetAt(sheets, number.valueAsNumber));
  }

  function follow() {
    if (!text.isConnected) return;
    const edge = bar.getBoundingClientRect().bottom + 40;
    place.sheet = Math.max(sheets.findLastIndex(({ element }) => element.getBoundingClientRect().top < edge), 0);
    if (document.activeElement !== number) number.value = sheets[place.sheet]?.number;
    if (document.activeElement !== outline) outline.value = "";
  }

  addEventListener("scroll", follow, { signal: page.signal, passive: true });
  return bar;
}

function details(file) {
  const { company, ticker, cik, form, fiscal_period, period_end, date, tags, source } = file;
  return h("div.details", {}, card(null, null,
    facts({ Company: company, Ticker: ticker, CIK: cik, Form: form, Period: fiscal_period, Ended: period_end, Date: date, Tags: tags.join(", "), File: fileName(source) }),
    !file.original && footnote(whyNoOriginal(file))));
}
