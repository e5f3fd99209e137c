// Files on their way into this collection.
import { h, show } from "../../dom.js";
import { count, plural } from "../../format.js";
import { choice, field, form } from "../../forms.js";
import { answered, confirmed } from "../../panels.js";
import { card, loading, problem } from "../../parts.js";
import { build, stage } from "./building.js";
import { showOutcome } from "./changing.js";
import { dropZone } from "./choosing.js";
import { changedNothing, named, outcome, summaryOf } from "./outcome.js";
import { repeatsIn } from "./repeats.js";

// What one request takes. A larger folder is sent in several, and built as one.
const MOST_FILES = 500;
const MOST_BYTES = 64 * 2 ** 20;

/** Files of one name stay together, since the server numbers those of one request. */
function inRequests(files) {
  const requests = [];
  let bytes = Infinity;
  for (const namesakes of Map.groupBy(files, ({ name }) => name).values()) {
    const size = namesakes.reduce((total, { file }) => total + file.size, 0);
    if (bytes + size > MOST_BYTES || requests.at(-1).length >= MOST_FILES) {
      requests.push([]);
      bytes = 0;
    }
    requests.at(-1).push(...namesakes);
    bytes += size;
  }
  return requests;
}

async function stageAll(page, files, place) {
  const uploads = [];
  let sent = 0;
  for (const request of inRequests(files)) {
    show(place, loading(`Uploading ${sent ? `${count(sent)} of ` : ""}${plural(files.length, "file")}`));
    uploads.push(await stage(page, request));
    sent += request.length;
  }
  show(place);
  const all = (list) => uploads.flatMap((upload) => upload[list]);
  return { sources: all("source"), files: all("files"), replaces: all("replaces"), updates: all("updates"), copies: all("copies"), passedOver: all("passed_over") };
}

function mayReplace({ replaces, updates }) {
  const text = [
    replaces.length && `The collection has documents from ${named(replaces)}. The upload takes their place, and your corrections stay.`,
    updates.length && `The collection has filings or tables from ${named(updates)}. The upload takes their place where it has the same holders and dates.`,
  ].filter(Boolean).join(" ");
  return !text || confirmed(`Replace ${plural(new Set([...replaces, ...updates]).size, "loaded file")}?`, text, "Replace");
}

/** Stage `files`, and ask about those that would be loaded twice. Null if the user would rather not go on. */
async function stageWanted(page, files, place) {
  const staged = await stageAll(page, files, place);
  const { names, text } = repeatsIn(staged);
  if (!names.length) return staged;
  const rest = files.filter(({ name }) => !names.includes(name));
  // The server numbers files of one name, and those can't be told apart here.
  const canLeaveOut = rest.length > staged.passedOver.length && rest.length === files.length - names.length;
  const answers = [["load", "Load again", !canLeaveOut && "primary"], canLeaveOut && ["leave", names.length > 1 ? "Leave them out" : "Leave it out", "primary"]];
  const answer = await answered(`Load ${plural(names.length, "file")} a second time?`, text, answers.filter(Boolean));
  return answer === "leave" ? stageAll(page, rest, place) : answer ? staged : null;
}

/** What a file may leave open. The reason for its rejection then asks for one of these. */
function readingOptions() {
  const controls = {
    cik: h("input", { inputmode: "numeric", size: 12, pattern: "\\s*\\d{1,10}\\s*", title: "Up to ten digits" }),
    period: h("input", { size: 12, placeholder: "2024Q1" }),
    date_order: choice("Date order", [["", "As the file shows"], ["mdy", "Month first"], ["dmy", "Day first"]], ""),
    decimal_mark: choice("Decimal mark", [["", "As the file shows"], [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]], ""),
  };
  for (const [name, control] of Object.entries(controls)) control.name = name;
  const element = h("details.wide", {}, h("summary", {}, "Options for tables of holdings or prices"),
    h("p.muted.small.more", {}, "Give one if a rejected table asks for it. PDFs and other documents need none: set a document's company or period afterwards, with Correct."),
    h("div.fields.more", {},
      field("CIK", controls.cik, "The SEC's number for the holder"), field("Period", controls.period, "The quarter of the holdings"),
      field("Date order", controls.date_order), field("Decimal mark", controls.decimal_mark)));
  const given = () => Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value.trim()]).filter(([, value]) => value));
  return { element, given };
}

export function uploadCard(page) {
  const options = readingOptions();
  const [chosen, done] = [h("span.muted.breaks", { role: "status" }, "or drop them here"), h("div.outcome.more")];
  let files = [];

  async function onchoose(choosing) {
    try {
      files = await choosing;
      show(chosen, files.length ? `${plural(files.length, "file")}: ${named(files.map(({ name }) => name))}` : "That has no files.");
    } catch {
      files = [];
      show(chosen, problem({ message: "Some of those files can't be opened." }));
    }
    sending.hidden &&= !files.length;
  }

  async function send(place) {
    if (!files.length) throw new Error("Choose some files first.");
    show(done);
    const staged = await stageWanted(page, files, place);
    if (!staged || !await mayReplace(staged)) return;
    const result = await build(page, { sources: staged.sources, ...options.given() }, place);
    if (!result) return;
    const summary = summaryOf(result.build) ?? (result.build.loaded ? "Nothing was loaded." : "The files were read.");
    const report = { summary, result, passedOver: staged.passedOver };
    // After a failure the files stay chosen, to be sent again with an option.
    if (changedNothing(result.build) && result.build.rejected.length) return show(done, outcome(report));
    showOutcome(page, { ...report, leadsOn: true }, { inList: page.view !== "documents" });
  }

  const sending = form("Upload", send, options.element);
  sending.hidden = true;
  sending.classList.add("more");
  return card("Add files", "Documents, 13F filings and data sets, fund holdings, reference tables, or zips of them",
    dropZone(onchoose, chosen), sending, done);
}
