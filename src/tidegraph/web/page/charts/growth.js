// Returns that compound over spans of time. It is drawn at the width that it has, so its text keeps its size.
import { h, show, svg } from "../dom.js";

const [LEFT, RIGHT, TOP, FOOT] = [52, 14, 12, 26];
const [TICKS, DATE_WIDTH] = [5, 84];
const time = (day) => Date.parse(day);
const month = (day) => new Date(day).toLocaleDateString("en-US", { month: "short", year: "numeric", timeZone: "UTC" });

/** Round figures that enclose `low` and `high`. */
function ticksOver(low, high) {
  const rough = Math.max(high - low, 0.04) / TICKS;
  const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((step) => step >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, index) => (first + index) * step);
}

/**
 * `spans` are [first day, last day], in order. Each of `lines` has a `name`, and its `totals` at the end of each span.
 * Nothing is drawn between two spans that don't meet, nor over a span whose total is unknown.
 */
export function growthChart({ spans, lines, format }) {
  const known = lines.flatMap(({ totals }) => totals).filter((total) => total != null);
  const ticks = ticksOver(Math.min(0, ...known), Math.max(0, ...known));
  const [start, end] = [time(spans[0][0]), time(spans.at(-1)[1])];
  const idle = spans.slice(1).map(([from], index) => [spans[index][1], from]).filter(([from, to]) => from < to);
  const unknown = spans.findIndex((_, index) => lines[0].totals[index] == null);
  const gaps = [...idle, ...(unknown < 0 ? [] : [[spans[unknown][0], spans.at(-1)[1]]])];
  const gapsAre = [idle.length && "nothing was held", unknown >= 0 && "the total is unknown"].filter(Boolean).join(", or ");
  const told = (index) => `${spans[index][1]}: ${lines.map(({ name, totals }) => `${name} ${format(totals[index])}`).join(", ")}`;
  const [readout, plot] = [h("span.muted", { "aria-hidden": "true" }), h("div.plot")];
  let [chosen, mark] = [spans.length - 1, () => {}];

  function choose(index) {
    chosen = Math.max(0, Math.min(index, spans.length - 1));
    Object.assign(plot, { ariaValueNow: chosen + 1, ariaValueText: told(chosen) });
    show(readout, told(chosen));
    mark();
  }

  function draw(width, height) {
    const x = (day) => LEFT + ((time(day) - start) / (end - start)) * (width - LEFT - RIGHT);
    const y = (value) => height - FOOT - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (height - FOOT - TOP);
    const days = [spans[0][0], ...spans.map(([, to]) => to)];
    const labelled = days.reduce((kept, day) => (kept.length && x(day) - x(kept.at(-1)) < DATE_WIDTH ? kept : [...kept, day]), []);
    const cursor = svg("line", { class: "cursor", y1: TOP, y2: height - FOOT });
    const nearest = ({ offsetX }) => {
      const distances = spans.map(([, to]) => Math.abs(x(to) - offsetX));
      choose(distances.indexOf(Math.min(...distances)));
    };
    const line = ({ totals }, place) => svg("g", { class: `series-${place}` },
      svg("path", { d: spans.map(([from, to], index) =>
        (totals[index] == null ? "" : `M${x(from)},${y(index ? totals[index - 1] : 0)}L${x(to)},${y(totals[index])}`)).join("") }),
      spans.map(([, to], index) => totals[index] != null && svg("circle", { cx: x(to), cy: y(totals[index]), r: 3 })));
    show(plot, svg("svg", { class: "chart growth", width, height, "aria-hidden": "true", onpointermove: nearest, onpointerdown: nearest },
      gaps.map(([from, to]) => svg("rect", { class: "gap", x: x(from), y: TOP, width: x(to) - x(from), height: height - FOOT - TOP })),
      ticks.map((tick) => [
        svg("line", { class: tick ? "axis" : "zero", x1: LEFT, x2: width - RIGHT, y1: y(tick), y2: y(tick) }),
        svg("text", { class: "muted", x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, format(tick).replace(".0%", "%")),
      ]),
      labelled.map((day) => svg("text", { class: "muted", x: Math.min(x(day), width - 30), y: height - 6, "text-anchor": "middle" }, month(day))),
      cursor, lines.map(line).reverse()));
    mark = () => ["x1", "x2"].forEach((side) => cursor.setAttribute(side, x(spans[chosen][1])));
    mark();
  }

  plot.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: chosen - 1, ArrowDown: chosen - 1, ArrowRight: chosen + 1, ArrowUp: chosen + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(next);
  });
  Object.assign(plot, { role: "slider", tabIndex: 0, ariaLabel: "Return so far, by date", ariaValueMin: 1, ariaValueMax: spans.length });
  new ResizeObserver(() => plot.clientWidth && draw(plot.clientWidth, plot.clientHeight)).observe(plot);
  choose(chosen);
  return h("div.stack.tight", {},
    h("div.row.legend.small", {},
      lines.map(({ name }, place) => h("span", {}, h("i", { class: `series-${place}` }), name)),
      gaps.length > 0 && h("span", {}, h("i.gap"), `Shaded where ${gapsAre}`),
      readout),
    plot);
}
