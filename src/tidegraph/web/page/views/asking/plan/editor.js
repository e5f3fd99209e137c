// The form in which a plan is changed.
import { h } from "../../../dom.js";
import { form } from "../../../forms.js";
import { editors, partsOf, tidied } from "./parts.js";

/** It edits a copy of `plan`, which `run` is given. `onchange(differs)` hears whether the copy is still the same. */
export function editor(page, plan, offered, { verb, run, onchange }) {
  const draft = tidied(plan);
  const original = JSON.stringify(draft);

  function send() {
    // Taking a name draws its part again, so they are all found first.
    [...element.querySelectorAll(".names")].forEach((box) => box.take());
    return run(tidied(draft));
  }

  const element = form(verb, send, h("div.parts", {}, editors(partsOf(draft, offered), { page, offered })));
  element.classList.add("plan");
  for (const type of ["input", "change"]) element.addEventListener(type, () => onchange?.(JSON.stringify(tidied(draft)) !== original));
  return element;
}
