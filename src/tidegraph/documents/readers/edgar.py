"""Filings as prose: a web page that may be one, a full EDGAR submission, and a Schedule 13D in XML."""

import re
from collections.abc import Iterator

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document, FilingCover
from tidegraph.documents.readers.flow.nodes import Node, PageBreak, Paragraph
from tidegraph.documents.readers.flow.writing import write_flow
from tidegraph.documents.readers.html import write_html
from tidegraph.documents.readers.web.xbrl import TaggedFacts
from tidegraph.files.markup import Element, descendant, descendants, parse_xml, text_of
from tidegraph.schema.errors import Unreadable
from tidegraph.text.accessions import accession_in
from tidegraph.text.sentences import PARAGRAPH_END
from tidegraph.text.spellings import us_date

_ATTACHMENT = re.compile(r"\s*<TYPE>([^\n<]*+)(.*?)</DOCUMENT>", re.DOTALL)
_NO_PROSE = re.compile(r"GRAPHIC|ZIP|XML|JSON|EXCEL|PDF|EX-10[0-4](?:\.[A-Z]+)$|EX-27|EX-FILING")
_SCHEDULE_ITEMS = {
    "item2": "Item 2. Identity and Background",
    "item3": "Item 3. Source and Amount of Funds",
    "item4": "Item 4. Purpose of Transaction",
    "item5": "Item 5. Interest in Securities of the Issuer",
    "item6": "Item 6. Contracts, Arrangements, Understandings or Relationships",
    "item7": "Item 7. Exhibits",
}


def read_page(markup: str, name: str) -> Document:
    writer, tagged = ContentWriter(), TaggedFacts()
    page = write_html(markup, writer, tagged)
    (content, facts), cover = tagged.facts(writer), tagged.cover()
    if not (form := cover.get("DocumentType")):
        return Document(content, title=page.title, dated=page.dated, facts=facts)
    if not re.search(r"(?i)</html\s*>", markup):
        raise Unreadable(f"the {form} is cut short: it has no closing </html>")
    filing = FilingCover(
        form, _cik(cover.get("EntityCentralIndexKey")), cover.get("EntityRegistrantName"), _accession(name)
    )
    return Document(content, filing=filing, facts=facts)


def read_submission(text: str, name: str) -> Document:
    if text.count("<DOCUMENT>") != text.count("</DOCUMENT>") or (
        "<SEC-DOCUMENT>" in text and "</SEC-DOCUMENT>" not in text
    ):
        raise Unreadable("the EDGAR submission is cut short")
    header, *parts = text.split("<DOCUMENT>")
    attachments = [(match[1].strip(), match[2]) for match in map(_ATTACHMENT.match, parts) if match]
    writer, tagged = ContentWriter(), TaggedFacts()
    for number, (kind, body) in enumerate(attachments):
        body = body.partition("<TEXT>")[2].partition("</TEXT>")[0]
        if _NO_PROSE.match(kind) or body.lstrip().startswith(("begin 6", "<PDF>")):
            writer.leave_out(_unread(kind, body))
            continue
        if number:
            writer.page_break()
            writer.heading(f"Exhibit {kind.removeprefix('EX-')}")
        _write_attachment(body, writer, tagged)
    # A 13D or a tender offer is about its subject company, whoever filed it.
    about = header[max(header.find("SUBJECT COMPANY"), header.find("<SUBJECT-COMPANY>"), 0) :]
    filing = FilingCover(
        _field(header, "CONFORMED SUBMISSION TYPE:|<TYPE>") or (attachments[0][0] if attachments else ""),
        _cik(_field(about, "CENTRAL INDEX KEY:|<CIK>")),
        _field(about, "COMPANY CONFORMED NAME:|<CONFORMED-NAME>"),
        _accession(_field(header, "ACCESSION NUMBER:|<ACCESSION-NUMBER>") or name),
        us_date(_field(header, "CONFORMED PERIOD OF REPORT:|<PERIOD>")),
    )
    content, facts = tagged.facts(writer)
    dated = us_date(_field(header, "FILED AS OF DATE:|<FILING-DATE>"))
    return Document(content, dated=dated, filing=filing, facts=facts)


def read_schedule(xml: str, name: str) -> Document:
    root = parse_xml(xml)
    writer = ContentWriter()
    _write_schedule(root, writer)
    filing = FilingCover(
        _first(root, "submissionType"),
        _cik(text_of(root, "issuerCik")),
        _first(root, "issuerName"),
        _accession(name),
    )
    signed = [us_date(text_of(signature, "date")) for signature in descendants(root, "signatureDetails")]
    return Document(writer.content(), dated=max(filter(None, signed), default=None), filing=filing)


def _unread(kind: str, body: str) -> str:
    if kind == "PDF" or body.lstrip().startswith("<PDF>"):
        return "attached PDFs"
    return "attached pictures" if kind == "GRAPHIC" else "attached data files"


def _write_attachment(body: str, writer: ContentWriter, tagged: TaggedFacts) -> None:
    if "<edgarSubmission" in body and "schedule13" in body:
        _write_schedule(parse_xml(body), writer)
    elif re.search(r"(?i)<(?:html|div|p)[\s>]", body):
        write_html(body, writer, tagged)
    elif "<XML>" in body:
        writer.leave_out("attached data files")
    else:
        write_flow(_typed(body), writer)


def _typed(body: str) -> Iterator[Node]:
    """An old filing is typed text. Its tables are set with spaces, which are kept."""
    for number, page in enumerate(re.split(r"<PAGE>[ \t]*\d*", body)):
        if number:
            yield PageBreak()
        for n, part in enumerate(re.split(r"</?TABLE>", page)):
            part = re.sub(r"</?(?:CAPTION|S|C|FN)>", lambda tag: " " * len(tag[0]), part)
            if n % 2 and part.strip():
                yield Paragraph(re.sub(r"\n\s*\n", "\n", part), "code")
            else:
                yield from (Paragraph(text.strip()) for text in PARAGRAPH_END.split(part) if text.strip())


def _write_schedule(root: Element, writer: ContentWriter) -> None:
    issuer = _first(root, "issuerName")
    writer.paragraph(f"{_first(root, 'submissionType')} on {issuer}: {_first(root, 'securitiesClassTitle')}")
    for person in descendants(root, "reportingPersonInfo"):
        writer.paragraph(
            f"{_first(person, 'reportingPersonName')} reports {_first(person, 'aggregateAmountOwned')} shares of "
            f"{issuer}, {_first(person, 'percentOfClass')}% of the class. {_first(person, 'commentContent')}"
        )
    for tag, title in _SCHEDULE_ITEMS.items():
        if (item := descendant(root, tag)) is not None:
            writer.heading(title)
            for text in dict.fromkeys(item.itertext()):
                writer.paragraph(str(text).replace("\r", ""))


def _first(element: Element, tag: str) -> str:
    return text_of(element, tag) or ""


def _field(header: str, label: str) -> str | None:
    match = re.search(rf"(?:{label})[ \t]*(\S.*)", header)
    return match[1].strip() if match else None


def _cik(text: str | None) -> str | None:
    return text.zfill(10) if text and re.fullmatch(r"[0-9]{1,10}", text) else None


def _accession(name: str) -> str | None:
    """Look in the name of the file and of its folder, where EDGAR puts it."""
    return accession_in("/".join(name.split("/")[-2:]))
