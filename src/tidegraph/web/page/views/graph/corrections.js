// Merging, renaming and splitting entities, and taking that back.
import { h } from "../../dom.js";
import { moment, plural } from "../../format.js";
import { action, field, form } from "../../forms.js";
import { nameBox } from "../../names.js";
import { drawer } from "../../panels.js";
import { card, later } from "../../parts.js";
import { table } from "../../table.js";
import { build } from "../documents/building.js";

const KEPT = "It holds through later builds, and can be undone.";

/** An entity's id can change with its name, so its page is opened anew, in the place of the one that is out of date. */
async function correct(page, correction, place) {
  const result = await build(page, { corrections: [correction] }, place);
  if (!result) return;
  const [{ entity_id }] = result.build.corrections;
  page.go(page.href(entity_id && !correction.undo ? ["entity", entity_id] : ["entities"]), { replace: true });
}

const nameInput = (value) => h("input", { name: "name", value, required: true, maxlength: 200 });
const panel = (title, ...body) => drawer(title, body, h("p.muted.small", {}, KEPT));

function rename(page, { node_id, name }) {
  const input = Object.assign(nameInput(name), { autofocus: true });
  panel(`Rename ${name}`, form("Rename", (place) => correct(page, { rename: node_id, name: input.value }, place), field("New name", input)));
}

function merge(page, { node_id, name }) {
  let other;
  const box = nameBox(page, { label: "The same as", kinds: ["entity"], except: node_id, keeps: true, onchoose: (node) => (other = node) });
  box.input.autofocus = true;
  const input = nameInput(name);

  function send(place) {
    if (other?.display_name !== box.input.value) throw new Error("Type the other name, and choose it from the suggestions.");
    return correct(page, { merge: [node_id, other.node_id], name: input.value.trim() === name ? null : input.value }, place);
  }

  panel(`Merge ${name} with another`, form("Merge", send, field("The same as", box), field("Call them", input)));
}

function split(page, { node_id, name, names, documents }) {
  const input = h("input", { name: "name", maxlength: 200 });
  const boxes = (legend, group, rows) => rows.length > 1 && h("fieldset.field", {}, h("legend", {}, legend), rows.map(([value, text, passages]) =>
    h("label.tick", {}, h("input", { type: "checkbox", name: group, value }), `${text} (${plural(passages, "passage")})`)));

  function send(place) {
    const ticked = new FormData(element);
    if (!ticked.has("names") && !ticked.has("documents")) throw new Error("Tick what is someone else.");
    return correct(page, { split: node_id, names: ticked.getAll("names"), documents: ticked.getAll("documents"), name: input.value.trim() || null }, place);
  }

  const element = form("Split", send,
    boxes("Names that are someone else's", "names", names.map((row) => [row.name, row.name, row.passages])),
    boxes("Documents in which it is someone else", "documents", documents.map((row) => [row.id, row.title, row.passages])),
    field("Call the other", input, "Optional"));
  panel(`Split ${name} in two`, element);
}

export const correctionButtons = (page, entity) => [
  action("Rename", () => rename(page, entity)),
  action("Merge", () => merge(page, entity)),
  (entity.names.length > 1 || entity.documents.length > 1) && action("Split", () => split(page, entity)),
];

/** Those that bear on one entity, or on any. There is no card while there is none. */
export const correctionsCard = (page, entityId) => later(async () => {
  const made = (await page.api.get("/corrections")).filter(({ entity_id }) => !entityId || entity_id === entityId);
  const place = h("div");
  return made.length > 0 && card("Corrections", null, table("Corrections", [
    { title: "Correction", value: ({ summary }) => summary },
    { title: "Made", value: ({ created_at }) => created_at, format: moment, minor: true },
    { title: "Undo", cell: ({ number, summary }) => action("Undo", () => correct(page, { undo: number }, place), { class: "link", "aria-label": `Undo: ${summary}` }) },
  ], made.toReversed()), place);
});
