// A document's headings, paragraphs, lists and tables as elements.
import { h } from "../../dom.js";
import { inline } from "./markdown.js";

const FENCE = /^\s*(```|~~~)/;
const HASHES = /^ {0,3}#{1,6}[ \t]+(.*?)[ \t#]*$/;
const MARKER = /^\s*([-*+•]|\d{1,3}[.)])[ \t]+/;
const BREAK = /^\s*([-*_=])(\s*\1){2,}\s*$/;
const FIGURE = /^[\s$€£(−–—+-]*(\d[\d.,]*)?[\s%)x]*(\[\w+\])?$/;

const isRow = (line) => line.trimStart().startsWith("|");
const isRule = (line) => isRow(line) && cellsOf(line).every((cell) => /^:?-+:?$/.test(cell));
/** The server counts characters, and a string's length counts some twice. */
const lengthOf = (text) => [...text].length;

export const cellsOf = (line) =>
  line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));

/** The blocks of a stretch of text that comes without them, and may begin or end in the middle of one. */
export function blocksOf(text) {
  const blocks = [];
  let open = null;
  for (const line of text.split("\n")) {
    const kind = FENCE.test(line) ? "code" : isRow(line) ? "table" : HASHES.test(line) ? "heading" : MARKER.test(line) ? "item" : "paragraph";
    if (open?.kind === "code") {
      open.text += `\n${line}`;
      if (kind === "code") open = null;
    } else if (!line.trim() || BREAK.test(line)) open = null;
    else if (kind === "table" ? open?.kind === "table" : kind === "paragraph" && ["paragraph", "item"].includes(open?.kind)) open.text += `\n${line}`;
    else blocks.push((open = { kind, text: kind === "heading" ? line.match(HASHES)[1] : line, level: /^\s\s/.test(line) ? 2 : 1 }));
  }
  return blocks;
}

/** Cut a block where `passage` begins and ends, and say of each part whether it is `within`. */
function parted(block, passage) {
  const { kind, start, end } = block;
  if (!passage || end <= passage.start || start >= passage.end || kind === "table") return [block];
  if (kind === "heading") return [{ ...block, within: true }];
  const letters = [...block.text];
  const [from, to] = [passage.start, passage.end].map((offset) => Math.max(offset - start, 0));
  return [[0, from], [from, to], [to]]
    .map((span, index) => ({ ...block, text: letters.slice(...span).join(""), within: index === 1 }))
    .filter(({ text }) => text.trim());
}

function table({ text, start = 0 }, words, passage) {
  let offset = start;
  const lines = text.split("\n").map((line) => {
    const from = offset;
    offset += lengthOf(line) + 1;
    return { line: line.replace(/^(\s*>)+/, ""), within: passage && from < passage.end && offset - 1 > passage.start };
  });
  const rows = lines.filter(({ line }) => isRow(line));
  const rule = rows.findIndex(({ line }) => isRule(line));
  const body = rows.slice(rule + 1).map((row) => ({ ...row, cells: cellsOf(row.line) }));
  const columns = [];
  const ofFigures = (n) => (columns[n] ??= n > 0 && body.filter(({ cells }) => FIGURE.test(cells[n] ?? "")).length > 0.8 * body.length);
  const row = (tag) => ({ line, within, cells = cellsOf(line) }) => h("tr", { class: within && "within" },
    cells.map((cell, n) => h(cell ? tag : "td", { class: ofFigures(n) && "number" }, words(cell))));
  return [
    lines.filter(({ line }) => !isRow(line)).map(({ line, within }) => h("p", { class: within && "within" }, words(line))),
    rows.length > 0 && h("div.scroll", { tabindex: 0, role: "group", "aria-label": "Table" },
      h("table", {}, rule > 0 && h("thead", {}, rows.slice(0, rule).map(row("th"))), h("tbody", {}, body.map(row("td"))))),
  ];
}

/** Plain text is wrapped by hand. A short line's end is meant, as in a verse or an address. */
const unwrapped = (text) => text.trim().replace(/^[ \t]*(>[ \t]?)+(?!\d)/gm, "").replace(/\\\n/g, "\n").replace(/(?<=[^\n]{45})\n(?!\n)/g, " ");

/**
 * A function that draws blocks, a stretch at a time. Unless the text is `verbatim`, it may be Markdown.
 * What lies in `passage` has the class `within`. Headings begin at the level `top`; with none they are bold lines.
 */
export function drawing({ verbatim, passage, top } = {}) {
  const words = verbatim ? (text) => text : inline;
  const prose = verbatim ? (text) => text : (text) => inline(unwrapped(text));
  const above = [];

  /** A file may skip a level, and a page's headings may not. */
  function headingTag(level) {
    while (above.at(-1) >= level) above.pop();
    return top ? `h${Math.min(top + above.push(level) - 1, 6)}` : "p.title";
  }

  function element(block) {
    const { kind, text, level, within } = block;
    const attributes = { class: within && "within" };
    if (kind === "table") return table(block, words, passage);
    if (kind === "heading") return h(headingTag(level), attributes, words(text));
    if (kind === "code") return h("pre", attributes, verbatim ? text : text.split("\n").filter((line) => !FENCE.test(line)).join("\n"));
    if (kind === "item") {
      const bulleted = verbatim ? text : unwrapped(text).replace(/^[-*+](?=\s)/, "•");
      return h("li", { ...attributes, style: { marginLeft: `${Math.min(level - 1, 4) * 20}px` } }, words(bulleted));
    }
    return !verbatim && BREAK.test(text) ? h("hr") : h(kind === "note" ? "p.small" : "p", attributes, prose(text));
  }

  return (blocks) => {
    const drawn = [];
    for (const part of blocks.flatMap((block) => parted(block, passage))) {
      if (part.kind === "item" && drawn.at(-1)?.localName !== "ul") drawn.push(h("ul"));
      if (part.kind === "item") drawn.at(-1).append(element(part));
      else drawn.push(element(part));
    }
    return drawn;
  };
}
