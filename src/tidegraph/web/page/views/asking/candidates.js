// The names that an error offers in place of one that is ambiguous or misspelled. Its wording is queries/resolve.py's.
import { h } from "../../dom.js";

const ASKED = /(?:^| is called )(['"])(.+?)\1 (?:fits|in the collection)/;
const OPTION = /(?:keys: |; )(.+?) \(((?:manager|fund|etf|issuer|security|entity|document|filing|index_event):.+?)(?:, ([^()]*))?\)(?=; |\.$)/g;

function ambiguous(message, asked) {
  const found = [...message.matchAll(OPTION)].map(([, label, key, note]) => ({ label, key, note }));
  const folded = (text) => text.toLowerCase();
  const tellsApart = (label) => [asked, ...found.map((one) => one.label)].filter((other) => folded(other) === folded(label)).length === 1;
  return found.map((one) => ({ ...one, name: tellsApart(one.label) ? one.label : one.key }));
}

const misspelled = (message) =>
  (message.match(/Did you mean (.+)\?$/)?.[1].split(" or ") ?? []).map((label) => ({ label, name: label.replace(/ \([^()]*\)$/, "") }));

/**
 * A button for each, or null if `error` offers none for a name in `text`.
 * `choose(asked, { name, key })` gets the name as it was asked, and what to put in its place.
 */
export function candidates({ code, message }, choose, text) {
  const asked = message.match(ASKED)?.[2];
  if (!asked || !text.includes(asked)) return null;
  const options = code === "ambiguous" ? ambiguous(message, asked) : misspelled(message);
  if (!options.length) return null;
  const unlisted = message.match(/; and ([\d,]+) more\.$/)?.[1];
  return h("div.state", { role: "alert" },
    h("h2", {}, "Which did you mean?"),
    h("p", {}, code === "ambiguous" ? `“${asked}” fits several names.` : `Nothing here is called “${asked}”.`),
    h("div.row.suggestions", {}, options.map((one) =>
      h("button", { type: "button", onclick: () => choose(asked, one) }, one.label, one.note && h("span.muted.small", {}, ` ${one.note}`)))),
    unlisted && h("p", {}, `It fits ${unlisted} more. For one of those, type more of its name.`));
}
