import { h } from "../../dom.js";
import { count, dollars, plural, quarter, signed } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { card, figures, heading, later, table, tone } from "../../parts.js";
import { earlierAnswers, questionForm } from "../asking/ask.js";
import { securityLink, setApart } from "../ownership/common.js";
import { uploadCard } from "../documents/upload.js";

const KINDS = { manager: "Managers", fund: "Funds", etf: "ETFs", security: "Securities", filing: "Filings", document: "Documents", entity: "Entities" };

export function overview(page) {
  const { id, nodes, periods, partitions } = page.about;
  if (!Object.keys(nodes).length) return [heading(id, "This collection is empty."), uploadCard(page)];
  const period = page.query.period ?? partitions[0]?.period ?? periods.at(-1);
  const examples = [
    period && `What were the most crowded buys in ${quarter(period)}?`,
    period && "Which groups of institutions move together?",
    nodes.document && "What are the main themes?",
  ];
  return [
    heading("Overview", period ? `${id} · ${plural(periods.length, "quarter")}, ${quarter(periods[0])} to ${quarter(periods.at(-1))}` : id,
      period && quarterChoice(periods, period, (period) => page.go(page.with({ period })))),
    questionForm(page, null, examples.filter(Boolean)),
    figures(...Object.entries(KINDS).map(([kind, label]) => nodes[kind] && { label, value: count(nodes[kind]) })),
    period && later(() => crowds(page, period)),
    h("div.halves", {}, partitions.length > 0 && central(page, partitions, period), earlierAnswers(page)),
  ];
}

async function crowds(page, period) {
  const { data } = await page.graph("crowding", { period, limit: 10 });
  const ranking = (title, rows, field) =>
    card(`${title} in ${quarter(period)}`, `By the number of ${field}`, table([
      // A row sums its issuer's share classes, so it leads to the issuer.
      ["Security", (row) => securityLink(page, { ...row, cusip: null }, period)],
      ["Buyers", (row) => count(row.buyers), "number"],
      ["Sellers", (row) => count(row.sellers), "number"],
      ["Net", (row) => h("span", { class: tone(row.net_usd) }, signed(dollars, row.net_usd)), "number"],
    ], rows.filter((row) => row[field]), { none: "No trades are known for this quarter." }));
  return [h("div.halves", {}, ranking("Most bought", data.by_buyers, "buyers"), ranking("Most sold", data.by_sellers, "sellers")), setApart(page, data)];
}

function central(page, partitions, quarterShown) {
  const { basis, period } = partitions.find(({ period }) => period === quarterShown) ?? partitions[0];
  return card("Most central", ["By PageRank", period && ` in ${quarter(period)}`], later(async () => {
    const { data } = await page.graph("central", { basis, period, top_k: 8 });
    return table([
      ["Name", (node) => h("a", { href: page.hrefOf(node, period) }, node.name)],
      ["PageRank", (node) => node.pagerank.toFixed(4), "number"],
    ], data.nodes);
  }));
}
