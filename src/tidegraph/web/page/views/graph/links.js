// What a node is linked to.
import { h } from "../../dom.js";
import { decimal } from "../../format.js";
import { footnote, tag } from "../../parts.js";
import { table } from "../../table.js";
import { inOneLine } from "../documents/markdown.js";

const MOST_LINKS = 2000;

function relationOf({ relation, attrs, outward }) {
  const words = relation === "adjusted" && attrs.action === "listing" ? "first reported" : relation.replaceAll("_", " ");
  return outward ? `${words} →` : `← ${words}`;
}

export const neighbours = async (page, node, fields) =>
  (await page.graph("neighborhood", { node, hops: 1, limit: MOST_LINKS, ...fields })).data;

export function linksTable(page, { resolved: [subject], nodes, edges, period, truncated }, brief) {
  const byId = new Map(nodes.map((node) => [node.node_id, node]));
  const rows = edges.filter(({ src, dst }) => src === subject.node_id || dst === subject.node_id)
    .map((edge) => ({ ...edge, outward: edge.src === subject.node_id, other: byId.get(edge.src === subject.node_id ? edge.dst : edge.src) }))
    .sort((a, b) => b.weight - a.weight);
  const name = ({ other, attrs }) => [
    h("a", { href: page.hrefOf(other, period) }, other.display_name), other.ticker && h("span.muted.small", {}, ` ${other.ticker}`),
    !brief && attrs.description && h("div.muted.small.clamp", {}, inOneLine(attrs.description)),
  ];
  return [
    table(`Links of ${subject.display_name}`, [
      { title: "Linked to", value: ({ other }) => other.display_name, cell: name },
      { title: "Relation", value: relationOf, cell: (edge) => tag(relationOf(edge)) },
      { title: "Weight", value: ({ weight }) => weight, number: true, format: decimal, hidden: brief },
      { title: "Description", value: ({ attrs }) => attrs.description, hidden: true },
    ], rows, { first: brief ? 12 : 15, none: "Nothing is linked to it." }),
    truncated && footnote("It has more links; these are the strongest."),
  ];
}
