"""Answers to questions: by rule and by the stand-in model."""

import re
from uuid import UUID

import pytest

from tidegraph.llm.tokens import load_counter
from tidegraph.queries.browsing import filing_rows
from tidegraph.sample import QUESTION

APPLE = "Why are institutions rotating out of Apple in Q1 2024?"
BERKSHIRES_FILING = "0000950123-24-005622"
ONE_OF_EACH = {
    "rotation": "Who bought NVIDIA in 2024?",
    "holdings": "What are the top 40 holdings of Bridgewater?",
    "changes": "What are the top 40 things that Bridgewater rotated out of, and into?",
    "history": "How has Berkshire's Apple position moved?",
    "crowding": "What were the most crowded buys?",
    "holders": "Who holds Alphabet?",
    "flows": "Which funds are rotating into tech stocks?",
    "similar": "Which funds hold similar positions to Berkshire?",
    "coordination": "What groups of institutions are coordinating?",
    "neighborhood": "Show the neighborhood of Apple",
    "paths": "How is Berkshire connected to Tiger Global?",
    "central": "Which managers are most central?",
}


@pytest.fixture
def ask(service, market):
    async def run(question, **fields):
        return await service.run("graphQuery", **{"collection": market, "question": question, **fields})

    return run


async def test_the_premise_is_tested_and_conjecture_kept_apart(ask, pool):
    result = await ask(APPLE)
    facts, conjecture = result["answer"].split("**Conjecture**")
    assert facts.startswith("The filings show one large seller, not a broad rotation")
    opening = facts.partition("\n")[0]
    assert all(part in opening for part in ("116,191,550", "7 sellers", "13 buyers", "90 managers"))
    assert "(Berkshire Hathaway, 2024)" in opening and BERKSHIRES_FILING not in result["answer"]
    row = next(line for line in facts.splitlines() if line.startswith("| Berkshire"))
    cells = [cell.strip() for cell in row.split("|")[2:-1]]
    assert cells == ["116,191,550", "$19.9bn", "-12.8%", "789,368,450", "filing of 2024-05-15"]
    assert BERKSHIRES_FILING in result["sources"][0]["url"]
    assert " may " not in facts and "not why" in conjecture
    assert (result["generated_by"], result["unverified"]) == ("template", [])
    stored = await pool.fetchrow("SELECT * FROM graph_explanations WHERE explanation_id = $1", result["explanation_id"])
    assert stored["question"] == APPLE and "116,191,550" in stored["content"]
    assert UUID(result["data"]["sellers"][0]["edge_id"]) in stored["edge_ids"]
    assert BERKSHIRES_FILING in stored["accessions"]


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("Why are institutions buying Alphabet in Q2 2024?", "The filings do not bear this out: "),
        ("Who sold Apple in Q3 2022?", "are unknown"),
        ("Why are institutions piling into Apple in Q1 2024?", "by the number of managers, but not by volume"),
    ],
)
async def test_a_false_or_unknowable_premise_is_called_so(ask, question, says):
    assert says in (await ask(question))["answer"].split("\n")[0]


@pytest.mark.parametrize(
    ("question", "starts"),
    [
        ("Are institutions selling Alphabet in Q2 2024?", "Yes: of the 90 managers compared, 33 sellers"),
        ("Are institutions buying Alphabet in Q2 2024?", "No: of the 90 managers compared, 8 buyers"),
        ("Are institutions selling Apple in Q1 2024?", "Not broadly"),
        ("Who bought Alphabet in Q2 2024?", "8 managers bought Alphabet Inc in 2024Q2, led by TCI FUND"),
        (ONE_OF_EACH["similar"], "H&H International Investment, LLC had the book closest"),
        (ONE_OF_EACH["coordination"], "Fundsmith LLP and FUNDSMITH INVESTMENT SERVICES LTD. made the same trades"),
        (ONE_OF_EACH["neighborhood"], "Apple Inc (AAPL) is linked directly to 24 managers"),
        (ONE_OF_EACH["paths"], "Berkshire Hathaway Inc is connected to TIGER GLOBAL MANAGEMENT LLC"),
        (ONE_OF_EACH["central"], "Markel Group Inc. is the most central"),
    ],
)
async def test_the_first_sentence_answers_and_a_table_follows(ask, question, starts):
    opening, *rest = (await ask(question))["answer"].split("\n\n")
    table = rest[rest[0].startswith("**")]
    assert opening.startswith(starts)
    assert table.startswith("| ") and len(set(map(len, table.splitlines()))) == 1


async def test_each_pair_of_a_group_cites_its_own_trades(ask, sample):
    result = await ask(ONE_OF_EACH["coordination"], collection=sample)
    authors = {source["number"]: source["author"] for source in result["sources"]}
    rows = re.findall(r"^\| (.+?) +\|.*Relationships \((.*)\)", result["raw_answer"], re.MULTILINE)
    assert len(rows) == 6
    assert all(authors[int(number)] == pair for pair, numbers in rows for number in numbers.split(", "))


async def test_made_up_filings_have_no_address_on_edgar(ask, pool, sample):
    sources = (await ask(QUESTION, collection=sample))["sources"]
    assert sources[0]["accessions"] and not any(source["url"] for source in sources)
    assert (await filing_rows(pool, sample, sources[0]["accessions"][0])).url is None


@pytest.mark.parametrize("kind", ONE_OF_EACH)
async def test_every_kind_is_explained_briefly_and_cites_what_exists(ask, pool, kind):
    result = await ask(ONE_OF_EACH[kind])
    assert (result["kind"], result["unverified"]) == (kind, [])
    assert max(load_counter().count(result[text]) for text in ("answer", "raw_answer")) <= 2000
    table, column = ("graph_nodes", "node_id") if kind == "central" else ("graph_edges", "edge_id")
    cited = [source for source in result["sources"] if kind == "central" or source["type"] == "Relationships"]
    found = await pool.fetchval(f"SELECT count(*) FROM {table} WHERE {column} = ANY($1)", [one["id"] for one in cited])
    assert found == len(cited) > 0
    assert kind == "central" or all(source["accessions"] or "issued" in source["text"] for source in cited)


async def test_an_index_change_in_the_period_is_mentioned(ask, wider):
    assert "added to the index" in (await ask("Who bought GE Vernova in Q2 2024?", collection=wider))["answer"]
    assert "index" not in (await ask("Who bought Apple in Q2 2024?", collection=wider))["answer"]


@pytest.mark.slow
async def test_the_issuers_filings_are_cited_but_none_from_after_known_on(ask, wider):
    result = await ask(APPLE, collection=wider)
    assert any(BERKSHIRES_FILING in source["accessions"] for source in result["sources"])
    assert any(source["type"] == "Sources" and "10-K" in source["title"] for source in result["sources"])
    then = await ask(APPLE, collection=wider, known_on="2024-06-01")
    passages = [source for source in then["sources"] if source["type"] == "Sources"]
    assert passages and all(source["dated"] <= "2024-06-01" for source in passages)


async def test_a_model_reads_the_totals_the_edges_and_the_passages_once(model_service, stand_in, wider):
    result = await model_service.run("graphQuery", collection=wider, question=APPLE)
    assert result["generated_by"] != "template" and result["sources"] and not result["unverified"]
    assert result["usage"]["calls"] == 1 and result["usage"]["prompt_tokens"] < 16_000
    assert "116,191,550" in result["answer"]
    (request,) = stand_in.billed()
    prompt = " ".join(message["content"] for message in request.body["messages"])
    assert all(part in prompt for part in ("7 sellers", "13 buyers", BERKSHIRES_FILING, "10-K", "Conjecture"))
    again = await model_service.run("graphQuery", collection=wider, question=APPLE)
    assert (again["answer"], again["data"], again["usage"]["calls"]) == (result["answer"], result["data"], 0)
