"""Adds trades up across quarters and share classes without mixing shares that are not alike."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any, TypeVar
from uuid import UUID

from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, cited, known_sum, optional
from tidegraph.queries.share_units import Splits, split_ratio
from tidegraph.schema.doubts import MOST_CONFIDENCE
from tidegraph.schema.periods import quarter_end, quarter_label
from tidegraph.schema.query_data import CorporateAction, Total
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership.positions import EdgeRow, StoredAction
from tidegraph.wording import counted, listed, number

_Key = TypeVar("_Key", bound=Hashable)

# Alphabet's classes trade within 2% of each other; Berkshire's are 1,500 to 1 apart.
_ALIKE_PRICES = 1.25
_RELATED = 3
_ACTIONS = {
    "cusip_change": "a change of CUSIP",
    "merger": "a merger",
    "spin_off": "a spin-off",
    "delisting": "a delisting",
}


@dataclass(slots=True)
class Net:
    """One holder's trades in one security, or in classes that are alike. Shares are signed."""

    edges: Sequence[EdgeRow]
    shares: float
    value: float | None
    before: float | None
    after: float | None

    @property
    def whole(self) -> bool:
        """Did it open or close the position?"""
        return 0 in (self.before, self.after)

    def as_trade(self) -> dict[str, Any]:
        return {
            "shares": amount(abs(self.shares)),
            "value_usd": optional(self.value),
            "shares_before": optional(self.before),
            "shares_after": optional(self.after),
            "percent": abs(self.shares) / self.before * 100 if self.before and self.before > 0 else None,
            **cited(self.edges),
        }


def grouped(edges: Iterable[EdgeRow], key: Callable[[EdgeRow], _Key]) -> dict[_Key, list[EdgeRow]]:
    groups = defaultdict(list)
    for edge in edges:
        groups[key(edge)].append(edge)
    return dict(groups)


def alike_classes(
    securities: Sequence[UUID], prices: Mapping[UUID, float], splits: Splits | None = None
) -> dict[UUID, UUID]:
    """Map each security to the first of those whose shares it can be added to, once `splits` has adjusted them."""
    heads: dict[UUID, UUID] = {}
    newest = {security: splits.newest(security) if splits else security for security in securities}
    for security in dict.fromkeys(newest.values()):
        price = prices.get(security)
        near = (
            head for head in heads.values() if price and 1 / _ALIKE_PRICES < prices.get(head, 0) / price < _ALIKE_PRICES
        )
        heads[security] = next(near, security)
    return {security: heads[now] for security, now in newest.items()}


def net(edges: Sequence[EdgeRow], splits: Splits, held_after: float | None = None) -> Net:
    """Net trades, oldest first. The value is that of the net shares at the average price of the trades that way."""
    if len(edges) == 1 and held_after is None and splits.of(one := edges[0]) == 1:
        # A widely held security has thousands of these: whole shares, in one trade, with nothing to work out.
        before, after, value = one.attrs.get("sharesBefore"), one.attrs.get("sharesAfter"), one.value
        if one.weight > 0 and one.weight % 1 == 0 and before is not None and after is not None:
            return Net(edges, one.sign * one.weight, value and round(value, 2), before, after)
    return _summed(edges, splits, held_after)


def _summed(edges: Sequence[EdgeRow], splits: Splits, held_after: float | None) -> Net:
    factors = list(map(splits.of, edges))
    shares = round(fsum(edge.sign * edge.weight * factor for edge, factor in zip(edges, factors, strict=True)), 4)
    along = [(edge, factor) for edge, factor in zip(edges, factors, strict=True) if edge.sign * shares > 0]
    value = None
    if along and all(edge.value is not None for edge, _ in along):
        part = abs(shares) / fsum(edge.weight * factor for edge, factor in along)
        value = round(fsum(edge.value or 0 for edge, _ in along) * part, 2)
    if held_after is not None:
        before = round(held_after - shares, 4)
        return Net(edges, shares, value, before if before >= 0 else None, held_after)
    first, last = edges[0].attrs.get("sharesBefore"), edges[-1].attrs.get("sharesAfter")
    if first is None or last is None:
        return Net(edges, shares, value, None, None)
    before, after = first * factors[0], last * factors[-1]
    # Over a range, a missing book or a corporate action moves shares that no trade accounts for.
    if len(edges) > 1 and abs(after - before - shares) > len(edges) * max(factors):
        return Net(edges, shares, value, None, after)
    return Net(edges, shares, value, before, after)


def total(
    nets: Sequence[Net], count: int, securities: Collection[UUID] | None = None, names: str | None = None
) -> Total:
    """The shares are those of `securities`, which `names` names if there are others."""
    shares = None if securities is None else amount(fsum(abs(n.shares) for n in nets if n.edges[0].dst in securities))
    value = known_sum(one.value for one in nets)
    return Total(count=count, shares=shares, shares_of=names, value_usd=value, whole=sum(one.whole for one in nets))


def caveats(edges: Sequence[EdgeRow]) -> list[str]:
    """Say what was inferred or is missing in these trades."""
    unpriced = sum(edge.value is None for edge in edges)
    stale = sum("priceAsof" in edge.attrs for edge in edges)
    given = sum(edge.attrs.get("source") == "rotation_edges" for edge in edges)
    found = {
        f"Dollar totals leave out {counted(unpriced, 'trade')} with no known price.": unpriced,
        f"With no price for the quarter, the last known one values {counted(stale, 'trade')}.": stale,
        f"A table of trades that you supplied, not a filing, is the source of {counted(given, 'trade')}.": given,
    }
    return [text for text, count in found.items() if count]


def split_terms(ratio: float, confidence: float) -> str:
    terms = f"{number(round(ratio, 3))}-for-1" if ratio >= 1 else f"1-for-{number(round(1 / ratio, 3))}"
    return terms if confidence > MOST_CONFIDENCE else f"by an uncertain ratio, perhaps {terms}"


def a_split(ratio: float, confidence: float) -> str:
    terms = split_terms(ratio, confidence)
    return f"{terms} split" if confidence > MOST_CONFIDENCE else f"split ({terms})"


def split_actions(
    actions: Iterable[StoredAction], splits: Splits, nodes: Mapping[UUID, NodeRow]
) -> list[CorporateAction]:
    """Describe those that `splits` adjusts for."""
    applied = {
        (action.security, quarter_end(action.asof)): action
        for action in actions
        if action.kind == "split" or (splits.renumbered.get(action.security) == action and split_ratio(action))
    }
    found = []
    for (security, period), action in applied.items():
        text = f"{split_in_words(action, nodes[security])} Share counts are adjusted for it."
        found.append(CorporateAction(action="split", description=text, period=period, **_of(nodes[security])))
    return found


def split_in_words(action: StoredAction, security: NodeRow) -> str:
    terms = split_terms(action.ratio or 1, action.confidence)
    basis = "inferred from prices and share counts" if action.inferred else "listed in a split table"
    return f"{security.display_name} split {terms} in {quarter_label(quarter_end(action.asof))} ({basis})."


def _of(security: NodeRow) -> dict[str, Any]:
    return {"cusip": security.key, "name": security.name, "display_name": security.display_name}


async def adjustments(query: Query, edges: Sequence[EdgeRow], nodes: Mapping[UUID, NodeRow]) -> list[CorporateAction]:
    """Describe `adjusted` edges. `nodes` has both ends of each."""
    keys = {key for edge in edges for key in edge.attrs.get("related", ())[:_RELATED]}
    others = await lookup.by_keys(query.conn, query.collection, list(keys), ["security"]) if keys else []
    names = {node.key: _with_cusip(node) for node in others}
    return [_adjustment(edge, nodes[edge.src], nodes[edge.dst], names) for edge in edges]


def _with_cusip(security: NodeRow) -> str:
    return f"{security.display_name} ({security.key})"


def _adjustment(edge: EdgeRow, holder: NodeRow, security: NodeRow, names: Mapping[str, str]) -> CorporateAction:
    action, change = edge.attrs.get("action", "adjustment"), edge.attrs.get("change", edge.weight)
    others = [names.get(key, f"CUSIP {key}") for key in edge.attrs.get("related", ())]
    related = f" involving {listed(others, _RELATED)}" if others else ""
    seeming = "what looks like " * (edge.attrs.get("confidence", 0) < 1)
    return CorporateAction(
        action=action,
        description=f"{holder.name} {'gained' if change > 0 else 'gave up'} {number(abs(amount(change)))} shares of "
        f"{_with_cusip(security)} in {seeming}"
        f"{_ACTIONS.get(action, 'a corporate action')}{related}, so they count as no trade.",
        period=quarter_end(edge.asof),
        **_of(security),
        holder=holder.name,
        shares=amount(change),
        edge_id=edge.edge_id,
        accessions=edge.attrs.get("accessions", []),
    )
