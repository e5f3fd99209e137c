// A graph to explore: drag to move it, pinch or Ctrl and the wheel to zoom, click a node to choose it.
import { show, svg } from "../dom.js";
import { sum } from "../format.js";
import { markFocus } from "../place.js";
import { labelOf, placeLabels } from "./labels.js";
import { arrange, surround } from "./layout.js";
import { pressable } from "./pressing.js";

const [WIDTH, HEIGHT] = [820, 660];
const SMALLEST_WITH_HUB = 4;

/** `members` are { id, name, group, colour, size, faded }; `pairs` are [id, id]. A node's area follows its size. */
export function networkChart(members, pairs, onChoose) {
  const largest = Math.max(...members.map(({ size }) => size)) || 1;
  const widest = Math.min(28, 105 * Math.sqrt(largest / (sum(members, "size") || members.length)));
  const nodes = new Map(members.map((member) => [member.id, { ...member, radius: Math.max(3.5, widest * Math.sqrt(member.size / largest)) }]));
  const link = ([from, to], added) => ({ from: nodes.get(from), to: nodes.get(to), added });
  const links = pairs.map((pair) => link(pair, false)).filter(({ from, to }) => from && to);
  for (const group of Map.groupBy(nodes.values(), ({ group }) => group).values()) {
    group.reduce((hub, node) => (node.size > hub.size ? node : hub)).isHub = group.length >= SMALLEST_WITH_HUB;
  }
  const element = svg("svg", { class: "chart network", role: "group", "aria-label": "The communities as a graph" });
  const frame = { x: 0, y: 0, zoom: 1 };
  const radiusOf = (node) => node.radius / Math.sqrt(frame.zoom);

  function draw() {
    const importance = (node) => (node.expanded ? 3 : node.faded ? -1 : node.isHub ? 2 : node.added ? 1 : 0);
    const ranked = [...nodes.values()].sort((a, b) => importance(b) - importance(a) || b.radius - a.radius);
    // A narrow window shrinks the drawing. Its names keep their size, and fewer have room.
    const scale = frame.zoom * Math.min(1, (element.clientWidth || WIDTH) / WIDTH);
    const labels = placeLabels(ranked.filter(({ faded, isHub, expanded }) => !faded || isHub || expanded), radiusOf, scale, WIDTH);
    const refocus = markFocus(element);
    show(element,
      links.map(({ from, to, added }) => svg("line", {
        class: added ? "added" : (from.faded || to.faded) ? "faded" : from.group !== to.group && "between",
        x1: from.x, y1: from.y, x2: to.x, y2: to.y,
      })),
      ranked.map(circle).reverse(),
      [...labels].map(([node, { x, y }]) => svg("text", {
        class: node.faded ? "muted" : node.isHub && "strong", transform: `translate(${x} ${y}) scale(${1 / scale})`,
      }, labelOf(node))));
    refocus();
  }

  const circle = (node) =>
    svg("circle", {
      class: node.expanded ? "expanded" : node.faded && "faded", ...pressable(node.name, () => onChoose(node)),
      cx: node.x, cy: node.y, r: radiusOf(node), fill: node.colour,
    }, svg("title", {}, node.name));

  const look = () => element.setAttribute("viewBox", `${frame.x} ${frame.y} ${WIDTH / frame.zoom} ${HEIGHT / frame.zoom}`);

  function zoom(factor, across = 0.5, down = 0.5) {
    const next = Math.min(8, Math.max(0.5, frame.zoom * factor));
    frame.x += across * WIDTH * (1 / frame.zoom - 1 / next);
    frame.y += down * HEIGHT * (1 / frame.zoom - 1 / next);
    frame.zoom = next;
    look();
    draw();
  }

  /** Draw `node`'s neighbours around it. Those already in the picture are only linked. */
  function expand(node, neighbours) {
    if (node.expanded) return;
    node.expanded = true;
    const added = neighbours.filter(({ id }) => !nodes.has(id)).map((neighbour) => ({ ...neighbour, radius: 5, added: true }));
    surround(node, added, [...nodes.values()], WIDTH, HEIGHT);
    for (const neighbour of added) nodes.set(neighbour.id, neighbour);
    links.push(...neighbours.map(({ id }) => link([node.id, id], true)));
    draw();
  }

  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = element.getBoundingClientRect();
    zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, (event.clientX - box.x) / box.width, (event.clientY - box.y) / box.height);
  });
  element.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    const unit = WIDTH / frame.zoom / element.clientWidth;
    frame.x -= event.movementX * unit;
    frame.y -= event.movementY * unit;
    look();
  });

  arrange([...nodes.values()], links, WIDTH, HEIGHT);
  look();
  draw();
  new ResizeObserver(draw).observe(element);
  return { element, expand, zoom };
}
