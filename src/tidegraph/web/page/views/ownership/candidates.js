// What a view shows when the name in its address fits several, or none.
import { h } from "../../dom.js";
import { described } from "../../names.js";
import { card, empty, heading } from "../../parts.js";

const [SEARCHED, SHOWN, LONGEST] = [100, 20, 300];
const CODES = { security: "CUSIP", manager: "CIK" };

/** Those of the view's own `kinds` come first. Any other failure is thrown again. */
export async function candidates(page, error, kinds) {
  if (!["ambiguous", "not_found", "invalid_input"].includes(error.code)) throw error;
  const asked = (page.subject ?? "").replace(/^[a-z]+:/, "").trim().slice(0, LONGEST);
  const found = asked ? await page.api.get("/nodes", { q: asked, limit: SEARCHED }) : [];
  const own = found.filter(({ kind }) => kinds.includes(kind));
  const offered = (own.length ? own : found).slice(0, SHOWN);
  const isAmbiguous = error.code === "ambiguous" && offered.length > 0;
  return [
    heading(isAmbiguous ? `Which “${asked}”?` : asked ? `Nothing here for “${asked}”` : "No name is given", error.code === "not_found" && error.message),
    offered.length
      ? h("div.candidates", {}, card(isAmbiguous ? "It fits several" : "Did you mean", null, h("ul.list", {}, offered.map((node) =>
        h("li", {}, h("a", { href: page.hrefOf(node, page.query.period) }, node.display_name), h("span.muted.small", {}, described(node), CODES[node.kind] && ` · ${CODES[node.kind]} ${node.key}`))))))
      : card(null, null, empty(null, "Type a name, a ticker, a CUSIP or a CIK in the box at the top.")),
  ];
}
