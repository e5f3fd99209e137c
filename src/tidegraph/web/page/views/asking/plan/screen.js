// The parts of a screen.
import { h } from "../../../dom.js";
import { count } from "../../../format.js";
import { conditions } from "./conditions.js";
import { adder, entry, line, listAt, live, measureChoice, pick, remover, set, tick } from "./controls.js";
import { HOLDERS, SECURITIES, members } from "./members.js";
import { period } from "./period.js";

const GROUPS = { holder: "manager", stock: "company", security: "share class", sector: "sector", industry: "industry", quarter: "quarter" };
const RIVALS = { stock: "security", security: "stock" };
const USUAL_COLUMNS = ["value_usd", "shares", "weight", "change", "net_usd"];
const groupsOf = (screen) => screen.group_by ?? ["holder", "security"];
const titleOf = (name, { measures }) => measures[name]?.title ?? name;

export const sectorOptions = ({ sectors, industries }) =>
  [...sectors.map((name) => [name, name]), ...industries.map((name) => [name, `Industry: ${name}`])];

const sectors = {
  label: "Sectors",
  keys: ["sectors", "not_sectors"],
  say: ({ sectors = [], not_sectors = [] }) => [...sectors, ...not_sectors.map((name) => `not ${name}`)].join(", "),
  edit: (screen, { offered }) => live((change) => {
    const options = sectorOptions(offered);
    const rows = (key, word) => listAt(screen, key).map((name, index) =>
      line(word && h("span.muted", {}, word), pick("Sector", options, name, (value) => (screen[key][index] = value)),
        remover("this sector", () => change(() => screen[key].splice(index, 1)))));
    const add = (text, key) => adder(text, () => change(() => screen[key].push(options[0][0])));
    return [
      rows("sectors"), rows("not_sectors", "not"),
      options.length ? h("div.row.adders", {}, add("Add a sector", "sectors"), add("Leave out a sector", "not_sectors"))
        : h("small.muted", {}, "No sectors are loaded. A reference table gives them."),
    ];
  }),
};

const groups = {
  label: "One row for each",
  keys: ["group_by"],
  say: (screen) => groupsOf(screen).map((name) => GROUPS[name] ?? name).join(" and ") || "all together",
  edit: (screen) => live((change) => h("div.ticks", {}, Object.entries(GROUPS).map(([name, text]) =>
    tick(text, groupsOf(screen).includes(name), (wanted) => change(() => {
      screen.group_by = [...groupsOf(screen).filter((one) => one !== name && !(wanted && one === RIVALS[name])), ...(wanted ? [name] : [])];
    }))))),
};

const columns = {
  label: "Columns",
  keys: ["measures"],
  say: ({ measures = [] }, { offered }) => measures.map((name) => titleOf(name, offered)).join(", "),
  edit: (screen, { offered }) => live((change) => {
    const measures = listAt(screen, "measures");
    const unused = [...USUAL_COLUMNS, ...Object.keys(offered.measures)].find((name) => !measures.includes(name));
    return [
      measures.map((name, index) => line(measureChoice("Column", offered, name, (value) => change(() => (measures[index] = value))),
        remover(`the column ${titleOf(name, offered)}`, () => change(() => measures.splice(index, 1))))),
      !measures.length && h("small.muted", {}, "The usual ones, until you add your own."),
      adder("Add a column", () => change(() => measures.push(unused))),
    ];
  }),
};

const order = {
  label: "Order",
  keys: ["order_by", "ascending"],
  say: ({ order_by, ascending }, { offered }) =>
    (order_by || ascending) && `${order_by ? titleOf(order_by, offered) : "The first column"}, ${ascending ? "lowest" : "highest"} first`,
  edit: (screen, { offered }) => line(
    measureChoice("Order by", offered, screen.order_by, (value) => set(screen, "order_by", value), undefined, [["", "The first column"], ["quarter", "Quarter"]]),
    pick("Direction", [["", "highest first"], ["up", "lowest first"]], screen.ascending ? "up" : "", (value) => set(screen, "ascending", Boolean(value)))),
};

const limit = {
  label: "Limit",
  keys: ["limit", "limit_per", "totals"],
  say: ({ limit, limit_per, totals }) =>
    [limit ? `The first ${count(limit)}${limit_per ? ` for each ${GROUPS[limit_per]}` : ""}` : "Every row", totals && "with totals"].filter(Boolean).join(", "),
  edit: (screen) => [
    line(entry(screen, "limit", "Most rows", { type: "number", min: 1, placeholder: "Every row" }),
      pick("The limit holds", [["", "in all"], ...Object.entries(GROUPS).map(([name, text]) => [name, `for each ${text}`])], screen.limit_per, (value) => set(screen, "limit_per", value))),
    tick("Add up all the rows", screen.totals, (wanted) => set(screen, "totals", wanted)),
  ],
};

/** `inner` says and edits a screen within this one. `around` names the period that one with none of its own has. */
export const screenParts = (inner, around) => [
  members("holders", "Managers", HOLDERS, inner),
  members("securities", "Stocks", SECURITIES, inner),
  sectors,
  period({ ranges: true, compares: true, unset: (screen) => around ?? (groupsOf(screen).includes("quarter") ? "All quarters" : "The latest") }),
  conditions("where", "Conditions on positions", "weight"),
  groups,
  conditions("having", "Conditions on rows", "value_usd"),
  columns,
  order,
  limit,
];
