"""From a plain question to the query that answers it."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from tidegraph.queries.name_matching import possible_keys
from tidegraph.queries.name_search import exact_nodes
from tidegraph.queries.resolve import close_spellings, names_a_holder
from tidegraph.queries.sectors import find_sectors
from tidegraph.questions.intent import Intent, Span, read_intent
from tidegraph.questions.named_nodes import NamedNode, find_mentions, question_keys, question_terms, with_sectors
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.periods import previous_quarter, quarter_end
from tidegraph.schema.queries import FIELDS, REQUIRED, Plan, QueryRequest
from tidegraph.schema.query_data import Kind
from tidegraph.store.database import Connection, Pool, snapshot
from tidegraph.store.graph import lookup
from tidegraph.store.ownership import totals
from tidegraph.text.timing import Timing, find_timing

_ANY_GRAPH: tuple[Kind, ...] = ("neighborhood", "paths", "central")
_TRADES_IN_A_PERIOD: tuple[Kind, ...] = ("rotation", "changes", "flows", "crowding", "coordination")
_TIME_TO_FILE = timedelta(days=44)
_FIRST_DAY = date(1900, 1, 1)
_EXAMPLES = '"Who sold Apple in Q1 2024?", "What does Berkshire hold?" or "Which funds are rotating into tech stocks?"'


@dataclass(frozen=True)
class _Reading:
    intent: Intent
    timing: Timing
    mentions: list[NamedNode]
    has_ownership: bool


async def graph_kind(pool: Pool, collection: str, question: str) -> Kind | None:
    """Return the kind of query that a question asks for, or None if a search would answer it better."""
    async with snapshot(pool) as conn:
        found = await _read(conn, QueryRequest(collection=collection, question=question))
        kind = found.intent.kind
        if not found.intent.sure or not (found.has_ownership or kind in _ANY_GRAPH):
            return None
        # A misspelled name gets a suggestion from the query. A name like none in the graph may be in a document.
        for mention in found.mentions:
            if not (mention.roles or mention.is_sector or await close_spellings(conn, collection, mention.text, "any")):
                return None if await lookup.has_kind(conn, collection, "document") else kind
        return kind


async def names_node(pool: Pool, collection: str, question: str) -> bool:
    """Say whether a question names a holder, a security, an issuer or a node of an edge list."""
    async with snapshot(pool) as conn:
        _, text = find_timing(question, quarter_end(date.today()))
        nodes = await lookup.without_documents(conn, await _nodes_in(conn, collection, text))
    return any(mention.roles for mention in find_mentions(text, nodes))


async def plan(conn: Connection, request: QueryRequest) -> Plan:
    """Fill in from the question whatever the request leaves open."""
    found = await _read(conn, request)
    intent = found.intent
    if intent.kind is None:
        raise InvalidInput(
            f"This question is no graph query. Ask one like {_EXAMPLES}, give a `kind` ({', '.join(FIELDS)}), "
            "or let `tidegraph ask` choose a search."
        )
    given = request.model_dump(exclude_none=True, exclude_unset=True)
    read = dict(intent.fields)
    if not {"period", "period_start", "period_end"} & given.keys():
        read |= _dates(intent.kind, found.timing)
    if "sector" in given or "nodes" in given:
        read = {name: value for name, value in read.items() if name not in ("sector", "nodes")}
    if intent.kind == "history" and request.node and await names_a_holder(conn, request.collection, request.node):
        # "How has its Apple position moved?", with `node` saying whose.
        read.setdefault("target", next((one.text for one in found.mentions if one.roles == {"security", "any"}), None))
    wanted = {**read, "known_on": found.timing.known_on, **given, "kind": intent.kind}
    if missing := [name for name in REQUIRED.get(intent.kind, ()) if not wanted.get(name)]:
        raise InvalidInput(
            f"The question asks for {intent.kind} but names no `{missing[0]}`. Name one, or give the field."
        )
    unused = set().union(*FIELDS.values()) - FIELDS[intent.kind]
    if stray := sorted(unused & given.keys()):
        raise InvalidInput(f"The question asks for {intent.kind}, which has no field `{stray[0]}`.")
    used = {text for value in wanted.values() for text in (value if isinstance(value, list) else [value])}
    used.update(intent.asides)
    return Plan(
        request=QueryRequest.model_validate(wanted),
        premise=intent.premise,
        assumes=intent.assumes,
        why=intent.why,
        topical=intent.topical,
        focus=intent.focus,
        ignored=[one.text for one in found.mentions if one.text not in used and "node" not in given],
    )


async def _read(conn: Connection, request: QueryRequest) -> _Reading:
    calendar = await totals.periods(conn, request.collection)
    latest = calendar[2] if calendar else quarter_end(date.today())
    timing, text = find_timing(request.question or "", latest)
    if known_on := request.known_on or timing.known_on:
        # "Q1" and "the last two quarters" count back from the last quarter that was due by then.
        due = previous_quarter(quarter_end(max(known_on, _FIRST_DAY) - _TIME_TO_FILE))
        timing, text = find_timing(request.question or "", min(latest, due))
    mentions = find_mentions(text, await _nodes_in(conn, request.collection, text))
    if calendar:
        mentions = with_sectors(mentions, find_sectors(text, await lookup.sector_labels(conn, request.collection)))
    span: Span = "none" if not timing.last else "quarter" if timing.first == timing.last else "range"
    if timing.compares:
        span = "two quarters"
    if request.period or request.period_start or request.period_end:
        span = "quarter" if request.period else "range"
    intent = read_intent(text, mentions, span, request.kind)
    # "Which stocks were bought aggressively?" is about the market; "Who sold zzyzx?" is about an unknown name.
    known = [one for one in mentions if one.roles or one.is_sector or not one.text.islower()]
    plainly = read_intent(text, known, span, request.kind)
    if plainly.sure and (known or plainly.kind in ("crowding", "coordination", "central") or request.node):
        intent, mentions = plainly, known
    return _Reading(intent, timing, mentions, calendar is not None)


async def _nodes_in(conn: Connection, collection: str, text: str) -> list[lookup.NodeRow]:
    codes = question_keys(text)
    nodes = await lookup.by_terms(conn, collection, [[term] for term in question_terms(text)])
    if codes:
        nodes += await lookup.by_keys(conn, collection, [key for code in codes for key in possible_keys(code)])
        nodes += [node for code in codes for node in await exact_nodes(conn, collection, code) or ()]
    return nodes


def _dates(kind: Kind, timing: Timing) -> dict[str, Any]:
    single = timing.first == timing.last or (timing.compares and kind in _TRADES_IN_A_PERIOD)
    if single or "period_start" not in FIELDS[kind]:
        return {"period": timing.last}
    return {"period_start": timing.first, "period_end": timing.last}
