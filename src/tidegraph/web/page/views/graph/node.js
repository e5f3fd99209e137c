// Any other node, such as an entity or a document: what it is linked to.
import { h } from "../../dom.js";
import { count } from "../../format.js";
import { card, footnote, heading, table, tag } from "../../parts.js";

const relationOf = ({ relation, attrs }) => (relation === "adjusted" && attrs.action === "listing" ? "first reported" : relation);

export function connections(page, { resolved: [subject], nodes, edges, period, truncated }, brief) {
  const byId = new Map(nodes.map((node) => [node.node_id, node]));
  const rows = edges.filter(({ src, dst }) => src === subject.node_id || dst === subject.node_id)
    .map((edge) => ({ ...edge, outward: edge.src === subject.node_id, other: byId.get(edge.src === subject.node_id ? edge.dst : edge.src) }))
    .sort((a, b) => b.weight - a.weight);
  return [
    table([
      ["Linked to", ({ other, attrs }) => [
        h("a", { href: page.hrefOf(other, period) }, other.display_name), other.ticker && h("span.muted.small", {}, ` ${other.ticker}`),
        !brief && attrs.description && h("div.muted.small.clamp", { title: attrs.description }, attrs.description),
      ]],
      ["Relation", (edge) => tag((edge.outward ? `${relationOf(edge)} →` : `← ${relationOf(edge)}`).replaceAll("_", " "))],
      ["Weight", ({ weight }) => count(weight), "number"],
    ].slice(0, brief ? 2 : 3), rows, { first: brief ? 12 : 40, none: "Nothing is linked to it." }),
    truncated && footnote("It has more links; these are the strongest."),
  ];
}

export async function node(page) {
  const { data } = await page.graph("neighborhood", { node: page.subject, period: page.query.period, hops: 1, limit: 200 });
  const [subject] = data.resolved;
  return [
    heading([subject.display_name, tag(subject.kind.replace("_", " "))], null,
      h("a", { href: page.href(["ask"], { q: `What is known about ${subject.display_name}?` }) }, "Ask about it")),
    card("Links", null, connections(page, data)),
  ];
}
