// What opens over a view.
import { h } from "./dom.js";
import { closeOnBack } from "./history.js";

function open(selector, title, ...body) {
  const dialog = h(selector, {
    "aria-label": title,
    onclose: () => dialog.remove(),
    onclick: (event) => event.target === dialog && dialog.close(),
  }, h("div.stack", {}, body));
  document.body.append(dialog);
  return dialog;
}

/** A panel at the side of the window, for evidence or a form. Back closes it. The class `wide` suits a document. */
export function drawer(title, ...body) {
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  const dialog = open("dialog.drawer", title, h("div.top", {}, h("h2", {}, title), close), body);
  closeOnBack(dialog);
  dialog.showModal();
  return dialog;
}

function question(title, body, answers) {
  const buttons = answers.map(([value, text, style]) => h("button", { class: style, onclick: () => dialog.close(value) }, text));
  const dialog = open("dialog.question", title, h("h2", {}, title), body, h("div.row", {}, buttons));
  dialog.role = "alertdialog";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}

/** Ask which of `answers`, which are [value, text, style]. Cancel gives "". */
export const answered = (title, text, answers) => question(title, h("p", {}, text), [["", "Cancel"], ...answers]);

/** Ask before something that is hard to undo. `verb` is on the button that does it. */
export const confirmed = async (title, text, verb) => await answered(title, text, [["yes", verb, "primary"]]) === "yes";

export const notify = (title, body) => question(title, body, [["", "Close"]]);
