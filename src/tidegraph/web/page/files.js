// Files that the user saves.
import { h } from "./dom.js";
import { csvFormatRows } from "./vendor/d3-dsv.js";

const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
const KEPT_MS = 60_000;

export function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** Text stays text in a spreadsheet, and the byte-order mark tells Excel that it is UTF-8. */
export function saveCsv(name, titles, rows) {
  const inert = (cell) => (typeof cell === "string" && FORMULA.test(cell) ? `'${cell}` : cell);
  const text = csvFormatRows([titles, ...rows].map((row) => row.map(inert)));
  saveFile(`${name}.csv`, new Blob(["\ufeff", text, "\n"], { type: "text/csv" }));
}
