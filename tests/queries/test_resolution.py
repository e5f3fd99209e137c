"""From what people type to the node that they mean."""

import pytest

from tidegraph.queries import browsing
from tidegraph.queries.resolve import resolve
from tidegraph.schema.errors import Ambiguous, NotFound
from tidegraph.store.database import snapshot

HEADER = "holder,security,date,shares,value\n"


@pytest.fixture
def find(pool, market):
    async def run(text, role):
        async with snapshot(pool) as conn:
            return await resolve(conn, market, text, role)

    return run


@pytest.mark.parametrize(
    ("cusip", "spellings"),
    [
        ("037833100", ["Apple", "apple inc.", "AAPL", "$aapl", "037833100", "37833100", "320193", "issuer:320193"]),
        ("084670702", ["BRK.B", "BRK-B", "brk/b", "security:084670702", "Berkshire Hathaway Class B"]),
        ("060505104", ["Bank of America", "BofA", "BAC"]),
        ("615369105", ["Moody's", "moodys"]),
        ("H1467J104", ["h1467j104", "Chubb Ltd"]),
    ],
)
async def test_spellings_of_a_security(find, cusip, spellings):
    for text in spellings:
        keys = [node.key for node in (await find(text, "security")).securities]
        assert cusip in keys and (len(keys) == 1 or cusip == "060505104"), text


async def test_the_role_decides_between_a_manager_and_an_issuer(find):
    manager, issuer = await find("Berkshire", "holder"), await find("Berkshire", "security")
    assert (manager.node.kind, issuer.node.kind) == ("manager", "issuer")
    assert manager.node.key == issuer.node.key == "0001067983"
    assert (await find(str(manager.node.node_id), "any")).node == manager.node


async def test_a_misspelling_gets_a_suggestion_and_a_wrong_role_gets_advice(find):
    with pytest.raises(NotFound, match="Did you mean Berkshire Hathaway"):
        await find("Berkshre Hathway", "holder")
    with pytest.raises(NotFound, match="Ask who holds it"):
        await find("Apple", "holder")
    with pytest.raises(NotFound, match="Give a name as it is filed"):
        await find("'; DROP TABLE graph_nodes; %_\\", "any")


async def test_presence_decides_between_namesakes_or_they_are_listed(load):
    rows = [("North", "2023-12-31"), ("North", "2024-03-31"), ("South", "2024-03-31"), ("South", "2024-06-30")]
    ask = await load(HEADER + "".join(f"Alder {name} LP,037833100,{day},10,1700\n" for name, day in rows))
    for period, name in (("2023Q4", "North"), ("2024Q2", "South")):
        (choice,) = (await ask(kind="holdings", node="Alder", period=period))["data"]["resolved"]
        assert (choice["asked"], choice["name"]) == ("Alder", f"Alder {name} LP")
    with pytest.raises(Ambiguous, match=r"Alder North LP \(manager:.*Alder South LP \(manager:"):
        await ask(kind="holdings", node="Alder", period="2024Q1")


async def test_a_company_is_offered_by_its_own_name_and_not_by_its_bond(find):
    with pytest.raises(Ambiguous, match=r"Liberty Latin America Ltd \(issuer:G9001E1") as raised:
        await find("Liberty", "security")
    assert "bond" not in str(raised.value)
    company = await find("Liberty Latin America", "security")
    assert (company.node.display_name, len(company.securities)) == ("Liberty Latin America Ltd", 3)


async def test_words_are_no_tickers_unless_they_are_written_as_one(load):
    names = {"015271109": "ARE", "69007J106": "OUT", "037833100": "AAPL"}
    books = [
        f"Alder LP,{key},{day},{n},{n * 50}\n" for key in names for day, n in (("2023-12-31", 9), ("2024-03-31", 5))
    ]
    await load(HEADER + "".join(books))
    ask = await load("cusip,ticker\n" + "".join(f"{key},{ticker}\n" for key, ticker in names.items()))
    for question, ticker in (
        ("Why are funds rotating out of AAPL?", "AAPL"),
        ("WHY ARE FUNDS ROTATING OUT OF AAPL?", "AAPL"),
        ("Are funds getting out of OUT?", "OUT"),
        ("Who are the sellers of ARE?", "ARE"),
    ):
        assert [one["ticker"] for one in (await ask(question=question))["data"]["securities"]] == [ticker]


async def test_suggestions_follow_the_first_letters(pool, market):
    assert "berkshire hathaway" in (await browsing.suggest(pool, market, "berks"))[0].name.lower()
    assert (await browsing.suggest(pool, market, "AAPL"))[0].ticker == "AAPL"


async def test_a_funds_ticker_means_the_fund_and_not_its_trust(service, shared, collection, load):
    await service.run("graphBuild", collection=collection, sources=[shared / "data/sec/etf/ark-ARKK-2024-04-01.csv"])
    await load(HEADER + "Alder LP,00214Q104,2024-06-30,10,440\n")
    ask = await load("cusip,ticker,cik\n00214Q104,ARKK,1579982\n")
    for kind in ("holdings", "holders", "neighborhood"):
        assert (await ask(kind=kind, node="ARKK"))["data"]["resolved"][0]["kind"] == "etf"
