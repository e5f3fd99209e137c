"""`history`: a book, one position, or a security across all holders, quarter by quarter."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import fsum
from uuid import UUID

from tidegraph.evidence.briefs import Statement
from tidegraph.queries.drafts import OLDEST_FIRST, READ, Draft, book_fact, said
from tidegraph.queries.filers import Filer, find_filer
from tidegraph.queries.netting import Splits, adjustment, alike_classes, doubts, grouped, split_actions
from tidegraph.queries.phrases import named, shares_worth, when
from tidegraph.queries.printing import COUNTS, SIDES, Block, Columns, Table, heading, usd
from tidegraph.queries.query import Query
from tidegraph.queries.resolve import Subject, names_a_holder
from tidegraph.queries.rows import amount, cited, known_sum, optional, security_of
from tidegraph.schema.periods import quarter_end, quarter_label, quarters_between
from tidegraph.schema.query_data import (
    Coverage,
    History,
    Quarter,
)
from tidegraph.store.ownership import positions, totals
from tidegraph.store.ownership.positions import TRADES, Market
from tidegraph.wording import counted, dollars, listed, number, percent

_NOTES = 6


async def run(query: Query) -> History:
    node, target = query.request.node, query.request.target
    if not target and not await names_a_holder(query.conn, query.collection, node or ""):
        return await _security(query, await query.subject(node, "security"))
    filer = await find_filer(query, await query.subject(node, "holder", whole=True), whole=True)
    if target:
        return await _position(query, filer, await query.subject(target, "security"))
    return await _book(query, filer)


def _coverage(quarters: list[Quarter]) -> Coverage:
    missing = sum(not quarter.reported for quarter in quarters)
    return Coverage(managers_compared=int(missing < len(quarters)), books_missing=missing)


async def _book(query: Query, filer: Filer) -> History:
    market = filer.market
    volumes = await totals.volumes(query.conn, market, None, with_suspects=True)
    dollars = {(quarter_end(day), way): value for day, _, way, _, value in volumes}
    await query.note_suspects(market, None, kept=True)
    quarters = []
    for period in quarters_between(market.first, market.last):
        book = filer.books.get(period)
        nothing = 0 if book and book.compared_with else None
        traded = {f"{way}_usd": optional(dollars.get((period, way), nothing)) for way in TRADES}
        if book is None:
            quarters.append(Quarter(period=period, reported=False, **traded))
            continue
        quarters.append(
            Quarter(
                period=period,
                asof=book.asof,
                value_usd=optional(book.value_usd),
                positions=book.positions,
                accessions=book.accessions,
                confidence=book.confidence,
                **traded,
            )
        )
    return History(of="book", quarters=quarters, **query.header(market.first, market.last, _coverage(quarters)))


async def _position(query: Query, filer: Filer, target: Subject) -> History:
    market, classes = filer.market, {node.node_id: node for node in target.securities}
    edges = await positions.edges(query.conn, market, ("holds", "adjusted", *TRADES), target.security_ids)
    splits = await _splits(query, market, target)
    counted = await _main_classes(query, market, target, [(edge.dst, edge.value) for edge in edges if edge.weight])
    found = grouped(edges, lambda edge: (quarter_end(edge.asof), edge.relation))
    quarters = []
    for period in quarters_between(market.first, market.last):
        book, held = filer.books.get(period), found.get((period, "holds"), [])
        trades = [edge for way in TRADES for edge in found.get((period, way), ())]
        quarter = Quarter(period=period, reported=book is not None, **cited(trades or held))
        figures: dict[str, object] = {"edge_ids": [edge.edge_id for edge in (*trades, *held)]}
        if trades or (book and book.compared_with):
            moved = (e.sign * e.weight * splits.factor(e.dst, e.asof) for e in trades if e.dst in counted)
            figures["change"] = amount(fsum(moved))
            figures |= {f"{way}_usd": known_sum(e.value for e in trades if e.relation == way) for way in TRADES}
        if book:
            value = known_sum(edge.value for edge in held)
            figures |= {
                "asof": book.asof,
                "shares": amount(fsum(e.weight * splits.factor(e.dst, e.asof) for e in held if e.dst in counted)),
                "shares_as_filed": amount(fsum(edge.weight for edge in held if edge.dst in counted)),
                "value_usd": value,
                "weight": value / book.value_usd if value is not None and book.value_usd else None,
                "accessions": quarter.accessions or book.accessions,
            }
        quarters.append(quarter.model_copy(update=figures))
    moves = [adjustment(e, filer.node, classes[e.dst]).description for e in edges if e.relation == "adjusted"]
    for text in [*moves[:_NOTES], *doubts([edge for edge in edges if edge.relation in TRADES])]:
        query.note(text)
    if any(edge.attrs.get("putShares") or edge.attrs.get("callShares") for edge in edges):
        query.note("It also reported options on this security, which are not counted as shares: see `holdings`.")
    return History(
        of="position",
        securities=[security_of(node) for node in target.securities],
        quarters=quarters,
        **query.header(market.first, market.last, _coverage(quarters)),
    )


async def _security(query: Query, subject: Subject) -> History:
    market = await query.market(whole=True)
    volumes = await totals.volumes(query.conn, market, subject.security_ids, with_suspects=False)
    await query.note_suspects(market, tuple(subject.security_ids))
    tallies = {one.label: one for one in await totals.tallies(query.conn, market, subject.security_ids, "quarter")}
    covered = await query.remembered(totals.quarters_covered, market)
    splits = await _splits(query, market, subject)
    counted = await _main_classes(query, market, subject, [(row[1], row[4]) for row in volumes if row[1] and row[3]])
    shares: dict[tuple[date, str], float] = defaultdict(float)
    for day, security, relation, weight, _ in volumes:
        if security in counted:
            shares[quarter_end(day), relation] += weight * splits.factor(security, day)
    largest = grouped(
        await totals.largest(query.conn, market, subject.security_ids, ("holds", *TRADES), 1, "quarter"),
        lambda edge: quarter_end(edge.asof),
    )
    quarters = []
    for period in quarters_between(market.first, market.last):
        tally = tallies.get(str(period), totals.Tally(None, 0, 0, 0, 0, 0, 0))
        figures: dict[str, object] = {}
        if period in covered:
            held = amount(shares[period, "holds"])
            figures |= {"holders": tally.holders, "shares": held, "value_usd": optional(tally.held)}
        if covered.get(period) or tally.buyers or tally.sellers:
            figures |= {
                "buyers": tally.buyers,
                "sellers": tally.sellers,
                "bought_usd": optional(tally.bought),
                "sold_usd": optional(tally.sold),
                "change": amount(shares[period, "bought"] - shares[period, "sold"]),
            }
        quarters.append(Quarter(period=period, reported=period in covered, **cited(largest.get(period, [])), **figures))
    query.note("The managers that report differ from quarter to quarter, so holdings can move without any trade.")
    return History(
        of="security",
        securities=[security_of(node) for node in subject.securities],
        quarters=quarters,
        **query.header(market.first, market.last, await query.coverage(market)),
    )


async def _splits(query: Query, market: Market, subject: Subject) -> Splits:
    actions = await positions.actions(query.conn, subject.security_ids, market.first, market.last)
    for split in split_actions(actions, {node.node_id: node for node in subject.securities})[:_NOTES]:
        query.note(split.description)
    return Splits(actions)


async def _main_classes(
    query: Query, market: Market, subject: Subject, values: list[tuple[UUID, float | None]]
) -> set[UUID]:
    """Return the classes whose shares are counted: those, alike in price, that carry the most dollars."""
    heads = alike_classes(subject.security_ids, await positions.prices(query.conn, subject.security_ids, market.last))
    dollars: dict[UUID, float] = defaultdict(float)
    for security, value in values:
        dollars[heads[security]] += value or 0
    main = max(dollars, key=dollars.__getitem__, default=None)
    present = {security for security, _ in values}
    names = [
        node.ticker or node.key
        for node in subject.securities
        if heads[node.node_id] == main and node.node_id in present
    ]
    if len(dollars) > 1:
        query.note(f"Shares are those of {listed(names)}. Dollars also include classes that differ from it in price.")
    elif len(names) > 1:
        query.note(f"The share classes {listed(names, 6)} are added up.")
    return {security for security, head in heads.items() if head == main}


async def explain(draft: Draft, data: History) -> None:
    describe = {"book": _book_fact, "position": _position_fact, "security": _security_fact}[data.of]
    quarters = data.quarters[-READ:]
    if data.of == "position":
        # Quarters before the first purchase say nothing.
        start = next((n for n, one in enumerate(quarters) if one.shares or one.change or one.value_usd), len(quarters))
        quarters = quarters[start:]
    facts = {
        one.period: describe(draft, data, one)
        if one.reported or one.change
        else said(f"{_label(one)}: no book, so unknown")
        for one in quarters
    }
    reported = [one for one in quarters if one.reported]
    if reported:
        opening, closing = reported[0], reported[-1]
        draft.write(
            *_premise(draft, data, quarters, facts),
            said(_course(data, opening, closing), facts[opening.period], facts[closing.period]),
            *_extremes(data, quarters, facts),
        )
    elif data.of == "position" and not quarters and any(one.reported for one in data.quarters):
        draft.write(said(f"{data.resolved[0].name} reported no shares of {_target(data)} {when(data)}"))
    elif not any(one.change for one in quarters):
        draft.write(said(f"There is no book {when(data)}, so the history of {data.resolved[0].name} is unknown"))
        return
    draft.enumerate(OLDEST_FIRST, list(facts.values()), most=READ)


def _label(quarter: Quarter) -> str:
    return quarter_label(quarter.period)


def _target(data: History) -> str:
    return named(data.resolved[-1] if data.of == "position" else data.resolved[0])


def _book_fact(draft: Draft, data: History, quarter: Quarter) -> Statement:
    text = f"{_label(quarter)}: {counted(quarter.positions or 0, 'position')} worth {dollars(quarter.value_usd)}"
    if quarter.bought_usd is not None:
        text += f"; bought {dollars(quarter.bought_usd)} and sold {dollars(quarter.sold_usd)}"
    return book_fact(draft, text, data.resolved[0].name, quarter.accessions)


def _position_fact(draft: Draft, data: History, quarter: Quarter) -> Statement:
    parts = (
        [shares_worth(quarter.shares, quarter.value_usd) if quarter.shares else "no shares"] if quarter.reported else []
    )
    if quarter.weight:
        parts[0] += f", {percent(quarter.weight)} of the book"
    if quarter.change:
        verb, value = ("bought", quarter.bought_usd) if quarter.change > 0 else ("sold", quarter.sold_usd)
        parts.append(f"{verb} {shares_worth(abs(quarter.change), value)}")
    elif quarter.shares:
        parts.append("no trade" if quarter.change == 0 else "change unknown")
    cusips = [security.cusip for security in data.securities]
    return draft.fact(f"{_label(quarter)}: {'; '.join(parts)}", quarter, data.resolved[0].name, cusips)


def _security_fact(draft: Draft, data: History, quarter: Quarter) -> Statement:
    parts = []
    if quarter.holders is not None:
        parts.append(
            f"{counted(quarter.holders, 'holder')} with {shares_worth(quarter.shares or 0, quarter.value_usd)}"
        )
    if quarter.buyers is not None:
        parts.append(f"{quarter.buyers:,} bought {dollars(quarter.bought_usd)}")
        parts.append(f"{quarter.sellers:,} sold {dollars(quarter.sold_usd)}")
    cusips = [security.cusip for security in data.securities]
    return draft.fact(f"{_label(quarter)}: {'; '.join(parts)}", quarter, None, cusips)


def _course(data: History, opening: Quarter, closing: Quarter) -> str:
    name = data.resolved[0].name
    subject = {
        "book": f"The book of {name}",
        "position": f"The position of {name} in {_target(data)}",
        "security": f"Reported holdings of {_target(data)}",
    }[data.of]

    def level(quarter: Quarter) -> str:
        size = dollars(quarter.value_usd) if data.of == "book" else f"{number(quarter.shares)} shares"
        return f"{size} in {_label(quarter)}"

    if opening is closing:
        return f"{subject} stood at {level(closing)}"
    start, shares, change = level(opening), opening.shares, ""
    # The first quarter's trade is a part of the period, so the position is measured from before it.
    if data.of == "position" and opening.change and (before := (shares or 0) - opening.change) > 0:
        start, shares = f"{number(before)} shares at the start of {_label(opening)}", before
    if data.of == "position" and shares and closing.shares and shares != closing.shares:
        change = f" ({percent(closing.shares / shares - 1, signed=True)})"
    return f"{subject} went from {start} to {level(closing)}{change}"


def _extremes(data: History, quarters: list[Quarter], facts: dict[date, Statement]) -> list[Statement]:
    moves = [one for one in quarters if one.change]
    if not moves or len(quarters) < 2:
        return []
    largest = max(moves, key=lambda one: abs(one.change or 0))
    kind = ("net " if data.of == "security" else "") + ("purchase" if (largest.change or 0) > 0 else "sale")
    text = f"The largest move was a {kind} of {number(abs(largest.change or 0))} shares in {_label(largest)}"
    return [said(text, facts[largest.period])]


def _premise(draft: Draft, data: History, quarters: list[Quarter], facts: dict[date, Statement]) -> list[Statement]:
    """Say in which quarters the holder traded the way that the question asks about."""
    if data.of != "position" or not draft.plan.premise:
        return []
    verb, sign = ("sold", -1) if draft.plan.premise == "selling" else ("bought", 1)
    found = [one for one in quarters if (one.change or 0) * sign > 0]
    holder, last = data.resolved[0].name, quarters[-1]
    earlier = []
    if sign > 0 and (opening := quarters[0]).shares and opening.change is None:
        held = f"It already held {number(opening.shares)} shares in {_label(opening)}"
        earlier = [said(f"{held}, and when it bought those is unknown", facts[opening.period])]
    if not found:
        return [said(f"No filing {when(data)} shows that {holder} {verb} {_target(data)}"), *earlier]
    shares = number(abs(sum(one.change or 0 for one in found)))
    text = f"{holder} {verb} {shares} shares of {_target(data)} in {listed([_label(one) for one in found])}"
    since = "" if last in found or last.change is None else f", and none in {_label(last)}, the latest quarter shown"
    return [said(text + since, *(facts[one.period] for one in found)), *earlier]


def show(data: History) -> Iterator[Block]:
    yield heading(" in ".join(choice.name for choice in data.resolved[: 2 if data.of == "position" else 1]), data)
    columns: Columns = {"Quarter": lambda row: quarter_label(row.period)}
    if data.of == "book":
        columns[">Positions"] = lambda row: number(row.positions)
    else:
        columns |= {">Shares": lambda row: number(row.shares), ">Change": lambda row: number(row.change, signed=True)}
    columns[">Value"] = lambda row: usd(row.value_usd)
    if data.of == "position":
        columns[">Of book"] = lambda row: percent(row.weight)
    if data.of == "security":
        columns |= COUNTS
    yield Table(None, columns | SIDES, data.quarters)
