"""Reads the kind of query, and the part that each name plays in it, from a question's wording."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tidegraph.queries.mentions import Mention
from tidegraph.schema.queries import Side
from tidegraph.schema.query_data import Kind

Span = Literal["none", "quarter", "range"]


def _cue(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")


# These read a question in lower case, in which each name has become the word NAME and each sector SECTOR.
_SELLING = _cue(
    r"sell\w*|sold|sales?|dump\w*|exit\w*|trim\w*|reduc\w+|cut(?:s|ting)?|unload\w*|offload\w*|divest\w*|liquidat\w+",
    r"ditch\w*|abandon\w*|flee\w*|fled|leav(?:e|es|ing)|left|shed\w*|drop(?:s|ped|ping)?|decreas\w+|lighten\w*|bail\w*",
    r"par(?:ed|ing)|slash\w*|dispos\w+|outflows?|out(?! (?:who|which|what|how))|away from|rid of|bearish|scal\w+ back",
    r"(?:took|tak\w+) profits?|closed?|lower(?:ed|ing)",
)
_BUYING = _cue(
    r"buy\w*|bought|purchas\w+|add(?:s|ed|ing|itions?)?|accumulat\w+|acquir\w+|increas\w+|boost\w*|rais(?:e|ed|ing)",
    r"initiat\w+|enter\w*|inflows?|into|in to|(?:load|pick|scoop|snap|snapp|top|topp)\w* up|pil\w+ in|bullish|open(?:ed)?",
    r"new (?:positions?|stakes?|holdings?|names|stocks|bets|holders)|doubl\w+ down",
)
_TRADING = _cue(
    r"rotat\w+|trad(?:e|es|ed|ing)|chang\w+|mov(?:e|es|ed|ing)|flow\w*|activity|shift\w*|happen\w*|do(?:ing)? with|rebalanc\w+|reshuffl\w+"
)
_HOLDING = _cue(
    r"hold\w*|held|own(?:s|ed|ers?|ership|ing)?|(?:share|stock)holders?|portfolios?|positions?|books?|stakes?|invest\w*",
    r"bets?|exposure|13f|long|puts|calls|stocks|shares|backers",
)
_MARKET = _cue(
    r"funds?|managers?|institution\w*|investors?|filers?|(?:share|stock)?holders?|owners?|buyers?|sellers?|firms|money|whales|everyone|anyone|13fs?"
)
_STOCK = _cue(
    r"who|who['’]?s|stock|shares|stakes?|positions?|ownership|rotat\w+|selling|buying|sold|bought|(?:in|out)?flows?"
)
_COMPANY_AFFAIRS = _cue(
    r"repurchas\w+|buy\w* ?backs?|bought back|revenues?|net sales|risks?|products?|10-?[kq]s?|8-?k|earnings|employees|patents?|suppl\w+|customers?|outstanding"
)
_GROUPS = _cue(r"groups?|communit\w+|clusters?|camps?|tribes?|themes?|(?:move|moves|moving|moved) together")
_PATHS = _cue(r"connect\w*|link\w*|paths?|routes?|chains?|relat(?:ed|es?|ion\w*)|degrees of separation|tied|ties")
_NEIGHBORHOOD = _cue(r"neighbou?r\w*|hops?|around NAME|network|(?:sub)?graph|connect\w+|linked|links|surround\w*")
_GRAPH_WORDS = _cue(r"paths?|neighbou?rhood|hops?|subgraph|page ?rank|central(?:ity)? nodes?|centrality")
_CENTRAL = _cue(
    r"central\w*|page ?rank|influential|hubs?|(?:best|most|well)[ -]connected|most important (?:managers?|funds?|institutions?|investors?|nodes?)"
)
_COORDINATION = _cue(
    r"coordinat\w+|co-ordinat\w+|collu\w+|in (?:concert|tandem|sync|unison|step|cahoots)|lock-?step|herd\w*|wolf ?packs?",
    r"(?:same|identical|matching|correlated|parallel|synchroni[sz]ed) (?:trad\w+|moves|buying|selling|bets)|trading rings?",
    r"(?:trad\w+|act\w*|buy\w*|bought|sell\w*|sold|work\w*) (?:\w+ ){0,4}(?:together|alike|at the same time)",
    r"(?:cop\w+|follow\w*|mirror\w*) (?:each other|one another)",
)
_SIMILAR = _cue(
    r"similar\w*|overlap\w*|resembl\w+|(?:like|alike) NAME|same \w+ as|closest|nearest|peers?|in common|comparable",
    r"mirror\w*|cop(?:y|ies|ying|ycats?)|clon\w+|look-?alikes?|alike|akin|compare\w*|shares? (?:\w+ ){1,3}with|match\w*",
)
_OVER_TIME = _cue(
    r"histor\w+|over (?:time|the (?:years|quarters))|trend\w*|timeline|trajectory|evol\w+|track\w*|ever",
    r"(?:each|every|by|per|over|to|on)[ -]quarter|quarterly|across (?:the )?quarters|when (?:did|was)|since when|how long",
)
_HOW_IT_WENT = re.compile(
    r"\bhow (?:has|have|had|did|is)\b.*\b(?:mov|chang|grow|grew|shr[iu]nk|develop|var|shift|gone)"
)
_CROWDED = _cue(
    r"crowd\w*|popular\w*|widely|commonly|consensus|favou?rites?|hottest",
    r"(?:most|top|biggest|largest)[ -](?:\w+[ -])?(?:bought|sold|held|owned|buys|sells|sales|purchases|holdings|traded|dumped)",
    r"most (?:\w+ )?(?:buyers|sellers|holders|owners|buying|selling)",
)
_WHICH_STOCKS = _cue(
    r"(?:which|what) (?:\w+ ){0,2}(?:stocks?|securit\w+|names|compan\w+|tickers|equities) (?!funds)|what (?:are|is|did|do|were|have)"
)
_WHICH_HOLDERS = _cue(
    r"who|(?:which|what) (?:\w+ )?(?:funds?|managers?|institutions?|investors?|firms)|(?:biggest|largest|top) (?:net )?(?:buyers|sellers)"
)
_LISTING = _cue(r"list|show|name|give|how (?:many|much)|buyers|sellers")
_BY_SECTOR = _cue(r"sectors?|industr(?:y|ies)")
_SAYING = _cue(r"says?|said|mention\w*|disclos\w+|warn\w*|because|due to|related to|worr\w+|concern\w*")
_SWITCH = re.compile(
    r"\b(?:out of|from|sold|sell\w*|dump\w*|exit\w*|trim\w*|cut|swap\w*) (?:\w+ ){0,2}?(?:NAME|SECTOR)\b.*"
    r"\b(?:into|to|for|buy\w*|bought|add\w*) (?:\w+ ){0,2}?(?:NAME|SECTOR)\b"
)
_SWITCH_REVERSED = re.compile(
    r"\b(?:into|buy\w*|bought) (?:\w+ )?(?:NAME|SECTOR)\b.*\b(?:out of|from|sold|sell\w*) (?:\w+ )?(?:NAME|SECTOR)\b"
)
_WHY = _cue(r"why|reasons?|explain\w*|caus\w+|behind|driv\w+|drove|motiv\w+|prompt\w*|how come")
_HOLDER_AFTER = re.compile(
    r"(?:['’]s?)? (?:\w+ )?(?:portfolio|holdings|book|positions?|trades|13f|buys|sells|moves|bets|stakes? in)\b"
)
_SECURITY_AFTER = re.compile(
    r"(?:['’]s?)? (?:\w+ )?(?:(?:share|stock)?holders|owners\w*|investors|buyers|sellers|stock\b|being|rotation)| shares| (?:position|stake)\b(?! in)"
)
_SECURITY_BEFORE = re.compile(
    r"\b(?:sell\w*|sold|buy\w*|bought|holds?|holding|held|own\w*|dump\w*|exit\w*|trim\w*|add\w*(?: to)?|accumulat\w+|trad\w+"
    r"|into|in|out of|away from|up on|with|(?:\w*holders|owners\w*|buyers|sellers|shares|sales?|selling|buying) of) $"
)
_NUMBER = r"(\d{1,6}|one|two|three|four|five|six|seven|eight|nine|ten)"
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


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

    def has(self, *cues: re.Pattern[str]) -> bool:
        return any(cue.search(self.text) for cue in cues)

    @property
    def trading(self) -> bool:
        return self.has(_SELLING, _BUYING, _TRADING)

    @property
    def switch(self) -> tuple[str, str] | None:
        """What is sold and what is bought, in "Who moved out of Apple and into energy?"."""
        if len(self.baskets) != 2 or not self.has(_SWITCH, _SWITCH_REVERSED):
            return None
        first, second = self.baskets
        return (first, second) if self.has(_SWITCH) else (second, first)


def read_intent(text: str, mentions: Sequence[Mention], span: Span = "none", kind: Kind | None = None) -> Intent:
    """Read `text`, whose dates are blanked. A given `kind` is kept, and only its fields are looked for."""
    question = _parse(text, mentions, span)
    stated = kind or _structural_kind(question) or _ownership_kind(question)
    chosen = stated or _nearest_kind(question)
    selling, buying = question.has(_SELLING), question.has(_BUYING)
    premise: Side | None = None if selling == buying else "selling" if selling else "buying"
    fields = _fields(chosen, question, premise) if chosen else {}
    given = {name: value for name, value in fields.items() if value}
    why = question.has(_WHY)
    assumes = why or not question.has(_WHICH_HOLDERS, _LISTING)
    return Intent(chosen, stated is not None, given, premise, assumes, why, question.has(_COMPANY_AFFAIRS, _SAYING))


def _parse(text: str, mentions: Sequence[Mention], span: Span) -> _Question:
    edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(text)]
    between = [re.sub(r"\s+", " ", text[start:end].lower()) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    holders: list[str] = []
    securities: list[str] = []
    masked, last = between[0], None
    for mention, before, after in zip(mentions, between, between[1:], strict=False):
        masked += ("SECTOR" if mention.is_sector else "NAME") + after
        possible = mention.roles - {"any"} if mention.roles else frozenset({"holder", "security"})
        if mention.is_sector or not possible:
            continue
        if len(possible) == 1:
            last = holders if "holder" in possible else securities
        elif last is None or not re.fullmatch(r",? ?(?:and|or|&)? ?", before):
            last = securities if _is_security(before, after) else holders
        last.append(mention.text)
    names = [one.text for one in mentions if not one.is_sector]
    sectors = [one.text for one in mentions if one.is_sector]
    baskets = [one.text for one in mentions if one.is_sector or one.text in securities]
    return _Question(masked, holders, securities, names, sectors, baskets, span)


def _is_security(before: str, after: str) -> bool:
    """Berkshire is the holder in "What did Berkshire sell?" and the security in "Who sold Berkshire?"."""
    if _SECURITY_AFTER.match(after):
        return True
    if _HOLDER_AFTER.match(after) or _SIMILAR.search(before + "NAME"):
        return False
    return bool(_SECURITY_BEFORE.search(before))


def _structural_kind(q: _Question) -> Kind | None:
    # How two characters of a story are connected is a question for the passages, unless it asks for a path.
    ours = len(q.holders) + len(q.securities) == len(q.names) or q.has(_GRAPH_WORDS)
    if ours and len(q.names) > 1 and q.has(_PATHS) and not q.trading:
        return "paths"
    if q.has(_CENTRAL) and q.has(_MARKET, _GRAPH_WORDS):
        return "central"
    if ours and q.names and q.has(_NEIGHBORHOOD) and not q.has(_COMPANY_AFFAIRS) and not q.trading:
        return "neighborhood"
    if q.has(_COORDINATION) and (q.holders or q.has(_MARKET, _WHICH_HOLDERS) or not q.names):
        return "coordination"
    if q.holders and not q.securities and q.has(_SIMILAR) and not (q.trading and len(q.holders) == 1):
        return "similar"
    return None


def _ownership_kind(q: _Question) -> Kind | None:
    if q.has(_GROUPS) or not (q.trading or q.has(_HOLDING, _CROWDED, _OVER_TIME, _HOW_IT_WENT, _MARKET)):
        return None
    if not q.holders and not q.has(_MARKET) and (q.has(_COMPANY_AFFAIRS) or (q.names and not q.has(_STOCK))):
        return None
    if q.switch or (len(q.securities) > 1 and q.trading):
        return "flows"
    if q.securities:
        return _security_kind(q)
    if q.sectors:
        about_stocks = q.has(_CROWDED, _WHICH_STOCKS) and not q.has(_WHICH_HOLDERS) and not q.holders
        return "flows" if q.trading and not about_stocks else "crowding"
    if len(q.holders) == 1 and not q.has(_BY_SECTOR):
        if q.has(_OVER_TIME) or (q.span == "range" and (q.has(_HOW_IT_WENT) or not q.trading)):
            return "history"
        return "changes" if q.trading else "holdings"
    if q.names and not q.holders:
        return None
    if q.has(_WHICH_HOLDERS) and not q.has(_CROWDED, _BY_SECTOR):
        return "flows" if q.trading else None
    about_the_market = q.holders or q.has(_MARKET, _BY_SECTOR) or re.search(r"\bstocks\b", q.text)
    return "crowding" if q.has(_CROWDED) or (about_the_market and (q.trading or q.has(_WHICH_STOCKS))) else None


def _security_kind(q: _Question) -> Kind:
    if len(q.holders) < 2 and (q.has(_OVER_TIME) or (q.has(_HOW_IT_WENT) and q.span != "quarter")):
        return "history"
    if len(q.holders) == 1 and q.span != "quarter" and (q.trading or q.span == "range"):
        return "history"
    return "rotation" if q.trading else "holders"


def _nearest_kind(q: _Question) -> Kind | None:
    if q.securities or q.holders:
        return "rotation" if q.securities else "changes"
    if q.names:
        return "paths" if len(q.names) > 1 else "neighborhood"
    return "central" if q.has(_CENTRAL) else "coordination" if q.has(_GROUPS) else None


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
            by = "sector" if q.has(_BY_SECTOR) and not sector else None
            return {"by": by, "sector": sector, "holders": q.holders, "side": premise, "limit": limit}
        case "coordination":
            return {"limit": limit}
        case "neighborhood":
            return {"node": name, "hops": min(_number(rf"\b{_NUMBER}[ -](?:hops?|steps?)\b", q.text), 6)}
        case "paths":
            return {"node": name, "target": next(iter(q.names[1:]), None), "top_k": limit}
        case "central":
            community = re.search(r"\bcommunity ([0-9a-f][0-9a-f\-]{5,})\b", q.text)
            return {"top_k": limit, "community": community and community[1]}


def _number(pattern: str, text: str) -> int:
    word = next((group for match in re.finditer(pattern, text) for group in match.groups() if group), "0")
    return int(word) if word.isdigit() else _NUMBER_WORDS.index(word) + 1
