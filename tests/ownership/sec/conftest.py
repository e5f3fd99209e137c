import json
from datetime import date

import pytest

from scripts import stand_in_sec
from scripts.sec_format import Cover
from tests.conftest import _held_open
from tests.ingest import made_up
from tests.ingest.made_up import ALDER, BIRCH, BOOK


@pytest.fixture(scope="session")
def sec_server():
    with stand_in_sec.running() as server:
        yield server


@pytest.fixture
def sec(sec_server):
    """The stand-in SEC, with no files, requests or faults."""
    vars(sec_server).update(vars(stand_in_sec.Sec(url=sec_server.url)))
    return sec_server


@pytest.fixture(scope="session")
async def fetcher(serving, sec_server):
    """A worker whose SEC is the stand-in."""
    async for value in _held_open(serving(sec_server.environment | {"TIDEGRAPH_SEC_REQUESTS_PER_SECOND": 1000})):
        yield value


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A folder of made-up files, named as the SEC names them. Manager 101 restates 2023Q4 during the next quarter."""
    folder = tmp_path_factory.mktemp("published")
    winter = {
        Cover(101, "First Made-Up LP", date(2023, 12, 31), date(2024, 2, 14)): BOOK,
        Cover(102, "Second Made-Up LP", date(2023, 12, 31), date(2024, 2, 12)): BOOK[1:],
    }
    spring = {
        Cover(101, "First Made-Up LP", date(2023, 12, 31), date(2024, 4, 2), "RESTATEMENT"): BOOK[:2],
        Cover(101, "First Made-Up LP", date(2024, 3, 31), date(2024, 5, 15)): BOOK[1:],
        Cover(102, "Second Made-Up LP", date(2024, 3, 31), date(2024, 5, 10)): BOOK,
    }
    for days, books in (("01jan2024-29feb2024", winter), ("01mar2024-31may2024", spring)):
        (folder / f"{days}_form13f.zip").write_bytes(made_up.zipped(made_up.data_set(books)))
        for cover, book in books.items():
            (folder / f"{cover.accession}.txt").write_text(made_up.submission(cover, book))
    tickers = [(901, "ALDR", "Alder Corp"), (902, "BRCH", "Birch & Sons")]
    listed = {at: dict(zip(("cik_str", "ticker", "title"), row, strict=True)) for at, row in enumerate(tickers)}
    (folder / "company_tickers.json").write_text(json.dumps(listed))
    funds = {"fields": ["cik", "seriesId", "classId", "symbol"], "data": [[903, "S000000001", "C000000001", "MADEX"]]}
    (folder / "company_tickers_mf.json").write_text(json.dumps(funds))
    (folder / "cnsfails202403b.txt").write_text(
        "SETTLEMENT DATE|CUSIP|SYMBOL|QUANTITY (FAILS)|DESCRIPTION|PRICE\n"
        f"20240328|{ALDER}|ALDR|10|ALDER CORP|100.00\n20240328|{BIRCH}|BRCH|20|BIRCH & SONS|50.00\n"
        "Trailer record count 2\nTrailer total quantity of shares 30\n"
    )
    (folder / "13flist2024q1-txt.txt").write_text(made_up.official_list((BIRCH, "BIRCH & SONS", "CL A", "*A*")))
    (folder / "13flist2024q1.pdf").write_text("The text edition is preferred.")
    (folder / "industries.csv").write_text("cik,sic,sic_desc\n901,3674,Semiconductors\n902,6022,Banks\n")
    return folder
