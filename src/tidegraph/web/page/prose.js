// The part of Markdown that answers use. Links, images and markup stay as they were written: as text.
import { h } from "./dom.js";
import markdownIt from "./vendor/markdown-it.js";

// Only these rules are on, and only the parser is used: no HTML is ever made. An escaped bracket is kept apart from
// the text around it, so that it opens no citation.
const parser = markdownIt("zero", { maxNesting: 100 })
  .enable(["heading", "list", "table", "blockquote", "fence", "emphasis", "backticks", "escape", "newline"])
  .disable("text_join");

/** Append the elements of markdown-it's `tokens` to `root`, and return it. */
function build(root, tokens, cite) {
  const open = [root];
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    const { type, tag, nesting, markup, content } = token;
    const parent = open.at(-1);
    if (markup.startsWith("_")) parent.append(markup); // Underscores belong to names and to the blanks of forms.
    else if (nesting < 0) open.pop();
    else if (nesting > 0) {
      const element = h(type === "heading_open" ? "h3" : tag, {
        start: token.attrGet("start"), class: token.attrGet("style") === "text-align:right" && "number",
      });
      parent.append(tag === "table" ? h("div.scroll", {}, element) : element);
      open.push(element);
    } else if (type === "inline") build(parent, token.children, cite);
    else if (type === "fence") parent.append(h("pre", {}, content.trimEnd()));
    else if (type === "code_inline") parent.append(h("code", {}, content));
    else if (type.endsWith("break")) parent.append(" ");
    else parent.append(...withCitations(content, cite));
  }
  return root;
}

function withCitations(text, cite) {
  const parts = text.split(/(\[Data: [^\]]*\])/);
  return parts.flatMap((part, index) => {
    if (index % 2) return [];
    return index + 1 < parts.length ? cited(part.trimEnd(), cite(references(parts[index + 1]))) : [part];
  });
}

/** A citation stays on the line of the word before it. */
function cited(text, marks) {
  const word = text.slice(-20).match(/\S*$/)[0];
  return [text.slice(0, text.length - word.length), h("span.cited", {}, word, marks)];
}

/** "[Data: Sources (4), Entities (5, 7)]" as [{ type: "Sources", number: 4 }, …]. */
const references = (citation) =>
  [...citation.matchAll(/(\w+) \(([^)]*)\)/g)].flatMap(([, type, numbers]) =>
    (numbers.match(/\d+/g) ?? []).map((number) => ({ type, number: Number(number) })));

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

/** Return the elements of `text`. `cite(references)` gives what stands in place of a citation. */
export const prose = (text, cite = () => []) => [...build(h("div"), parser.parse(text, {}), cite).children];
