// An answer's text, whatever its format, with its tables as tables that can be sorted, searched and exported.
import { h } from "../../dom.js";
import { table } from "../../table.js";
import { inline } from "../documents/markdown.js";

const FIGURE = /^([+\-−(]?)\$?\s?(\d[\d,]*\.?\d*)\s?(k|m|bn|tn)?%?\)?$/;
const SCALES = { k: 1e3, m: 1e6, bn: 1e9, tn: 1e12 };
const JSON_FIELD = /"\s*:\s*"((?:[^"\\]|\\u\w{4}|\\[^u])*)/g;
const NO_FIGURE = /^(unknown|[–—-]?)$/i;

function flattened(value, key) {
  if (value === null || typeof value !== "object") return value && (["headline", "topic"].includes(key) ? `### ${value}` : String(value));
  return Object.entries(value).map(([name, inner]) => flattened(inner, name)).filter(Boolean).join("\n\n");
}

/** Some formats are JSON, with the text in its fields. */
export function asMarkdown(text) {
  try {
    return text.startsWith("{") ? flattened(JSON.parse(text)) : text;
  } catch {
    return text;
  }
}

/** The same for a text that has only begun, and may stop inside a citation or a field. */
export function begunMarkdown(text) {
  const unescaped = ([, field]) => field.replace(/\\(u\w{4}|.)/g, (_, code) => (code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : { n: "\n", t: " " }[code] ?? code));
  const words = text.startsWith("{") ? [...text.matchAll(JSON_FIELD)].map(unescaped).join("\n\n") : text;
  return words.replace(/\[[^\]\n]*$/, "");
}

const isHeading = (element) => element && (element.matches("h3") || element.querySelector("strong")?.textContent === element.textContent);

function sizeOf(text) {
  const [, sign, digits, scale] = text.match(FIGURE) ?? [];
  return digits && (sign && sign !== "+" ? -1 : 1) * digits.replaceAll(",", "") * (SCALES[scale] ?? 1);
}

/** A cell comes escaped, and with it the marks that a quoted document meant as such. */
function readMarks(cell) {
  const cited = cell.querySelector(".cited");
  cited?.before(...[...cited.childNodes].filter((node) => node instanceof Text));
  cell.normalize();
  [...cell.childNodes].filter((node) => node instanceof Text).forEach((text) => text.replaceWith(...inline(text.data)));
}

function cellOf(td) {
  const bare = td.cloneNode(true);
  bare.querySelectorAll(".citation").forEach((button) => button.remove());
  return { text: bare.textContent.trim(), content: h("span", {}, [...td.childNodes]) };
}

/** A figure in the text is rounded, so it is exported as it is written. */
function columnOf(th, index, rows) {
  const texts = rows.map((row) => row[index].text);
  const number = th.matches(".number") || (index > 0 && texts.some((text) => FIGURE.test(text)) && texts.every((text) => FIGURE.test(text) || NO_FIGURE.test(text)));
  const exported = (row) => row[index].text.replace(/^\+/, "");
  const value = number ? (row) => sizeOf(row[index].text) : exported;
  return { title: th.textContent || `Column ${index + 1}`, cell: (row) => row[index].content, number, exported, value: texts.some(Boolean) ? value : undefined };
}

/** The `elements` with their tables replaced, and the `texts` among them: paragraphs, items and cells. */
export function withTables(given, { key, quoting }) {
  const texts = [];
  const elements = given.map((element, place) => {
    const written = element.querySelector(":scope > table");
    if (!written?.tBodies[0]) {
      texts.push(...(element.matches("ul, ol") ? element.children : [element]));
      return element;
    }
    if (quoting) written.querySelectorAll("th, td").forEach(readMarks);
    const rows = [...written.tBodies[0].rows].map((row) => [...row.cells].map(cellOf));
    texts.push(...rows.flat().map(({ content }) => content));
    const before = given[place - 1];
    const name = isHeading(before) && before.textContent;
    const columns = [...written.tHead.rows[0].cells].map((th, index) => columnOf(th, index, rows));
    return table(name || "The answer's table", columns, rows, { first: 50, key: `${key} ${place}` });
  });
  return { elements, texts };
}
