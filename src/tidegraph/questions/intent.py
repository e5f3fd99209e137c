"""Reads the kind of query, and the part that each name plays in it, from a question's wording."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tidegraph.questions import cues
from tidegraph.questions.named_nodes import NamedNode
from tidegraph.schema.queries import Focus, Side
from tidegraph.schema.query_data import Kind
from tidegraph.text.number_words import NUMBER_WORDS

Span = Literal["none", "quarter", "two quarters", "range"]


_NUMBER = rf"(\d{{1,6}}|{'|'.join(NUMBER_WORDS)})"


@dataclass(frozen=True)
class Intent:
    """A query as a question words it. Unless it is `sure`, another kind of search would answer better."""

    kind: Kind | None
    sure: bool
    fields: dict[str, Any] = field(default_factory=dict)
    premise: Side | None = None
    """The direction of trading that the question takes for granted or asks about."""
    assumes: bool = False
    """It claims, or asks whether, the trading went that way; "Who sold?" does neither."""
    why: bool = False
    topical: bool = False
    """It also asks about the company's own affairs, which its filings' text may speak of."""
    asides: Sequence[str] = ()
    focus: Focus | None = None


@dataclass(frozen=True)
class _Question:
    text: str
    holders: list[str]
    securities: list[str]
    names: list[str]
    sectors: list[str]
    baskets: list[str]
    """The securities and the sectors, in the order asked."""
    span: Span
    asides: list[str]
    """Names that say what the question is concerned with, and are no part of the query."""

    def has(self, *patterns: re.Pattern[str]) -> bool:
        return any(cue.search(self.text) for cue in patterns)

    @property
    def trading(self) -> bool:
        return self.has(cues.SELLING, cues.BUYING, cues.TRADING)

    @property
    def switch(self) -> tuple[str, str] | None:
        """What is sold and what is bought, in "Who moved out of Apple and into energy?"."""
        if len(self.baskets) != 2 or not self.has(cues.SWITCH, cues.SWITCH_REVERSED):
            return None
        first, second = self.baskets
        return (first, second) if self.has(cues.SWITCH) else (second, first)


def read_intent(text: str, mentions: Sequence[NamedNode], span: Span = "none", kind: Kind | None = None) -> Intent:
    """Read `text`, whose dates are blanked. A given `kind` is kept, and only its fields are looked for."""
    question = _parse(text, mentions, span)
    stated = kind or _structural_kind(question) or _ownership_kind(question)
    chosen = stated or _nearest_kind(question)
    selling, buying = question.has(cues.SELLING), question.has(cues.BUYING)
    premise: Side | None = None if selling == buying else "selling" if selling else "buying"
    fields = _fields(chosen, question, premise) if chosen else {}
    given = {name: value for name, value in fields.items() if value}
    why = question.has(cues.WHY)
    assumes = why or not question.has(cues.WHICH_HOLDERS, cues.LISTING)
    topical = question.has(cues.COMPANY_AFFAIRS, cues.SAYING) or bool(question.asides)
    focus = _focus(question, premise)
    return Intent(chosen, stated is not None, given, premise, assumes, why, topical, question.asides, focus)


def _focus(q: _Question, premise: Side | None) -> Focus | None:
    if q.has(cues.PUTS) != q.has(cues.CALLS):
        return "puts" if q.has(cues.PUTS) else "calls"
    if q.has(cues.PUTS, cues.OPTIONS):
        return "options"
    if premise and q.has(cues.ABSTAINED) and q.has(cues.WHICH_HOLDERS):
        return "abstained"
    # "Why are funds exiting Apple?" means selling of any size.
    if premise and q.has(cues.OPENED if premise == "buying" else cues.CLOSED) and not q.has(cues.WHY, cues.IN_PART):
        return "whole"
    return None


def _parse(text: str, mentions: Sequence[NamedNode], span: Span) -> _Question:
    edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(text)]
    between = [re.sub(r"\s+", " ", text[start:end].lower()) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    masks = ["SECTOR" if mention.is_sector else "NAME" for mention in mentions]
    masked = between[0] + "".join(mask + after for mask, after in zip(masks, between[1:], strict=True))
    of_two = any(
        cue.search(masked) for cue in (cues.SWITCH, cues.SWITCH_REVERSED, cues.FROM_TO, cues.PATHS, cues.SIMILAR)
    )
    holders: list[str] = []
    securities: list[str] = []
    asides: list[str] = []
    last = None
    for mention, before, after in zip(mentions, between, between[1:], strict=False):
        possible = mention.roles - {"any"} if mention.roles else frozenset({"holder", "security"})
        if mention.is_sector or not possible or mention.text in (*holders, *securities):
            continue
        # "S&P 500" is an index, whichever firm's name starts the same way.
        if (index := cues.INDEX.match(text, mention.start)) and index.end() > mention.end:
            continue
        listed = last is not None and cues.AND.fullmatch(before) and not before.endswith("s ")
        if len(possible) == 1:
            last = holders if "holder" in possible else securities
        elif last is None or not listed:
            last = securities if _is_security(before, after, between[0]) else holders
        # China, in "Did funds sell Apple because of China?", is neither a second security nor a holder.
        acts = possible == {"holder"} or cues.SUBJECT_BEFORE.search(before) or cues.HOLDER_AFTER.match(after)
        if securities and not (listed or of_two or (last is holders and acts)):
            last = asides
        last.append(mention.text)
    kept = list({one.text: one for one in mentions if one.text not in asides}.values())
    names = [one.text for one in kept if not one.is_sector]
    sectors = [one.text for one in kept if one.is_sector]
    baskets = [one.text for one in kept if one.is_sector or one.text in securities]
    return _Question(masked, holders, securities, names, sectors, baskets, span, asides)


def _is_security(before: str, after: str, opening: str) -> bool:
    """Berkshire is the holder in "What did Berkshire sell?" and the security in "Who sold Berkshire?"."""
    if cues.SECURITY_AFTER.match(after):
        return True
    if cues.HOLDER_AFTER.match(after) or cues.SIMILAR.search(before + "NAME") or cues.COORDINATION.search(before):
        return False
    # Whoever asks "which funds" has left the holder's part open.
    asks_who = before == opening and cues.WHICH_HOLDERS.search(opening) and not cues.SUBJECT_BEFORE.search(before)
    return bool(asks_who or cues.SECURITY_BEFORE.search(before))


def _structural_kind(q: _Question) -> Kind | None:
    # How two characters of a story are connected is a question for the passages, unless it asks for a path.
    ours = len(q.holders) + len(q.securities) == len(q.names) or q.has(cues.GRAPH_WORDS)
    if ours and len(q.names) > 1 and q.has(cues.PATHS) and not q.trading:
        return "paths"
    if len(q.names) > 1 and q.has(cues.FROM_TO) and q.has(cues.GRAPH_WORDS):
        return "paths"
    if q.has(cues.CENTRAL) and q.has(cues.MARKET, cues.GRAPH_WORDS) and not q.securities:
        return "central"
    if ours and q.names and q.has(cues.NEIGHBORHOOD) and not q.has(cues.COMPANY_AFFAIRS) and not q.trading:
        return "neighborhood"
    if q.has(cues.COORDINATION) and (q.holders or q.has(cues.MARKET, cues.WHICH_HOLDERS) or not q.names):
        return "coordination"
    if q.holders and not q.securities and q.has(cues.SIMILAR) and not (q.trading and not q.has(cues.ALIKE)):
        return "similar"
    return None


def _ownership_kind(q: _Question) -> Kind | None:
    if q.has(cues.GROUPS) or not (
        q.trading or q.has(cues.HOLDING, cues.CROWDED, cues.OVER_TIME, cues.HOW_IT_WENT, cues.MARKET)
    ):
        return None
    if (
        not q.holders
        and not q.has(cues.MARKET)
        and (q.has(cues.COMPANY_AFFAIRS) or (q.names and not q.has(cues.STOCK)))
    ):
        return None
    if q.switch or (len(q.securities) > 1 and q.trading):
        return "flows"
    if q.securities:
        return _security_kind(q)
    if q.sectors:
        about_stocks = q.has(cues.CROWDED, cues.WHICH_STOCKS) and not q.has(cues.WHICH_HOLDERS) and not q.holders
        return "flows" if q.trading and not about_stocks else "crowding"
    if len(q.holders) == 1 and not q.has(cues.BY_SECTOR):
        if q.has(cues.OVER_TIME) or (q.span == "range" and (q.has(cues.HOW_IT_WENT) or not q.trading)):
            return "history"
        return "changes" if q.trading or q.span == "two quarters" else "holdings"
    if q.names and not q.holders:
        return None
    if q.has(cues.WHICH_HOLDERS) and not q.has(cues.CROWDED, cues.BY_SECTOR):
        return "flows" if q.trading else None
    about_the_market = q.holders or q.has(cues.MARKET, cues.BY_SECTOR, cues.IN_THE_MARKET)
    return (
        "crowding"
        if q.has(cues.CROWDED) or (about_the_market and (q.trading or q.has(cues.WHICH_STOCKS, cues.BY_SECTOR)))
        else None
    )


def _security_kind(q: _Question) -> Kind:
    open_ended = q.span in ("none", "range")
    if len(q.holders) < 2 and (q.has(cues.OVER_TIME) or (q.has(cues.HOW_IT_WENT) and open_ended)):
        return "history"
    if len(q.holders) == 1 and open_ended and (q.trading or q.span == "range"):
        return "history"
    return "rotation" if q.trading or q.span == "two quarters" else "holders"


def _nearest_kind(q: _Question) -> Kind | None:
    if q.securities or q.holders:
        return "rotation" if q.securities else "changes"
    if q.names:
        return "paths" if len(q.names) > 1 else "neighborhood"
    return "central" if q.has(cues.CENTRAL) else "coordination" if q.has(cues.GROUPS) else None


def _fields(kind: Kind, q: _Question, premise: Side | None) -> dict[str, Any]:
    holder, security = next(iter(q.holders), None), next(iter(q.securities), None)
    name, sector = next(iter(q.names), None), next(iter(q.sectors), None)
    limit = _number(
        rf"\b(?:top|first|largest|biggest) {_NUMBER}\b|\b{_NUMBER} (?:largest|biggest|top|most|best)\b", q.text
    )
    match kind:
        case "rotation" | "holders":
            return {"node": security or name, "holders": q.holders if security else None, "limit": limit}
        case "holdings" | "changes":
            return {"node": holder or name, "limit": limit}
        case "history":
            return {"node": holder or security or name, "target": security if holder else None}
        case "similar":
            return {"node": holder or name, "holders": q.holders[1:], "limit": limit}
        case "flows" if q.switch:
            sold, bought = q.switch
            into = {"sector": bought} if bought in q.sectors else {"nodes": [bought]}
            return {**into, "out_of": [sold], "holders": q.holders, "limit": limit}
        case "flows":
            scope = {"nodes": q.securities} if q.securities else {"sector": sector or "all"}
            return {**scope, "holders": q.holders, "side": premise, "limit": limit}
        case "crowding":
            by = "sector" if q.has(cues.BY_SECTOR) and not sector else None
            return {"by": by, "sector": sector, "holders": q.holders, "side": premise, "limit": limit}
        case "coordination":
            return {"limit": limit, **({"holders": q.holders} if len(q.holders) > 1 else {"node": holder})}
        case "neighborhood":
            return {"node": name, "hops": min(_number(rf"\b{_NUMBER}[ -](?:hops?|steps?)\b", q.text), 6)}
        case "paths":
            return {"node": name, "target": next(iter(q.names[1:]), None), "top_k": limit}
        case _:
            community = re.search(r"\bcommunity #?([0-9a-f][0-9a-f\-]{5,}|\d+)\b", q.text)
            return {"top_k": limit, "community": community and community[1]}


def _number(pattern: str, text: str) -> int:
    word = next((group for match in re.finditer(pattern, text) for group in match.groups() if group), "0")
    return int(word) if word.isdigit() else NUMBER_WORDS[word]
