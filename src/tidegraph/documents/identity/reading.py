"""Work out whose a document is. Its markup counts first, then its cover, its dateline or its title page."""

import re
from dataclasses import replace

from tidegraph.documents.content import Document, one_line
from tidegraph.documents.identity.covers import period_of, read_cover, signed_on
from tidegraph.documents.identity.identities import Identity, issuer_subject
from tidegraph.documents.identity.names import usual_name
from tidegraph.documents.identity.openings import day_of, opening_lines, running_text
from tidegraph.documents.identity.releases import read_release
from tidegraph.documents.identity.title_dates import title_date
from tidegraph.documents.identity.title_pages import own_date, read_title_page
from tidegraph.text.accessions import accession_in

# Characters: a cover's two pages, or a release's highlights and its first paragraph.
_OPENING = 8000
# The longest report is a few million characters. Past that, nothing more is learnt of its fiscal year.
_READ = 5_000_000
# An opening with none of these is no cover, release or title page, and most records are read no further.
_TELLING = re.compile(
    r"commission|announce|report|release|wire|earnings|presentation|holder|statement|date|published|issued|results"
)
_JUNK_TITLE = re.compile(
    r"(?i)[\d\W_]{8,}|untitled.*|(?:document|presentation|slide|book|sheet) ?\d*|powerpoint presentation|no title|title"
    r"|microsoft (?:word|powerpoint|excel) - .*|.*\.(?:docx?|pdf|pptx?|xlsx?|indd|qxd|rtf|html?|tmp|dvi)"
)


def identify(document: Document) -> Identity:
    content, title = document.content, one_line(document.title)
    found, filed, text = _tagged(document), document.filing is not None, ""
    if filed or _TELLING.search(content.text[:_OPENING].lower()):
        lines, text = opening_lines(content, _OPENING), running_text(content.text[:_READ])
        cover = read_cover(lines, text)
        if filed or cover:
            found, filed = _filing(found, cover or Identity(), text), True
        else:
            stated = read_release(lines, text) or read_title_page(lines) or Identity(dated=own_date(lines))
            # A file's properties tell when it was last saved, and a record's or a message's date is its own.
            found = found.filled_from(stated)
    if not (filed or found.dated):
        found = replace(found, dated=title_date(title, content))
    if filed and not found.accession and accession_in(title) == title:
        found = replace(found, accession=title)
    # A record's title is the user's. A file's comes from its properties, unless the text bears it out.
    if not document.key and (_JUNK_TITLE.fullmatch(title) or (found.issuer and (filed or title not in text))):
        title = ""
    if not found.issuer:
        return replace(found, title=title or (found.made_title if document.filing else ""), subject=document.subject)
    return replace(
        found,
        title=title or found.made_title,
        subject=document.subject or issuer_subject(found.issuer, filed=filed),
        company=usual_name(found.issuer, text),
    )


def _tagged(document: Document) -> Identity:
    """Return what the markup states: a submission's header, and the `dei` facts of inline XBRL."""
    dei: dict[str, str] = {}
    for fact in document.facts:
        if fact.concept.startswith("dei:") and fact.text:
            dei.setdefault(fact.concept.removeprefix("dei:"), one_line(fact.text))
    year, part = dei.get("DocumentFiscalYearFocus", ""), dei.get("DocumentFiscalPeriodFocus", "")
    has_year, ticker = re.fullmatch(r"(?:19|20)\d\d", year), dei.get("TradingSymbol", "")
    tagged = Identity(
        dated=document.dated,
        ticker=ticker.upper() if re.fullmatch(r"[A-Za-z]{1,5}(?:[.-][A-Za-z])?", ticker) else None,
        fiscal_year=int(year) if has_year else None,
        fiscal_quarter=int(part[1]) if has_year and re.fullmatch(r"Q[1-4]", part) else None,
        period_end=day_of(dei.get("DocumentPeriodEndDate", "")),
    )
    if not (cover := document.filing):
        return tagged
    issuer = one_line(cover.issuer or "") or None
    header = Identity(
        issuer=issuer, cik=cover.cik, form=cover.form, accession=cover.accession, period_end=cover.period_end
    )
    return header.filled_from(tagged)


def _filing(tagged: Identity, cover: Identity, text: str) -> Identity:
    found = tagged.filled_from(cover)
    if tagged.fiscal_year:
        found = replace(found, fiscal_quarter=tagged.fiscal_quarter)
    elif not found.fiscal_year and found.form and found.period_end:
        found = found.filled_from(period_of(found.form, found.period_end, text))
    return found if found.dated else replace(found, dated=signed_on(text, found.period_end))
