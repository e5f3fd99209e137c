"""Finds the stretches of a question that name nodes. "Out" and "are" are words here, not tickers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tidegraph.queries.known_names import shipped_names
from tidegraph.queries.name_matching import SHARE_CLASS, Fit, Role, fit, roles, search_terms
from tidegraph.queries.sectors import SECTOR_WORDS
from tidegraph.questions.cues import is_cue
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.text.names import name_words
from tidegraph.text.terms import STOP_WORDS

_ASKING_WORDS = """
    13d 13f 13fs 13g accumulate accumulated accumulating across acquired action active activity add added adding adds
    ai among amount anybody anyone anything around asset assets away back based bet bets betting big bigger biggest
    book books bought buy buyer buyers buying buys call calls capital central ceo change changed changes changing cik
    class close closed common communities community companies company compare compared connect connected coordinated
    coordinating coordination count crowded currently current cusip cut cutting data date day describe display dollar
    dollars down dump dumped dumping edgar end entered equities equity etf etfs even ever every everyone exit exited
    exiting exits explain exposure fast favorite favourite few filed filer filers filing filings find firm firms first
    flow flows fund funds general get give go going good got graph group groups grow growth happened happening heavily
    hedge held help high history hold holder holders holding holdings holds hop hops important increase increased
    increasing index industries industry institution institutional institutions invest invested investing investment
    investments investor investors key kind know large largest last lately latest least leave leaving left less let
    level like link list long look lot lots love low made main major make making manage management manager managers
    many market may might money move moved moves moving must name names near need net network new news next node nodes
    now number one open options overall owned owner owners ownership owns pagerank pair pairs path paths pay peers
    people per percent period play players please popular portfolio portfolios position positions post price purchase
    purchased purchases put puts quarter quarterly quarters rank ranked real really reason reasons recent recently
    reduce reduced reducing report reported right rotate rotated rotating rotation rotations run sale sales say sec
    sector sectors securities security see sell seller sellers selling sells share shareholder shareholders shares
    short show similar since size small smart sold somebody someone stake stakes start still stock stocks summarise
    summarize take tell ten thing things think three ticker time today together top total trade traded trades trading
    trend trim trimmed trimming true two us usd value versus vs want way weight well whales whats whether whos within
    worth year years yet best consensus draw hot longs track chart plot sentiment happen lockstep concert bullish
    bearish popular crowd crowding herd herding overlap peer twin clone clones latest news position smartest whale
"""
VOCABULARY = STOP_WORDS | SECTOR_WORDS | frozenset(_ASKING_WORDS.split())

_TOKEN = re.compile(r"(?<!\w)[a-z_]+:[\w.\-]*\w|\$?\w+(?:(?:[.&/\-]|['’](?![sS]\b))\w+)*")
_WITHIN_A_NAME = re.compile(r"\.?,?\s+(?:&\s+)?|['’][sS]\s+")
_BEFORE_A_NAME = re.compile(
    r"\b(did|does|do|is|has|was|of|in|into|from|to|by|and|like|with|between|around|about|on|hold|holds|held|owns?|owned"
    r"|show|me|list|for|compare|track|are|were|sold|sells?|bought|buys?|\w+ing|\w+ed)\s+$|^\s*$|,\s*$",
    re.IGNORECASE,
)
_LONGEST_NAME = 8
_MOST_TOKENS = 200


@dataclass(frozen=True)
class NamedNode:
    text: str
    start: int
    end: int
    roles: frozenset[Role]
    """Empty for what looks like a name and fits no node."""
    is_sector: bool = False


def question_terms(text: str) -> list[str]:
    """Return the index terms under which the nodes that `text` may name are found."""
    tokens, found = _tokens(text), []
    for n, token in enumerate(tokens):
        if _may_open_a_name(text, tokens, n):
            pair = text[token.start() : tokens[min(n + 1, len(tokens) - 1)].end()]
            found += [*search_terms(token[0]), *search_terms(token[0] + "s"), *search_terms(pair)]
    return [term for term in dict.fromkeys(found) if term]


def question_keys(text: str) -> list[str]:
    """Return the words that may be a CIK, a CUSIP, a node id or `kind:key`."""
    return [token[0] for token in _tokens(text) if _is_code(token[0])]


def find_mentions(text: str, nodes: Sequence[NodeRow]) -> list[NamedNode]:
    """Return, in order, the longest stretches that fit `nodes`, and what is written like a name but fits none."""
    tokens, n = _tokens(text), 0
    sure: list[NamedNode] = []
    doubtful: list[NamedNode] = []
    while n < len(tokens):
        mention, length = _mention_at(text, tokens, n, nodes) if _may_open_a_name(text, tokens, n) else (None, 1)
        if mention:
            if mention.roles and (share_class := SHARE_CLASS.match(text, mention.end)):
                mention = replace(mention, text=text[mention.start : share_class.end()], end=share_class.end())
                length += 2
            plain = length == 1 and _is_plain(tokens[n][0]) and not mention.text.startswith("$")
            (doubtful if plain or not (mention.roles or _stands_out(text, tokens[n])) else sure).append(mention)
        n += length
    # In "Who sold OUT of Apple?" the capitals are emphasis; in "Who sold ARE?" they are the ticker.
    return sure or [mention for mention in doubtful if mention.roles] or doubtful[-1:]


def with_sectors(mentions: Sequence[NamedNode], sectors: Sequence[re.Match[str]]) -> list[NamedNode]:
    """Add the sectors that a question names. "Energy" is a sector, unless it is part of "Energy Transfer"."""
    kept = list(mentions)
    for match in sectors:
        crossed = [one for one in kept if one.start < match.end() and match.start() < one.end]
        if all(len(one.text) <= len(match[0]) for one in crossed):
            kept = [one for one in kept if one not in crossed]
            kept.append(NamedNode(match[0], match.start(), match.end(), frozenset(), is_sector=True))
    return sorted(kept, key=lambda one: one.start)


def _mention_at(
    text: str, tokens: list[re.Match[str]], n: int, nodes: Sequence[NodeRow]
) -> tuple[NamedNode | None, int]:
    first = tokens[n]
    in_place = bool(_BEFORE_A_NAME.search(text[max(0, first.start() - 30) : first.start()]))
    in_place = in_place or bool(re.match(r"['’]s\b", text[first.end() :]))
    nearby = [node for node in nodes if _may_fit(first[0], node)]
    for length in range(_joined(text, tokens, n), 0, -1):
        last = tokens[n + length - 1]
        if length > 1 and _is_plain(last[0]) and not _stands_out(text, last):
            continue
        spellings = [text[first.start() : last.end()]]
        if re.match(r"['’]s\b", text[last.end() :]):
            # Moody's is a name, and Berkshire's is not.
            owned = text[first.start() : last.end() + 2]
            whole = [bool(_roles(spelling, nearby, Fit.WHOLE_NAME)) for spelling in (spellings[0], owned)]
            spellings.insert(0 if whole == [False, True] else 1, owned)
        marked = _stands_out(text, first) or length > 1
        # In a whole market, nearly any word opens some company's name.
        floor = Fit.SOME_WORDS if marked else Fit.LOWER_CASE_TICKER if in_place else Fit.WHOLE_NAME
        if length == 1 and _is_plain(first[0]):
            floor = Fit.WHOLE_NAME
        for spelling in spellings:
            known = [] if _is_plain(spelling) else [one for one in shipped_names(spelling) if not one.is_ticker]
            found = frozenset[Role](role for one in known for role in (one.role or "any", "any"))
            if found := found | _roles(spelling, nearby, floor):
                return NamedNode(spelling, first.start(), first.start() + len(spelling), found), length
    if _is_plain(first[0]) or not (in_place or _stands_out(text, first)):
        return None, 1
    length = 1
    while (
        _stands_out(text, first)
        and length < _joined(text, tokens, n)
        and _stands_out(text, after := tokens[n + length])
        and not _is_plain(after[0])
    ):
        length += 1
    end = tokens[n + length - 1].end()
    return NamedNode(text[first.start() : end], first.start(), end, frozenset()), length


def _roles(spelling: str, nodes: Sequence[NodeRow], floor: Fit) -> frozenset[Role]:
    fits = [(Fit.KEY if spelling in (node.handle, str(node.node_id)) else fit(spelling, node), node) for node in nodes]
    # A document's entity called AAPL does not hide the security.
    best = max((found for found, node in fits if len(roles(node)) > 1), default=Fit.NONE)
    floor = max(floor, min(best, Fit.FIRST_WORDS))
    return frozenset(role for found, node in fits if found >= floor for role in roles(node))


def _may_fit(word: str, node: NodeRow) -> bool:
    opening = "".join(name_words(word))[:2]
    spelled = (part for name in (*node.names, *node.tickers) for part in name_words(name))
    return _is_code(word) or any(part.startswith(opening) for part in spelled)


def _tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))[:_MOST_TOKENS]


def _joined(text: str, tokens: list[re.Match[str]], n: int) -> int:
    """Return how many tokens from `n` on have nothing between them that would end a name."""
    length = 1
    while length < _LONGEST_NAME and n + length < len(tokens):
        if not _WITHIN_A_NAME.fullmatch(text, tokens[n + length - 1].end(), tokens[n + length].start()):
            break
        length += 1
    return length


def _may_open_a_name(text: str, tokens: list[re.Match[str]], n: int) -> bool:
    word = tokens[n][0]
    if not _is_plain(word) or word.startswith("$"):
        return True
    if _stands_out(text, tokens[n]):
        return word != "I"
    # "first eagle", "bank of america"
    following = [token[0] for token in tokens[n + 1 : n + 3] if token[0].lower() != "of"][:1]
    return word.lower() not in STOP_WORDS and any(not _is_plain(other) for other in following)


def _is_plain(word: str) -> bool:
    """Is this a word of the question itself, or a small number, rather than part of a name?"""
    if re.fullmatch(r"\$[0-9][\w.]*|[0-9]{1,3}|(?:10|8)-?[KQkq]s?|13[FDGfdg]\S*", word):
        return True
    bare = re.sub(r"n['’]t$|['’](?:re|ve|ll|d|m)$", "", word.lstrip("$").lower())
    return (word.islower() and is_cue(word)) or all(part in VOCABULARY for part in re.split("[-/]", bare))


def _is_code(word: str) -> bool:
    return ":" in word or (len(word) > 3 and any(map(str.isdigit, word)))


def _stands_out(text: str, token: re.Match[str]) -> bool:
    """Do its capitals or digits mark this word as a name? At the start of a sentence, or among capitals, they don't."""
    word = token[0]
    if _is_code(word) or word.startswith("$"):
        return True
    if text.isupper() or word.islower() or word.isdigit():
        return False
    opens_sentence = not text[: token.start()].strip() or text[: token.start()].rstrip()[-1] in ".?!"
    return (word.isupper() and len(word) > 1) or not opens_sentence
