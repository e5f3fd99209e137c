// The pieces that every view is made of.
import { h, show } from "./dom.js";
import { percent } from "./format.js";

export const card = (title, note, ...body) =>
  h("section.card", {}, title && h("header", {}, h("h2", {}, title), note && h("span", {}, note)), body);

export function heading(title, subtitle, ...controls) {
  const element = h("h1", {}, title);
  document.title = `${element.firstChild.textContent} · Tidegraph`;
  return h("div.heading", {}, h("div", {}, element, subtitle && h("p", {}, subtitle)), h("div.row", {}, controls));
}

export const tag = (text, tone) => h("span.tag", { class: tone }, text);
export const tone = (value) => (value > 0 ? "bought" : value < 0 ? "sold" : "muted");
export const footnote = (...text) => h("p.footnote", {}, text);
export const outside = (href, text) => h("a", { href, target: "_blank", rel: "noopener noreferrer" }, `${text} ↗`);
export const meter = (share) => [percent(share), h("span.meter", {}, h("i", { style: { width: `${(share ?? 0) * 100}%` } }))];

export const figures = (...items) =>
  h("div.figures", {}, items.filter(Boolean).map(({ label, value, note, tone }) =>
    h("div.card", {}, h("span", {}, label), h("strong", { class: tone }, value), note && h("span", {}, note))));

/** Label and value pairs; one with no value is left out. */
export const facts = (pairs) =>
  h("dl", {}, Object.entries(pairs).filter(([, value]) => value || value === 0).map(([label, value]) =>
    [h("dt", {}, label), h("dd", {}, value)]));

/** A message as a sentence. It may open with the API's name of a field, and it puts other names between backticks. */
export function plainly(message) {
  const text = message.replace(/(^|; )`[\w.]+`: /g, "$1").replace(/`([^`]+)`/g, "“$1”");
  return /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
}

export const notices = (warnings) =>
  warnings.length > 0 && h("ul.notices", {}, warnings.map(({ message }) => h("li", {}, plainly(message))));

export const empty = (title, text, ...more) => h("div.state", {}, title && h("h2", {}, title), text && h("p", {}, plainly(text)), more);
export const loading = (text = "Loading") => h("div.state.loading", { role: "status" }, h("div.spinner"), text);

/** A failure beside the control that caused it. */
export const problem = ({ message }) => h("p.problem", { role: "alert" }, plainly(message));

export function failure(error, retry) {
  const title = { not_found: "Not found", ambiguous: "Which one?" }[error.code] ?? "That didn't work";
  const mayPass = retry && !(error.status >= 400 && error.status < 500);
  return h("div.state.error", { role: "alert" },
    h("h2", {}, title), h("p", {}, plainly(error.message)), mayPass && h("button", { onclick: retry }, "Try again"));
}

/** A part that arrives later. It says that it is loading, then shows what `load` gives, or why that failed. */
export function later(load, text) {
  const element = h("div.later");
  async function attempt() {
    show(element, loading(text));
    try {
      show(element, await load());
    } catch (error) {
      if (error.name === "AbortError") return;
      if (error.status === undefined) console.error(error);
      show(element, failure(error, attempt));
    }
  }
  attempt();
  return element;
}
