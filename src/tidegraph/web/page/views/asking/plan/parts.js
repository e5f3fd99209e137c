// A plan, which is the input of a graph query, as parts. A part has a `label` and covers some `keys` of its owner.
// `say(owner, context)` gives it in words, or nothing if it is not set, and `edit(owner, context)` gives its controls.
import { h } from "../../../dom.js";
import { entry, line, listAt, live, pick, remover, set } from "./controls.js";
import { HOLDERS, NODES, SECURITIES, joined, names, oneName } from "./members.js";
import { period } from "./period.js";
import { screenParts, sectorOptions } from "./screen.js";

export const KINDS = {
  screen: "Screen", rotation: "Who sold and who bought", holdings: "Holdings", changes: "A manager's trades", history: "Quarter by quarter",
  crowding: "Most held and traded", holders: "Holders", flows: "Net buying by manager", similar: "Similar books", coordination: "Managers that trade alike",
  neighborhood: "Links", paths: "Connections", central: "Most central", backtest: "Back-test", shorts: "Short interest",
};
const SUBJECTS = {
  rotation: ["Stock", SECURITIES], holders: ["Stock", SECURITIES], shorts: ["Stock", SECURITIES], history: ["Manager or stock", NODES], neighborhood: ["Around", NODES], paths: ["From", NODES],
};
// These say how and where a query is delivered, and nothing of what it asks.
const OF_DELIVERY = ["collection", "subgraph"];

/** The measures, sectors, kinds and watchlists that a plan can be made of. */
export async function offeredTo(page) {
  const [offered, watchlists] = await Promise.all([page.api.get("/measures"), page.api.get("/watchlists")]);
  return { ...offered, watchlists: watchlists.map(({ name }) => name) };
}

const inWords = (value) =>
  (value && typeof value === "object"
    ? Object.entries(value).map(([key, inner]) => (Array.isArray(value) ? inWords(inner) : `${inWords(key)} ${inWords(inner)}`)).join(", ")
    : String(value).replaceAll("_", " "));

/** A field that has no editor. It is shown, and kept. */
export const kept = (key) => ({
  label: inWords(key).replace(/^./, (letter) => letter.toUpperCase()),
  keys: [key],
  say: (owner) => inWords(owner[key]),
  edit: (owner) => h("span", {}, inWords(owner[key]), h("small.muted", {}, " (kept as it is)")),
});

const typedIn = (key, label, attributes) =>
  ({ label, keys: [key], say: (plan) => plan[key] != null && String(plan[key]), edit: (plan) => line(entry(plan, key, label, attributes)) });
const number = (key, label, placeholder, min = 1) => typedIn(key, label, { type: "number", min, step: min ? 1 : "any", placeholder });

const oneOf = (key, label, optionsOf) => ({
  label,
  keys: [key],
  say: (plan, context) => plan[key] && (Object.fromEntries(optionsOf(context))[plan[key]] ?? plan[key]),
  edit: (plan, context) => line(pick(label, optionsOf(context), plan[key], (value) => set(plan, key, value))),
});
const among = (key, label, options) => oneOf(key, label, () => Object.entries(options));

const relations = {
  ...kept("relations"),
  say: (plan) => inWords(plan.relations ?? []),
  edit: (plan) => line(h("input", {
    "aria-label": "Relations", placeholder: "All, or such as: bought, sold", value: inWords(plan.relations ?? []),
    oninput: ({ target }) => (plan.relations = target.value.split(",").map((name) => name.trim().replaceAll(" ", "_")).filter(Boolean)),
  })),
};

/** The `parts`, and one more for each field of `owner` that none of them covers. Each comes with its owner. */
function covering(owner, parts, elsewhere = []) {
  const covered = new Set([...elsewhere, ...parts.flatMap(({ keys }) => keys)]);
  return [...parts, ...Object.keys(owner).filter((key) => !covered.has(key)).map(kept)].map((part) => ({ ...part, owner }));
}

/** Those that are set, each with its `words`. */
export const said = (parts, context) =>
  parts.map((part) => ({ ...part, words: part.say(part.owner, context) })).filter(({ words }) => words && words.length !== 0);

export const editors = (parts, context) =>
  parts.map(({ label, keys, edit, owner }) => h("fieldset.part", { name: keys.join(" "), "data-part": label }, h("legend", {}, label), edit(owner, context)));

const nested = (around) => ({
  say: (screen, context) =>
    joined(said(ofScreen(screen, around), context).filter(({ words }) => ![around, "Every row"].includes(words)).map(({ label, words }) => [`${label.toLowerCase()}: `, words]), "; "),
  edit: (screen, context) => editors(ofScreen(screen, around), context),
});
const ofScreen = (screen, around) => covering(screen, screenParts(nested("As around it"), around));

const further = {
  label: "Further screens",
  keys: ["further"],
  say: (plan, context) => joined((plan.further ?? []).map((screen) => ["(", nested().say(screen, context), ")"]), ", "),
  edit: (plan, context) => live((change) => listAt(plan, "further").map((screen, index) =>
    h("div.inner", {}, line(h("strong", {}, `Screen ${index + 2}`), remover(`screen ${index + 2}`, () => change(() => plan.further.splice(index, 1)))),
      nested().edit(screen, context)))),
};

function ofRequest({ kind }, fields) {
  const whole = kind === "history" || kind === "backtest";
  return [
    oneName("node", ...SUBJECTS[kind] ?? ["Manager", HOLDERS]),
    kind === "paths" ? oneName("target", "To", NODES) : oneName("target", "Position in", SECURITIES),
    names("nodes", "Stocks", SECURITIES),
    oneOf("sector", "Sector", ({ offered }) => [["", "Not set"], ["all", "The whole market"], ...sectorOptions(offered)]),
    names("out_of", "Only net sellers of", SECURITIES),
    names("holders", "Only these managers", HOLDERS),
    period({ ranges: fields.includes("period_start"), unset: () => (whole ? "All quarters" : "The latest") }),
    among("by", "One row for each", { "": "As usual", security: "company", sector: "sector" }),
    among("side", "Order", { "": "As usual", buying: "Buying first", selling: "Selling first" }),
    among("rank_by", "Rank by", { "": "As usual", shares: "Shares short", days_to_cover: "Days to cover" }),
    among("basis", "Grouped by", { "": "As usual", holdings: "Holdings", trades: "Trades", entities: "Entities" }),
    typedIn("community", "Community", { placeholder: "Its number or title" }),
    oneName("benchmark", "Benchmark", SECURITIES),
    among("prices", "Prices", { "": "The best there are", filings: "From filings", daily: "Daily" }),
    number("hops", "Steps away", "2"),
    number("max_depth", "Most steps", "4"),
    relations,
    number("min_weight", "Least weight", "None", 0),
    number("limit", "Limit", "None"),
    number("top_k", kind === "backtest" ? "Positions to copy" : "The first", "As usual"),
    further,
  ].filter(({ keys }) => fields.includes(keys[0]));
}

/** Every part of `plan`. A screen has its own managers, period and limit, so the request's show only if they are set. */
export function partsOf(plan, { kinds }) {
  const isSet = ({ keys }) => keys.some((key) => key in plan);
  const fields = kinds[plan.kind];
  const wanted = (part) => isSet(part) || !(plan.screen || (part.keys[0] === "top_k" && fields.includes("limit")));
  const own = [...ofRequest(plan, fields).filter(wanted), typedIn("known_on", "As known on", { type: "date" })];
  const dated = plan.period || plan.period_start || plan.period_end;
  return [...(plan.screen ? ofScreen(plan.screen, dated && "As around it") : []), ...covering(plan, own, ["kind", "screen", ...OF_DELIVERY])];
}

/** A copy without the empty lists that editing leaves behind. Only an empty `group_by` means something. */
export function tidied(value) {
  if (Array.isArray(value)) return value.map(tidied);
  if (!value || typeof value !== "object") return value;
  const isEmpty = (key, inner) => inner == null || (typeof inner === "object" && !Object.keys(inner).length && !["group_by", "screen"].includes(key));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, tidied(inner)]).filter(([key, inner]) => !isEmpty(key, inner) && !OF_DELIVERY.includes(key)));
}
