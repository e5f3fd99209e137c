// The columns that the tables of a query's result are made of.
import { h } from "../../../dom.js";
import { count, dollars, percent, quarter, signed } from "../../../format.js";
import { filingsColumns } from "../../ownership/filing.js";

const PRICES_BELOW = 1000;
const decimal = (value) => (value == null ? "unknown" : value.toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(value) ? 21 : 3 }).replace("-", "−"));
const money = (value) => (value && Math.abs(value) < PRICES_BELOW ? value.toLocaleString("en-US", { style: "currency", currency: "USD" }).replace("-", "−") : dollars(value));

export const FORMATS = {
  shares: count, count, flag: count, usd: money, fraction: percent, number: decimal,
  change: (value) => signed(count, value), flow: (value) => signed(money, value), gain: (value) => signed(percent, value),
  quarter: (value) => (value ? quarter(value) : "unknown"), text: (value) => value ?? "unknown", note: (value) => value ?? "",
};

/** `field` is a field's name, or a function of the row. */
export const column = (title, field, unit = "text", more = {}) =>
  ({ title, value: typeof field === "string" ? (row) => row[field] : field, format: FORMATS[unit], number: !["text", "quarter", "note"].includes(unit), ...more });
export const minor = (title, field, unit) => column(title, field, unit, { minor: true });
export const hidden = (title, field) => column(title, field, "note", { hidden: true });

export const nodeLink = (page, node, period) => h("a", { href: page.hrefOf(node, period) }, node.display_name);

export const filings = (page, titleOf = (row) => row.display_name ?? row.name, cusipsOf = (row) => row.cusips ?? [row.cusip].filter(Boolean)) =>
  filingsColumns(page, titleOf, cusipsOf);
