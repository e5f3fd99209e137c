// The columns of figures and plain text, by their unit.
import { h } from "../dom.js";
import { count, dollars, percent, quarter, signed } from "../format.js";
import { tone } from "../parts.js";

const PRICES_BELOW = 1000;
const [WORDS, SIGNED] = [["text", "quarter", "note"], ["change", "flow", "gain"]];
const decimal = (value) => (value == null ? "unknown" : value.toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(value) ? 21 : 3 }).replace("-", "−"));
const amount = (value) => (value && Math.abs(value) < PRICES_BELOW ? value.toLocaleString("en-US", { style: "currency", currency: "USD" }).replace("-", "−") : dollars(value));

export const FORMATS = {
  shares: count, count, flag: count, usd: amount, fraction: percent, number: decimal,
  change: (value) => signed(count, value), flow: (value) => signed(amount, value), gain: (value) => signed(percent, value),
  quarter: (value) => (value ? quarter(value) : "unknown"), text: (value) => value ?? "unknown", note: (value) => value ?? "",
};

/** `field` is a field's name, or a function of the row. */
export function column(title, field, unit = "text", more = {}) {
  const [value, format] = [typeof field === "string" ? (row) => row[field] : field, FORMATS[unit]];
  const cell = SIGNED.includes(unit) ? (row) => h("span", { class: tone(value(row)) }, format(value(row))) : undefined;
  return { title, value, format, cell, number: !WORDS.includes(unit), ...more };
}

export const minor = (title, field, unit) => column(title, field, unit, { minor: true });
export const hidden = (title, field, unit = "note") => column(title, field, unit, { hidden: true });
export const number = (title, field, more) => column(title, field, "count", more);
export const money = (title, field, more) => column(title, field, "usd", more);
