// The people, bodies and places that a collection's documents name.
import { h } from "../../dom.js";
import { plural } from "../../format.js";
import { field, form } from "../../forms.js";
import { card, heading } from "../../parts.js";
import { table } from "../../table.js";
import { correctionsCard } from "./corrections.js";

const PAGE = 5000;

export const typeOf = ({ type }) => (type === "entity" ? null : type.replaceAll("_", " "));

export async function entities(page) {
  const { search } = page.query;

  async function from(offset) {
    const { entities: rows, total } = await page.api.get("/entities", { search, offset, limit: PAGE });
    return { rows, total, more: offset + PAGE < total && (() => from(offset + PAGE)) };
  }

  const { rows, total, more } = await from(0);
  const input = h("input", { type: "search", value: search, maxlength: 200 });
  return [
    heading("Entities", `${plural(total, "name")} in the documents${search ? ` with “${search}”` : ""}. Open one to rename it, or to merge it with another.`),
    (more || search) && card(null, null, form("Search", () => page.go(page.with({ search: input.value.trim() })), field("Among all of them", input))),
    card(null, null, table("Entities", [
      { title: "Name", value: ({ name }) => name, cell: ({ name, node_id }) => h("a", { href: page.href(["entity", node_id]) }, name) },
      { title: "Type", value: typeOf, minor: true },
      { title: "Also called", value: ({ aliases }) => aliases.join(", "), minor: true },
      { title: "Passages", value: ({ passages }) => passages, number: true },
    ], rows, { first: 50, more, none: search ? "No name has those letters." : "No document names anyone yet." })),
    correctionsCard(page),
  ];
}
