"""Each measure in SQL: for one position, and for a row that groups positions. Null is unknown.

`s` is a position's sums of edges, `k` its holder's books, `a` its corporate actions, `c` the shape of the whole book,
`t` the book's trades and `h` the holder's books of every quarter. `{name}` stands for another expression.
"""

import re
from collections.abc import Collection
from uuid import UUID

from tidegraph.schema.measures import MEASURES
from tidegraph.store.ownership.screens.scope import Scope

# After a split, fractions of a share are paid out, so less than this is no share.
_NONE = 0.5

_OF_POSITION = {
    "shares": "CASE WHEN k.has_now THEN coalesce(s.shares, 0) END",
    "shares_as_filed": "CASE WHEN k.has_now THEN coalesce(s.filed, 0) END",
    "value_usd": "CASE WHEN s.lines > 0 THEN s.value WHEN k.has_now THEN 0 END",
    "puts": "CASE WHEN k.has_now THEN coalesce(s.puts, 0) END",
    "calls": "CASE WHEN k.has_now THEN coalesce(s.calls, 0) END",
    "options_usd": "CASE WHEN k.has_now THEN coalesce(s.options, 0) END",
    "puts_usd": "{options_usd} * coalesce({puts} / nullif({puts} + {calls}, 0), 0)",
    "calls_usd": "{options_usd} - {puts_usd}",
    "principal": "CASE WHEN k.has_now THEN coalesce(s.principal, 0) END",
    "reported": "CASE WHEN k.has_now THEN s.lines IS NOT NULL END",
    "held": "{shares} > 0",
    "weight": "{value_usd} / nullif(k.gross, 0)",
    "average_weight": "CASE WHEN {held} THEN {weight} END",
    "average_value_usd": "CASE WHEN {held} THEN {value_usd} END",
    "rank": "s.place",
    "price": "s.value / nullif(s.filed, 0)",
    "holders": "{held}::int",
    "change": """CASE WHEN s.doubts > 0 THEN NULL WHEN k.complete THEN coalesce(s.net, 0) ELSE s.net END""",
    "start": f"CASE WHEN {{shares}} - {{change}} > -{_NONE} THEN {{shares}} - {{change}} END",
    "trade_price": """CASE WHEN {change} > 0 THEN s.bought_value / nullif(s.bought_shares, 0)
                           ELSE s.sold_value / nullif(s.sold_shares, 0) END""",
    "net_usd": "CASE WHEN {change} = 0 THEN 0 ELSE {change} * {trade_price} END",
    "shares_bought": "(abs({change}) + {change}) / 2",
    "shares_sold": "(abs({change}) - {change}) / 2",
    "bought_usd": "CASE WHEN {change} > 0 THEN {net_usd} WHEN {change} <= 0 THEN 0 END",
    "sold_usd": "CASE WHEN {change} < 0 THEN -{net_usd} WHEN {change} >= 0 THEN 0 END",
    "traded_usd": "abs({net_usd})",
    "bought": "{change} > 0",
    "sold": "{change} < 0",
    "traded": "{change} <> 0",
    "new": f"{{bought}} AND {{start}} < {_NONE}",
    "added": f"{{bought}} AND {{start}} >= {_NONE}",
    "trimmed": "{sold} AND {held}",
    "exited": "{sold} AND NOT {held}",
    "unchanged": "{held} AND {change} = 0 AND coalesce(abs(s.adjusted), 0) < 1",
    "openings": "CASE WHEN s.openings > 0 OR k.complete THEN coalesce(s.openings, 0) END",
    "closings": "CASE WHEN s.closings > 0 OR k.complete THEN coalesce(s.closings, 0) END",
    "doubtful": "coalesce(s.doubts, 0) > 0",
    "first_reported": "coalesce(s.listings, 0) > 0",
    "relative_change": f"CASE WHEN {{start}} >= {_NONE} THEN {{change}} / {{start}} END",
    "buyers": "{bought}::int",
    "sellers": "{sold}::int",
    "net_buyers": "{buyers} - {sellers}",
    "shares_before": "CASE WHEN k.has_before THEN coalesce(s.shares_0, 0) END",
    "value_before_usd": "CASE WHEN s.lines_0 > 0 THEN s.value_0 WHEN k.has_before THEN 0 END",
    "value_change_usd": "{value_usd} - {value_before_usd}",
    "puts_before": "CASE WHEN k.has_before THEN coalesce(s.puts_0, 0) END",
    "calls_before": "CASE WHEN k.has_before THEN coalesce(s.calls_0, 0) END",
    "puts_change": "{puts} - {puts_before}",
    "calls_change": "{calls} - {calls_before}",
    "held_before": "{shares_before} > 0",
    "weight_before": "{value_before_usd} / nullif(k.gross_0, 0)",
    "weight_change": "{weight} - {weight_before}",
    "holders_before": "{held_before}::int",
    "holders_change": "{holders} - {holders_before}",
    "split": "coalesce(a.split, false)",
    "reverse_split": "coalesce(a.reverse_split, false)",
    "corporate_action": "a.unit IS NOT NULL",
    "action": "a.text",
    "first_book": "h.first_book",
    "no_trades": "CASE WHEN h.compared > 0 THEN 0 END",
    "streak_is_known": "k.last_compared AND coalesce(s.last_doubts, 0) = 0",
    "books_without": "h.books - {quarters_held}",
    "first_held": "s.first_held",
    "last_held": "s.last_held",
    "held_since": "CASE WHEN k.has_now THEN s.held_since END",
    "quarters_held": "CASE WHEN h.books > 0 THEN coalesce(s.quarters_held, 0) END",
    "held_streak": "CASE WHEN k.has_now THEN coalesce(s.held_streak, 0) END",
    "quarters_bought": "coalesce(nullif(s.quarters_bought, 0), {no_trades})",
    "quarters_sold": "coalesce(nullif(s.quarters_sold, 0), {no_trades})",
    "buying_streak": "CASE WHEN {streak_is_known} THEN coalesce(s.buying_streak, 0) END",
    "selling_streak": "CASE WHEN {streak_is_known} THEN coalesce(s.selling_streak, 0) END",
    "longest_buying_streak": "coalesce(s.longest_buying, {no_trades})",
    "longest_selling_streak": "coalesce(s.longest_selling, {no_trades})",
    "peak_shares": "CASE WHEN h.books > 0 THEN coalesce(s.peak_shares, 0) END",
    "peak_quarter": "s.peak_quarter",
    "peak_value_usd": "CASE WHEN s.books_with > 0 THEN s.peak_value WHEN h.books > 0 THEN 0 END",
    "peak_weight": "CASE WHEN s.books_with > 0 THEN s.peak_weight WHEN h.books > 0 THEN 0 END",
    "book_value_usd": "k.value",
    "book_value_before_usd": "k.value_0",
    "book_change_usd": "k.value - k.value_0",
    "book_growth": "k.value / nullif(k.value_0, 0) - 1",
    "book_positions": "k.positions",
    "book_positions_before": "k.positions_0",
    "concentration": "c.squares / nullif(c.gross * c.gross, 0)",
    "top_weight": "c.top1 / nullif(k.gross, 0)",
    "top5_weight": "c.top5 / nullif(k.gross, 0)",
    "top10_weight": "c.top10 / nullif(k.gross, 0)",
    "turnover": "CASE WHEN k.complete THEN coalesce(t.traded, 0) / nullif(k.gross + k.gross_0, 0) END",
}
# Over several quarters: the trades if all are known; across a missing book, the difference of the two ends; and where
# the holder's books begin or end inside the period, the trades that are known, if there are any.
_OVER_QUARTERS = {
    "change": """CASE WHEN s.doubts > 0 THEN NULL
        WHEN k.complete THEN round(coalesce(s.net, 0)::numeric, 4)::float8
        WHEN k.has_now AND k.has_before AND NOT k.incomparable THEN
            CASE WHEN a.other IS NOT true AND s.suspects IS NULL AND s.suspects_0 IS NULL
                 THEN round(({shares} - {shares_before})::numeric, 4)::float8 END
        ELSE nullif(round(s.net::numeric, 4), 0)::float8 END""",
    # A merger late in the period takes shares away that were there to trade.
    "start": f"""CASE WHEN {{change}} IS NOT NULL THEN greatest({_OF_POSITION["start"]}, {{shares_before}}) END""",
    "trade_price": f"""coalesce({_OF_POSITION["trade_price"]}, s.value / nullif(s.shares, 0),
                                s.value_0 / nullif(s.shares_0, 0))""",
}
_HOLDERS_WHO = {"holders": "{held}", "buyers": "{bought}", "sellers": "{sold}", "holders_before": "{held_before}"}
_COUNTS_OF_HOLDERS = {*_HOLDERS_WHO, "net_buyers", "holders_change"}
_OF_ROW = {
    "average_weight": "avg({average_weight})",
    "average_value_usd": "avg({average_value_usd})",
    "rank": "min({rank})",
    "first_book": "min({first_book})",
    "first_held": "min({first_held})",
    "held_since": "min({held_since})",
    "peak_quarter": "(array_agg({peak_quarter} ORDER BY {peak_shares} DESC NULLS LAST, {peak_quarter}))[1]",
    "action": "string_agg(DISTINCT {action}, '; ')",
}
_REFERENCE = re.compile(r"\{(\w+)\}")


class Expressions:
    def __init__(self, groups: Collection[str], scope: Scope) -> None:
        self._position = _OF_POSITION | (_OVER_QUARTERS if scope.is_netted else {})
        self._of_one_holder, by_security = "holder" in groups, "security" in groups or "stock" in groups
        self._of_one_security = by_security or scope.is_of_one_unit
        self._main_unit = scope.main_unit
        self._may_be_empty = not groups
        self.rows_are_positions = self._of_one_holder and by_security

    def of_position(self, measure: str) -> str:
        return self._expand(f"{{{measure}}}" + ("::int" if MEASURES[measure].unit == "flag" else ""))

    def of_row(self, measure: str) -> str:
        if self.rows_are_positions:
            return self.of_position(measure)
        sql, about = self._expand(self._grouped(measure)), MEASURES[measure]
        if self._may_be_empty and (about.adds_up or measure in _COUNTS_OF_HOLDERS):
            return f"CASE WHEN count(*) = 0 THEN 0 ELSE {sql} END"
        return sql

    def _grouped(self, measure: str) -> str:
        about, own = MEASURES[measure], f"{{{measure}}}"
        match measure:
            case "weight" | "weight_before":
                value, suffix = ("{value_usd}", "") if measure == "weight" else ("{value_before_usd}", "_0")
                return f"sum({value}) / nullif(max(k.{'' if self._of_one_holder else 'all_'}gross{suffix}), 0)"
            case "weight_change":
                return f"{self._grouped('weight')} - {self._grouped('weight_before')}"
            case "net_buyers":
                return f"{self._grouped('buyers')} - {self._grouped('sellers')}"
            case "holders_change":
                now, before = "CASE WHEN k.has_before THEN {held} END", "CASE WHEN k.has_now THEN {held_before} END"
                return f"{self._holders_who(now)} - {self._holders_who(before)}"
            case "relative_change":
                start = f"nullif(greatest(sum({{start}}), {_NONE}), {_NONE})"
                ratio = f"sum({{change}}) FILTER (WHERE {{start}} IS NOT NULL) / {start}"
                return self._if_alike(ratio, "abs({start}) + abs({change})")
            case "price":
                price = "sum(s.value) FILTER (WHERE s.filed > 0) / nullif(sum(s.filed), 0)"
                return self._if_alike(price, "s.filed")
            case _ if measure in _HOLDERS_WHO:
                return self._holders_who(_HOLDERS_WHO[measure])
            case _ if measure in _OF_ROW:
                return _OF_ROW[measure]
            case _ if about.family in ("book", "history"):
                return f"max({own})"
            case _ if about.unit == "shares":
                return self._if_alike(f"sum({own})", own, of_main_unit(own, "s.unit", self._main_unit))
            case _:
                return f"sum({own}{'::int' if about.unit == 'flag' else ''})"

    def _holders_who(self, condition: str) -> str:
        if self._of_one_security:
            return f"sum(({condition})::int)"
        if self._of_one_holder:
            return f"bool_or({condition})::int"
        return f"CASE WHEN count({condition}) > 0 THEN count(DISTINCT s.holder) FILTER (WHERE {condition}) END"

    def _if_alike(self, total: str, shares: str, otherwise: str = "NULL") -> str:
        """The shares of different securities have no sum."""
        if self._of_one_security:
            return total
        return f"CASE WHEN {at_most_one('s.unit', f'{shares} <> 0')} THEN {total} ELSE {otherwise} END"

    def _expand(self, text: str) -> str:
        return _REFERENCE.sub(lambda match: f"({self._expand(self._position[match[1]])})", text)


def of_main_unit(shares: str, ids: str, main: UUID | None) -> str:
    return f"sum({shares}) FILTER (WHERE {ids} = '{main}'::uuid)" if main else "NULL"


def at_most_one(ids: str, condition: str) -> str:
    """Counting distinct ids would sort them."""
    least, most = (f'{name}({ids}::text COLLATE "C") FILTER (WHERE {condition})' for name in ("min", "max"))
    return f"{least} IS NOT DISTINCT FROM {most}"
