// Every collection: making one, and dropping one.
import { connect } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { action, field, form } from "../forms.js";
import { collectionHref } from "../page.js";
import { confirmed } from "../panels.js";
import { card, heading } from "../parts.js";
import { table } from "../table.js";

/** Names that differ only in case, or in the marks between their words, are easily taken for each other. */
const likeness = (name) => name.toLowerCase().replace(/[\s_.-]/g, "");

/** An address that names a collection which is not among those `listed` leads here too. */
export function collections(page, listed) {
  const api = connect("/collections", page.signal);
  const input = h("input", { value: page.collection, required: true, maxlength: 63, autocapitalize: "off", autocomplete: "off" });

  async function create() {
    const name = input.value.trim();
    if (listed.some(({ id }) => id === name)) throw new Error(`There is a collection named ${name} already. It is in the list above.`);
    const alike = listed.find(({ id }) => likeness(id) === likeness(name));
    const warning = alike && `There is a collection named ${alike.id} already. ${name} would be a separate one, with none of its files.`;
    if (alike && !await confirmed(`Make ${name} beside ${alike.id}?`, warning, `Make ${name}`)) return;
    await api.post("", { id: name });
    page.go(collectionHref(name));
  }

  async function drop({ id }) {
    const loss = "Its documents, filings, reports, watchlists and answers are deleted, and its runs are stopped. This can't be undone.";
    if (!await confirmed(`Drop ${id}?`, loss, `Drop ${id}`)) return;
    await api.delete(`/${encodeURIComponent(id)}`);
    page.reload();
  }

  return [
    page.collection
      ? heading(`There is no collection named ${page.collection}`, "It may have been dropped. Choose another, or make it.")
      : heading(listed.length ? "Collections" : "Welcome to Tidegraph", "A collection is a set of filings or documents that are asked about together."),
    card(null, null, table("Collections", [
      { title: "Name", value: ({ id }) => id, cell: ({ id }) => h("a", { href: collectionHref(id) }, id) },
      { title: "Last changed", value: ({ updated_at }) => updated_at, format: moment },
      { title: "Drop", cell: (row) => action("Drop", () => drop(row), { class: "link", "aria-label": `Drop ${row.id}` }) },
    ], listed, { none: "There is no collection yet. Make one, and then add files to it." })),
    card("New collection", null, form("Create", create, field("Name", input, "Letters, digits, dots, dashes and underscores, with no spaces"))),
  ];
}
