// Places a graph's nodes by forces, with no chance in it: the same graph always looks the same.

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** The `index`th point of a spiral that fills a disc evenly. */
export function spiral(centre, index, spacing) {
  const distance = spacing * Math.sqrt(index + 0.5);
  return { x: centre.x + distance * Math.cos(index * GOLDEN_ANGLE), y: centre.y + distance * Math.sin(index * GOLDEN_ANGLE) };
}

/** Give each node an `x` and a `y` inside the frame. Nodes of one `group` keep together. */
export function arrange(nodes, links, width, height) {
  const room = Math.sqrt((width * height) / nodes.length) * 0.55;
  const groups = [...Map.groupBy(nodes, (node) => node.group).values()];
  groups.forEach((members, place) => {
    const centre = spiral({ x: 0, y: 0 }, place, room * Math.sqrt(nodes.length / groups.length));
    members.forEach((node, index) => Object.assign(node, spiral(centre, index, room / 2)));
  });
  const degree = new Map(nodes.map((node) => [node, 0]));
  for (const end of links.flatMap(({ from, to }) => [from, to])) degree.set(end, degree.get(end) + 1);

  for (let heat = 1; heat > 0.02; heat *= 0.98) {
    repel(nodes, room * room * 0.12 * heat, room);
    for (const { from, to } of links) {
      const strength = ((from.group === to.group ? 0.08 : 0.015) * heat) / Math.min(degree.get(from), degree.get(to));
      pull(from, to, strength);
      pull(to, from, strength);
    }
    for (const members of groups) {
      const centre = { x: mean(members, "x"), y: mean(members, "y") };
      for (const node of members) {
        pull(node, centre, 0.05 * heat);
        pull(node, { x: 0, y: 0 }, 0.1 * heat);
      }
    }
  }
  stretch(nodes, "x", 60, width - 60);
  stretch(nodes, "y", 36, height - 44);
}

/** Move the `free` nodes until they overlap no other. */
export function makeRoom(free, nodes) {
  for (let round = 0; round < 40; round++) {
    for (const node of free) {
      for (const other of nodes) {
        const distance = Math.hypot(node.x - other.x, node.y - other.y) || 1;
        const overlap = node.radius + other.radius + 14 - distance;
        if (other !== node && overlap > 0) pull(node, other, -overlap / distance / 2);
      }
    }
  }
}

const mean = (nodes, axis) => nodes.reduce((total, node) => total + node[axis], 0) / nodes.length;

function pull(node, towards, share) {
  node.x += (towards.x - node.x) * share;
  node.y += (towards.y - node.y) * share;
}

function repel(nodes, strength, room) {
  for (let i = 0; i < nodes.length; i++) {
    for (let j = 0; j < i; j++) {
      const [a, b] = [nodes[i], nodes[j]];
      const share = -strength / ((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + room);
      pull(a, b, share);
      pull(b, a, share);
    }
  }
}

function stretch(nodes, axis, low, high) {
  const values = nodes.map((node) => node[axis]);
  const [least, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
  for (const node of nodes) node[axis] = low + (high - low) * (span ? (node[axis] - least) / span : 0.5);
}
