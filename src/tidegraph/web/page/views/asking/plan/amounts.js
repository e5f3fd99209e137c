// A condition's amount as people write it. The server reads the text.
import { quarter } from "../../../format.js";

const SCALES = [[1e12, "tn"], [1e9, "bn"], [1e6, "m"]];
const exact = (value) => Number(value.toPrecision(14)).toLocaleString("en-US", { maximumFractionDigits: 20 });

export const EXAMPLES = { fraction: "5%", usd: "$250m", shares: "1m", count: "10", flag: "3", number: "4" };

/** With every digit, since it may be sent again. */
export function written(value, unit) {
  if (typeof value !== "number") return unit === "quarter" ? quarter(value) : value;
  if (unit === "fraction") return `${exact(value * 100)}%`;
  const size = Math.abs(value);
  const [scale, suffix] = SCALES.find(([scale]) => size >= scale && size % (scale / 100) === 0) ?? [1, ""];
  return `${value < 0 ? "-" : ""}${unit === "usd" ? "$" : ""}${exact(size / scale)}${suffix}`;
}

/** Beside a percentage, 5 means 5%. */
export const typed = (text, unit) =>
  (unit === "fraction" && text.trim() ? `${text.replace(/%|per ?cent/i, "").trim()}%` : text.trim());
