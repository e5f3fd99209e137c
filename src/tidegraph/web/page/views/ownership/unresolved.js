// What a view shows when the name in its address fits several, or none.
import { candidateList } from "../../candidates.js";
import { h } from "../../dom.js";
import { card, empty, heading } from "../../parts.js";

const LONGEST = 300;

/** Any other failure is thrown again. */
export function unresolved(page, error) {
  if (!["ambiguous", "not_found", "invalid_input"].includes(error.code)) throw error;
  const { period } = page.query;
  const asked = (page.subject ?? "").replace(/^[a-z]+:/, "").trim().slice(0, LONGEST);
  const isAmbiguous = error.code === "ambiguous";

  function link({ label, name, node }) {
    const [kind, ...key] = node?.split(":") ?? [];
    return h("a", { href: node ? page.hrefOf({ kind, key: key.join(":") }, period) : page.href([page.view, name], { period }) }, label);
  }

  return [
    heading(isAmbiguous ? `Which “${asked}”?` : asked ? `Nothing here for “${asked}”` : "No name is given", error.code === "not_found" && error.message),
    error.candidates?.length
      ? card(isAmbiguous ? "It fits several" : "Did you mean", null, candidateList(error, link))
      : card(null, null, empty(null, "Type a name, a ticker, a CUSIP or a CIK in the box at the top.")),
  ];
}
