// The overview's small cards, each of which leads to a view of its own.
import { number } from "../../columns/figures.js";
import { h } from "../../dom.js";
import { plural, quarter } from "../../format.js";
import { card, later } from "../../parts.js";
import { table } from "../../table.js";
import { contentsOf, watchlistHref } from "./watch.js";

const SHOWN = 6;
const onward = (page, view, text) => h("a.onward", { href: page.href([view]) }, text);

/** `items` are [href, title, note]. */
const links = (items, none) => (items.length
  ? h("ul.list", {}, items.slice(0, SHOWN).map(([href, title, note]) =>
    h("li", {}, h("div", {}, h("a.title", { href }, title), note ? h("div.muted.small.clamp", {}, note) : null))))
  : h("p.muted", {}, none));

export const watched = (page) =>
  card("Watchlists", onward(page, "watchlists", "All watchlists"), later(async () =>
    links((await page.api.get("/watchlists")).map((list) =>
      [watchlistHref(page, list.name), list.name, `${contentsOf(list)} · ${plural(list.alerts, "alert")}`]),
    "Watch a manager or a stock, and each new filing on it raises an alert.")));

export const documentList = (page) =>
  card("Documents", onward(page, "documents", "All documents"), later(async () => {
    const { documents } = await page.api.get("/documents", { limit: SHOWN });
    return links(documents.map(({ node_id, title, company, form, fiscal_period }) =>
      [page.href(["document", node_id]), title, [company, form, fiscal_period].filter(Boolean).join(" · ")]), "None");
  }));

export const themes = (page) =>
  card("Themes", onward(page, "communities", "All communities"), later(async () => {
    const { communities } = await page.api.get("/communities", { basis: "entities" });
    const largest = communities.filter(({ level }) => level === 0).sort((a, b) => b.size - a.size);
    return links(largest.map(({ community_id, number, size, title }) =>
      [page.href(["communities", community_id]), title || `Community ${number}`, plural(size, "member")]), "None was found.");
  }));

export const central = (page, { basis, period }) =>
  card("Most central", ["By PageRank", period && ` in ${quarter(period)}`], later(async () => {
    const { data } = await page.graph("central", { basis, period, top_k: 5 });
    return table("Most central", [
      { title: "Name", value: (node) => node.display_name, cell: (node) => h("a", { href: page.hrefOf(node, period) }, node.display_name) },
      number("PageRank", "pagerank", { format: (rank) => rank.toFixed(4) }),
    ], data.nodes);
  }));
