// A filing's positions, each with the rows as filed that it sums.
import { stockColumns } from "../../columns/names.js";
import { aside, besidesShares, cautionOf, marked, onPhones, optionColumns, sharesColumn, valueColumn, weightColumn } from "../../columns/positions.js";
import { h } from "../../dom.js";
import { saveCsv } from "../../files.js";
import { count, plural, quarter } from "../../format.js";
import { action } from "../../forms.js";
import { footnote, tag } from "../../parts.js";
import { table } from "../../table.js";

const VOTES = ["sole", "shared", "none"];
const exactly = (value) => (value == null ? "unknown" : `$${count(value)}`.replace("$−", "−$"));

/** Rows that are in no position, as all of a superseded filing's are, have no sum above them. */
function withRows({ rows, as_filed }) {
  const filed = Map.groupBy(as_filed, ({ security }) => security);
  const held = new Set(rows.map(({ cusip }) => cusip));
  const others = [...filed].filter(([cusip]) => !held.has(cusip)).map(([cusip, [{ name }]]) => ({ cusip, display_name: name ?? cusip, loose: true }));
  return [...rows, ...others].map((row) => ({ ...row, filed: filed.get(row.cusip) ?? [] }));
}

function splitMark({ title, period, shares_after }, filed) {
  const after = shares_after == null ? "" : `: these shares became ${count(shares_after)}`;
  return marked(title, period === filed ? "in this quarter" : `in ${quarter(period)}, after this filing${after}`);
}

function described(row) {
  const votes = VOTES.filter((kind) => row[`voting_${kind}`]).map((kind) => `${count(row[`voting_${kind}`])} ${kind}`);
  const managers = row.other_managers && h("span", { title: row.manager_names.join("; ") }, `other managers ${row.other_managers}`);
  return [`Row ${row.number}`, [row.name, row.title].filter(Boolean).join(" "), row.discretion, managers, votes.length && `votes ${votes.join(", ")}`]
    .filter(Boolean).map((part, index) => [index > 0 && " · ", part]);
}

const amount = (row) => [count(row.amount), row.unit !== "shares" && ` ${row.unit}`, row.put_call && [" ", tag(row.put_call)]];

function columnsOf(page, { period, value_unit }, brief) {
  const [security, ...codes] = stockColumns(page, period, { below: (row) => [
    aside(`CUSIP ${row.cusip}`), onPhones(`${count(row.shares)} shares`), besidesShares(row), row.splits.map((split) => splitMark(split, period)),
  ] });
  const summed = (cell) => (row) => !row.loose && cell(row);
  const asFiled = ({ value }) => (value_unit === "dollars" ? exactly(value) : value != null && `${count(value)}${value_unit === "thousands" ? "k" : ""}`);
  return [
    {
      ...security,
      cell: (row) => (row.loose ? [row.display_name, aside(`CUSIP ${row.cusip} · in no position`)] : security.cell(row)),
      part: (row) => [described(row), onPhones(amount(row), row.unit === "shares" && " shares")],
    },
    ...codes,
    { ...sharesColumn, cell: summed((row) => count(row.shares)), part: amount },
    { ...valueColumn, cell: summed((row) => exactly(row.value_usd)), part: asFiled },
    { ...weightColumn, hidden: brief, cell: summed(weightColumn.cell) },
    ...optionColumns,
    { title: "Caution", hidden: true, value: cautionOf },
    { title: "Names as filed", hidden: true, value: (row) => [...new Set(row.filed.map(({ name }) => name))].join("; ") },
  ];
}

function saveRows({ filing, as_filed, value_unit }) {
  const fields = {
    Row: "number", Name: "name", Class: "title", CUSIP: "security", Amount: "amount", Unit: "unit", "Put or call": "put_call",
    [`Value (${value_unit ?? "as filed"})`]: "value", Discretion: "discretion", "Other managers": "other_managers",
    ...Object.fromEntries(VOTES.map((kind) => [`Votes: ${kind}`, `voting_${kind}`])),
  };
  saveCsv(`${filing.key} Rows as filed`, [...Object.keys(fields), "Other managers' names", "Accession"],
    as_filed.toSorted((a, b) => a.number - b.number).map((row) => [...Object.values(fields).map((field) => row[field]), row.manager_names.join("; "), filing.key]));
}

function counted(rows) {
  const filed = rows.reduce((total, row) => total + row.filed.length, 0);
  return plural(rows.length, "security", "securities") + (filed ? `, ${plural(filed, "row")} as filed` : "");
}

/** `whole` is a promise of the filing with every row, if `found` has only the first. A `brief` table suits a panel. */
export function filedTable(page, name, found, { whole, brief = false, none }) {
  const { filing, value_unit, as_filed, as_filed_note } = found;
  const columns = [...columnsOf(page, found, brief), { title: "Accession", hidden: true, value: () => filing.key }];
  const tools = as_filed.length > 0 && action("Export rows as filed", async () => saveRows(await (whole ?? found)), { class: "link" });
  return h("div.ownership", {},
    table(name, columns, withRows(found), { first: 25, none, tools, file: `${filing.key} Positions`, counted, under: (row) => row.filed, rest: whole?.then(withRows) }),
    as_filed_note && footnote(as_filed_note),
    as_filed.length > 0 && value_unit !== "dollars" && footnote(`The values of the rows are as filed${value_unit ? `, in ${value_unit}` : ""}.`));
}
