// The part of Markdown that answers use. Links, images and markup stay as they were written: as text.
import { h } from "./dom.js";

const INLINE = /(\[Data: [^\]]*\])|\*\*(.+?)\*\*|`([^`]+)`|\\([!-/:-@[-`{-~])|(?<![\w*])\*(\S(?:[^*]*\S)?)\*(?![\w*])/g;
const BLOCKS = [
  ["heading", /^#{1,6}\s+/],
  ["ul", /^\s*[-*+]\s+/],
  ["ol", /^\s*\d{1,3}[.)]\s+/],
  ["table", /^\s*\|/],
  ["blockquote", /^>\s?/],
  ["p", /^/],
];

function inline(text, cite) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, citation, strong, code, escaped, emphasis] = match;
    const before = text.slice(end, match.index);
    if (citation) parts.push(...cited(before.trimEnd(), cite(references(citation))));
    else if (strong) parts.push(before, h("strong", {}, inline(strong, cite)));
    else if (emphasis) parts.push(before, h("em", {}, inline(emphasis, cite)));
    else parts.push(before, escaped ?? h("code", {}, code));
    end = match.index + whole.length;
  }
  return [...parts, text.slice(end)];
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

function blocks(text) {
  const found = [];
  let open = null;
  for (const line of text.split("\n")) {
    if (line.startsWith("```")) {
      open = open?.kind === "pre" ? null : { kind: "pre", lines: [] };
      if (open) found.push(open);
    } else if (open?.kind === "pre") open.lines.push(line);
    else if (!line.trim()) open = open?.kind === "ol" ? open : null;
    else {
      const [kind, marker] = BLOCKS.find(([, marker]) => marker.test(line));
      if (open?.kind !== kind || kind === "heading") found.push((open = { kind, lines: [] }));
      open.lines.push(line.replace(marker, ""));
    }
  }
  return found;
}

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

/** A passage, without its hard line breaks, and with whatever `answer` quotes from it marked. */
export function quotation(text, answer = "") {
  const parts = splitAtQuotes(text.replace(/(?<=[^\n]{45})\n(?![\n|*#-])/g, " "), answer);
  return h("blockquote", {}, parts.map((part, index) => (index % 2 ? h("mark", {}, part) : part)));
}

/** Return the elements of `text`. `cite(references)` gives what stands in place of a citation. */
export function prose(text, cite = () => []) {
  const cells = (tag, line) =>
    h("tr", {}, line.replace(/\|\s*$/, "").split(/(?<!\\)\|/).map((cell) => h(tag, {}, inline(cell.trim(), cite))));
  return blocks(text).map(({ kind, lines }) => {
    if (kind === "pre") return h("pre", {}, lines.join("\n"));
    if (kind === "ul" || kind === "ol") return h(kind, {}, lines.map((line) => h("li", {}, inline(line, cite))));
    if (kind !== "table") return h(kind === "heading" ? "h3" : kind, {}, inline(lines.join(" "), cite));
    const rows = lines.filter((line) => !/^[\s|:-]+$/.test(line));
    return h("div.scroll", {}, h("table", {}, h("tbody", {}, rows.map((line, index) => cells(index ? "td" : "th", line)))));
  });
}
