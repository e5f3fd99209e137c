// One column a quarter, each a link: `up` rises from the axis and `down` hangs below it, on one scale.
import { h, svg } from "../dom.js";
import { quarter, shorten } from "../format.js";

const [WIDTH, PLOT, MARGIN, MARK, MOST] = [1240, 76, 20, 20, 20];

/**
 * `columns` are { period, up, down, href, note, detail, marks }, oldest first. With no `up`, the quarter is unknown.
 * A mark is { title, description }.
 */
export function quartersChart({ label, columns, chosen, format }) {
  const place = columns.findIndex(({ period }) => period === chosen);
  const shown = columns.slice(Math.max(0, Math.min(place - MOST / 2, columns.length - MOST))).slice(0, MOST);
  const [highest, lowest] = ["up", "down"].map((field) => Math.max(...shown.map((column) => column[field] ?? 0)));
  const scale = PLOT / (highest + lowest || 1);
  const top = MARGIN + (shown.some(({ marks }) => marks?.length) ? MARK : 0);
  const axis = top + (highest + lowest ? highest * scale : PLOT);
  const step = WIDTH / shown.length;
  const width = Math.min(step * 0.55, 56);
  const foot = PLOT + top + (lowest ? 33 : 17);
  const height = foot + (shown.some(({ note }) => note) ? 22 : 7);

  function column({ period, up, down, href, note, detail, marks = [] }, index) {
    const x = step * (index + 0.5);
    const text = (y, content) => svg("text", { class: "muted", x, y, "text-anchor": "middle" }, content);
    const bar = (tone, y, size) => svg("rect", { class: tone, x: x - width / 2, y, width, height: size, rx: 2 });
    const [rise, fall] = [Math.max(up * scale, 1), Math.max(down * scale, 1)];
    const said = [quarter(period), detail ?? format(up), note, ...marks.map(({ description }) => description)].filter(Boolean).join(". ");
    const mark = [...new Set(marks.map(({ title }) => title))].join(", ") || null;
    return svg("a", { href, "aria-current": period === chosen && "true", "aria-label": said },
      svg("rect", { class: "column", x: step * index + 2, width: step - 4, height, rx: 8 }),
      up > 0 && bar("bought", axis - rise, rise),
      (up > 0 || !down) && text(axis - rise - 5, format(up)),
      down > 0 && [bar("sold", axis + 1, fall), text(axis + fall + 14, format(down))],
      text(foot, quarter(period)),
      note && text(foot + 15, note),
      mark && svg("text", { class: "mark", x, y: 16, "text-anchor": "middle" }, `◆ ${shorten(mark, 22)}`),
      svg("title", {}, said));
  }

  const frame = h("div.scroll", {},
    svg("svg", { class: "chart quarters", role: "group", viewBox: `0 0 ${WIDTH} ${height}`, "aria-label": label },
      svg("line", { class: "axis", x2: WIDTH, y1: axis + 0.5, y2: axis + 0.5 }), shown.map(column)));
  const middle = (shown.findIndex(({ period }) => period === chosen) + 0.5) / shown.length;
  new ResizeObserver(() => (frame.scrollLeft = frame.scrollWidth * middle - frame.clientWidth / 2)).observe(frame);
  return frame;
}
