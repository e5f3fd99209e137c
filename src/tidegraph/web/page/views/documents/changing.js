// Correcting, replacing and removing one document.
import { h, show } from "../../dom.js";
import { count } from "../../format.js";
import { action, field, form } from "../../forms.js";
import { remembered } from "../../history.js";
import { confirmed, drawer } from "../../panels.js";
import { card, loading, notices, problem } from "../../parts.js";
import { shortPath } from "./about.js";
import { build, stage } from "./building.js";
import { changedNothing, outcome, summaryOf } from "./outcome.js";
import { pathOf } from "./sheets.js";

const LABELS = [
  ["title", "Title"],
  ["company", "Company", { hint: "Naming another company drops the ticker and the CIK that were read." }],
  ["ticker", "Ticker"],
  ["form", "Form", { placeholder: "10-K, or a kind of your own" }],
  ["fiscal_period", "Period", { placeholder: "FY2023 or Q2 2024" }],
  ["date", "Date", { type: "date", hint: "When it was filed or published." }],
  ["tags", "Tags", { hint: "With commas between them." }],
];
// What the next view is to show, since it may be another entry of the history.
let pending = null;

/** Two documents may have one title. */
const withFile = ({ title, source }) => (shortPath(source) === title ? title : `${title} (${shortPath(source)})`);

/** Draw the view again, or else the list, with what came of a change. */
export function showOutcome(page, report, { inList } = {}) {
  pending = report;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  if (inList) page.go(page.href(["documents"]), { replace: page.view === "document" });
  else page.reload();
}

export function lastOutcome(page) {
  const kept = remembered("documents");
  const isNew = pending !== null;
  [kept.report, pending] = [pending ?? kept.report, null];
  if (!kept.report) return null;
  const onward = kept.report.leadsOn && h("div.row.links", {},
    h("a", { href: page.href(["ask"]) }, "Ask a question"), h("a", { href: page.href([]) }, "Show the overview"));
  const element = Object.assign(card(null, null, outcome(kept.report, onward)), { tabIndex: -1 });
  if (isNew) requestAnimationFrame(() => element.focus());
  return element;
}

function correct(page, file) {
  const textOf = (name) => [file[name] ?? []].flat().join(", ");
  const inputs = LABELS.map(([name, , { hint, ...attributes } = {}]) => h("input", { ...attributes, name, value: textOf(name) }));

  async function save(labels, place) {
    const result = await build(page, { labels: [{ document: file.node_id, ...labels }] }, place);
    if (result?.build.rejected.length) throw new Error("The document has been removed, so nothing was changed.");
    if (result) showOutcome(page, { summary: `Corrected ${labels.title ?? file.title}.`, result });
  }

  /** Only what was changed becomes a label, so the rest still follows the file. */
  function send(place) {
    const changed = inputs.filter(({ name, value }) => value.trim() !== textOf(name));
    if (!changed.length) return panel.close();
    const labels = { clear: [] };
    for (const { name, value } of changed) {
      const given = name === "tags" ? value.split(/[,;|]/).filter((tag) => tag.trim()) : value.trim();
      if (given.length) labels[name] = given;
      else labels.clear.push(name);
    }
    return save(labels, place);
  }

  const panel = drawer(`Correct ${file.title}`,
    h("p.muted", {}, "What you say counts before what the document says, and stays if it is replaced. An empty field is unknown."),
    form("Save", send, LABELS.map(([, label, { hint } = {}], index) => field(label, inputs[index], hint))),
    Object.keys(file.labels).length > 0 && form("Undo my corrections", (place) => save({ reset: true }, place)));
  panel.classList.add("labels");
  panel.querySelectorAll("button.primary")[1]?.classList.remove("primary");
}

async function replace(page, listed) {
  const file = await page.api.get(pathOf(listed));
  const input = h("input", { type: "file", required: true });

  async function send(place) {
    show(place, loading("Uploading"));
    const [chosen] = input.files;
    const { source, files: [{ sha256 }] } = await stage(page, [{ file: chosen, name: chosen.name }], { replace: file.node_id });
    const result = await build(page, { sources: [source] }, place);
    if (!result) return;
    // A file of records takes the document's place under other ids.
    const now = await page.api.get(pathOf(file)).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    const isOld = now?.documents_in_file === 1 && now.original?.sha256 !== sha256;
    const { loaded, rejected } = result.build;
    if (isOld || (loaded && !["replaced", "unchanged", "removed"].some((fate) => loaded.documents[fate]))) {
      const reason = rejected[0]?.reason ?? "it is not one document with text";
      const instead = changedNothing(result.build) ? "" : summaryOf(result.build) ?? "";
      throw new Error(`The document stays as it was. ${chosen.name} did not take its place: ${reason}. ${instead}`.trim());
    }
    showOutcome(page, { summary: `Loaded ${chosen.name} in the place of ${file.title}.`, result }, { inList: !now && page.view !== "documents" });
  }

  drawer(`Replace ${file.title}`,
    h("p.muted", {}, `The new file may have any name. The document keeps its own file name, ${shortPath(file.source)}, its address and your corrections.`),
    file.documents_in_file > 1 && notices([{ message: `It is one of ${count(file.documents_in_file)} documents from ${file.source}. The new file replaces them all.` }]),
    form("Replace", send, field("New file", input)));
}

async function remove(page, file) {
  const text = `It is from the file ${shortPath(file.source)}. Its passages, its original file and what only it says of entities are deleted. `
    + "Earlier answers keep their quotations.";
  if (!await confirmed(`Remove ${file.title}?`, text, "Remove")) return;
  const place = h("div");
  drawer(`Removing ${file.title}`, place);
  try {
    const result = await build(page, { remove: [file.node_id] }, place);
    if (result) showOutcome(page, { summary: `Removed ${withFile(file)}.`, result }, { inList: page.view !== "documents" });
    else place.closest("dialog").close();
  } catch (error) {
    if (error.name !== "AbortError") show(place, problem(error));
  }
}

export const changeButtons = (page, file, style) =>
  Object.entries({ Correct: correct, Replace: replace, Remove: remove }).map(([verb, change]) =>
    action(verb, () => change(page, file), { class: style, "aria-label": `${verb} ${file.title}` }));
