// The communities as a graph, beside their reports.
import { networkChart } from "../../charts/network.js";
import { h, show } from "../../dom.js";
import { count, plural, quarter } from "../../format.js";
import { choice, quarterChoice } from "../../forms.js";
import { card, empty, footnote, heading, later } from "../../parts.js";
import { findings, membersTable, overview } from "./community.js";
import { linksTable, neighbours } from "./links.js";

const COLOURS = ["#0f9597", "#e2703f", "#5470d6", "#dba514", "#a05bc4", "#56a64b", "#dc5389", "#3ea6dd", "#94694a", "#8f9c2b"];
const GREY = "#93a3b1";
const BASES = { holdings: "By holdings", trades: "By trades", entities: "Entities" };
const RELATIONS = { holdings: ["holds"], trades: ["bought", "sold"] };

export async function communities(page) {
  const { partitions } = page.about;
  if (!partitions.length) {
    return [heading("Communities"), card(null, null, empty("No communities yet", "They are found when files are added."))];
  }
  const chosen = page.subject && await page.api.get(`/communities/${encodeURIComponent(page.subject)}`);
  const scope = chosen ? { basis: chosen.basis, period: chosen.period } : { basis: page.query.basis, period: page.query.period };
  const graph = await page.api.get("/communities", { ...scope, within: chosen?.is_leaf ? chosen.parent_id : chosen?.community_id, max_nodes: 150 });
  const { basis, period, members, levels, communities } = graph.partition;
  const level = !chosen ? 0 : chosen.level + (chosen.is_leaf ? 0 : 1);
  const groups = graph.communities.filter((community) => community.level === level);
  const colours = new Map(groups.map(({ community_id }, index) => [community_id, COLOURS[index] ?? GREY]));
  const reports = card(!chosen ? "Reports" : chosen.is_leaf ? "It and its siblings" : "Within it", null, listing(page, groups, colours));
  const side = h("div.stack", {}, reports);

  const chart = graph.members.length > 0 && networkChart(
    graph.members.map(({ node_id, pagerank, community_ids, ...node }) => ({
      ...node, node_id, id: node_id, size: pagerank, group: community_ids[level], colour: colours.get(community_ids[level]) ?? GREY,
      faded: chosen && !community_ids.includes(chosen.community_id),
    })),
    graph.links.map(({ src, dst }) => [src, dst]),
    (node) => show(side, expansion(page, chart, node, graph.partition), reports));

  const open = (query) => page.go(page.href(["communities"], query));
  // A community is followed to the other quarter, if it exists there.
  const openQuarter = async (period) => {
    const same = chosen && await page.api.get(`/communities/${chosen.lineage_id}`, { basis, period }).catch(() => null);
    return same ? page.go(page.href(["communities", same.community_id])) : open({ basis, period });
  };
  const periodsOf = (wanted) => partitions.filter((partition) => partition.basis === wanted).map(({ period }) => period);
  const shape = `${plural(communities, "community", "communities")} of ${plural(members, "member")} on ${plural(levels, "level")}`;
  return [
    heading("Communities", shape,
      choice("Basis", Object.entries(BASES).filter(([name]) => periodsOf(name).length), basis,
        (basis) => open({ basis, period: periodsOf(basis).includes(period) ? period : null })),
      period && quarterChoice(periodsOf(basis), period, openQuarter)),
    chosen && overview(page, chosen),
    h("div.with-side", {},
      card(period ? quarter(period) : "Entities",
        chart && h("span.row", {}, "A larger dot is more central. Choose one to see its links.",
          h("button", { "aria-label": "Zoom out", onclick: () => chart.zoom(1 / 1.4) }, "−"),
          h("button", { "aria-label": "Zoom in", onclick: () => chart.zoom(1.4) }, "+")),
        chart ? chart.element : empty("No members"),
        graph.truncated && footnote(`The ${count(graph.members.length)} most central members are drawn. Open a community to see more of it.`)),
      side),
    chosen && findings(page, chosen),
    chosen && card("Members", "The most central first", later(() => membersTable(page, chosen))),
  ];
}

const expansion = (page, chart, node, { basis, period }) =>
  card(h("a", { href: page.hrefOf(node, period) }, node.name), node.kind.replace("_", " "), later(async () => {
    const data = await neighbours(page, node.id, { period, relations: RELATIONS[basis], limit: 11 });
    chart.expand(node, data.nodes.filter(({ hop }) => hop).map((other) => ({ ...other, name: other.display_name, id: other.node_id, colour: GREY })));
    return linksTable(page, data, true);
  }));

const listing = (page, communities, colours) =>
  h("ul.list.sources", {}, communities.map(({ community_id, title, size, report }) =>
    h("li", {}, h("span.swatch", { style: { background: colours.get(community_id) } }), h("div", {},
      h("a.clamp", { href: page.href(["communities", community_id]), title }, title),
      h("div.small", {}, plural(size, "member"), report && ` · importance ${report.rating.toFixed(1)}`),
      h("div.muted.small.clamp", {}, report?.summary ?? "No report yet.")))));
