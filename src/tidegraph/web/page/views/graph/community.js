// One community: its report, and all its members.
import { stockLink } from "../../columns/names.js";
import { h } from "../../dom.js";
import { count, plural } from "../../format.js";
import { card, facts, footnote, notices, tag } from "../../parts.js";
import { table } from "../../table.js";
import { inOneLine } from "../documents/markdown.js";
import { openPassage } from "../documents/passage.js";
import { filingsButton } from "../ownership/filing.js";

const MEMBERS = 5000;

export function overview(page, { title, size, report, parent_id, basis, period }) {
  const up = parent_id ? page.href(["communities", parent_id]) : page.href(["communities"], { basis, period });
  return card(null, null, h("div.stack.tight", {},
    h("a.small", { href: up }, parent_id ? "← The community that holds this one" : "← All communities"),
    h("div.row", {}, h("h2", {}, title), tag(plural(size, "member")), report && tag(`importance ${report.rating.toFixed(1)} of 10`)),
    report ? h("p.prose", {}, inOneLine(report.summary)) : h("p.muted", {}, "It has no report yet. The next build writes one.")));
}

export function findings(page, { report, profile: { holdings, bought, sold, lineage }, period, passages = [] }) {
  const names = (listed, total) => total > 0 && listed.join(", ") + (total > listed.length ? ` and ${count(total - listed.length)} more` : "");
  const positions = (held) => held.length > 0 && held.slice(0, 5).map((row) => h("div", {}, stockLink(page, { ...row, cusip: row.key }, period)));
  const cusipsOf = (citations) =>
    [...holdings, ...bought, ...sold].filter(({ edge_ids }) => citations.some(({ id }) => edge_ids.includes(id))).map(({ key }) => key);
  const passage = (behind) =>
    h("button.link.small", { onclick: () => openPassage(page, { ...behind, type: "Sources", accessions: [] }, "") }, behind.page ? `${behind.title}, p. ${behind.page}` : behind.title);
  const finding = ({ summary, explanation, citations }, place) =>
    h("div", {}, h("h3", {}, summary), inOneLine(explanation), " ", passages.filter((behind) => behind.finding === place).map(passage),
      filingsButton(page, summary, { accessions: [...new Set(citations.flatMap(({ accessions }) => accessions))] }, cusipsOf(citations)));
  const profile = {
    Holds: positions(holdings), Bought: positions(bought), Sold: positions(sold),
    Joined: names(lineage?.joined, lineage?.joined_count), Left: names(lineage?.left, lineage?.left_count),
  };
  return h("div.with-side", {},
    report && card("Findings", null,
      h("div.prose", {}, [...report.findings, ...report.set_apart].map(finding), notices(report.unverified.map((text) => ({ message: `Not verified: ${text}` })))),
      footnote({ template: "Built from the evidence by rule.", imported: "Imported with its index." }[report.generated_by] ?? `Written by ${report.generated_by}.`)),
    Object.values(profile).some(Boolean) && card("What sets it apart", null, facts(profile)));
}

export async function membersTable(page, { community_id, period }) {
  const rows = [];
  for (let total = 1; rows.length < total;) {
    const found = await page.api.get(`/communities/${community_id}/members`, { offset: rows.length, limit: MEMBERS });
    rows.push(...found.members);
    total = found.members.length && found.total;
  }
  return table("Members", [
    { title: "Member", value: ({ name }) => name, cell: (member) => h("a", { href: page.hrefOf(member, period) }, member.name) },
    { title: "Kind", value: ({ kind }) => kind, minor: true },
    { title: "Centrality", value: ({ pagerank }) => pagerank, format: (rank) => rank.toFixed(4), number: true },
  ], rows, { first: 25 });
}
