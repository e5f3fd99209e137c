// A collection's first view. Filings lead with the latest season, and documents with a question.
import { h } from "../../dom.js";
import { count, plural, quarter } from "../../format.js";
import { quarterChoice } from "../../forms.js";
import { card, figures, heading, later } from "../../parts.js";
import { earlierAnswers, questionForm } from "../asking/ask.js";
import { uploadCard } from "../documents/upload.js";
import { central, documentList, themes, watched } from "./glances.js";
import { seasonFigures, told } from "./headline.js";
import { consensus, mostHeld } from "./tables.js";

const KINDS = { manager: "Managers", fund: "Funds", etf: "ETFs", security: "Securities", filing: "Filings", document: "Documents", entity: "Entities" };
const ROWS = 5;

export function overview(page) {
  const { id, nodes, periods } = page.about;
  if (!Object.keys(nodes).length) return [heading(id, "This collection is empty."), uploadCard(page)];
  const counts = figures(...Object.entries(KINDS).map(([kind, label]) => nodes[kind] && { label, value: count(nodes[kind]) }));
  return periods.length ? ofFilings(page, counts) : ofDocuments(page, counts);
}

async function ofFilings(page, counts) {
  const { id, nodes, periods, partitions } = page.about;
  const asked = page.query.period;
  const read = () => page.api.get("/season", { period: asked });
  // Another quarter takes the place of the one that is shown, so it is waited for. The first view is not held up.
  const ready = asked && await read().catch(() => null);
  const quarters = quarterChoice(periods, asked ?? periods.at(-1), (period) => page.go(page.with({ period })));
  const partition = partitions.find(({ period }) => period && period === (asked ?? period));
  const examples = [
    `What were the most crowded buys${asked ? ` in ${quarter(asked)}` : ""}?`,
    "Which groups of institutions move together?",
    nodes.document && "What are the main themes?",
  ];

  function lead(season) {
    quarters.value = season.data.period; // The last in which managers report. A fund's snapshot may be later.
    return latestSeason(page, season);
  }

  return [
    heading("Overview", `${id} · ${plural(periods.length, "quarter")}, ${quarter(periods[0])} to ${quarter(periods.at(-1))}`, quarters),
    ready ? lead(ready) : later(async () => lead(await read()), "Reading the season"),
    questionForm(page, null, examples.filter(Boolean)),
    h("div.halves", {},
      h("div.stack", {}, watched(page), earlierAnswers(page)),
      h("div.stack", {}, nodes.document > 0 && documentList(page), partition && central(page, partition))),
    counts,
  ];
}

function latestSeason(page, season) {
  const { data } = season;
  return [
    seasonFigures(data),
    card(`Filing season ${quarter(data.period)}`,
      h("a.onward", { href: page.href(["season"], { period: data.period }) }, "Read the full report"),
      h("div.stack", {}, told(page, season, "lead", "large"), consensus(page, data, ROWS), mostHeld(page, data))),
  ];
}

function ofDocuments(page, counts) {
  const { id, nodes, partitions } = page.about;
  const partition = partitions.find(({ basis }) => basis === "entities");
  return [
    heading("Overview", nodes.document ? `${id} · ${plural(nodes.document, "document")}` : id),
    questionForm(page, null, nodes.document ? ["What are the main themes?"] : []),
    h("div.halves", {},
      h("div.stack", {}, nodes.document ? documentList(page) : uploadCard(page), earlierAnswers(page)),
      h("div.stack", {}, partition && [themes(page), central(page, partition)])),
    counts,
  ];
}
