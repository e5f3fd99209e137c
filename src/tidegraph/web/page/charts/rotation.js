// Sellers on the left, buyers on the right, and a ribbon for each as thick as the shares it traded.
import { h, svg } from "../dom.js";
import { compact, count, plural, shorten, sum } from "../format.js";

const [WIDTH, LABELS, TOP, ROW, GAP, THICKEST, MOST_ROWS] = [1240, 345, 28, 19, 4, 170, 14];
const MIDDLE = WIDTH / 2;

/** The largest traders, and one row for the rest. `traders` may have been cut; `total` covers them all. */
function rowsOf(traders, total) {
  if (total.count <= MOST_ROWS) return traders;
  const named = traders.slice(0, MOST_ROWS - 1);
  const shares = (total.shares ?? sum(traders, "shares")) - sum(named, "shares");
  return [...named, { name: plural(total.count - named.length, "other"), shares }];
}

function side(rows, { scale, height, direction, tone, onChoose }) {
  const outer = MIDDLE + direction * (MIDDLE - LABELS);
  const inner = MIDDLE + direction * 7;
  const bend = (outer + inner) / 2;
  const anchor = direction < 0 ? "end" : "start";
  let top = TOP + (height - heightOf(rows, scale)) / 2;
  let joint = TOP + (height - sum(rows, "shares") * scale) / 2;
  return rows.map((row) => {
    const thickness = Math.max(row.shares * scale, 1);
    const middle = top + Math.max(thickness, ROW) / 2;
    const [from, to] = [middle - thickness / 2, joint];
    top += Math.max(thickness, ROW) + GAP;
    joint += row.shares * scale;
    const ribbon = `M${outer} ${from}C${bend} ${from} ${bend} ${to} ${inner} ${to}v${thickness}` +
      `C${bend} ${to + thickness} ${bend} ${from + thickness} ${outer} ${from + thickness}z`;
    const open = () => onChoose(row, tone);
    return svg("g", row.cik && { role: "button", tabindex: 0, onclick: open, onkeydown: ({ key }) => key === "Enter" && open() },
      svg("title", {}, `${row.name} ${tone} ${count(row.shares)} shares`),
      svg("path", { class: tone, d: ribbon }),
      svg("rect", { class: tone, x: outer + (direction < 0 ? -5 : 0), y: from - 1, width: 5, height: thickness + 2, rx: 1 }),
      svg("text", { class: `${tone} strong`, x: outer + direction * 13, y: middle + 4, "text-anchor": anchor }, compact(row.shares)),
      svg("text", { x: outer + direction * 70, y: middle + 4, "text-anchor": anchor }, shorten(row.name, 34)));
  });
}

const heightOf = (rows, scale) => rows.reduce((total, row) => total + Math.max(row.shares * scale, ROW) + GAP, 0);

export function rotationChart({ label, sellers, buyers, sold, bought, onChoose }) {
  const sides = [
    { tone: "sold", title: plural(sold.count, "seller"), rows: rowsOf(sellers, sold) },
    { tone: "bought", title: plural(bought.count, "buyer"), rows: rowsOf(buyers, bought) },
  ];
  return [ribbons(label, sides, onChoose), ranking(sides, onChoose)];
}

/** The same as bars, for a screen too narrow for the ribbons. */
function ranking(sides, onChoose) {
  const largest = Math.max(...sides.flatMap(({ rows }) => rows.map(({ shares }) => shares)));
  const line = (row, tone) =>
    h("li", {}, row.cik ? h("button.link", { onclick: () => onChoose(row, tone) }, row.name) : row.name,
      h("strong", { class: tone }, compact(row.shares)),
      h("i", { class: tone, style: { width: `${(100 * row.shares) / largest}%` } }));
  return h("div.ranking", {}, sides.map(({ tone, title, rows }) =>
    h("div", {}, h("h3", { class: tone }, title), h("ul.list", {}, rows.map((row) => line(row, tone))))));
}

function ribbons(label, [sellers, buyers], onChoose) {
  const [left, right] = [sellers.rows, buyers.rows];
  const scale = THICKEST / Math.max(sum(left, "shares"), sum(right, "shares"));
  const height = Math.max(heightOf(left, scale), heightOf(right, scale), THICKEST + 30);
  const barTop = TOP + (height - THICKEST) / 2;
  const title = (text, x, anchor) => svg("text", { class: "muted strong", x, y: 12, "text-anchor": anchor }, text);
  return svg("svg", { class: "chart rotation", viewBox: `0 0 ${WIDTH} ${TOP + height}`, "aria-label": `Sellers and buyers of ${label}` },
    title(sellers.title, LABELS, "end"),
    title(buyers.title, WIDTH - LABELS, "start"),
    side(left, { scale, height, direction: -1, tone: "sold", onChoose }),
    side(right, { scale, height, direction: 1, tone: "bought", onChoose }),
    svg("rect", { class: "security", x: MIDDLE - 7, y: barTop - 2, width: 14, height: THICKEST + 4, rx: 3 }),
    svg("text", { class: "strong", x: MIDDLE, y: barTop - 12, "text-anchor": "middle" }, shorten(label, 24)));
}
