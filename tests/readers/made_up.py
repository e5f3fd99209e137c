"""Made-up filings, in the SEC's formats. A holding is (name, CUSIP, value, shares)."""

import io
import zipfile

import polars as pl

from scripts import sec_format

ALDER, BIRCH, CEDAR = "012345105", "Z00002102", "Z00003100"
BOOK = [("ALDER CORP", ALDER, 120_000, 1200), ("BIRCH & SONS", BIRCH, 45_000, 900), ("CEDAR INC", CEDAR, 7000, 350)]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def data_set(books):
    """Return the text of each table by its file name. `books` maps a `Cover` to its holdings."""
    rows = [(cover.accession, *holding) for cover, book in books.items() for holding in book]
    frame = pl.DataFrame(rows, ["ACCESSION_NUMBER", "NAMEOFISSUER", "CUSIP", "VALUE", "SSHPRNAMT"], orient="row")
    return {name: table.write_csv(separator="\t") for name, table in sec_format.data_set(list(books), frame).items()}


def form_of(cover):
    return "13F-HR/A" if cover.amendment else "13F-HR"


def cover_xml(cover, book):
    amendment = f"<amendmentType>{cover.amendment}</amendmentType>" if cover.amendment else ""
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<edgarSubmission xmlns="http://www.sec.gov/edgar/thirteenffiler">
<headerData><submissionType>{form_of(cover)}</submissionType>
<filerInfo><cik>{cover.cik:010}</cik><periodOfReport>{cover.period:%m-%d-%Y}</periodOfReport></filerInfo></headerData>
<formData><coverPage>{amendment}<filingManager><name>{cover.name}</name></filingManager></coverPage>
<signatureBlock><signatureDate>{cover.filed:%m-%d-%Y}</signatureDate></signatureBlock>
<summaryPage><tableEntryTotal>{len(book)}</tableEntryTotal>
<tableValueTotal>{sum(holding[2] for holding in book)}</tableValueTotal></summaryPage></formData>
</edgarSubmission>
"""


def table_xml(book):
    rows = "".join(
        f"<infoTable><nameOfIssuer>{name.replace('&', '&amp;')}</nameOfIssuer><titleOfClass>COM</titleOfClass>"
        f"<cusip>{cusip}</cusip><value>{value}</value><sshPrnamt>{shares}</sshPrnamt></infoTable>\n"
        for name, cusip, value, shares in book
    )
    return f'<informationTable xmlns="http://www.sec.gov/edgar/document/thirteenf">\n{rows}</informationTable>\n'


def submission(cover, book):
    documents = "".join(
        f"<DOCUMENT>\n<TYPE>{kind}\n<TEXT>\n<XML>\n{xml}</XML>\n</TEXT>\n</DOCUMENT>\n"
        for kind, xml in ((form_of(cover), cover_xml(cover, book)), ("INFORMATION TABLE", table_xml(book)))
    )
    return f"""<SEC-DOCUMENT>{cover.accession}.txt : {cover.filed:%Y%m%d}
ACCESSION NUMBER:\t{cover.accession}
CONFORMED SUBMISSION TYPE:\t{form_of(cover)}
PUBLIC DOCUMENT COUNT:\t2
CONFORMED PERIOD OF REPORT:\t{cover.period:%Y%m%d}
FILED AS OF DATE:\t{cover.filed:%Y%m%d}
COMPANY CONFORMED NAME:\t{cover.name}
CENTRAL INDEX KEY:\t{cover.cik:010}
{documents}</SEC-DOCUMENT>
"""


def text_filing(cover, book):
    rows = "".join(f"{name:24}COM    {cusip}  {value:>9,}  {shares:>9,} SH  SOLE\n" for name, cusip, value, shares in book)
    return f"""                 FORM 13F COVER PAGE
Report for the Calendar Year or Quarter Ended: {cover.period:%B %d, %Y}
Institutional Investment Manager Filing this Report:
Name: {cover.name}
Form 13F Information Table Entry Total: {len(book)}
Form 13F Information Table Value Total: ${sum(holding[2] for holding in book):,} (thousands)

NAME OF ISSUER          CLASS  CUSIP          VALUE     SHARES
{rows}"""
