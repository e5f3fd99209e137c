"""The splits that a chart marks, and that explain why two filings' share counts differ."""

from collections.abc import Collection, Sequence
from uuid import UUID

from tidegraph.queries.netting import a_split, split_in_words
from tidegraph.queries.rows import optional
from tidegraph.queries.share_units import split_ratio
from tidegraph.schema.doubts import MOST_CONFIDENCE
from tidegraph.schema.periods import quarter_end
from tidegraph.schema.query_data import Split, SplitOfPosition
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup
from tidegraph.store.ownership.positions import EdgeRow, StoredAction
from tidegraph.store.ownership.screens import context


async def splits_of(conn: Connection, collection: str, securities: Collection[UUID]) -> list[Split]:
    """Return each split once, oldest first, though books of several dates show it."""
    actions = {
        (quarter_end(one.asof), one.security): one
        for one in await context.actions(conn, collection)
        if split_ratio(one) and (one.security in securities or one.successor in securities)
    }
    ends = [key for one in actions.values() for key in (one.security, one.successor) if key]
    nodes = await lookup.by_ids(conn, collection, ends)
    return [
        Split(
            cusips=[nodes[key].key for key in (security, one.successor) if key],
            period=period,
            title=a_split(one.ratio, one.confidence) if _is_sure(one) and one.ratio else "split, ratio unsure",
            ratio=one.ratio if _is_sure(one) else None,
            description=split_in_words(one, nodes[security]),
        )
        for (period, security), one in sorted(actions.items())
    ]


def _is_sure(action: StoredAction) -> bool:
    return action.confidence > MOST_CONFIDENCE


def since(held: EdgeRow, cusip: str, splits: Sequence[Split]) -> list[SplitOfPosition]:
    """Return the splits in a position's quarter and after it."""
    if held.asof is None:
        return []
    period, found = quarter_end(held.asof), []
    own = [one for one in splits if cusip in one.cusips and one.period >= period]
    # A book from the middle of a quarter may be from before that quarter's split, or from after it.
    is_clear = held.asof == period or all(one.period > period for one in own)
    shares = held.weight if is_clear and held.weight else None
    for one in own:
        if is_later := one.period > period and one.cusips[0] == cusip:
            shares = shares * one.ratio if shares and one.ratio else None
        found.append(SplitOfPosition(**dict(one), shares_after=optional(shares) if is_later else None))
    return found
