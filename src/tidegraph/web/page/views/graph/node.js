// A node that has no view of its own, such as one of an edge list: what it is linked to.
import { h } from "../../dom.js";
import { card, heading, loading, tag } from "../../parts.js";
import { linksTable, neighbours } from "./links.js";

export const askAbout = (page, name) => h("a", { href: page.href(["ask"], { q: `What is known about ${name}?` }) }, "Ask about it");

export async function linksView(page, node) {
  const data = await neighbours(page, node, { period: page.query.period });
  const [subject] = data.resolved;
  const elements = [
    heading([subject.display_name, tag(subject.kind.replace("_", " "))], null, askAbout(page, subject.display_name)),
    card("Links", null, linksTable(page, data)),
  ];
  return { subject, elements };
}

export async function node(page) {
  const { subject, elements } = await linksView(page, page.subject);
  const own = page.hrefOf(subject, page.query.period);
  if (own.startsWith(page.href(["node", ""]))) return elements;
  page.go(own, { replace: true });
  return loading();
}
