// What the editors of a plan's parts are made of. Each changes the plan in place.
import { h, show } from "../../../dom.js";
import { choice } from "../../../forms.js";
import { markFocus } from "../../../place.js";

/** What `content(edit)` gives, drawn again after each `edit(change)`. The form hears of that as of any input. */
export function live(content) {
  const element = h("div.live", { tabindex: -1 });

  function edit(change) {
    const [refocus, hadFocus] = [markFocus(element), element.contains(document.activeElement)];
    change();
    show(element, content(edit));
    refocus();
    if (hadFocus && !element.contains(document.activeElement)) element.focus({ preventScroll: true });
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  return show(element, content(edit));
}

/** An empty value takes the field out. */
export function set(owner, key, value) {
  if (value == null || value === "" || value === false) delete owner[key];
  else owner[key] = value;
}

export const listAt = (owner, key) => (owner[key] ??= []);
export const adder = (text, onclick) => h("button.link.small", { type: "button", onclick }, `+ ${text}`);
export const remover = (what, onclick) => h("button.remove", { type: "button", "aria-label": `Remove ${what}`, onclick }, "×");
export const line = (...controls) => h("div.line", {}, controls);
export const tick = (text, checked, onchange) =>
  h("label.tick", {}, h("input", { type: "checkbox", checked, onchange: ({ target }) => onchange(target.checked) }), text);

/** A value that is not among the `options` is offered too, so that the list never shows another in its place. */
export const pick = (label, options, chosen, onchange) =>
  choice(label, options.some(([value]) => value === (chosen ?? "")) ? options : [...options, [chosen, chosen]], chosen ?? "", onchange);

export const entry = (owner, key, label, attributes) =>
  h("input", { "aria-label": label, value: owner[key], ...attributes, oninput: ({ target: { value, type } }) => set(owner, key, type === "number" && value ? Number(value) : value) });

/** `named(measure)` gives an option's text, or nothing to leave it out. `first` are options above the measures. */
export function measureChoice(label, { measures }, chosen, onchange, named = ({ title }) => title, first = []) {
  const select = pick(label, first, Object.hasOwn(measures, chosen) ? first[0]?.[0] : chosen, onchange);
  if (!first.length && Object.hasOwn(measures, chosen)) show(select);
  const families = Object.groupBy(Object.entries(measures).filter(([name, measure]) => name === chosen || named(measure)), ([, { family }]) => family);
  select.append(...Object.entries(families).map(([family, own]) =>
    h("optgroup", { label: family }, own.map(([value, measure]) => h("option", { value, title: measure.meaning }, named(measure) || measure.title)))));
  return Object.assign(select, { value: chosen ?? "", title: measures[chosen]?.meaning ?? "" });
}
