"""Which CUSIPs are one stock, and what splits and new CUSIPs have done to a share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from uuid import UUID

from tidegraph.queries.netting import Splits, a_split, alike_classes
from tidegraph.queries.query import Query
from tidegraph.schema.periods import quarter_end, quarter_label, quarter_start
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import StoredAction
from tidegraph.store.ownership.screens import context

_LEAST_SPLIT = 1.2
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


def renumberings(actions: Iterable[StoredAction]) -> dict[UUID, StoredAction]:
    return {one.security: one for one in actions if one.kind == "cusip_change" and one.successor}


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
    for old in renumbered:
        if is_chosen(old):
            newest = _chain(old, renumbered)[-1].successor or old
            heads[old] = heads.get(newest, newest)
    return {key: head for key, head in heads.items() if key != head}


def factors(
    actions: Sequence[StoredAction], days: Sequence[date], securities: Collection[UUID] | None, *, by_stock: bool
) -> dict[tuple[UUID, date], float]:
    """Return what one share of each day has become after `actions`."""
    splits, renumbered = Splits(actions), renumberings(actions) if by_stock else {}

    def factor(security: UUID, day: date) -> float:
        found = splits.factor(security, day)
        for change in _chain(security, renumbered):
            found *= (change.ratio or 1) * splits.factor(change.successor or security, max(change.asof, day))
        return found

    moved = dict.fromkeys(one.security for one in actions if securities is None or one.security in securities)
    return {(key, day): found for key in moved for day in days if (found := factor(key, day)) != 1}


def _chain(security: UUID, renumbered: Mapping[UUID, StoredAction]) -> list[StoredAction]:
    """Return its changes of CUSIP in order. Filers that go back to an old number make a circle, which ends it."""
    chain: list[StoredAction] = []
    while (change := renumbered.get(security)) and (not chain or change.asof > chain[-1].asof):
        chain.append(change)
        security = change.successor or security
    return chain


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


def split_ratio(action: StoredAction) -> float | None:
    """A reverse split most often comes with a new CUSIP, and is then known only by that change's ratio."""
    if action.kind == "split":
        return action.ratio or 1
    renumbered = action.kind == "cusip_change" and action.ratio and not 1 / _LEAST_SPLIT < action.ratio < _LEAST_SPLIT
    return action.ratio if renumbered else None


def _text(action: StoredAction, wordings: Mapping[str, str], other: NodeRow | None) -> str:
    if ratio := split_ratio(action):
        what = a_split(ratio, action.confidence) + " with a new CUSIP" * (action.kind != "split")
    else:
        what = wordings[action.kind].format(other) if other and action.successor else action.kind.replace("_", " ")
    return f"{what} in {quarter_label(action.asof)}{' (inferred)' if action.inferred else ''}"
