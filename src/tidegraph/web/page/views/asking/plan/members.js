// Managers and stocks in a plan: by name, or as the rows of another screen.
import { h, show } from "../../../dom.js";
import { nameBox } from "../../../names.js";
import { adder, line, listAt, live, pick, remover, set } from "./controls.js";

export const HOLDERS = { noun: "manager", kinds: ["manager", "fund", "etf"], group: "holder" };
export const SECURITIES = { noun: "stock", kinds: ["issuer", "security"], group: "stock" };
export const NODES = { noun: "name" };
const KEY = /^(manager|fund|etf|issuer|security|entity|document|filing):(.+)/;
const SETS = { any_of: "Also those in this screen", all_of: "Only those in this screen", none_of: "Not those in this screen" };
const isName = (member) => typeof member !== "object";
const known = new Map();

/** A plan has a picked name as its key, which means that node and no other. */
export function shownName(page, name) {
  const [, kind, key] = String(name).match(KEY) ?? [];
  if (!kind) return String(name);
  const id = `${page.collection} ${name}`;
  const element = h("span", {}, known.get(id) ?? key);
  if (!known.has(id)) {
    page.api.get("/nodes", { q: name }).then((nodes) => {
      const node = nodes.find((one) => one.kind === kind && one.key === key);
      if (node) show(element, known.set(id, node.display_name).get(id));
    }, () => {}); // Its key names it too.
  }
  return element;
}

/** The form calls `take()` before it runs, so a name that was typed and not picked is not lost. */
function picker(page, label, { kinds }, add) {
  const box = nameBox(page, { label, placeholder: label, kinds, onchoose: ({ kind, key, display_name }) => {
    known.set(`${page.collection} ${kind}:${key}`, display_name);
    add(`${kind}:${key}`);
  } });
  return Object.assign(box, { take: () => box.input.value.trim() && add(box.input.value.trim()) });
}

const chip = (page, name, onremove, prefix) =>
  h("span.chip", {}, h("span", {}, prefix, shownName(page, name)), remover(known.get(`${page.collection} ${name}`) ?? name, onremove));
const chips = (page, list, change, prefix) =>
  list.filter(isName).map((name) => chip(page, name, () => change(() => list.splice(list.indexOf(name), 1)), prefix));
const addTo = (list, change) => (name) => change(() => list.includes(name) || list.push(name));
export const joined = (items, between) => items.flatMap((item, index) => (index ? [between, item] : [item]));

/** A field that takes one name. */
export const oneName = (key, label, role) => ({
  label,
  keys: [key],
  say: (plan, { page }) => plan[key] && shownName(page, plan[key]),
  edit: (plan, { page }) => live((change) => [
    plan[key] && line(chip(page, plan[key], () => change(() => set(plan, key, null)))),
    picker(page, `Choose ${plan[key] ? "another" : "a"} ${role.noun}`, role, (name) => change(() => set(plan, key, name))),
  ]),
});

/** A field that takes a list of names. */
export const names = (key, label, role) => ({
  label,
  keys: [key],
  say: (plan, { page }) => joined((plan[key] ?? []).map((name) => shownName(page, name)), ", "),
  edit: (plan, { page }) => live((change) =>
    [h("div.row", {}, chips(page, listAt(plan, key), change)), picker(page, `Add a ${role.noun}`, role, addTo(plan[key], change))]),
});

/** A screen's managers or stocks. `inner.say` and `inner.edit` do the same for a screen within it. */
export function members(key, label, role, inner) {
  function say(screen, context) {
    const { any_of = [], all_of = [], none_of = [] } = screen[key] ?? {};
    const each = (list) => list.map((one) => (isName(one) ? shownName(context.page, one) : ["those of a screen (", inner.say(one, context), ")"]));
    const sets = [joined(each(any_of), ", "), ...each(all_of), none_of.length ? ["not ", joined(each(none_of), ", nor ")] : []];
    return joined(sets.filter((set) => set.length), "; ");
  }

  const edit = (screen, context) => live((change) => {
    const { page, offered } = context;
    const sets = (screen[key] ??= {});
    const [wanted, unwanted] = [listAt(sets, "any_of"), listAt(sets, "none_of")];
    const within = (name) => (one) => {
      const drop = () => sets[name].splice(sets[name].indexOf(one), 1);
      const move = (to) => change(() => listAt(sets, to).push(...drop()));
      return h("div.inner", { role: "group", "aria-label": `${label} from another screen` },
        line(pick("How this screen counts", Object.entries(SETS), name, move), remover("this screen", () => change(drop))), inner.edit(one, context));
    };
    const unused = offered.watchlists.filter((name) => !wanted.includes(name));
    return [
      h("div.row", {}, chips(page, wanted, change), chips(page, unwanted, change, "not ")),
      line(picker(page, `Add a ${role.noun}`, role, addTo(wanted, change)), picker(page, `Leave out a ${role.noun}`, role, addTo(unwanted, change))),
      Object.keys(SETS).map((name) => (sets[name] ?? []).filter((one) => !isName(one)).map(within(name))),
      h("div.row.adders", {},
        adder("From another screen", () => change(() => listAt(sets, "all_of").push({ group_by: [role.group] }))),
        unused.map((name) => adder(`Watchlist ${name}`, () => addTo(wanted, change)(name)))),
    ];
  });

  return { label, keys: [key], say, edit };
}
