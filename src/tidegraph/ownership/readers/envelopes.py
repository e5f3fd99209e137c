"""What surrounds a filing's own documents: the SGML of a full EDGAR submission, or just the file's path."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath

from tidegraph.files import limits
from tidegraph.files.bundles import LocalFile
from tidegraph.files.decoding import decode, read_whole
from tidegraph.files.markup import Element, parse_xml
from tidegraph.ownership.readers.reports import cik_of, count_of
from tidegraph.schema.errors import Unreadable
from tidegraph.text.accessions import accession_in
from tidegraph.text.spellings import us_date

_START = re.compile(r"^\s{0,20}(<SEC-DOCUMENT>|<SEC-HEADER>|<SUBMISSION>|<DOCUMENT>|ACCESSION NUMBER:)", re.MULTILINE)
_FORM = "CONFORMED SUBMISSION TYPE:|<TYPE>"
_CIK, _NAME = "CENTRAL INDEX KEY:|<CIK>", "COMPANY CONFORMED NAME:|<CONFORMED-NAME>"


@dataclass(frozen=True)
class Envelope:
    text: str
    accession: str | None = None
    form: str | None = None
    cik: str | None = None
    name: str | None = None
    period: date | None = None
    filed: date | None = None
    subject_cik: str | None = None
    subject_name: str | None = None
    """The company that a Schedule 13D or 13G is about."""
    is_submission: bool = False
    xml: list[str] = field(default_factory=list)

    def roots(self) -> list[Element]:
        return [parse_xml(text) for text in self.xml]


def submission_form(head: str) -> str | None:
    """Return the form type if `head` starts a full submission."""
    form = _field(head, _FORM) if _START.search(head[:2000]) else None
    return form.upper() if form else None


def open_envelope(file: LocalFile) -> Envelope:
    text = decode(read_whole(file.path, limits.MAX_PARSED_BYTES))
    # EDGAR names a filing's folder after its accession number, which a bare XML file does not hold.
    by_path = accession_in(file.base_name) or accession_in(PurePosixPath(file.folder).name)
    form = submission_form(text[:20_000])
    if form is None and text.lstrip().startswith("<") and "</TABLE>" not in text:
        return Envelope(text, by_path, xml=[text])
    header = text.partition("<DOCUMENT>")[0][:100_000]
    stated = count_of(_field(header, "PUBLIC DOCUMENT COUNT:|<PUBLIC-DOCUMENT-COUNT>")) or 0
    closed = text.count("</DOCUMENT>")
    if closed < text.count("<DOCUMENT>") or (stated and not closed) or (closed < stated and not _is_closed(text)):
        raise Unreadable("it is an EDGAR submission that is cut short; download it again")
    filer = header[max(header.find("FILED BY:"), header.find("<FILED-BY>"), 0) :]
    subject = re.search(r"(?s)(?:SUBJECT COMPANY:|<SUBJECT-COMPANY>)(.*?)(?:FILED BY:|<FILED-BY>|$)", header)
    about = subject[1] if subject else ""
    stamp = re.search(r"<SEC-DOCUMENT>(\S+) : (\d{8})", header)
    return Envelope(
        text,
        accession=accession_in(_field(header, "ACCESSION NUMBER:|<ACCESSION-NUMBER>|<SEC-DOCUMENT>") or "") or by_path,
        form=form,
        cik=cik_of(_field(filer, _CIK)),
        name=_field(filer, _NAME),
        period=us_date(_field(header, "CONFORMED PERIOD OF REPORT:|<PERIOD>")),
        filed=us_date(_field(header, "FILED AS OF DATE:|<FILING-DATE>") or (stamp[2] if stamp else None)),
        subject_cik=cik_of(_field(about, _CIK)),
        subject_name=_field(about, _NAME),
        is_submission=form is not None,
        xml=[part.partition("</XML>")[0] for part in text.split("<XML>")[1:]],
    )


def _is_closed(text: str) -> bool:
    return "</SEC-DOCUMENT>" in text or "</SUBMISSION>" in text


def _field(header: str, label: str) -> str | None:
    match = re.search(rf"(?:{label})[ \t]*([^\s<][^\n<]*)", header)
    return match[1].strip() if match else None
