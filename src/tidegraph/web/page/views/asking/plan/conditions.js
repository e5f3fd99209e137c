// The tests that a screen's positions or rows must meet. Each entry is a list of which one must hold.
import { h } from "../../../dom.js";
import { quarter } from "../../../format.js";
import { EXAMPLES, typed, written } from "./amounts.js";
import { adder, line, listAt, live, measureChoice, pick, remover } from "./controls.js";

const OPERATORS = { ">": "above", ">=": "at least", "<": "below", "<=": "at most", "=": "exactly", "!=": "other than" };
const OF_QUARTERS = { ">": "after", ">=": "in or after", "<": "before", "<=": "in or before", "=": "in", "!=": "not in" };

/** `key` is "where" for positions, of which a flag is true or not, and "having" for rows, in which it is a count. */
export function conditions(key, label, usual) {
  const titleOf = (measure) => measure.unit !== "text" && (key === "where" ? measure.of_a_position : measure.title);
  const isYesOrNo = ({ op = ">", value = 0 }, unit) => key === "where" && unit === "flag" && value === 0 && [">", "="].includes(op);

  function said(test, { measures }) {
    const measure = measures[test.measure];
    if (!measure) return String(test.measure ?? test).replaceAll("_", " ");
    const { op = ">", value = 0 } = test;
    if (isYesOrNo(test, measure.unit)) return op === ">" ? titleOf(measure) : `Not ${titleOf(measure).toLowerCase()}`;
    return `${titleOf(measure)} ${(measure.unit === "quarter" ? OF_QUARTERS : OPERATORS)[op]} ${written(value, measure.unit)}`;
  }

  function fresh(measure, { page, offered }) {
    const { unit } = offered.measures[measure];
    if (unit === "quarter") return { measure, op: "=", value: page.about.periods.at(-1) };
    return unit === "flag" && key === "where" ? { measure } : { measure, op: ">=", value: "" };
  }

  function comparison(test, unit, periods) {
    const operators = (options) => pick("Comparison", Object.entries(options), test.op ?? ">", (op) => (test.op = op));
    if (isYesOrNo(test, unit)) return operators({ ">": "yes", "=": "no" });
    if (unit === "quarter") {
      return [operators(OF_QUARTERS), pick("Which quarter", periods.toReversed().map((one) => [one, quarter(one)]), test.value, (value) => (test.value = value))];
    }
    const oninput = ({ target }) => (test.value = typed(target.value, unit));
    const onchange = ({ target }) => (target.value = test.value);
    return [operators(OPERATORS), h("input", { "aria-label": "Amount", required: true, placeholder: `e.g. ${EXAMPLES[unit]}`, value: written(test.value ?? 0, unit), oninput, onchange })];
  }

  const edit = (screen, context) => live((change) => {
    const { page, offered } = context;
    const all = listAt(screen, key);
    const row = (either) => (test, index) => {
      const measure = offered.measures[test.measure];
      const drop = () => change(() => (either.length > 1 ? either.splice(index, 1) : all.splice(all.indexOf(either), 1)));
      const replace = (name) => change(() => {
        const keeps = offered.measures[name].unit === measure.unit;
        either[index] = keeps ? { ...test, measure: name } : fresh(name, context);
      });
      const word = index > 0 ? "or" : either !== all[0] && "and";
      return [
        line(word && h("span.muted", {}, word),
          measure ? measureChoice("Measure", offered, test.measure, replace, titleOf) : h("span", {}, said(test, offered)),
          remover("this condition", drop)),
        measure && [line(comparison(test, measure.unit, page.about.periods)), h("small.muted", {}, measure.meaning)],
      ];
    };
    return [
      all.map((either) => h("div.either", {}, either.map(row(either)), adder("Or", () => change(() => either.push(fresh(usual, context)))))),
      adder("Add a condition", () => change(() => all.push([fresh(usual, context)]))),
    ];
  });

  const say = (screen, { offered }) => {
    const all = screen[key] ?? [];
    return all.map((either) => either.map((test) => said(test, offered)).join(" or ")).join("; ");
  };
  return { label, keys: [key], say, edit };
}
