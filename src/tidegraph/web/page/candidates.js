// What an error offers in place of a name that is ambiguous or unknown.
import { h } from "./dom.js";
import { count } from "./format.js";

/** `control(candidate)` is the link or button that chooses one. */
export const candidateList = ({ candidates, unlisted }, control) =>
  h("div.candidates", {},
    h("ul.list", {}, candidates.map((one) => h("li", {}, control(one), one.note && h("span.muted.small", {}, one.note)))),
    unlisted > 0 && h("p.muted.small", {}, `It fits ${count(unlisted)} more. For one of those, type more of its name.`));

/** A button for each, or null if `error` offers none for a name in `text`. `choose(asked, candidate)` puts one in its place. */
export function whichOne(error, choose, text) {
  const { code, asked, unlisted } = error;
  const candidates = error.candidates?.filter(({ name }) => name) ?? [];
  if (!candidates.length || !text.includes(asked)) return null;
  return h("div.state", { role: "alert" },
    h("h2", {}, "Which did you mean?"),
    h("p", {}, code === "ambiguous" ? `“${asked}” fits several names.` : `Nothing here is called “${asked}”.`),
    candidateList({ candidates, unlisted }, (one) => h("button.link", { type: "button", onclick: () => choose(asked, one) }, one.label)));
}
