// What came of a change: in one sentence, and with what was rejected and why.
import { h } from "../../dom.js";
import { count, plural, shorten } from "../../format.js";
import { notices, plainly } from "../../parts.js";
import { table } from "../../table.js";
import { fileName } from "./about.js";

const FEW_WARNINGS = 3;
const KINDS = { documents: "document", data_sources: "data source" };
const MOST_NAMED = 5;

export const named = (names, say = (name) => shorten(name, 80)) => names.slice(0, MOST_NAMED).map((name) => say(name)).join(", ")
  + (names.length > MOST_NAMED ? ` and ${count(names.length - MOST_NAMED)} more` : "");

const counted = (loaded, fate) =>
  Object.entries(KINDS).filter(([kind]) => loaded[kind][fate]).map(([kind, name]) => plural(loaded[kind][fate], name)).join(" and ");

/** Whether a build is known to have added, replaced and removed nothing. */
export const changedNothing = ({ loaded }) => Boolean(loaded) && !["added", "replaced", "removed"].some((fate) => counted(loaded, fate));

/** What a build says that it did with its inputs. Null if it doesn't say, or had none. */
export function summaryOf({ loaded, rejected }) {
  if (!loaded) return null;
  const done = Object.entries({ added: "Added #.", replaced: "Replaced #.", removed: "Removed #.", unchanged: "Found # unchanged." })
    .filter(([fate]) => counted(loaded, fate)).map(([fate, sentence]) => sentence.replace("#", counted(loaded, fate)));
  return done.join(" ") || (rejected.length ? "Nothing was loaded." : null);
}

export const rejectedTable = (rejected) => table("Rejected files", [
  { title: "File", value: ({ source }) => source, cell: ({ source }) => h("span.breaks", {}, fileName(source)) },
  { title: "Why", value: ({ reason }) => reason, format: (reason) => plainly(reason).replace(/(?<![.?!])$/, ".") },
], rejected);

/** A result's warnings, without the one that only counts its rejected files. A list of runs counts them so too. */
export const warningsOf = ({ warnings }) => warnings.filter(({ code }) => code !== "rejected");

export function outcome({ summary, result, passedOver = [] }, ...more) {
  const { rejected } = result.build;
  const warnings = warningsOf(result).filter(({ code }) => code !== "document_replaced");
  return h("div.stack.tight", {},
    h("p", { role: "status" }, h("strong", {}, summary), rejected.length > 0 && h("span.problem", {}, " What could not be loaded is listed below.")),
    rejected.length > 0 && rejectedTable(rejected),
    passedOver.length > 0 && h("p.muted.breaks", {}, `Passed over ${plural(passedOver.length, "system file")}: ${named(passedOver)}.`),
    warnings.length > FEW_WARNINGS
      ? h("details", { open: warnings.some(({ code }) => code.startsWith("pages_")) }, h("summary", {}, plural(warnings.length, "warning")), notices(warnings))
      : notices(warnings),
    more);
}
