"""Writes a question's answer from its screens: the sentences that answer it, then a short table of each."""

from collections.abc import Sequence
from functools import partial

from tidegraph.evidence.briefs import Statement
from tidegraph.queries.drafts import READ, Draft, book_fact, in_cells, said
from tidegraph.queries.phrases import shares_worth
from tidegraph.queries.query import Query
from tidegraph.queries.screening.row_names import row_called
from tidegraph.queries.screening.tables import Table
from tidegraph.queries.telling.describing import Described
from tidegraph.queries.telling.lead import Lead
from tidegraph.queries.telling.row_words import RowWords
from tidegraph.queries.telling.sentences import sentences_of
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.queries import Part
from tidegraph.schema.query_data import Apart, ScreenRow
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership.positions import EdgeRow
from tidegraph.wording import listed, number, set_apart

_ROWS = 10
_WHOLE_TABLE = 16
"""A table with no more rows than this is not cut."""
_FURTHER_NAMES = 30
_EDGES_A_SENTENCE = 3


def _called(node: NodeRow) -> str:
    """A ticker may mean one class of several."""
    return f"{node.display_name} ({node.ticker})" if node.kind == "security" and node.ticker else node.display_name


def describe(query: Query, table: Table) -> Described:
    scope = table.resolved.scope
    names = {("security" if one.securities else "holder", one.asked): _called(one.node) for one in query.subjects}
    # A name may mean one filer in this screen's quarters, and another in the next screen's.
    names |= {
        ("holder", text): one.node.name
        for text, one in zip(table.resolved.screen.holders.names, table.resolved.filers, strict=False)
    }
    return Described(table.resolved.screen, scope.first, scope.last, names)


def explain_parts(
    draft: Draft, query: Query, parts: Sequence[Part], tables: Sequence[Table], apart: Sequence[Apart]
) -> str:
    """Write the answer, and return the question as it was understood."""
    leads = []
    for part, table, own in zip(parts, tables, apart, strict=True):
        described = describe(query, table)
        words = RowWords(described, table.rows, partial(row_called, table), partial(_is_first_report, table, own))
        leads.append(Lead(part, table, described, words, own))
    sentences: dict[str, tuple[Lead, Sequence[ScreenRow]]] = {}
    for lead in (one for one in leads if one.part.shown != "table" and (one.rows or one.part.shown != "aside")):
        for text, rows in sentences_of(lead):
            if not any(text in other for other in sentences):
                sentences[text] = lead, rows
    draft.write(*(said(text, *_cited(draft, lead.table, rows)) for text, (lead, rows) in sentences.items()))
    with_table = [lead for lead in leads if lead.part.shown in ("both", "table")]
    for n, lead in enumerate(with_table):
        if not any(lead.rows == other.rows for other in with_table[:n]):
            _table(draft, lead, titled=len(with_table) > 1)
    asked = (
        [lead for lead in leads if lead.part.shown == "both"]
        or [lead for lead in leads if lead.part.shown == "sentence"]
        or leads[:1]
    )
    return said("; and ".join(dict.fromkeys(_reading(lead) for lead in asked))).text


def _reading(lead: Lead) -> str:
    return lead.described.reading(lead.part.about) + f", and of those number {lead.part.nth}" * bool(lead.part.nth)


def _is_first_report(table: Table, apart: Apart, row: ScreenRow) -> bool:
    stock_of = table.resolved.scope.lineage.stock_of
    return any(
        row["holder_id"] == str(one.node_id)
        and row["quarter"] in (None, quarter_label(one.period))
        and (
            row["security_id"] == str(stock_of.get(one.security.node_id, one.security.node_id))
            if row["security_id"]
            else len(table.resolved.securities) == 1
        )
        for one in apart.first_reported
    )


def _table(draft: Draft, lead: Lead, *, titled: bool) -> None:
    part, words, rows = lead.part, lead.words, lead.rows
    count = len(rows) if part.screen.limit else int((lead.table.totals or {}).get("row_count") or len(rows))
    if part.screen.order_by == "quarter" and not part.screen.where:
        rows = _while_held(rows, words.measures)[-READ:]
        count = len(rows)
    asked = part.screen.limit or part.every_row or part.screen.order_by == "quarter" or part.about == "sector"
    most = READ if asked else _WHOLE_TABLE if count <= _WHOLE_TABLE else max(_ROWS, part.nth or 0)
    if len(rows) < 2 and (
        part.about in ("position", "book")
        or not rows
        or lead.described.measure == "action"
        or lead.described.deed in ("split", "reverse_split")
    ):
        return
    lines = [
        in_cells(said(words.sentence(row), *_cited(draft, lead.table, [row], 1)), *words.cells(row))
        for row in rows[:most]
    ]
    heading = (
        said(lead.described.reading(part.about)).text[:-1]
        if titled
        else "Largest first"
        if count > most and not part.screen.ascending
        else "In order"
        if count > most
        else ""
    )
    of_classes = len(part.screen.securities.names) == 1 and "quarter" not in part.screen.group_by
    holders = int((lead.table.totals or {}).get("holder_count") or 0) if of_classes and not part.screen.limit else 0
    draft.table(heading, words.headings, lines, count, most, holders)
    if (rest := rows[most:]) and part.form != "rank" and count <= most + _FURTHER_NAMES:
        draft.write(said(f"The others are {listed([words.name(row) for row in rest])}"))


def _while_held(rows: list[ScreenRow], measures: Sequence[str]) -> list[ScreenRow]:
    """Leave out the quarters before a position began and after it ended."""
    filled = [n for n, row in enumerate(rows) if any(row[name] for name in measures)]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _cited(draft: Draft, table: Table, rows: Sequence[ScreenRow], most: int = _EDGES_A_SENTENCE) -> list[Statement]:
    """Cite the rows' edges, each as what it says by itself. A row with none cites its book."""
    found = []
    for row in rows:
        edges = [table.edges[key] for key in row.edge_ids[: max(1, most // len(rows))]]
        found += [_edge(draft, table, edge) for edge in edges]
        if not edges and row.accessions:
            holder = row["holder"] or "A manager"
            found.append(book_fact(draft, f"{holder} filed {listed(row.accessions[:1])}", holder, row.accessions[:1]))
    return found


def _edge(draft: Draft, table: Table, edge: EdgeRow) -> Statement:
    holder, security = table.nodes[edge.src], table.nodes[edge.dst]
    what = f"{shares_worth(edge.weight, edge.value)} of {security.display_name}"
    if edge.is_set_apart:
        quarter = quarter_label(edge.asof)
        text = set_apart(holder.name, edge.relation, edge.weight, security.display_name, quarter, edge.reason)
    elif edge.relation == "holds":
        options = [
            f" and {kind}s on {number(shares)}"
            for kind in ("put", "call")
            if (shares := edge.attrs.get(f"{kind}Shares"))
        ]
        text = f"{holder.name} held {what}{''.join(options)} on {edge.asof}"
    else:
        verb = edge.relation if edge.relation != "adjusted" else "had a corporate action move"
        text = f"{holder.name} {verb} {what} in {quarter_label(edge.asof)}"
    return draft.edge(text, edge.edge_id, edge.attrs.get("accessions", []), holder.name, [security.key])
