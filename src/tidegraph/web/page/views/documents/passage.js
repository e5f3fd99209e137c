// The panel that a citation of a passage opens: the document at that place, beside the page itself.
import { h, show } from "../../dom.js";
import { drawer } from "../../panels.js";
import { facts, later, notices, outside } from "../../parts.js";
import { downloadButton, fileName, inBrief, readerHref, whyNoOriginal } from "./about.js";
import { withoutMarkup } from "./markdown.js";
import { markQuoted } from "./marks.js";
import { original } from "./picture.js";
import { quotation } from "./quotation.js";
import { fetchBlocks, reveal, sheetsOf } from "./sheets.js";

// Characters on each side of the passage. The reader has the rest.
const AROUND = 10_000;

export function openPassage(page, source, answer = "") {
  const panel = drawer(source.title || "Passage", later(async () => {
    const { id, document, text } = source;
    const { document: file, passage } = document ? await page.api.post("/documents/locate", { id, document, text }) : {};
    if (passage) return inDocument(page, panel, file, passage, answer);
    panel.classList.add("filled");
    requestAnimationFrame(() => reveal(panel.querySelector("mark"), "nearest"));
    return storedCopy(page, source, answer, file);
  }));
  panel.classList.add("wide");
  return panel;
}

/** The copy scrolls by itself, so the notice above it stays in view. */
function storedCopy(page, source, answer, file) {
  const change = file ? "has been replaced since, and no longer has this passage" : "has been removed since";
  return [
    source.document && notices([{ message: `The document ${change}. This is the copy that was stored with the answer.` }]),
    h("div.pane.copy.stack", { tabindex: 0, role: "group", "aria-label": "The text" }, quotation(source.text, answer), whereFrom(source)),
    file && h("a", { href: readerHref(page, file) }, "Read the document as it is now"),
  ];
}

async function inDocument(page, panel, file, passage, answer) {
  const { blocks, characters } = await fetchBlocks(page, file, { start: Math.max(passage.start - AROUND, 0), end: passage.end + AROUND });
  const sheets = sheetsOf(file, blocks, { passage, top: 3, onoriginal });
  const toReader = (text) => h("a", { href: readerHref(page, file, { passage: passage.id }) }, text);
  const text = h("div.pane", { tabindex: 0, role: "group", "aria-label": "The text" },
    passage.start > AROUND && toReader("Read what comes before"),
    sheets.map(({ element }) => element),
    passage.end + AROUND < characters && toReader("Read on"));
  const quotes = markQuoted([...text.querySelectorAll(".within")], answer);
  const cited = text.querySelector("mark") ?? text.querySelector(".within");
  const toCited = () => reveal(cited, quotes.length ? "center" : "start");
  const number = sheets.find(({ element }) => element.contains(cited))?.number ?? 1;
  const [from, to] = [passage.page ?? 1, passage.last_page ?? 1];
  const marked = { quotes, isRow: Boolean(cited?.closest("tr")) };
  const brief = [...inBrief(file), passage.page && `page\u00a0${Math.max(number, from)}`].filter(Boolean).join(" · ");
  const beside = file.original?.has_pictures && h("div.beside", {}, original(page, file, Math.max(number, from), { ...marked, from, to }));
  const panes = h("div.panes", { "data-shown": "text" }, text, beside);
  const tabs = [["text", "Text"], ["picture", "Original page"]].map(([value, label]) =>
    h("button", { value, "aria-pressed": String(value === "text"), onclick: () => choose(value) }, label));

  /** A narrow window shows one of the two at a time. */
  function choose(shown) {
    panes.dataset.shown = shown;
    tabs.forEach((tab) => (tab.ariaPressed = tab.value === shown));
    if (shown === "text") toCited();
  }

  function onoriginal(number) {
    show(beside, original(page, file, number, number >= from && number <= to ? marked : {}));
    choose("picture");
    if (!text.checkVisibility()) tabs[1].focus();
  }

  panel.classList.add("filled");
  panel.classList.toggle("double", Boolean(beside));
  requestAnimationFrame(toCited);
  return [
    h("div.row.links", {}, brief ? h("span.muted", {}, brief) : null, toReader("Read the whole document"), downloadButton(page, file, { class: "link" })),
    passage.page && !file.original && h("p.muted.small", {}, whyNoOriginal(file)),
    beside && h("div.row.tabs", {}, tabs),
    panes,
  ];
}

export const whereFrom = ({ author, dated, form, fiscal_period, file, scanned, page, section, url, accessions = [] }) =>
  facts({
    By: author, Form: form, Period: fiscal_period, Date: dated, File: file && fileName(file), Section: section && withoutMarkup(section), Page: page,
    Text: scanned && "Read by OCR, so a figure may be misread",
    Original: !accessions.length && /^https?:\/\//.test(url) && outside(url, "Open"),
  });
