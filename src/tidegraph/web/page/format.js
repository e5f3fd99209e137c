// A missing figure is unknown, and is never shown as zero.
const orUnknown = (format) => (value) => (value == null ? "unknown" : format(Number(value)).replace("-", "−"));
const UNITS = [[1e12, "tn"], [1e9, "bn"], [1e6, "m"], [1e3, "k"]];

function short(value) {
  const [size, unit] = UNITS.find(([size]) => value >= size * 0.99995) ?? [1, ""];
  return (value / size).toLocaleString("en-US", { maximumFractionDigits: 1, minimumFractionDigits: unit ? 1 : 0 }) + unit;
}

export const count = orUnknown((value) => value.toLocaleString("en-US", { maximumFractionDigits: 0 }));
export const decimal = orUnknown((value) => value.toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(value) ? 21 : 3 }));
export const compact = orUnknown((value) => (value < 0 ? "-" : "") + short(Math.abs(value)));
export const dollars = orUnknown((value) => `${value < 0 ? "-" : ""}$${short(Math.abs(value))}`);
export const cost = orUnknown((value) => `$${value.toFixed(value > 0 && value < 0.1 ? 4 : 2)}`);
export const percent = orUnknown((share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`));
export const signed = (format, value) => (value > 0 ? "+" : "") + format(value);
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const quarter = (period) => period.replace(/^(\d{4})(Q\d)$/, "$2 $1");
export const span = ({ period, period_start }) => [period_start, period].filter(Boolean).map(quarter).join(" to ");
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }).replace(/\s/g, "\u00a0");
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1).trimEnd()}…` : text);
/** A pattern that matches `text` itself. */
export const literally = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
export const sum = (rows, field) => rows.reduce((total, row) => total + Number(row[field]), 0);

export const seconds = (start, end) => Math.max(((end ? new Date(end) : new Date()) - new Date(start)) / 1000, 0);

export function duration(length) {
  if (length < 60) return `${length.toFixed(1)} s`;
  return length < 5400 ? `${Math.round(length / 60)} min` : `${(length / 3600).toFixed(1)} h`;
}
