// Sellers on the left, buyers on the right, and a ribbon for each as thick as its trade.
import { h, svg } from "../dom.js";
import { compact, count, dollars, plural, shorten, sum } from "../format.js";
import { pressable } from "./pressing.js";

const [WIDTH, LABELS, TOP, ROW, GAP, THICKEST, MOST_ROWS] = [1240, 345, 28, 19, 4, 170, 14];
const [AMOUNT_AT, LETTER] = [13, 8];
const MIDDLE = WIDTH / 2;
const MEASURES = {
  shares: { short: compact, long: (size) => `${count(size)} shares` },
  value_usd: { short: dollars, long: dollars },
};

/** The largest traders, and one row for the rest. `traders` may have been cut; `total` covers them all. */
function rowsOf(traders, total, field) {
  const sized = traders.map((trader) => ({ trader, name: trader.name, which: trader.which, size: trader[field] }));
  if (sized.length <= MOST_ROWS) return sized;
  const named = sized.slice(0, MOST_ROWS - 1);
  // A holder has a row for each class that is unlike the others, so the rest may be other trades of those named.
  const isOneEach = new Set(traders.map(({ cik }) => cik)).size === traders.length;
  const name = isOneEach ? plural(total.count - named.length, "other") : "All other trades";
  return [...named, { name, size: total[field] - sum(named, "size") }];
}

const whichOf = ({ which }) => (which ? ` (${which})` : "");

function side(rows, { scale, height, direction, tone, measure, onChoose }) {
  const outer = MIDDLE + direction * (MIDDLE - LABELS);
  const inner = MIDDLE + direction * 7;
  const bend = (outer + inner) / 2;
  const anchor = direction < 0 ? "end" : "start";
  const nameAt = AMOUNT_AT + 2 * GAP + LETTER * (1 + Math.max(...rows.map(({ size }) => measure.short(size).length)));
  const room = Math.floor((LABELS - nameAt) / LETTER);
  let top = TOP + (height - heightOf(rows, scale)) / 2;
  let joint = TOP + (height - sum(rows, "size") * scale) / 2;
  return rows.map((row) => {
    const thickness = Math.max(row.size * scale, 1);
    const middle = top + Math.max(thickness, ROW) / 2;
    const [from, to] = [middle - thickness / 2, joint];
    top += Math.max(thickness, ROW) + GAP;
    joint += row.size * scale;
    const ribbon = `M${outer} ${from}C${bend} ${from} ${bend} ${to} ${inner} ${to}v${thickness}` +
      `C${bend} ${to + thickness} ${bend} ${from + thickness} ${outer} ${from + thickness}z`;
    const which = shorten(whichOf(row), Math.floor(room / 2));
    const said = `${row.name}${whichOf(row)} ${tone} ${measure.long(row.size)}`;
    return svg("g", row.trader && pressable(said, () => onChoose(row.trader, tone)),
      svg("title", {}, said),
      svg("path", { class: tone, d: ribbon }),
      svg("rect", { class: tone, x: outer + (direction < 0 ? -5 : 0), y: from - 1, width: 5, height: thickness + 2, rx: 1 }),
      svg("text", { class: `${tone} strong`, x: outer + direction * AMOUNT_AT, y: middle + 4, "text-anchor": anchor }, measure.short(row.size)),
      svg("text", { x: outer + direction * nameAt, y: middle + 4, "text-anchor": anchor },
        shorten(row.name, room - which.length), svg("tspan", { class: "muted" }, which)));
  });
}

const heightOf = (rows, scale) => rows.reduce((total, row) => total + Math.max(row.size * scale, ROW) + GAP, 0);

/**
 * `field` is what is drawn: shares, or dollars where the shares are of classes that cannot be compared.
 * A trader's `which` names the classes that it traded, where its holder has other rows.
 */
export function rotationChart({ label, sellers, buyers, sold, bought, field = "shares", onChoose }) {
  const sides = [
    { tone: "sold", title: plural(sold.count, "seller"), rows: rowsOf(sellers, sold, field) },
    { tone: "bought", title: plural(bought.count, "buyer"), rows: rowsOf(buyers, bought, field) },
  ];
  return [ribbons(label, sides, MEASURES[field], onChoose), ranking(sides, MEASURES[field], onChoose)];
}

/** The same as bars, for a screen too narrow for the ribbons. */
function ranking(sides, measure, onChoose) {
  const largest = Math.max(...sides.flatMap(({ rows }) => rows.map(({ size }) => size)));
  const line = (row, tone) =>
    h("li", {}, row.trader ? h("button.link", { onclick: () => onChoose(row.trader, tone) }, row.name, whichOf(row)) : row.name,
      h("strong", { class: tone }, measure.short(row.size)),
      h("i", { class: tone, style: { width: `${(100 * row.size) / largest}%` } }));
  return h("div.ranking", {}, sides.map(({ tone, title, rows }) =>
    h("div", {}, h("h3", { class: tone }, title), h("ul.list", {}, rows.map((row) => line(row, tone))))));
}

function ribbons(label, [sellers, buyers], measure, onChoose) {
  const [left, right] = [sellers.rows, buyers.rows];
  const scale = THICKEST / Math.max(sum(left, "size"), sum(right, "size"), 1);
  const height = Math.max(heightOf(left, scale), heightOf(right, scale), THICKEST + 30);
  const barTop = TOP + (height - THICKEST) / 2;
  const title = (text, x, anchor) => svg("text", { class: "muted strong", x, y: 12, "text-anchor": anchor }, text);
  return svg("svg", { class: "chart rotation", role: "group", viewBox: `0 0 ${WIDTH} ${TOP + height}`, "aria-label": `Sellers and buyers of ${label}` },
    title(sellers.title, LABELS, "end"),
    title(buyers.title, WIDTH - LABELS, "start"),
    side(left, { scale, height, direction: -1, tone: "sold", measure, onChoose }),
    side(right, { scale, height, direction: 1, tone: "bought", measure, onChoose }),
    svg("rect", { class: "security", x: MIDDLE - 7, y: barTop - 2, width: 14, height: THICKEST + 4, rx: 3 }),
    svg("text", { class: "strong", x: MIDDLE, y: barTop - 12, "text-anchor": "middle" }, shorten(label, 24)));
}
