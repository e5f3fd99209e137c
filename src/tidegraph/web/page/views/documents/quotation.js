// A passage as it is quoted.
import { h } from "../../dom.js";
import { blocksOf, drawing } from "./blocks.js";
import { markQuoted, readText } from "./marks.js";

/** A passage with its tables and lists, and with whatever `answer` quotes from it marked. */
export function quotation(text, answer = "") {
  const element = h("blockquote.text", {}, drawing()(blocksOf(text)));
  markQuoted([element], answer);
  return element;
}

/** A passage as one line, from the first part that `answer` quotes, since its opening may be about something else. */
export function fromQuote(text, answer = "") {
  const element = quotation(text, answer);
  for (const cell of element.querySelectorAll(":is(td, th):not(:empty, :last-child)")) cell.append(" ·");
  const read = readText([element]);
  const from = read.nodes.find(({ node }) => node.parentElement.closest("mark"))?.start ?? 0;
  return (read.text.slice(0, from).trim() ? "…" : "") + read.text.slice(from).replace(/\s+/g, " ").trim();
}
