// Controls, and what happens while one is at work or when it fails.
import { h, show } from "./dom.js";
import { quarter } from "./format.js";
import { notify } from "./panels.js";
import { problem } from "./parts.js";

let hints = 0;

/** A control under its label. */
export function field(label, control, hint) {
  const id = hint && `hint-${++hints}`;
  if (hint) control.setAttribute("aria-describedby", id);
  return h("div.field", {}, h("label", {}, h("span", {}, label), control), hint && h("small", { id }, hint));
}

/** `options` are [value, text]. */
export const choice = (label, options, chosen, onchange) =>
  h("select", { "aria-label": label, onchange: onchange && ((event) => onchange(event.target.value)) },
    options.map(([value, text]) => h("option", { value, selected: String(value) === String(chosen) }, text)));

export const quarterChoice = (periods, chosen, onchange) =>
  choice("Quarter", [...new Set([...periods, chosen])].sort().reverse().map((p) => [p, quarter(p)]), chosen, onchange);

/** Do `work` once at a time. The button is not `disabled` meanwhile, since that would drop the focus. */
async function busyWith(button, work, onfailure) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  try {
    await work();
  } catch (error) {
    if (error instanceof TypeError) console.error(error);
    if (error.name !== "AbortError") onfailure(error);
  } finally {
    button.ariaDisabled = null;
  }
}

/** The label of the innermost part of `path` that has a control. A fieldset may be named for several fields. */
function labelOf(path, within) {
  const control = path.split(".").reverse().map((name) => within.querySelector(`[name~="${CSS.escape(name)}"]`)).find(Boolean);
  const group = control?.matches("fieldset, [type=checkbox]") && control.closest("fieldset")?.querySelector("legend");
  return group ? group.textContent : control?.ariaLabel ?? control?.labels?.[0]?.firstChild.textContent;
}

/** `error`, with each wrong field called what its control in `within` is. */
export function labelled(error, within) {
  const wrong = (error.fields ?? []).map(({ name, message }) => [labelOf(name, within), message]);
  if (!wrong.some(([label]) => label)) return error;
  return { ...error, message: [...new Set(wrong.map((words) => words.filter(Boolean).join(": ")))].join("; ") };
}

/** A form whose button says `verb`. `send(place)` may show its progress in `place`, where a failure is shown too. */
export function form(verb, send, ...fields) {
  const button = h("button.primary", {}, verb);
  const place = h("div.outcome");
  const element = h("form.fields", { onsubmit }, fields, button, place);

  function onsubmit(event) {
    event.preventDefault();
    busyWith(button, () => send(show(place)), (error) => show(place, problem(labelled(error, element))));
  }

  return element;
}

/** A button that does `work`, and says so if that fails. */
export function action(text, work, attributes) {
  const onclick = () => busyWith(button, work, (error) => notify("That didn't work", problem(error)));
  const button = h("button", { type: "button", ...attributes, onclick }, text);
  return button;
}
