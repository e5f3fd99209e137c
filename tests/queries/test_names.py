"""Names as people say them: the shipped tables, users' aliases, and one meaning in queries, questions and search."""

from datetime import date

import pytest

from scripts import check_names
from tidegraph.queries import browsing
from tidegraph.queries.known_names import shipped_names
from tidegraph.queries.name_fits import name_fits
from tidegraph.queries.name_matching import Fit
from tidegraph.queries.resolve import resolve
from tidegraph.schema.errors import Ambiguous, NotFound
from tidegraph.store.database import snapshot
from tidegraph.text.names import same_firm
from tidegraph.text.well_known import parts, shipped_rows

BOOKS = "holder,cik,cusip,name,class,date,shares,value\n"
BERKSHIRE, OLD_PERSHING, NEW_PERSHING = "0001067983", "0001336528", "0002026053"


@pytest.fixture
def find(pool, market):
    async def run(text, role, *dates, collection=market, **options):
        async with snapshot(pool) as conn:
            return await resolve(conn, collection, text, role, *dates, **options)

    return run


@pytest.fixture
def fits(pool, market):
    async def run(*texts, collection=market):
        async with snapshot(pool) as conn:
            return await name_fits(conn, collection, texts)

    return run


def cusips(subject):
    return {node.key for node in subject.securities}


def books(*rows):
    return BOOKS + "".join(f"{row},2024-03-31,10,1000\n" for row in rows)


def test_every_shipped_cik_is_borne_out_by_the_sec(shared):
    filed, listed = check_names.filers(shared / "data/sec"), check_names.listings(shared / "data/sec")
    assert not list(check_names.investor_faults(shipped_rows("investors"), filed))
    assert not list(check_names.company_faults(shipped_rows("companies"), *listed))
    (fault,) = check_names.investor_faults([{"cik": "905567", "filed_as": "Pershing Square Inc"}], filed)
    assert "YACKTMAN" in fault
    wrong = {"cik": "320193", "filed_as": "Apple Inc", "tickers": "MSFT"}
    assert "not listed as MSFT" in next(check_names.company_faults([wrong], *listed))


def test_only_these_shipped_names_stand_for_several_firms():
    rows = [*shipped_rows("investors"), *shipped_rows("companies")]
    said = {name for row in rows for column in ("names", "people", "filed_as") for name in parts(row.get(column, ""))}
    meant = {name: {(one.role, one.ciks) for one in shipped_names(name) if not one.is_ticker} for name in said}
    several = {name for name, firms in meant.items() if len(firms) > len({role for role, _ in firms})}
    assert several == {"Smith", "Capital Group", "American Funds"}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Bank of America Corp", "BANK AMER CORP", True),
        ("GE HealthCare Technologies Inc.", "GE HEALTHCARE TECHNOLOGIES I", True),
        ("SIRIUS XM HOLDINGS INC", "SIRIUSXM HOLDINGS INC", True),
        ("Heico Corp", "HEICO CORP NEW", True),
        ("Toro Co", "TORO CORP", False),
        ("Apple Inc.", "APPLE HOSPITALITY REIT INC", False),
        ("Coca Cola Co", "COCA COLA CONS INC", False),
        ("INDEPENDENT BK CORP MASS", "INDEPENDENT BK CORP MICH", False),
    ],
)
def test_filers_spellings_of_one_firm(one, other, same):
    assert same_firm(one, other) == same_firm(other, one) == same


async def test_people_and_short_names_are_their_filers(find):
    for cik, spellings in {
        1067983: ["Buffett", "warren buffett", "Buffett's", "berkshire", "BRK.B"],
        1709323: ["Li Lu", "himalaya"],
        200217: ["dodge and cox", "Dodge&Cox"],
        1647251: ["tci", "Chris Hohn", "the children's investment fund"],
        1759760: ["h&h", "H & H", "Duan Yongping"],
        1166559: ["gates foundation", "Bill Gates"],
        1167483: ["tiger"],
        1489933: ["Einhorn", "Greenlight"],
        1096343: ["markel", "Gayner"],
        1641864: ["francois rochon"],
    }.items():
        for text in spellings:
            assert int((await find(text, "holder")).node.key) == cik, text
    with pytest.raises(Ambiguous, match=r"Fundsmith.*DONALD SMITH"):
        await find("Smith", "holder")


async def test_brands_short_names_and_former_names_are_their_companies(find):
    for cusip, spellings in {
        "46625H100": ["jpmorgan", "jp morgan", "J.P. Morgan"],
        "478160104": ["j&j", "J & J", "johnson and johnson"],
        "30303M102": ["Facebook", "FB", "fb", "meta"],
        "852234103": ["SQ", "square"],
        "369604301": ["ge", "General Electric"],
        "36828A101": ["ge vernova"],
        "00206R102": ["at&t", "t"],
        "345370860": ["ford", "f"],
        "084670702": ["brk b", "brkb", "Berkshire B"],
        "084423102": ["wr berkley", "W. R. Berkley"],
        "459506101": ["international flavors"],
        "78462F103": ["spy"],
    }.items():
        for text in spellings:
            assert cusip in cusips(await find(text, "security")), text
    assert cusips(await find("Berkshire B", "security")) == {"084670702"}
    assert cusips(await find("State Street", "security")) == {"857477103"}
    # The reference table gives this railway's Toronto ticker, which in New York is a coal miner's.
    assert cusips(await find("Canadian National", "security")) == {"136375102"}


async def test_a_company_has_its_securities_under_every_cusip(find):
    for text in ("Sirius", "sirius xm", "SIRI"):
        assert cusips(await find(text, "security")) == {"82968B103", "829933100"}
    assert cusips(await find("BlackRock", "security")) == {"09247X101", "09290D101"}
    assert cusips(await find("TE Connectivity", "security")) == {"H84989104", "G87052109"}
    assert cusips(await find("829933100", "security")) == {"829933100"}
    assert cusips(await find("GOOG", "security")) == {"02079K107"}


async def test_a_firm_with_two_filers_is_the_one_with_the_book(find, query):
    for text in ("Ackman", "Pershing Square", "pershing"):
        assert (await find(text, "holder")).node.key == NEW_PERSHING
        assert (await find(text, "holder", date(2026, 1, 1), date(2026, 3, 31))).node.key == OLD_PERSHING
    assert (await find("Pershing Square Inc", "holder", date(2026, 1, 1), date(2026, 3, 31))).node.key == NEW_PERSHING
    history = await query("history", node="Ackman")
    assert history["resolved"][0]["key"] == NEW_PERSHING
    assert any("PERSHING SQUARE INC. took over from" in note for note in history["notes"])


async def test_a_person_is_no_security_and_an_absent_filer_no_look_alike(find, load, collection):
    for person in ("Li Lu", "Icahn", "Buffett"):
        with pytest.raises(NotFound, match="a holder and no security"):
            await find(person, "security")
    await load(
        books("Griffin Asset Management,11,037833100,APPLE INC,COM", "Citadel Wealth,12,037833100,APPLE INC,COM")
    )
    for text in ("Ken Griffin", "Griffin", "Citadel"):
        with pytest.raises(NotFound, match=f"^{text} is Citadel Advisors LLC, which has no filings in this collection"):
            await find(text, "holder", collection=collection)
    assert (await find("Citadel Wealth", "holder", collection=collection)).node.name == "Citadel Wealth"
    with pytest.raises(NotFound, match=r"Google is Alphabet Inc\., which is in no filing"):
        await find("Google", "security", collection=collection)


async def test_names_need_neither_reference_data_nor_ciks(find, load, collection):
    rows = [
        "02079K305,ALPHABET INC,CAP STK CL A",
        "02079K107,ALPHABET INC,CAP STK CL C",
        "060505104,BANK AMER CORP,COM",
    ]
    rows.append("191098102,COCA COLA CONS INC,COM")
    table = books(*(f"Berkshire Hathaway,,{row}" for row in rows))
    await load(table.replace("holder,cik,", "holder,").replace(",,", ","))
    assert (await find("Buffett", "holder", collection=collection)).node.name == "Berkshire Hathaway"
    for text, wanted in (("Google", {"02079K305", "02079K107"}), ("GOOG", {"02079K107"}), ("bofa", {"060505104"})):
        assert cusips(await find(text, "security", collection=collection)) == wanted
    with pytest.raises(NotFound, match="Coke is Coca Cola Co, which is in no filing"):
        await find("Coke", "security", collection=collection)


async def test_a_ticker_that_is_also_a_name_says_so(load):
    await load(books("Alder LP,11,423452101,HELMERICH & PAYNE INC,COM", "Alder LP,11,40434L105,HP INC,COM"))
    ask = await load("cusip,ticker\n423452101,HP\n40434L105,HPQ\n")
    notes = (await ask(kind="holders", node="HP"))["data"]["notes"]
    assert "HP is the ticker of HELMERICH & PAYNE INC. For HP Inc, give that name." in notes


async def test_a_users_aliases_outrank_the_shipped_names(find, fits, load, service, collection, tmp_path):
    rows = ["Tiger Global,1167483,037833100,APPLE INC,COM", "Alder LP,11,594918104,MICROSOFT CORP,COM"]
    await load(books(*rows))
    ask = await load(
        "Alias,CIK,Ticker,CUSIP\nTiger; our fund,11,,\nRedmond,,MSFT,\nthe fruit,,,037833100\nElsewhere,12,,\n"
        "rivals,11,,\nrivals,1167483,,\n"
    )
    for text in ("tiger", "Our Fund"):
        assert (await find(text, "holder", collection=collection)).node.name == "Alder LP"
    assert cusips(await find("redmond", "security", collection=collection)) == {"594918104"}
    earlier = await ask(kind="holders", node="the fruit", known_on="2024-12-31")
    assert earlier["data"]["resolved"][0]["key"] == "037833100"
    with pytest.raises(NotFound, match="Elsewhere is CIK 0000000012, which is not in this collection"):
        await find("Elsewhere", "holder", collection=collection)
    with pytest.raises(Ambiguous):
        await find("rivals", "holder", collection=collection)
    found = await fits("our fund", "the fruit", "our", collection=collection)
    assert {text: (one.known, one.holder_first) for text, one in found.items()} == {
        "our fund": (True, True),
        "the fruit": (True, False),
    }
    await service.run("graphBuild", collection=collection, remove=[str(tmp_path / "1.csv")])
    assert (await find("tiger", "holder", collection=collection)).node.name == "Tiger Global"


async def test_search_and_suggestions_know_the_same_names(pool, market, find):
    for text, role in (("Google", "security"), ("facebook", "security"), ("Buffett", "holder"), ("ackman", "holder")):
        assert (await browsing.suggest(pool, market, text))[0].node_id == (await find(text, role)).node.node_id
    for text in ("Buff", "Bufett"):
        assert BERKSHIRE in [node.key for node in await browsing.suggest(pool, market, text)]
    assert await browsing.suggest(pool, market, "Ken Griffin") == []
    with pytest.raises(NotFound, match=r"Did you mean Buffett \(Berkshire Hathaway Inc\)\?"):
        await find("Bufett", "holder")


async def test_a_run_of_words_fits_only_if_all_are_in_the_name(fits):
    loose = ["apple and", "the apple", "of apple", "berkshire in", "in tel", "hathaway and berkshire", "did buffett"]
    loose += ["holdings in", "intercontinental exchange in"]
    names = ["bank of america", "dodge and cox", "the children's investment fund", "alphabet class c", "wr berkley"]
    keys = ["037833100", "manager:1067983", "1067983"]
    found = await fits(*loose, *names, *keys, "alphabet class c and")
    assert list(found) == names + keys
    assert found["alphabet class c"].holder == found["manager:1067983"].security == Fit.NONE


async def test_fits_tell_the_roles_apart(fits):
    found = await fits("Berkshire", "NVIDIA", "Alphabet", "Li Lu", "Ken Griffin", "all", "Viking")
    assert [text for text, one in found.items() if one.holder_first] == ["Berkshire", "Li Lu", "Ken Griffin", "Viking"]
    assert (found["Ken Griffin"].holder, found["Ken Griffin"].known) == (Fit.WHOLE_NAME, True)
    assert found["Li Lu"].security == Fit.NONE
    assert (found["all"].security, found["all"].known) == (Fit.LOWER_CASE_TICKER, False)


async def test_whatever_fits_in_a_role_resolves_in_it(fits, find):
    said = "Did Ken Griffin and the Gates Foundation buy more Bank of America or ON than first eagle in capital one now"
    words = said.split()
    found = await fits(*(" ".join(words[n : n + k]) for n in range(len(words)) for k in range(1, 8)))
    assert {"Ken Griffin", "Gates Foundation", "Bank of America", "first eagle", "capital one"} <= set(found)
    refusals = []
    for text, role in ((t, role) for t, one in found.items() for role in ("holder", "security") if getattr(one, role)):
        try:
            await find(text, role)
        except (Ambiguous, NotFound) as error:
            refusals.append(str(error))
    assert all(" fits " in refusal or refusal.endswith("in this collection.") for refusal in refusals), refusals
