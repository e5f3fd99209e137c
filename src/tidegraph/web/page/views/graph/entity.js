// An entity of the documents: what is said of it, where, and among whom.
import { h } from "../../dom.js";
import { plural, shorten } from "../../format.js";
import { card, empty, facts, heading, later, tag } from "../../parts.js";
import { table } from "../../table.js";
import { inOneLine } from "../documents/markdown.js";
import { openPassage } from "../documents/passage.js";
import { fromQuote } from "../documents/quotation.js";
import { correctionButtons, correctionsCard } from "./corrections.js";
import { typeOf } from "./entities.js";
import { linksTable, neighbours } from "./links.js";
import { askAbout, linksView } from "./node.js";

const PASSAGES = 200;
const AROUND = 140;
const unlessGone = (error) => (error.code === "not_found" ? null : Promise.reject(error));

export async function entity(page) {
  const path = `/entities/${encodeURIComponent(page.subject)}`;
  const found = await page.api.get(path).catch(unlessGone);
  // An entity of an edge list is in no passage.
  if (!found) return (await linksView(page, page.subject).catch(unlessGone))?.elements ?? gone(page);
  const { name, node_id, description, aliases, documents, communities } = found;
  return [
    heading([name, typeOf(found) && tag(typeOf(found))], `Named in ${plural(found.passages, "passage")}`, askAbout(page, name), correctionButtons(page, found)),
    h("div.with-side", {},
      h("div.stack", {},
        card("Description", null, h("div.prose", {},
          description ? h("p", {}, inOneLine(description)) : h("p.muted", {}, "It has none."),
          aliases.length > 0 && facts({ "Also called": aliases.join(", ") }))),
        card("Passages", "Those that name it most come first", later(() => passages(page, path, found))),
        card("Links", null, later(async () => linksTable(page, await neighbours(page, node_id))))),
      h("div.stack", {},
        card("Community", communities.length > 1 && "From the closest to the widest", !communities.length ? h("p.muted", {}, "It is in none.") :
          h("ul.list", {}, communities.toReversed().map(({ community_id, title, size }) => h("li", {}, h("div", {},
            h("a", { href: page.href(["communities", community_id]) }, title), h("div.muted.small", {}, plural(size, "member"))))))),
        card("Documents", documents.length === 100 && "The 100 that name it most", table(`Documents that name ${name}`, [
          { title: "Document", value: ({ title }) => title, cell: (row) => h("a.breaks", { href: page.href(["document", row.node_id]) }, row.title) },
          { title: "Passages", value: (row) => row.passages, number: true },
        ], documents, { first: 8 })))),
    correctionsCard(page, node_id),
  ];
}

const gone = (page) => [
  heading("This entity is no longer here"),
  card(null, null, empty(null, "It was merged with another, or the documents that named it were removed.", h("a", { href: page.href(["entities"]) }, "All entities"))),
];

/** The words around the first of `spellings` in a passage. */
function excerpt(passage, spellings) {
  const text = fromQuote(passage);
  const found = spellings.map((name) => [text.toLowerCase().indexOf(name.toLowerCase()), name.length]).find(([at]) => at >= 0);
  const [at, length] = found ?? [0, 0];
  const before = at > AROUND ? text.slice(at - AROUND, at).replace(/^\S*\s/, "…") : text.slice(0, at);
  return [before, found && h("mark", {}, text.slice(at, at + length)), shorten(text.slice(at + length), AROUND)];
}

async function passages(page, path, { name, names, passages: total }) {
  async function from(offset) {
    const rows = await page.api.get(`${path}/passages`, { offset, limit: PASSAGES });
    return { rows, more: offset + PASSAGES < total && (() => from(offset + PASSAGES)) };
  }

  const { rows, more } = await from(0);
  const where = ({ title, page }) => (page ? `${title}, p. ${page}` : title);
  const spellings = [name, ...names.map(({ name }) => name)];
  const cell = (passage) => [
    h("button.link.breaks", { onclick: () => openPassage(page, passage, "") }, where(passage)),
    h("div.muted", {}, excerpt(passage.text, spellings)),
  ];
  return table(`Passages that name ${name}`, [
    { title: "Passage", value: where, cell },
    { title: "Text", value: ({ text }) => text, hidden: true },
  ], rows, { first: 5, more });
}
