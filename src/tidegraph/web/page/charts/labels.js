// Finds room for the names in a graph. Sizes are on the screen, so zooming in makes room for more.
import { shorten } from "../format.js";

const [LONGEST, SMALL_LETTER, CAPITAL, LINE, ALWAYS_NAMED, BOLD] = [20, 5.7, 7.2, 13, 6, 1.15];
// A test holds this equal to text/legal_forms.py, which a browser can't import.
const LEGAL_FORMS = "ag|co|company|corp|corporation|gmbh|inc|incorporated|limited|llc|llp|lp|ltd|nv|plc|sa|se";
const LEGAL_FORM = new RegExp(String.raw`[,\s&]+(${LEGAL_FORMS}|l\.p)\b\.?(/\w+)?$`, "i");
const TRADE = /\s+((asset|capital|investment|fund)\s+)*management$/i;

export const labelOf = ({ name, kind }) =>
  shorten(kind === "entity" ? name : name.replace(LEGAL_FORM, "").replace(TRADE, ""), LONGEST);

const widthOf = (text) => [...text].reduce((total, letter) => total + (/[a-z ]/.test(letter) ? SMALL_LETTER : CAPITAL), 0);
const overlaps = (a, b) => Math.abs(a.x - b.x) < a.across + b.across && Math.abs(a.y - b.y) < a.down + b.down;

/** Return the middle of the label of each node that has room for one. `nodes` come most important first. */
export function placeLabels(nodes, radiusOf, zoom, width) {
  const discs = nodes.map((node) => ({ x: node.x, y: node.y, across: radiusOf(node) * 0.85, down: radiusOf(node) * 0.85 }));
  const named = ALWAYS_NAMED + nodes.filter(({ added }) => added).length;
  const placed = new Map();
  nodes.forEach((node, rank) => {
    const [across, down] = [widthOf(labelOf(node)) * (node.isHub ? BOLD : 1) / 2 / zoom, LINE / 2 / zoom];
    const [beside, below] = [radiusOf(node) + across + 3 / zoom, radiusOf(node) + down + 1 / zoom];
    const taken = [...placed.values()];
    const free = [[0, below], [0, -below], [beside, 0], [-beside, 0]]
      .map(([x, y]) => ({ x: x ? node.x + x : Math.min(Math.max(node.x, across), width - across), y: node.y + y, across, down }))
      .filter((box) => box.x >= across && box.x <= width - across && !taken.some((other) => overlaps(box, other)));
    const box = free.find((box) => !discs.some((disc) => overlaps(box, disc))) ?? ((node.isHub || rank < named) && free[0]);
    if (box) placed.set(node, box);
  });
  return placed;
}
