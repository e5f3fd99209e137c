// A plan's quarter, or its range of quarters.
import { h } from "../../../dom.js";
import { quarter } from "../../../format.js";
import { line, live, pick, set } from "./controls.js";

const KEYS = ["period", "period_start", "period_end", "compare_with"];

/** `unset(plan)` says what it means to give none. */
export function period({ ranges, compares, unset }) {
  function say(plan) {
    const [one, from, to, earlier] = KEYS.map((key) => plan[key] && quarter(String(plan[key])));
    const range = [from && `from ${from}`, to && `up to ${to}`].filter(Boolean).join(" ");
    return [one, range, !one && !range && unset(plan), earlier && `against ${earlier}`].filter(Boolean).join(", ");
  }

  function edit(plan, { page }) {
    let ranged = Boolean(plan.period_start || plan.period_end);
    const quarters = page.about.periods.toReversed().map((one) => [one, quarter(one)]);
    const choose = (label, key, none) => pick(label, [["", none], ...quarters], plan[key], (value) => set(plan, key, value));

    function setRanged(value) {
      const last = plan.period ?? plan.period_end;
      ranged = Boolean(value);
      KEYS.forEach((key) => delete plan[key]);
      for (const key of ranged ? ["period_start", "period_end"] : ["period"]) set(plan, key, last);
    }

    return live((change) => [
      line(
        ranges && pick("One quarter or several", [["", "One quarter"], ["range", "A range"]], ranged ? "range" : "", (value) => change(() => setRanged(value))),
        (!ranged || plan.period) && choose("Quarter", "period", unset(plan))),
      ranged && line(choose("First quarter", "period_start", "Not set"), h("span.muted", {}, "to"), choose("Last quarter", "period_end", "The latest")),
      compares && (!ranged || plan.compare_with) && line(h("span.muted", {}, "against"), choose("Compare with", "compare_with", "The quarter before")),
    ]);
  }

  return { label: "Period", keys: compares ? KEYS : KEYS.slice(0, 3), say, edit };
}
