"""The cover of an SEC filing, as the forms prescribe it, and the date of its signatures."""

import re
from datetime import date
from itertools import islice

from tidegraph.documents.identity.fiscal import fiscal_quarter, fiscal_year
from tidegraph.documents.identity.identities import Identity
from tidegraph.documents.identity.names import has_legal_form, is_name
from tidegraph.documents.identity.openings import DATE, day_of, days_in

ANNUAL_FORMS = ("10-K", "20-F", "40-F", "11-K")
# Characters. More than a letterhead before the Commission's name means that a document quotes or encloses a filing.
_LETTERHEAD = 1500
_COMMISSION = re.compile(r"SECURITIES\s*(?:AND|&)\s*EXCHANGE\s*COMMISSION", re.IGNORECASE)
_FORM = re.compile(
    r"\bFORM\s*((?:10|8|6|11|20|40|S|F|N|1)\s?[-‐‑–]\s?(?:\d{1,2}|[A-Z]{1,3})(?:\s?/\s?A)?|10|SD)\b"
    r"|\b(SCHEDULE\s+(?:14[AC]|13[DG](?:/A)?|TO|14D-9))\b",
    re.IGNORECASE,
)
_NAME_LABEL = re.compile(
    r"\(?\s*(?:exact\s+name\s+of\s+(?:each\s+|the\s+)?(?:registrant|issuer)|(?<=\()name\s+of\s+(?:the\s+)?"
    r"(?:registrant|issuer|subject\s+company)|translation\s+of\s+registrant)",
    re.IGNORECASE,
)
# What stands before the name when a reader has joined the cover's lines.
_BEFORE_NAME = re.compile(
    rf"^.*(?:file\s+(?:number|no\.?)\s*:?\s*[\d\-‐‑–]+|{DATE}\)?|(?:Act\s+of\s+193[34]|14a-12)\)?)[\s.,:-]*",
    re.IGNORECASE,
)
_NO_NAME = re.compile(r"(?i)^(?:n/?a|not applicable|none|or)$|\b(?:form|report|commission|pursuant|amendment|logo)\b")
_PERIOD = re.compile(rf"for\s+the\s+(?:fiscal\s+|quarterly\s+)*(?:year|period|quarter)\s+ended\s*:?\s*({DATE})", re.I)
_REPORTED = re.compile(rf"date\s+of\s+report\b.{{0,60}}?({DATE}(?:\s*\(\s*{DATE})?)", re.IGNORECASE)
_REPORTED_ABOVE = re.compile(rf"({DATE}(?:\s*\(\s*{DATE}\s*\))?)\s*\(?date\s+of\s+report", re.IGNORECASE)
_FILED = re.compile(rf"as\s+filed\s+with\s+the\s.{{0,50}}?\son\s+({DATE})", re.IGNORECASE)
_MAILED = re.compile(
    rf"(?:mailed|mailing|made available|sent|distributed)\b[^.]{{0,160}}?on or about ({DATE})"
    rf"|on or about ({DATE}),? we [^.]{{0,40}}?(?:mail|sent|send|made available)",
    re.IGNORECASE,
)
_SIGNED = re.compile(
    r"duly\s+caused\s+(?:and\s+authorized\s+the\s+undersigned\s+to\s+sign|this\s.{0,60}?to\s+be\s+signed)", re.I
)
# Characters. An annual report may date only the directors' signatures, which follow the company's.
_SIGNATURES = 1500
_MOST_SIGNED = 20
_TICKED = r"(?:[☒☑■þý]|\[\s?[xX]\s?\]|\b[xX]\b)\s*"
_PROXIES = {"Definitive Proxy": "DEF 14A", "Preliminary Proxy": "PRE 14A", "Definitive Additional": "DEFA14A"}
_LISTING = re.compile(
    r"(?i:\b(?:common|ordinary|capital|depositary)\s+(?:stock|shares?|units?)\b).{0,160}?"
    r"\s[\"“]?(?!(?:NYSE|NASDAQ|THE|NEW|LLC|USD?|ADSS?|PAR|STOCK|SHARE|VALUE)\b)([A-Z]{1,5}(?:[.-][A-Z])?)[\"”]?\*?\s+"
    r"(?:(?:[A-Z][A-Z\d./]{1,9}|[—–]|N/A)\s+){0,20}?"  # The other classes' symbols, in a merged cell.
    r"(?i:(?:the\s+)?(?:new\s+york\s+stock|nasdaq|nyse|cboe))"
)


def read_cover(lines: list[str], text: str) -> Identity | None:
    """Return what the cover in `lines` says, or None if they are no cover. `text` is the whole, on one line."""
    cover = " ".join(lines)
    commission = _COMMISSION.search(cover, 0, _LETTERHEAD)
    form = commission and _FORM.search(cover, commission.end(), commission.end() + _LETTERHEAD)
    if not (form and _NAME_LABEL.search(cover)):
        return None
    name = _form_name(form, cover)
    listing = _LISTING.search(cover) if re.search(r"(?i)symbol", cover) else None
    found = Identity(issuer=_registrant(lines), form=name, ticker=listing[1] if listing else None)
    return found.filled_from(_when(name, cover, text))


def signed_on(text: str, not_before: date | None = None) -> date | None:
    """A filing saved as a page or a PDF does not say when it was filed. It is signed that day, or shortly before."""
    blocks = (
        days_in(text[found.end() : found.end() + _SIGNATURES]) for found in islice(_SIGNED.finditer(text), _MOST_SIGNED)
    )
    firsts = (next((day for day in days if day >= (not_before or day)), None) for days in blocks)
    return max(filter(None, firsts), default=None)


def period_of(form: str, period_end: date, text: str) -> Identity:
    """Name the fiscal period of an annual or quarterly report."""
    quarter = fiscal_quarter(period_end, text) if form.startswith("10-Q") else None
    year = fiscal_year(period_end, quarter, text) if quarter or form.startswith(ANNUAL_FORMS) else None
    return Identity(fiscal_year=year, fiscal_quarter=quarter if year else None, period_end=period_end)


def _form_name(form: re.Match[str], cover: str) -> str:
    if form[1]:
        return re.sub(r"[‐‑–]", "-", "".join(form[1].upper().split()))
    name = " ".join(form[2].upper().split())
    ticked = [kind for words, kind in _PROXIES.items() if re.search(_TICKED + words, cover)]
    return ticked[0] if name == "SCHEDULE 14A" and len(ticked) == 1 else name


def _registrant(lines: list[str]) -> str | None:
    """Return the name that stands before the first of its labels."""
    for n, line in enumerate(lines):
        if label := _NAME_LABEL.search(line):
            above = [*lines[max(n - 2, 0) : n], line[: label.start()]]
            names = [name for one in above if (name := _BEFORE_NAME.sub("", one).strip(" -–—_")) or one.strip()]
            if not names or not is_name(name := names[-1]) or _NO_NAME.search(name):
                # A reader that takes the cover for a table may put other cells between the two, or the label first.
                near = {it for it in lines[max(n - 3, 0) : n + 2] if is_name(it) and has_legal_form(it)}
                return near.pop() if len(near) == 1 else None
            # A long name runs over two lines.
            first = names[-2] if len(names) > 1 else ""
            if is_name(first) and not _NO_NAME.search(first) and not has_legal_form(first):
                return (
                    f"{first} {name}" if first.endswith((",", "&")) or has_legal_form(f". {name.split()[0]}") else name
                )
            return name
    return None


def _when(form: str, cover: str, text: str) -> Identity:
    if form.startswith((*ANNUAL_FORMS, "10-Q")) and (stated := _PERIOD.search(cover)) and (end := day_of(stated[1])):
        return Identity(dated=signed_on(text, end)).filled_from(period_of(form, end, text))
    if form.startswith("8-K") and (stated := _REPORTED_ABOVE.search(cover) or _REPORTED.search(cover)):
        days = days_in(stated[1])
        # The SEC takes the earliest event for the period of the report.
        return Identity(period_end=min(days, default=None), dated=signed_on(text, max(days, default=None)))
    if stated := _FILED.search(cover) or (_MAILED.search(text) if "14" in form else None):
        return Identity(dated=day_of(stated[stated.lastindex or 0]))
    return Identity(dated=signed_on(text))
