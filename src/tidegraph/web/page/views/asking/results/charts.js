// The chart of a query's result, for the kinds that have one.
import { quartersChart } from "../../../charts/quarters.js";
import { FORMATS } from "../../../columns/figures.js";
import { compact, dollars } from "../../../format.js";
import { card } from "../../../parts.js";
import { stockIn } from "../../ownership/classes.js";
import { hasTrades, rotationCard } from "../../ownership/trades.js";
import { planHref } from "../plan/address.js";

const rotation = (page, data) => hasTrades(data) && rotationCard(page, data, stockIn(data));

function history(page, { of, quarters, resolved: [subject], period: chosen }) {
  const [label, field, format] = of === "book" ? ["The book's value", "value_usd", dollars] : ["Shares held, split-adjusted", "shares", compact];
  const columns = quarters.map((one) => ({ period: one.period, up: one[field], href: page.hrefOf(subject, one.period) }));
  return columns.length > 1 && card("Quarter by quarter", label, quartersChart({ label, columns, chosen, format }));
}

/** A screen with a row for each quarter. A column leads to that quarter's positions. */
function screen(page, { rows, columns, period: chosen }, plan) {
  const { name, title: label, unit } = columns.find((one) => !["quarter", "text"].includes(one.unit)) ?? {};
  if (!name || rows.length < 2) return null;
  const { holders, securities, sectors, not_sectors, where } = plan.screen;
  const shown = rows.toSorted((a, b) => a.quarter.localeCompare(b.quarter)).map(({ quarter: period, [name]: value }) => ({
    period, up: value && Math.max(value, 0), down: value && Math.max(-value, 0),
    href: planHref(page, { ...plan, further: null, screen: { holders, securities, sectors, not_sectors, where, period } }),
  }));
  return card("Quarter by quarter", label, quartersChart({ label, columns: shown, chosen, format: unit === "shares" ? compact : FORMATS[unit] }));
}

/** What draws the plan's chart, if it has one. */
export const chartOf = (plan) => (plan.screen ? String(plan.screen.group_by) === "quarter" && screen : { rotation, history }[plan.kind]);
