// A passage as it is quoted.
import { h } from "../../dom.js";

/** `text` in parts, of which every second one is quoted by `answer`. */
function splitAtQuotes(text, answer) {
  const quotes = [...answer.replace(/\\(.)/g, "$1").matchAll(/“(.{12,}?)”(?=\s*\[Data:)|[“"]([^“”"]{12,})[”"]/g)]
    .flatMap(([, cited, other]) => (cited ?? other).split("…")).map((quote) => quote.trim()).filter((quote) => quote.length >= 12)
    .map((quote) => quote.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+"));
  return quotes.length ? text.split(new RegExp(`(${quotes.join("|")})`)) : [text];
}

/** A passage from the first part that `answer` quotes, since its opening may be about something else. */
export function fromQuote(text, answer) {
  const [before, ...rest] = splitAtQuotes(text, answer);
  return before.trim() && rest.length ? `…${rest.join("")}` : text;
}

const marked = (text, answer) => splitAtQuotes(text, answer).map((part, index) => (index % 2 ? h("mark", {}, part) : part));
const cellsOf = (line) => line.trim().split(/(?<!\\)\|/).slice(1).filter((cell, n, all) => n < all.length - 1 || cell).map((cell) => cell.trim().replaceAll("\\|", "|"));
const isRule = (cells) => cells.every((cell) => /^:?-+:?$/.test(cell));
const filled = (cells) => cells.filter(Boolean).join("|").replaceAll("\\", "");

/** A table of a passage, with the rows that `answer` quotes marked. There a row ends in its citation. */
function quotedTable(lines, answer) {
  const quoted = new Set(answer.split("\n").filter((line) => line.startsWith("|")).map((line) => filled(cellsOf(line).slice(0, -1))));
  const rows = lines.trim().split("\n").map(cellsOf);
  const rule = rows.findIndex(isRule);
  const line = (tag, mark) => (cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell && mark(cells) ? h("mark", {}, cell) : cell)));
  return h("div.scroll", {}, h("table", {},
    h("thead", {}, rows.slice(0, Math.max(rule, 0)).map(line("th", () => false))),
    h("tbody", {}, rows.slice(rule + 1).map(line("td", (cells) => quoted.has(filled(cells)))))));
}

/** A passage, with its tables and without its hard line breaks, and with whatever `answer` quotes from it marked. */
export function quotation(text, answer = "") {
  const parts = text.split(/((?:^[ \t]*\|.*\n?)+)/m);
  return h("blockquote", {}, parts.flatMap((part, index) =>
    (index % 2 ? [quotedTable(part, answer)] : marked(part.trim().replace(/(?<=[^\n]{45})\n(?![\n*#-])/g, " "), answer))));
}
