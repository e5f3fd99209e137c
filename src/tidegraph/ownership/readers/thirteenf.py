"""One Form 13F in XML: a full submission, a cover with its table, a notice, or a table alone."""

import base64
import binascii
from collections.abc import Sequence
from typing import Any

import polars as pl
from lxml import etree

from tidegraph.files.bundles import LocalFile
from tidegraph.files.decoding import decode
from tidegraph.files.markup import Element, descendant, descendants, parse_xml, root_name, text_of, texts
from tidegraph.ownership.facts import Facts, Hints
from tidegraph.ownership.readers.envelopes import Envelope, open_envelope
from tidegraph.ownership.readers.reports import (
    cik_of,
    count_of,
    file_number_of,
    number_of,
    one_report,
    text_frame,
    thirteenf_rows,
)
from tidegraph.ownership.readers.text_table import read_text_table
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import us_date

Totals = tuple[int | None, float | None]

_FIELDS = {
    "nameofissuer": "name",
    "titleofclass": "title",
    "cusip": "cusip",
    "value": "value",
    "sshprnamt": "amount",
    "sshprnamttype": "unit",
    "putcall": "put_call",
    "investmentdiscretion": "discretion",
    "othermanager": "other_managers",
    "sole": "voting_sole",
    "shared": "voting_shared",
    "none": "voting_none",
}
_AMENDMENTS = {"RESTATEMENT": "restatement", "NEW HOLDINGS": "new_holdings"}
# The columns of EDGAR's web page for a table, by the last line of their headings.
_PAGE_COLUMNS = {"NAME OF ISSUER": "name", "TITLE OF CLASS": "title", "CUSIP": "cusip", "PRN AMT": "amount"}
_PAGE_COLUMNS |= {"PRN": "unit", "CALL": "put_call"}
_FURTHER_PAGE_COLUMNS = {"DISCRETION": "discretion", "MANAGER": "other_managers"}
_FURTHER_PAGE_COLUMNS |= {"SOLE": "voting_sole", "SHARED": "voting_shared", "NONE": "voting_none"}


def read_thirteenf(files: Sequence[LocalFile], hints: Hints) -> Facts:
    envelopes = [open_envelope(file) for file in files]
    if not envelopes[0].xml:
        return read_text_table(envelopes[0], hints)
    cover, rows = _parts(envelopes)
    envelope = next((envelope for envelope in envelopes if envelope.accession), envelopes[0])
    if cover is None:
        return one_report(_without_cover(envelope, hints), rows)
    report = _report(cover, envelope, hints)
    if report["report_type"] == "notice":
        return one_report(report, None, _other_managers(cover))
    if rows is None or rows.is_empty():
        if report["cover_entries"] != 0:
            lacks = "without its information table" if rows is None else "whose information table has no rows"
            raise Unreadable(f"it is a 13F cover {lacks}, so it gives no book; load the cover and its table together")
        rows = _rows([]) if not report["confidential_omitted"] else None
    return one_report(report, rows, _other_managers(cover))


def totals_of(file: LocalFile) -> Totals:
    """Return the rows and value that a cover states, or that a table has."""
    cover, rows = _parts([open_envelope(file)])
    if cover is None and rows is not None:
        return rows.height, float(rows["value"].sum())
    return count_of(text_of(cover, "tableEntryTotal")), number_of(text_of(cover, "tableValueTotal"))


def _parts(envelopes: Sequence[Envelope]) -> tuple[Element | None, pl.DataFrame | None]:
    cover, tables = None, []
    for text in (text for envelope in envelopes for text in envelope.xml):
        if root_name(text[:10_000]) == "html":
            tables.append(_page_rows(text))
            continue
        root = parse_xml(text)
        if root.tag == "edgarsubmission":
            cover = root
        documents = [root, *map(_attachment, descendants(root, "contents"))]
        tables += [_rows(descendants(table, "infoTable")) for table in documents if table.tag == "informationtable"]
    return cover, pl.concat(tables) if tables else None


def _attachment(contents: Element) -> Element:
    """Filers' software sends the table inside the cover, in base64."""
    try:
        text = decode(base64.b64decode(contents.text or ""))
    except (binascii.Error, ValueError, Unreadable):
        return contents
    return parse_xml(text) if root_name(text[:10_000]) == "informationtable" else contents


def _rows(entries: Sequence[Element]) -> pl.DataFrame:
    cells = [
        {_FIELDS[cell.tag]: " ".join((cell.text or "").split()) or None for cell in entry.iter(*_FIELDS)}
        for entry in entries
    ]
    return thirteenf_rows(text_frame(cells, list(_FIELDS.values())))


def _page_rows(text: str) -> pl.DataFrame:
    """Read the page that EDGAR shows for a table, which browsers save under the table's name."""
    if "</html>" not in text[-2000:].lower():
        raise Unreadable("it is EDGAR's web page for a 13F table, and is cut short; save the XML file itself")
    page = etree.fromstring(text.encode(errors="replace"), etree.HTMLParser(encoding="utf-8", no_network=True))
    lines = [[" ".join("".join(map(str, cell.itertext())).split()) for cell in row] for row in page.iter("tr")]
    at = next((at for at, line in enumerate(lines) if set(_PAGE_COLUMNS) <= set(line)), None)
    if at is None:
        raise Unreadable("it is a web page about a 13F table, not the table; save the XML file itself")
    names = [(_PAGE_COLUMNS | _FURTHER_PAGE_COLUMNS).get(heading, "") for heading in lines[at]]
    names[names.index("amount") - 1] = "value"
    body = [line for line in lines[at + 1 :] if any(line)]
    if any(len(line) != len(names) for line in body):
        raise Unreadable("it is a web page for a 13F table whose rows do not fit its headings; save the XML file")
    cells = [{name: cell or None for name, cell in zip(names, line, strict=True)} for line in body]
    return thirteenf_rows(text_frame(cells, list(_FIELDS.values())))


def _without_cover(envelope: Envelope, hints: Hints) -> dict[str, Any]:
    cik, period = envelope.cik or hints.cik, envelope.period or hints.period
    if not (cik and period):
        raise Unreadable(
            "it is a 13F information table with no cover, so it does not say whose it is or for which quarter; "
            "put its cover (primary_doc.xml) beside it, or give the CIK and the period"
        )
    if not any("infotable" in text.lower() or "FormData" in text for text in envelope.xml):
        raise Unreadable("it is a 13F information table with no rows and no cover, which is no proof of an empty book")
    return {
        "accession": envelope.accession,
        "origin": "xml",
        "form": envelope.form or "13F-HR",
        "amendment": "unspecified" if (envelope.form or "").endswith("/A") else None,
        "holder_kind": "manager",
        "holder_name": envelope.name,
        "cik": cik,
        "asof": period,
        "filed": envelope.filed,
        "report_type": "holdings",
    }


def _report(cover: Element, envelope: Envelope, hints: Hints) -> dict[str, Any]:
    form = (envelope.form or text_of(cover, "submissionType") or "").upper()
    kind = (text_of(cover, "amendmentType") or "").upper()
    report_type = "combination" if "COMBINATION" in (text_of(cover, "reportType") or "").upper() else "holdings"
    page = descendant(cover, "coverPage")
    omitted = text_of(cover, "isConfidentialOmitted")
    report = {
        "accession": envelope.accession,
        "origin": "submission" if envelope.is_submission else "xml",
        "form": form,
        "holder_kind": "manager",
        "holder_name": text_of(descendant(cover, "filingManager"), "name") or envelope.name,
        "cik": envelope.cik or cik_of(text_of(descendant(cover, "filerInfo"), "cik")) or hints.cik,
        "file_number": file_number_of(None if page is None else page.findtext("form13ffilenumber")),
        "asof": us_date(text_of(cover, "periodOfReport", "reportCalendarOrQuarter")) or envelope.period,
        "filed": envelope.filed or max(filter(None, map(us_date, texts(cover, "signatureDate"))), default=None),
        "amendment": _AMENDMENTS.get(kind, "unspecified") if form.endswith("/A") else None,
        "amendment_no": count_of(text_of(cover, "amendmentNo")),
        "report_type": "notice" if form.startswith("13F-NT") else report_type,
        "cover_entries": count_of(text_of(cover, "tableEntryTotal")),
        "cover_value": number_of(text_of(cover, "tableValueTotal")),
        "confidential_omitted": omitted and omitted.lower() in ("true", "1", "y"),
    }
    if not report["cik"] or not report["asof"]:
        raise Unreadable(f"its 13F cover has no readable {'period' if report['cik'] else 'CIK; give the CIK'}")
    return report


def _other_managers(cover: Element) -> pl.DataFrame:
    named = [
        {
            "role": role,
            "number": text_of(manager.getparent(), "sequenceNumber") if role == "included" else None,
            "cik": text_of(manager, "cik"),
            "file_number": text_of(manager, "form13FFileNumber"),
            "name": text_of(manager, "name"),
        }
        for page, role in (("coverPage", "reports_for_filer"), ("summaryPage", "included"))
        for section in descendants(cover, page)
        for manager in descendants(section, "otherManager")
    ]
    return text_frame(named, ["role", "number", "cik", "file_number", "name"])
