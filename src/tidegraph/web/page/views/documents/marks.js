// Marking words in drawn text: those that an answer quotes, and those that the user looks for.
import { h } from "../../dom.js";
import { literally } from "../../format.js";
import { cellsOf } from "./blocks.js";
import { withoutMarkup } from "./markdown.js";

const SHORTEST_QUOTE = 12;
const WORD = /[\p{L}\p{N}]+/gu;
const wordsOf = (text) => text.toLowerCase().match(WORD) ?? [];
const unescaped = (text) => text.replace(/\\([^\w\s])/g, "$1");

/** The text of `roots`, a line for each paragraph or cell, and where each of their text nodes begins in it. */
export function readText(roots) {
  const nodes = [];
  let [text, line] = ["", null];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const own = node.parentElement.closest(":not(em, strong, code, mark)");
      if (own !== line) [text, line] = [`${text}\n`, own];
      nodes.push({ node, start: text.length });
      text += node.data;
    }
  }
  return { text, nodes };
}

/** Mark each match of `pattern` in `roots`, and return each one's text and marks. */
export function markAll(roots, pattern) {
  const { text, nodes } = readText(roots);
  // From the end, so that the offsets before stay true.
  return [...text.matchAll(pattern)].reverse().map(({ 0: found, index }) => {
    const end = index + found.length;
    const marks = nodes.filter(({ node, start }) => start < end && start + node.length > index).map(({ node, start }) => {
      const range = new Range();
      range.setStart(node, Math.max(index - start, 0));
      range.setEnd(node, Math.min(end - start, node.length));
      const mark = h("mark");
      range.surroundContents(mark);
      return mark;
    });
    return { text: found, marks };
  }).reverse();
}

export const unmark = (mark) => mark.replaceWith(...mark.childNodes);

/** What `answer` quotes, whatever the spaces and signs between its words. Null if it quotes nothing. */
function quotesOf(answer) {
  const quotes = [...unescaped(answer).matchAll(/“(.{12,}?)”(?=\s*\[Data:)|[“"]([^“”"]{12,})[”"]/g)]
    .flatMap(([, cited, other]) => (cited ?? other).split("…")).filter((quote) => quote.trim().length >= SHORTEST_QUOTE)
    .flatMap((quote) => [quote, withoutMarkup(quote)]).map(wordsOf).filter((words) => words.length)
    .map((words) => words.join("[^\\p{L}\\p{N}]+")).sort((a, b) => b.length - a.length);
  return quotes.length ? new RegExp([...new Set(quotes)].join("|"), "giu") : null;
}

function areAmong(cells, row) {
  let from = 0;
  return cells.every((cell) => (from = row.indexOf(cell, from) + 1) > 0);
}

/** An answer's row ends in its citation, and may leave out columns. */
function markRows(roots, answer) {
  const filled = (cells) => cells.map((cell) => wordsOf(cell).join(" ")).filter(Boolean);
  const quoted = answer.split("\n").filter((line) => line.startsWith("|") && line.includes("[Data:"))
    .map((line) => filled(cellsOf(line).slice(0, -1).map((cell) => withoutMarkup(unescaped(cell))))).filter((cells) => cells.length > 1);
  const rows = roots.flatMap((root) => (root.matches("tbody tr") ? [root] : [...root.querySelectorAll("tbody tr")]));
  return rows.flatMap((row) => {
    const own = filled([...row.cells].map((cell) => cell.textContent));
    return quoted.some((cells) => areAmong(cells, own)) ? markAll([row], /\S[^]*\S/g) : [];
  });
}

/** Mark what `answer` quotes in `roots`, or else the figures that it gives, and return the marked texts. */
export function markQuoted(roots, answer) {
  const quotes = quotesOf(answer);
  const found = [...markRows(roots, answer), ...(quotes ? markAll(roots, quotes) : [])];
  const figures = [...new Set(answer.match(/\d+(?:[.,]\d+)+/g))].filter((figure) => figure.length > 3).map(literally);
  if (!found.length && figures.length) found.push(...markAll(roots, new RegExp(`(?<!\\d[.,]?)(?:${figures.join("|")})(?![.,]?\\d)`, "g")));
  return [...new Set(found.map(({ text }) => text))];
}
