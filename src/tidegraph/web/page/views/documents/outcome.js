// What came of a change: in one sentence, and with what was rejected and why.
import { h } from "../../dom.js";
import { plural } from "../../format.js";
import { notices, plainly } from "../../parts.js";
import { table } from "../../table.js";

const FEW_WARNINGS = 3;

/** Whether nothing of the file was loaded. A data set is rejected under its folder's name. */
export const isRejected = (name, { build }) => build.rejected.some(({ source }) => `${name}/`.startsWith(`${source}/`));

/** It goes by the collection's counts, since a file that was not rejected by name may still have given nothing. */
export function reportOf(before, after, { names, replaces }, result) {
  const added = ["document", "filing"].map((kind) => [(after[kind] ?? 0) - (before[kind] ?? 0), kind]).filter(([number]) => number > 0);
  const replaced = replaces.filter((name) => !isRejected(name, result));
  const done = [
    added.length && `Added ${added.map((pair) => plural(...pair)).join(" and ")}.`,
    replaced.length && `Replaced ${plural(replaced.length, "file")}.`,
  ].filter(Boolean);
  if (done.length) return { result, summary: done.join(" ") };
  if (!result.build.rejected.length) return { result, summary: `Read ${plural(names.length, "file")}, with no new document or filing.` };
  return { result, failed: true, summary: names.every((name) => isRejected(name, result)) ? "Nothing was loaded." : "No document or filing was added." };
}

export const rejectedTable = (rejected) => table("Rejected files", [
  { title: "File", value: ({ source }) => source, cell: ({ source }) => h("span.breaks", {}, source) },
  { title: "Why", value: ({ reason }) => reason, format: (reason) => plainly(reason).replace(/(?<![.?!])$/, ".") },
], rejected);

export function outcome({ summary, result }, ...more) {
  const { rejected } = result.build;
  const warnings = result.warnings.filter(({ code }) => !["rejected", "document_replaced"].includes(code));
  return h("div.stack.tight", {},
    h("p", { role: "status" }, h("strong", {}, summary), rejected.length > 0 && h("span.problem", {}, " What could not be loaded is listed below.")),
    rejected.length > 0 && rejectedTable(rejected),
    warnings.length > FEW_WARNINGS
      ? h("details", { open: warnings.some(({ code }) => code.startsWith("pages_")) }, h("summary", {}, plural(warnings.length, "warning")), notices(warnings))
      : notices(warnings),
    more);
}
