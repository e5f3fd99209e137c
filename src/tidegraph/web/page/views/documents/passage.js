// The panel that a citation of a passage opens.
import { drawer } from "../../panels.js";
import { facts, outside } from "../../parts.js";
import { quotation } from "./quotation.js";

export function openPassage(page, source, answer) {
  const panel = drawer(source.title || "Passage", quotation(source.text, answer), whereFrom(source));
  panel.querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

export const whereFrom = ({ author, dated, form, fiscal_period, file, scanned, page, section, url, accessions }) =>
  facts({
    By: author, Form: form, Period: fiscal_period, Date: dated, File: file, Section: section, Page: page,
    Text: scanned && "Read by OCR, so a figure may be misread",
    Original: !accessions.length && /^https?:\/\//.test(url) && outside(url, "Open"),
  });
