"""Form 13F as filed before mid-2013: free text with no fixed columns, so only the cover can vouch for a reading."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import polars as pl

from tidegraph.ownership.facts import Facts, Hints
from tidegraph.ownership.identifiers import check_digit
from tidegraph.ownership.readers.envelopes import Envelope
from tidegraph.ownership.readers.reports import (
    VOTING,
    file_number_of,
    number_of,
    one_report,
    text_frame,
    thirteenf_rows,
)
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import us_date

_NUMBER = r"\$? *(\d[\d,]*(?:\.\d+)?)"
_CUSIP = r"[0-9A-Z]\d\d[0-9A-Z]{3}[ -]?[0-9A-Z]{2}[ -]?\d|\d[0-9A-Z]{5,6}\d"
# The amount may touch the next column, as in "1000SH".
_FIGURES = rf"{_NUMBER} +{_NUMBER}(?![\d,.%/])(.*)"
_ROW = re.compile(rf"(?<![^ ])({_CUSIP}) +{_FIGURES}", re.IGNORECASE)
_FURTHER_ROW = re.compile(rf" {{20,}}{_FIGURES}")
_ANY_CUSIP = re.compile(r"(?<!\S)[0-9A-Z]\d\d[0-9A-Z]{5}\d(?!\S)")
_DISCRETION = re.compile(r"(?i)\d.* (SOLE|SHARED|DEFINED|DFND|OTHER|OTR|X)\b")
_RULE = re.compile(r"[-=_ ]*|.*<[A-Z/]+>.*")
_DATE = r"[A-Za-z]{3,9}\.? +\d{1,2}(?:st|nd|rd|th)? *,? *\d{4}|\d{1,2}[-/](?:\d{1,2}|[A-Za-z]{3})[-/]\d{2,4}"
_TICKED = r"[\[|(][ _]*[Xx][ _]*[\]|)]"
_NAME_BELOW = r"filing\s+this\s+report[\s:]*name[ :]*([^\n]{1,150})"
_NAME_ABOVE = r"\n([^\n]{1,150})\n[-_ ]+\n *\(?name of institutional"
_COLUMNS = ["name", "title", "cusip", "value", "amount", "unit", "put_call", "discretion", "other_managers", *VOTING]
_DISCRETION_WORD = re.compile(r"(?i)(?<![A-Z])(SOLE|(?:SHARED[- ])?(?:DEFINED|OTHER)|SHARED|DFND|OTR)\b")
# Blank cells leave no trace, so the last columns are told apart only where all three votes are written.
_MANAGERS_AND_VOTES = re.compile(r" +(?:(\d\d?(?:, ?\d\d?)*) +)?([\d,]+) +([\d,]+) +([\d,]+)")
# How far into a file its cover, its table's heading and its first rows lie. Further on, they are being quoted.
_COVER_CHARACTERS, _HEADING_CHARACTERS, _FIRST_LINES = 5000, 20_000, 400
# Rows were made for paper. The cut keeps the patterns fast on a file with no line ends.
_WIDEST_ROW = 400
# Only the submission's closing tags and a signature follow the table.
_CLOSING_CHARACTERS = 2000


def looks_like_text_table(head: str) -> bool:
    """Tell a text 13F, even one that has lost its header, from prose about the form."""
    cover = head[:_COVER_CHARACTERS]
    if re.search(r"(?i)form\s*13F\s+cover\s+page", cover) and re.search(r"(?i)quarter\s+ended", cover):
        return not re.search(r"(?i)<html", cover)
    if not re.search(r"(?im)^\W*name of issuer .*cusip", head[:_HEADING_CHARACTERS]):
        return False
    return sum(bool(_ROW.search(line[:300])) for line in head.expandtabs().split("\n")[:_FIRST_LINES]) >= 2


def read_text_table(envelope: Envelope, hints: Hints) -> Facts:
    text = envelope.text.expandtabs().replace("\xa0", " ")
    heading = re.search(r"(?i)cusip", text)
    report = _cover(text[: heading.start()] if heading else text, envelope, hints)
    if report["report_type"] == "notice":
        return one_report(_attributed(report), None, _reporting_managers(text))
    last = text.rpartition("\n")[2][:_WIDEST_ROW]
    if (_ROW.search(last) or _FURTHER_ROW.fullmatch(last)) and not _DISCRETION.search(last[-80:]):
        raise Unreadable("it is a 13F text table that ends in the middle of a row, so it is cut short")
    rows, unread = _rows(text[heading.start() :] if heading else "")
    if rows.is_empty() and report["cover_entries"] != 0:
        raise Unreadable("it is a 13F in text, and no row of a CUSIP, a value and a share count was found in it")
    if report["cover_value"] is not None:
        _check_totals(report, rows, unread)
        return one_report(_attributed(report), rows)
    if unread:
        raise Unreadable(f"it is a 13F text table with a row that cannot be read: {unread[0]!r}")
    if report["cover_entries"] not in (None, rows.height) or "</TABLE>" not in text.upper()[-_CLOSING_CHARACTERS:]:
        raise Unreadable("it is a 13F text table with no cover total to show that it is whole; it may be cut short")
    notice = Notice(code="totals_unchecked", message="this text table has no cover totals to check its rows against")
    return replace(one_report(_attributed(report), rows), warnings=[notice])


def _attributed(report: dict[str, Any]) -> dict[str, Any]:
    if missing := [hint for hint, field in (("the CIK", "cik"), ("the period", "asof")) if not report[field]]:
        whose = f" of {report['holder_name']}" if report["holder_name"] else ""
        lacks = "its filer's CIK" if not report["cik"] else "its quarter"
        raise Unreadable(f"it is a text 13F{whose} that does not state {lacks}; give {' and '.join(missing)}")
    return report


def _check_totals(report: dict[str, Any], rows: pl.DataFrame, unread: list[str]) -> None:
    entries, stated, found = report["cover_entries"], report["cover_value"], float(rows["value"].sum())
    # Each row is rounded to a thousand, and some covers give the total in dollars.
    slack = rows.height / 2 if entries is not None and entries <= rows.height else 0
    if min(abs(found - stated), abs(found - stated / 1000) - 0.5) > slack or (unread and entries != rows.height):
        raise Unreadable(
            f"its text table reads as {rows.height:,} rows worth {found:,.0f}, but its cover states "
            f"{'no count' if entries is None else f'{entries:,} rows'} and {stated:,.0f}: "
            + (f"this row cannot be read: {unread[0]!r}" if unread else "rows are missing, or the cover is wrong")
        )


def _rows(text: str) -> tuple[pl.DataFrame, list[str]]:
    rows: list[dict[str, str | None]] = []
    unread = []
    above = ""
    for line in (line[:_WIDEST_ROW].rstrip() for line in text.split("\n")):
        if match := _best_match(line):
            name, title = _name_and_class(line[: match.start()], above)
            name = name or (rows[-1]["name"] if rows else None)
            rows.append(
                {"name": name, "title": title, "cusip": match[1], **_figures(match[2], match[3], match[4], title)}
            )
        elif rows and (further := _FURTHER_ROW.fullmatch(line)) and re.search(r"(?i)\b(SH|PRN|X)\b", further[3]):
            # A further manager's part of the security above.
            rows.append({**rows[-1], **_figures(further[1], further[2], further[3], rows[-1]["title"])})
        elif _ANY_CUSIP.search(line) and re.search("[A-Za-z]{3}", line) and "total" not in line.lower():
            unread.append(" ".join(line.split())[:80])
        above = "" if match or _RULE.fullmatch(line) or "cusip" in line.lower() else line
    return thirteenf_rows(text_frame(rows, _COLUMNS)), unread


def _best_match(line: str) -> re.Match[str] | None:
    """Return the leftmost reading whose CUSIP is sound. A short one must be, or it could be a share count."""
    matches: list[re.Match[str]] = []
    while match := _ROW.search(line, matches[-1].start() + 1 if matches else 0):
        matches.append(match)
    named = [(re.sub("[ -]", "", match[1]), match) for match in matches if line[: match.start()].strip()]
    named = named or [(match[1], match) for match in matches if len(match[1]) == 9 and not match[3][0].isalpha()]
    whole = next((match for code, match in named if len(match[1]) == 9 and code == match[1]), None)
    sound = next((match for code, match in named if check_digit(code.zfill(9)) == code[-1]), None)
    return min(filter(None, [whole, sound]), key=lambda match: match.start(), default=None)


def _name_and_class(before: str, above: str) -> tuple[str | None, str | None]:
    parts = re.split(r" {2,}", before.strip())
    if len(parts) == 1 and (split := re.fullmatch(r"(.+) ((?:COM|CL [A-C]|NOTE|SHS|ORD|SPON)\b.*)", parts[0])):
        parts = [split[1], split[2]]
    if before.startswith(" ") and above[:1].isalnum() and "  " not in above:
        parts[0] = f"{above} {parts[0]}"  # The name was too long for its column.
    return parts[0] or None, " ".join(parts[1:]) or None


def _figures(value: str, amount: str, rest: str, title: str | None) -> dict[str, str | None]:
    option = re.search(r"(?i)\b(put|call)s?\b", rest[:30]) or re.fullmatch(r"(?i)(?:.* )?(put|call)s?", title or "")
    unit = "PRN" if re.search(r"(?i)\bPRN", rest[:20]) else "SH"
    figures = {"value": value, "amount": amount, "unit": unit, "put_call": option[1] if option else None}
    return figures | _authority(rest, amount)


def _authority(rest: str, amount: str) -> dict[str, str | None]:
    """Return the discretion, and the managers and votes if the votes add up to the amount."""
    word = _DISCRETION_WORD.search(rest)
    found = _MANAGERS_AND_VOTES.fullmatch(rest, word.end()) if word else None
    cells: Sequence[str | None] = [None] * 4
    if found and sum(int(n.replace(",", "") or 0) for n in found.groups()[1:]) == float(amount.replace(",", "")):
        cells = found.groups()
    return {"discretion": word[1] if word else None, **dict(zip(("other_managers", *VOTING), cells, strict=True))}


def _cover(text: str, envelope: Envelope, hints: Hints) -> dict[str, Any]:
    def stated(pattern: str) -> str | None:
        match = re.search(pattern, text, re.IGNORECASE)
        return match[1].strip() if match else None

    def ticked(label: str) -> bool:
        return stated(rf"({_TICKED})\s*{label}") is not None

    amendment = "restatement" if ticked("is a restatement") else "new_holdings" if ticked("adds new") else "unspecified"
    notice = ticked(r"13F\s+NOTICE") or (envelope.form or "").startswith("13F-NT")
    amended = envelope.form.endswith("/A") if envelope.form else stated(rf"if amend[\w :]*({_TICKED})") is not None
    period = envelope.period or us_date(stated(rf"quarter\s+ended[\s:_]*({_DATE})")) or hints.period
    entries = number_of(stated(rf"entry\s+total[\s:._]*{_NUMBER}"))
    return {
        "accession": envelope.accession,
        "origin": "text_table",
        "form": ("13F-NT" if notice else "13F-HR") + ("/A" if amended else ""),
        "holder_kind": "manager",
        "holder_name": envelope.name or stated(_NAME_BELOW) or stated(_NAME_ABOVE),
        "cik": envelope.cik or hints.cik,
        "file_number": file_number_of(stated(r"13F\s+file\s+number[\s:]*(0?28 ?- ?\d+)")),
        "asof": period,
        "filed": envelope.filed or _signed(text, period),
        "amendment": amendment if amended else None,
        "amendment_no": int(stated(r"amendment\s+number[ :_]*(\d{1,3})") or 0) or None,
        "report_type": "notice" if notice else "combination" if ticked(r"13F\s+COMBINATION") else "holdings",
        "cover_entries": None if entries is None else int(entries),
        "cover_value": number_of(stated(rf"value\s+total(?: *\([^)]*\))?[\s:._]*\$?[ _]*{_NUMBER}")),
    }


def _signed(text: str, period: date | None) -> date | None:
    block = re.search(r"(?is)date\s+of\s+signing(.{0,600})", text)
    days = filter(None, map(us_date, re.findall(_DATE, block[1] if block else "")))
    return next((day for day in days if period is None or day >= period), None)


def _reporting_managers(text: str) -> pl.DataFrame:
    listing = re.search(r"(?is)other\s+managers\s+reporting(.*)", text)
    named = re.findall(r"\b(0?28-\d+) +([^\n]{1,150})", listing[1] if listing else "")
    cells = [{"role": "reports_for_filer", "file_number": number, "name": name.strip()} for number, name in named]
    return text_frame(cells, ["role", "number", "cik", "file_number", "name"])
