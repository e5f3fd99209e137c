"""Schedules 13D and 13G: who beneficially owns more than five percent of a class."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from tidegraph.files.bundles import LocalFile
from tidegraph.files.markup import Element, descendant, descendants, root_name, text_of, texts
from tidegraph.ownership.company_names import words
from tidegraph.ownership.facts import STAKES, Facts, Hints, conform
from tidegraph.ownership.readers.cover_pages import read_cover_pages
from tidegraph.ownership.readers.envelopes import Envelope, open_envelope
from tidegraph.ownership.readers.reports import cik_of, content_key, cusip_of, number_of
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import us_date

_PERSON = {name: STAKES[name] for name in ("person_cik", "person_name", "shares", "percent")}


def read_stakes(files: Sequence[LocalFile], hints: Hints) -> Facts:
    envelope = open_envelope(files[0])
    root = next((root for root in envelope.roots() if root.tag == "edgarsubmission"), None)
    if root is None:
        raise Unreadable("it is a Schedule 13D or 13G without the XML that holds its figures")
    persons = [
        _person(page) for page in descendants(root, "reportingPersonInfo", "coverPageHeaderReportingPersonDetails")
    ]
    issuer, title = text_of(root, "issuerName"), text_of(root, "securitiesClassTitle")
    cusip = cusip_of(re.split("[,;/]", text_of(root, "issuerCUSIP", "issuerCusipNumber") or "")[0])
    signed = (us_date(text) for block in descendants(root, "signatureDetails") for text in texts(block, "date"))
    filing = {
        "form": (envelope.form or text_of(root, "submissionType") or "").upper(),
        "filer_cik": cik_of(text_of(descendant(root, "filerInfo"), "cik")) or envelope.cik,
        "issuer_cik": cik_of(text_of(root, "issuerCIK")),
        "issuer_name": issuer,
        "security": _key(cusip, issuer, title),
        "cusip": cusip,
        "title": title,
        "asof": us_date(text_of(root, "dateOfEvent", "eventDateRequiresFilingThisStatement")),
        "filed": envelope.filed or max(filter(None, signed), default=None),
    }
    persons = [person for person in persons if person["shares"] is not None]
    needed = {"filer's CIK": filing["filer_cik"], "security": filing["security"], "date of event": filing["asof"]}
    if missing := _missing(needed | {"share count": persons}):
        raise Unreadable(f"it is a Schedule 13D or 13G with no readable {missing}")
    return _stakes(envelope, filing, persons)


def read_text_stakes(files: Sequence[LocalFile], hints: Hints) -> Facts:
    """A schedule in text or HTML is a document too, so one whose cover cannot be read is not lost, and only warns."""
    envelope = open_envelope(files[0])
    if envelope.is_submission and any(root_name(text[:10_000]) == "edgarsubmission" for text in envelope.xml):
        return read_stakes(files, hints)
    try:
        return _from_text(envelope, hints)
    except Unreadable as error:
        message = f"this Schedule 13D or 13G gives no stake, and is stored only as a document: {error}"
        return Facts(warnings=[Notice(code="stake_not_read", message=message)])


def _from_text(envelope: Envelope, hints: Hints) -> Facts:
    text = envelope.text
    cover = read_cover_pages(text.partition("<TEXT>")[2].partition("</TEXT>")[0] or text)
    issuer, cusip = envelope.subject_name or cover.issuer, cusip_of(cover.cusip)
    filed = envelope.filed or cover.signed
    if envelope.cik == envelope.subject_cik:
        # Some were filed under the issuer's CIK by mistake. Their cover pages still say whose they are.
        envelope = replace(envelope, cik=None, name=None)
    # A date after the filing is a slip, as of the year.
    event = cover.event if cover.event and cover.event <= (envelope.filed or cover.event) else None
    filing = {
        "form": (envelope.form or cover.form or "").replace("SC 13", "SCHEDULE 13"),
        "filer_cik": envelope.cik or hints.cik,
        "issuer_cik": envelope.subject_cik,
        "issuer_name": issuer,
        "security": _key(cusip, issuer, cover.title),
        "cusip": cusip,
        "title": cover.title,
        "asof": event or filed,
        "filed": filed,
    }
    filer = filing["filer_cik"] or cover.persons[0].name
    if missing := _missing({"filer": filer, "security": filing["security"], "date": filing["asof"]}):
        raise Unreadable(f"it has no readable {missing}")
    persons = [
        {"person_cik": None, "person_name": person.name, "shares": person.shares, "percent": person.percent}
        for person in cover.persons
    ]
    lacks = [] if event else [f"date of event, so its stake is dated {filed}, when it was filed or signed"]
    lacks += [] if cusip else ["CUSIP, so its stake is in a security known only by name"]
    warnings = [Notice(code="stake_incomplete", message=f"this schedule has no readable {what}") for what in lacks]
    return replace(_stakes(envelope, filing, persons), warnings=warnings)


def _stakes(envelope: Envelope, filing: dict[str, Any], persons: list[dict[str, Any]]) -> Facts:
    def is_filer(person: dict[str, Any]) -> bool:
        if person["person_cik"]:
            return bool(person["person_cik"] == filing["filer_cik"])
        return bool(envelope.name and words(envelope.name) == words(person["person_name"] or ""))

    # Only a 13D in XML gives its persons a CIK. The filer's own page comes first by custom.
    filer = next((at for at, person in enumerate(persons) if is_filer(person)), 0)
    rows = pl.DataFrame(persons, _PERSON)
    rows = rows.with_columns(
        **{name: pl.lit(value) for name, value in filing.items()},
        report=pl.lit(envelope.accession or content_key(list(filing.values()), rows)),
        accession=pl.lit(envelope.accession),
        filer_name=pl.lit(envelope.name or persons[filer]["person_name"]),
        is_filer=pl.int_range(pl.len()) == filer,
    )
    return Facts(stakes=conform(rows, STAKES))


def _key(cusip: str | None, issuer: str | None, title: str | None) -> str:
    return cusip or (" ".join(filter(None, [issuer, title])).upper()[:300] if issuer else "")


def _missing(needed: dict[str, Any]) -> str:
    return " or ".join(what for what, value in needed.items() if not value)


def _person(page: Element) -> dict[str, Any]:
    shares = text_of(page, "aggregateAmountOwned", "reportingPersonBeneficiallyOwnedAggregateNumberOfShares")
    return {
        "person_cik": cik_of(text_of(page, "reportingPersonCIK")),
        "person_name": text_of(page, "reportingPersonName"),
        "shares": number_of(shares),
        "percent": number_of(text_of(page, "percentOfClass", "classPercent")),
    }
