"""Which CUSIPs a screen takes for one stock, and the corporate actions behind its rows."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from uuid import UUID

from tidegraph.queries.netting import a_split, alike_classes
from tidegraph.queries.query import Query
from tidegraph.queries.share_units import Splits, renumberings, split_ratio
from tidegraph.schema.periods import quarter_end, quarter_label, quarter_start
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import StoredAction
from tidegraph.store.ownership.screens import context
from tidegraph.store.ownership.screens.scope import Factors

_OF_THE_OLD = {
    "cusip_change": "new CUSIP {0.key}",
    "merger": "merger into {0.display_name}",
    "spin_off": "spin-off of {0.display_name}",
}
_OF_THE_NEW = {
    "cusip_change": "new CUSIP, after {0.key}",
    "merger": "merger of {0.display_name}",
    "spin_off": "spin-off from {0.display_name}",
}


async def all_actions(query: Query) -> list[StoredAction]:
    return await query.remembered(context.actions, query.collection)


def with_other_cusips(securities: Iterable[UUID], actions: Sequence[StoredAction]) -> set[UUID]:
    """Add the CUSIPs that these securities had earlier, or were given later."""
    found, pairs = set(securities), [{old, one.successor or old} for old, one in renumberings(actions).items()]
    while linked := [pair for pair in pairs if len(pair & found) == 1 < len(pair)]:
        found.update(*linked)
    return found


async def stocks(
    query: Query, is_chosen: Callable[[UUID], bool], named: Sequence[Sequence[UUID]], last: date
) -> dict[UUID, UUID]:
    """Map former CUSIPs, and classes that are alike in price, to the security that stands for them.

    `named` are the classes of each issuer that was asked for, which the graph may not link.
    """
    renumbered = renumberings(one for one in await all_actions(query) if one.asof <= last)
    issuers = [
        *(own for own in named if len(own) > 1),
        *await query.remembered(context.share_classes, query.collection),
    ]
    issuers = [[key for key in own if key not in renumbered and is_chosen(key)] for own in issuers]
    classes = tuple(key for own in issuers if len(own) > 1 for key in own)
    prices = await query.remembered(positions.prices, classes, last) if classes else {}
    heads: dict[UUID, UUID] = {}
    for own in issuers:
        heads |= alike_classes([key for key in own if key not in heads], prices)
    splits = Splits((), renumbered)
    for old in renumbered:
        if is_chosen(old):
            newest = splits.newest(old)
            heads[old] = heads.get(newest, newest)
    return {key: head for key, head in heads.items() if key != head}


async def classes_under(
    query: Query, securities: Iterable[UUID], stock_of: Mapping[UUID, UUID], last: date
) -> dict[UUID, list[UUID]]:
    """For those of `securities` that stand for others, return the classes that each adds up, with itself first."""
    found = {head: [head] for head in set(securities).intersection(stock_of.values())}
    former = renumberings(one for one in await all_actions(query) if one.asof <= last) if found else {}
    for key, head in stock_of.items():
        if head in found and key not in former:
            found[head].append(key)
    return found


def factors(
    actions: Sequence[StoredAction], days: Sequence[date], securities: Collection[UUID] | None, *, by_stock: bool
) -> dict[tuple[UUID, date], Factors]:
    """Return what one share of each day has become after `actions`."""
    splits = Splits(actions, renumberings(actions) if by_stock else None)
    moved = dict.fromkeys(one.security for one in actions if securities is None or one.security in securities)
    found = {
        (key, day): Factors(splits.factor(key, day), splits.factor(key, day, ends=True))
        for key in moved
        for day in days
    }
    return {place: one for place, one in found.items() if one != (1, 1)}


async def in_words(
    query: Query, securities: Collection[UUID] | None, first: date, last: date
) -> list[tuple[UUID, date, float | None, str]]:
    """Return (security, quarter, its ratio if it is a split, the action in words) for both sides of each action."""
    actions = [
        one
        for one in await all_actions(query)
        if quarter_start(first) <= one.asof <= last
        and (securities is None or one.security in securities or one.successor in securities)
    ]
    nodes = await query.nodes(key for one in actions if one.successor for key in (one.security, one.successor))
    found = []
    for one in actions:
        sides = [(one.security, _text(one, _OF_THE_OLD, nodes.get(one.successor or one.security)))]
        if one.successor:
            sides.append((one.successor, _text(one, _OF_THE_NEW, nodes.get(one.security))))
        # A split that comes with a new CUSIP is both.
        ratios = [split_ratio(one), *([] if one.kind == "split" else [None])]
        found += [(key, quarter_end(one.asof), ratio, text) for key, text in sides for ratio in ratios]
    return list(dict.fromkeys(found))


def _text(action: StoredAction, wordings: Mapping[str, str], other: NodeRow | None) -> str:
    if ratio := split_ratio(action):
        what = a_split(ratio, action.confidence) + " with a new CUSIP" * (action.kind != "split")
    else:
        what = wordings[action.kind].format(other) if other and action.successor else action.kind.replace("_", " ")
    return f"{what} in {quarter_label(action.asof)}{' (inferred)' if action.inferred else ''}"
