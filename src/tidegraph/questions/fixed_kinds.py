"""The kind of query whose `data` goes with a question's answer.

A question that one of the fixed kinds covers keeps that kind's data, which programs read by its fields' names.
"""

from collections.abc import Sequence
from typing import Any

from tidegraph.queries.screening.scopes import families_of
from tidegraph.questions.words.tags import Tag, implied
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import next_quarter
from tidegraph.schema.queries import FIELDS, Part, QueryRequest
from tidegraph.schema.query_data import Kind
from tidegraph.schema.screens import Screen
from tidegraph.text.timing import When

_SIDES = {
    **dict.fromkeys(("bought", "new", "added", "buyers", "bought_usd"), "buying"),
    **dict.fromkeys(("sold", "exited", "trimmed", "sellers", "sold_usd"), "selling"),
}
_USUAL_ORDERS = {
    *("value_usd", "shares", "bought_usd", "sold_usd", "traded_usd", "shares_bought", "shares_sold", "net_usd"),
    *("holders", "buyers", "sellers", "traded", "quarter", "puts_usd", "calls_usd", "options_usd"),
}
_OF_THE_KIND: dict[Kind, tuple[Tag, ...]] = {
    "rotation": (implied("act", "rotate"),),
    "holdings": (implied("position"),),
    "changes": (implied("act", "trade"),),
    "history": (implied("mark", "series"),),
    "holders": (implied("agent", "hold"),),
    "flows": (implied("agent", "trade"),),
    "crowding": (implied("stocks"), implied("act", "hold")),
}


def covering_kind(parts: list[Part]) -> dict[str, Any] | None:
    """Return the fields of the kind that has every row of the answer, and no row that the question rules out."""
    if several := _of_several_names(parts):
        return several
    main = [part for part in parts if part.shown == "both"] or parts[:1]
    if parts[0].screen.compare_with and len(parts) > 1 and parts[-1].screen.compare_with:
        # Of two dates' totals and their positions, the positions are the data.
        main = [part for part in parts if part.shown == "table"] or main
    found = [_covering(part) for part in main]
    same = [{name: value for name, value in one.items() if name != "side"} for one in found if one]
    return found[0] if len(same) == len(found) and all(one == same[0] for one in same) else None


def _of_several_names(parts: list[Part]) -> dict[str, Any] | None:
    """What two holders share is `similar`. Trades in several stocks, or out of one and into another, are `flows`."""
    screen = parts[0].screen
    if any(one.holders.none_of or one.securities.none_of or one.limit or one.not_sectors for one in screen.with_inner):
        return None
    if any(test.value != 0 for one in screen.with_inner for either in (*one.where, *one.having) for test in either):
        return None
    holders, inner = screen.holders.names, screen.holders.all_of
    if len(holders) == len(screen.securities.all_of) == 2 and not (
        _side(screen) or screen.sectors or "history" in families_of(screen)
    ):
        return _fields("similar", screen, node=holders[0], holders=holders[1:])
    into = (
        {"nodes": screen.securities.names} if screen.securities.names else {"sector": next(iter(screen.sectors), None)}
    )
    if (
        holders
        or screen.securities.screens
        or parts[0].about != "holder"
        or not any(into.values())
        or not _side(screen)
    ):
        return None
    if (
        len(inner) == 1
        and (_side(inner[0]), _side(screen)) == ("selling", "buying")
        and inner[0].period in (screen.period, screen.period or inner[0].period)
    ):
        return _fields("flows", screen, out_of=inner[0].securities.names or inner[0].sectors, **into)
    return (
        _fields("flows", screen, side=_side(screen), **into)
        if parts[1:] and len(inner) == len(screen.securities.names) > 1
        else None
    )


def _side(screen: Screen) -> str | None:
    tests = [one for either in (*screen.where, *screen.having) for one in either]
    net = ("buying" if one.op == ">" else "selling" for one in tests if one.measure == "net_usd")
    return next((_SIDES[one.measure] for one in tests if one.measure in _SIDES), None) or next(net, None)


def _covering(part: Part) -> dict[str, Any] | None:
    screen = part.screen
    tests = [one for either in (*screen.where, *screen.having) for one in either]
    holders, securities, flags = screen.holders.names, screen.securities.names, {one.measure for one in tests}
    if (
        screen.inner
        or screen.holders.none_of
        or screen.securities.none_of
        or screen.not_sectors
        or len(screen.sectors) > 1
    ):
        return None
    pair = len(holders) == len(securities) == 1
    of_the_book = part.about == "book" and not screen.compare_with and "turnover" not in screen.measures
    usual = screen.order_by in _USUAL_ORDERS and (not screen.ascending or screen.order_by in ("quarter", "net_usd"))
    if any(one.value != 0 for one in tests) or screen.limit_per or not (usual or pair or of_the_book):
        return None
    families = {
        MEASURES[name].family for name in [*flags, screen.row_measures[0], *(it[0].measure for it in part.whether)]
    }
    trades, series = (
        "trade" in families or bool(screen.compare_with),
        part.about == "quarter" or ("quarter" in screen.group_by and pair),
    )
    ranged = bool(
        screen.period_start
        or screen.period_end
        or (screen.compare_with and next_quarter(screen.compare_with) != screen.period)
    )
    side = _side(screen)
    watched = {"holders": holders or None}
    if series or (pair and (ranged or "history" in families)):
        if len(holders) > 1 or len(securities) > 1 or screen.sectors or not (holders or securities):
            return None
        return _fields("history", screen, node=(holders or securities)[0], target=securities[0] if pair else None)
    if families - {"stake", "trade"} and not of_the_book:
        return None
    if len(securities) == 1 and not screen.sectors:
        return _fields("rotation" if trades else "holders", screen, node=securities[0], **watched)
    if len(holders) == 1 and not (securities or screen.sectors) and part.about != "sector":
        return _fields("changes" if trades else "holdings", screen, node=holders[0])
    if flags & {"new", "exited", "openings", "closings", "unchanged", "puts", "calls", "principal"}:
        return None
    scope = {"nodes": securities} if securities else {"sector": next(iter(screen.sectors), "all")}
    if trades and (screen.group_by == ["holder"] or (holders and screen.sectors)):
        return _fields("flows", screen, side=side, **scope, **watched)
    if (
        screen.group_by in (["stock"], ["sector"], ["industry"])
        and not securities
        and screen.order_by not in ("value_usd", "shares")
    ):
        by = "sector" if screen.group_by != ["stock"] else None
        if by and screen.order_by == "net_usd" and screen.measures[1:2] != ["traded_usd"]:
            side = "selling" if screen.ascending else "buying"
        return _fields("crowding", screen, by=by, sector=next(iter(screen.sectors), None), side=side, **watched)
    return None


def _fields(kind: Kind, screen: Screen, **fields: Any) -> dict[str, Any]:
    start = screen.period_start or (
        screen.compare_with and (screen.compare_with if kind == "history" else next_quarter(screen.compare_with))
    )
    last = screen.period or screen.period_end
    one = start == last or (screen.period and not start) or "period_start" not in FIELDS[kind]
    dates = {"period": last} if one else {"period_start": start, "period_end": last}
    given = {"kind": kind, **fields, **dates, "limit": screen.limit}
    return {name: value for name, value in given.items() if value and name in {"kind", *FIELDS[kind]}}


def given_tags(request: QueryRequest, node_role: str, latest: When) -> list[Tag]:
    """Return the fields that come with a question as the words that would have said them."""
    names: list[tuple[str, Sequence[str | None]]] = [
        (node_role, [request.node]),
        ("security", [request.target] if request.kind in (None, "history") else []),
        ("security", request.nodes or []),
        ("sector", [request.sector] if (request.sector or "all").lower() != "all" else []),
    ]
    tags = [implied(role, "or", tuple(own)) for role, own in names if any(own)]
    if request.period or request.period_start or request.period_end:
        first, last = request.period or request.period_start, request.period or request.period_end or latest.last
        tags.append(implied("date", value=When(first, last)))
    return tags


def kind_tags(request: QueryRequest) -> list[Tag]:
    """Return the words for what a kind asks, to stand in for a question that says nothing more."""
    tags = list(_OF_THE_KIND.get(request.kind or "screen", ()))
    if request.side:
        tags = [
            tag.but(sense="buy" if request.side == "buying" else "sell") if tag.is_("act", "agent") else tag
            for tag in tags
        ]
    return tags + ([implied("sectors", "sector")] if request.by == "sector" else [])
