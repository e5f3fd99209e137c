// What is known of a document, and its original file.
import { h } from "../../dom.js";
import { saveFile } from "../../files.js";
import { plural } from "../../format.js";
import { action } from "../../forms.js";
import { pathOf } from "./sheets.js";

export const readerHref = (page, { node_id }, query) => page.href(["document", node_id], query);
export const inBrief = ({ company, form, fiscal_period, date }) => [company, form, fiscal_period, date].filter(Boolean);

/** A file's name, whose lines end between its parts, and not within a word or a date. */
export const fileName = (name) => name.split(/(?<=[_/\\ ])|(?<=[a-z]-)/i).map((part) => h("span.unbroken", {}, part));

/** An upload's name has its folders, which tell it from a namesake. Of a path on a machine, the end is enough. */
export const shortPath = (source) => (/^(\/|[A-Za-z]:)/.test(source) ? source.split(/[\\/]/).slice(-2).join("/") : source);

export const downloadButton = (page, file, attributes) => file.original &&
  action("Download", async () => saveFile(file.original.name, await page.api.file(`${pathOf(file)}/original`)), attributes);

export const whyNoOriginal = ({ original, documents_in_file, id, source }) => !original && (documents_in_file > 1 || id !== source
  ? `It came from a file of ${plural(documents_in_file, "record")}, which is not kept.`
  : "Its original file is not kept, since an earlier release loaded it. Replace it with the same file to keep that.");
