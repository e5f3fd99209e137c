"""Whether two spellings, abbreviated as filers abbreviate them, name one company."""

import html
import re
import unicodedata
from functools import lru_cache

from tidegraph.text.legal_forms import LEGAL_FORMS


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


# With the legal form go the words that filers add to a name or leave off at will.
_IGNORED = {form.upper() for form in LEGAL_FORMS} | _vocabulary(
    "THE OF AND COS COMPANIES DEL DE NEW COM COMMON STOCK SHS CL CLASS ADR ADS SPONSORED HLDG HLDGS HOLDING HOLDINGS "
    "GROUP GRP"
)
# Too common to show that two names are one company's.
_GENERIC = _vocabulary(
    "INTL INTERNATIONAL TECHNOLOGIES TECHNOLOGY THERAPEUTICS PHARMACEUTICALS FINANCIAL FINL CAPITAL ENERGY SYSTEMS "
    "COMMUNICATIONS INDUSTRIES INDS TRUST TR FUND ETF BANCORP GLOBAL ACQUISITION SERVICES RESOURCES PARTNERS "
    "RES NAT NATL NATIONAL NATURAL"
)
_FOREIGN = _vocabulary("CANADIAN CANADA CDN CDA BRITISH AUSTRALIAN AUSTRALIA DEUTSCHE CHINA JAPAN MEXICO BRASIL")
_FUNDS = _vocabulary("ETF ETFS ETN FDS FUNDS ISHARES SPDR PROSHARES")
# Property companies, banks and closed-end funds bear these too.
_TRUSTS = _vocabulary("TR TRUST FD FUND")
_FUND_FAMILY = _FUNDS | _TRUSTS | _vocabulary("SER SERIES")
WARRANT = r"(?i)^\*W|\b(WTS?|WARRANTS?|RTS?|RIGHTS?)\b"
"""What the title of a class says of a warrant or a right."""
# Filers cut names short and space them at will, so names that begin with so many like letters agree.
_SAME_START = 6
# The letters of a shorter word are found, in order, in too many others.
_SHORTEST_ABBREVIATION = 4
# A ticker's later letters often mark a class, and are not in the name.
_TICKER_LETTERS = 3


@lru_cache(maxsize=1 << 18)
def words(name: str) -> tuple[str, ...]:
    """Return the words that tell a company from others, in capitals and without its legal form."""
    plain = unicodedata.normalize("NFKD", html.unescape(name).upper())
    found = re.findall(r"\w+", re.sub(r"/\w+/?$|['.’\u0300-\u036f]", "", plain))
    return tuple(word for word in found if word not in _IGNORED and (len(word) > 1 or word == found[0])) or tuple(found)


def agree(one: str, other: str) -> bool:
    """Whether the names could be one company's. This is lenient: it is there to catch plain contradictions."""
    ours, theirs = words(one), words(other)
    if not ours or not theirs or "".join(ours)[:_SAME_START] == "".join(theirs)[:_SAME_START]:
        return True
    if ours[0] == _initials(other) or theirs[0] == _initials(one):
        return True
    return any(_same_word(a, b) for a in ours for b in theirs if a not in _GENERIC and b not in _GENERIC)


def spells(ticker: str, name: str) -> bool:
    """Whether the ticker reads as short for the name, as BAC does for Bank of America Corp."""
    return _abbreviates(ticker.partition(".")[0][:_TICKER_LETTERS], re.sub(r"^THE\b|\W", "", name.upper()))


def is_fund_family(name: str) -> bool:
    """Whether many unrelated securities may share this name and CUSIP prefix, as the ETFs of one trust do."""
    return not _FUND_FAMILY.isdisjoint(words(name))


def says_funds(name: str) -> bool:
    return not _FUNDS.isdisjoint(words(name))


def says_foreign(name: str) -> bool:
    """Whether the name gives a country abroad, or a legal form that US companies seldom have."""
    return not _FOREIGN.isdisjoint(words(name)) or bool(re.search(r"(?i)\b(?:PLC|LTD|N ?V|S ?A|AG|SE)\b", name))


def says_trust(name: str) -> bool:
    return not _TRUSTS.isdisjoint(words(name))


def _initials(name: str) -> str:
    return "".join(word[0] for word in words(name))


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _SHORTEST_ABBREVIATION and _abbreviates(short, long))


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    return short[:1] == long[:1] and all(letter in letters for letter in short)
