// A collection's documents.
import { h } from "../../dom.js";
import { plural } from "../../format.js";
import { card, heading, tag } from "../../parts.js";
import { table } from "../../table.js";
import { fileName, inBrief, readerHref, shortPath } from "./about.js";
import { changeButtons, lastOutcome } from "./changing.js";
import { uploadCard } from "./upload.js";

const MOST_ROWS = 5000;

async function everyDocument(page) {
  let found = [];
  for (let total = page.about.nodes.document ?? 0; found.length < total;) {
    const more = await page.api.get("/documents", { limit: MOST_ROWS, offset: found.length });
    [found, total] = [found.concat(more.documents), more.total];
  }
  return found;
}

function titled(page, file) {
  const path = shortPath(file.source);
  return [
    h("a.breaks", { href: readerHref(page, file) }, path === file.title ? fileName(path) : file.title),
    file.unextracted > 0 && [" ", tag("entities incomplete", "partial")],
    path !== file.title && h("div.muted.small.breaks", { title: file.source }, fileName(path)),
    h("div.muted.small.on-phone", {}, inBrief(file).join(" · ")),
  ];
}

export async function documents(page) {
  const files = await everyDocument(page);
  const plain = (title, name, more) => ({ title, value: (file) => file[name], minor: true, ...more });
  const columns = [
    { title: "Title", value: ({ title }) => title, cell: (file) => titled(page, file) },
    plain("File", "source", { hidden: true }),
    plain("Company", "company"),
    plain("Ticker", "ticker", { hidden: true }),
    plain("Form", "form"),
    plain("Period", "fiscal_period"),
    plain("Date", "date", { cell: ({ date }) => date && h("time", {}, date) }),
    { title: "Tags", value: ({ tags }) => tags.join(", "), minor: true, hidden: !files.some(({ tags }) => tags.length) },
    plain("Passages", "passages", { number: true }),
    { title: "Change", cell: (file) => h("div.changes", {}, changeButtons(page, file, "link")) },
  ];
  return [
    heading("Documents", `${page.collection} · ${plural(files.length, "document")}`),
    uploadCard(page),
    lastOutcome(page),
    card(null, null, table("Documents", columns, files, { first: 50, none: "This collection has no documents yet." })),
  ];
}
