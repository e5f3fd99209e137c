"""A company's press release: its headline, its dateline, and the sentence that follows."""

import re
from collections import Counter
from datetime import date, timedelta

from tidegraph.documents.identity.fiscal import fiscal_year
from tidegraph.documents.identity.identities import Identity
from tidegraph.documents.identity.names import full_name, has_legal_form, is_name, without_form
from tidegraph.documents.identity.openings import DATE, day_of
from tidegraph.documents.identity.periods import named_quarter, named_year

EARNINGS, PRESS = "earnings release", "press release"
# A headline may stand under a logo, a date and whom to call.
_HEADLINE_LINES = 15
# Results are published within this time of the period's end.
_REPORTED_WITHIN = timedelta(days=120)
_WIRE = r"(?i:[(/]\s*(?:business\s?wire|globe\s?newswire|PR\s?Newswire[\w-]*|ACCESS\s?(?:news)?wire|CNW)\s*[)/])"
_DASH = r"(?:\s*(?:--+|[–—])\s*|\s+-\s+)"
_PLACE = r"(?:[A-Z]{3,}|[A-Z][a-z]+,)[\w.,& ]{0,40}?"
# What a dateline ends with: its date, its wire service, or its place.
_DATELINE = re.compile(
    rf"(?P<date>{DATE})\)?(?:{_DASH}?\s*{_WIRE}{_DASH}?|{_DASH})\s*|{_WIRE}{_DASH}(?:(?P<later>{DATE}){_DASH})?|\b{_PLACE}{_DASH}"
)
_TICKER = r"\b(?i:NYSE|Nasdaq)[A-Za-z ]{0,22}:\s*([A-Z]{1,5}(?:\.[A-Z])?)\b"
_LEAD = re.compile(
    r"(?P<name>[^()“”]{2,100}?)(?P<asides>(?:,? ?\([^()]{1,120}\))*)(?:, (?:an?|the|one of) [^()]{1,200}?,)?,? "
    r"(?:today,? (?:announce|report|release|post|issue|declare|provide|said)|(?:announced|reported|released)\b)"
    r"(?P<rest>(?:(?!(?<![A-Z])\. [A-Z“\"•]).){0,400})"
)
_HEADLINE = re.compile(r"(?P<name>.{2,80}?) (?i:reports|announces|posts|delivers|releases) (?P<rest>.*)")
_MARKED = re.compile(rf"(?i:for immediate release|(?:press|news) release|exhibit 99)|{_WIRE}")
_NEWS_AGENCY = re.compile(r"\((?:Reuters|AP|AFP|Bloomberg|Dow Jones)\)")
_BYLINE = re.compile(r"(?:By|Written by|Author:) [A-Z][a-z]+ [A-Z]")
# A dateline that words or a quotation mark lead up to is another's, quoted.
_QUOTED = re.compile(r"(?:\b[a-z]+:|[“\"])\s*(?:[A-Z][\w.]*,? ?){0,4}$")
# The year of the results stands by the period's name. Another is that of a forecast or a comparison.
_REPORTED_YEAR = re.compile(
    r"(?i)(?:\b(?:quarter|year|half|months|fiscal|FY|Q[1-4]|[1-4]Q)(?:[ ,'’-]|of |for )*(?:\d\d){1,2}\b"
    r"|\b\d{4}(?= (?:first|second|third|fourth|Q[1-4]|full|(?:financial )?results|earnings)))"
    r"(?! (?:\w+ )?(?:outlook|guidance|targets?|forecast))"
)
_RESULTS = re.compile(r"\b(?:results|earnings)\b", re.IGNORECASE)
_OF_A_PERIOD = re.compile(r"quarter|\bfiscal|full[ -]year|year[ -]end|half|\b(?:Q[1-4]|[1-4]Q|FY)", re.IGNORECASE)
_WHOLE_YEAR = re.compile(r"full[ -]year|year[ -]end|\b(?:fiscal|FY) ?(?:year )?\d+ (?:financial )?results", re.I)
_NOT_RESULTS = re.compile(r"\b(?:date|timing|call|webcast|will|to (?:report|release|announce)|trial|study)\b", re.I)
_LOOKING_AHEAD = re.compile(r"(?i)(?:;|,|\band\b) (?:\w+s|\w+ed) [^;]*(?:outlook|guidance).*|\bcompared\b.*")
_ENDED = re.compile(rf"\b(?:months?|weeks?|quarter|year|period)\b[^.\d]{{0,25}}?\bended ({DATE})", re.IGNORECASE)
_CALL = re.compile(rf"\b(?:call|webcast)\b[^.]{{0,120}}?\bresults\b[^.]{{0,30}}?({DATE})")


def read_release(lines: list[str], text: str) -> Identity | None:
    """Return what the release that opens with `lines` says of itself, or None if they open none."""
    opening = " ".join(lines)
    if _NEWS_AGENCY.search(opening) or any(map(_BYLINE.match, lines[:_HEADLINE_LINES])):
        return None
    speaker, headline = _headline(lines)
    dateline, lead = _lead(opening)
    if dateline and _QUOTED.search(opening[: dateline.start()]):
        return None
    dated = day_of(dateline[0]) if dateline else None
    if lead and (ticker := re.search(_TICKER, lead["asides"])):
        issuer, symbol = lead["name"], ticker[1]
    elif lead and (_MARKED.search(opening) or _is_same(speaker, lead["name"])):
        issuer, symbol = full_name(lead["name"], text), _own_ticker(lead["name"], text)
    elif speaker and re.search(rf"(?i)\bAbout {re.escape(without_form(speaker))}\b", text) and _reports(headline):
        issuer, symbol = full_name(speaker, text), _own_ticker(speaker, text)
    else:
        wired = next((found for found in _DATELINE.finditer(opening) if re.search(_WIRE, found[0])), None)
        return Identity(form=PRESS, dated=day_of(wired[0]) or _date_line(lines)) if wired else None
    found = Identity(issuer=issuer, ticker=symbol, form=PRESS, dated=dated or _date_line(lines))
    said = [words for words in (headline, lead["rest"] if lead else "") if words]
    return (
        _earnings(found, said, text)
        if said and any(map(_reports, said)) and not _NOT_RESULTS.search(said[0])
        else found
    )


def _headline(lines: list[str]) -> tuple[str, str]:
    """Return who speaks in the headline, and what they say, which may run on into the next line."""
    for n, line in enumerate(lines[:_HEADLINE_LINES]):
        found = _HEADLINE.match(re.sub(rf"(?i)^(?:exhibit 99\S*|for immediate release|{DATE}|\s)+", "", line))
        if found and is_name(found["name"]):
            words = " ".join([found["rest"], *lines[n + 1 : n + 2]])
            results = _RESULTS.search(words)
            return found["name"], words[: max(results.end(), len(found["rest"]))] if results else found["rest"]
    return "", ""


def _lead(opening: str) -> tuple[re.Match[str] | None, re.Match[str] | None]:
    """Return the dateline and the sentence after it, if one company announces something in that."""
    for dateline in _DATELINE.finditer(opening):
        lead = _LEAD.match(opening, dateline.end())
        if lead and is_name(name := lead["name"]) and not (day_of(name) or re.search(_DASH, name)):
            first, joint, _ = name.partition(" and ")
            return (None, None) if joint and has_legal_form(first) else (dateline, lead)
    return None, None


def _is_same(speaker: str, name: str) -> bool:
    return bool(speaker) and without_form(name).casefold().startswith(without_form(speaker).casefold())


def _own_ticker(name: str, text: str) -> str | None:
    """Return the one ticker that the company's words about itself give."""
    about = re.search(rf"\b(?i:About {re.escape(without_form(name))})\b((?:(?!\bAbout [A-Z]).){{0,1500}})", text)
    tickers = set(re.findall(_TICKER, about[1])) if about else set()
    return tickers.pop() if len(tickers) == 1 else None


def _date_line(lines: list[str]) -> date | None:
    return next(
        (day_of(line) for line in lines[:_HEADLINE_LINES] if re.fullmatch(rf"(?:\w+day,? )?{DATE}", line)), None
    )


def _reports(words: str) -> bool:
    return bool(_RESULTS.search(words) and _OF_A_PERIOD.search(words))


def _earnings(found: Identity, said: list[str], text: str) -> Identity:
    said = [_LOOKING_AHEAD.sub("", words) for words in said]
    # With no dateline, the call on the results dates them: it is held that day or the next.
    dated = found.dated or (day_of(call[1]) if (call := _CALL.search(text)) else None)
    period_end = _period_end(said, text, dated)
    quarter = next(filter(None, map(named_quarter, said)), None)
    if not quarter and any(map(_WHOLE_YEAR.search, said)) and not re.search(r"(?i)half|months", " ".join(said)):
        quarter = 4
    year = next(filter(None, (named_year(" ".join(_REPORTED_YEAR.findall(words))) for words in said)), None)
    if not year and period_end and quarter:
        year = fiscal_year(period_end, quarter, text)
    quarter = quarter if year else None
    reported = Identity(form=EARNINGS, fiscal_year=year, fiscal_quarter=quarter, period_end=period_end, dated=dated)
    return reported.filled_from(found)


def _period_end(said: list[str], text: str, dated: date | None) -> date | None:
    if stated := re.search(rf"\bended ({DATE})", " ".join(said), re.IGNORECASE):
        return day_of(stated[1])
    ends = filter(None, map(day_of, _ENDED.findall(text)))
    recent = Counter(end for end in ends if dated and dated - _REPORTED_WITHIN <= end < dated)
    return recent.most_common(1)[0][0] if recent else None
