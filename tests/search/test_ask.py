from collections import Counter
from datetime import date

import pytest

from tidegraph.answers.issuer_filings import filing_passages
from tidegraph.cli.answers import print_answer
from tidegraph.evidence.briefs import evidence_tokens
from tidegraph.llm.embeddings import Embedders
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence, Source
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.search import AskResult

TEN_K, TEN_Q = "0000320193-24-000123", "0000320193-23-000077"


@pytest.fixture(scope="module")
async def apple(service, shared):
    """Real 13Fs, with Apple's 10-K of November 2024 and its 10-Q of August 2023."""
    sec = shared / "data/sec"
    sources = [
        *(sec / "13f-main").glob("01[js]??2024-*.zip"),
        sec / "reference/cusip-ticker-cik-sic.csv",
        *(next((sec / "filing-text").glob(f"*{accession}*")) for accession in (TEN_K, TEN_Q)),
    ]
    await service.run("graphBuild", collection="search-apple", sources=sources)
    return "search-apple"


@pytest.mark.parametrize(
    ("question", "method", "kind", "source"),
    [
        ("Which groups of institutions move together?", "global", None, "Reports"),
        ("What groups of institutions are coordinating?", "graph", "coordination", "Relationships"),
        ("What are the main themes here?", "global", None, "Reports"),
    ],
)
async def test_questions_about_filings_go_where_the_answer_is(service, sample, question, method, kind, source):
    result = await service.run("ask", collection=sample, question=question)
    assert (result["method"], result["kind"]) == (method, kind)
    assert result["reason"] and source in {cited["type"] for cited in result["sources"]}, result["answer"]


@pytest.mark.parametrize("method", ["auto", "drift"])
async def test_a_holder_is_described_from_its_edges(service, market, method):
    result = await service.run("ask", collection=market, question="Tell me about Berkshire", method=method)
    assert result["method"] == {"auto": "local"}.get(method, method)
    assert "berkshire" in result["answer"].lower()
    assert any(source["accessions"] for source in result["sources"])


@pytest.mark.parametrize("question", ["What is the capital of France?", "Who is the CEO of Apple?"])
async def test_a_name_in_the_filings_does_not_make_them_an_answer(service, market, question):
    result = await service.run("ask", collection=market, question=question)
    assert (result["outcome"], result["sources"], result["data"]) == ("declined", [], None) and result["suggestions"]
    for suggested in result["suggestions"]:
        assert (await service.run("ask", collection=market, question=suggested))["outcome"] == "answered"


@pytest.mark.slow
async def test_the_command_says_what_it_chose_and_lists_the_sources(cli, staves):
    done = await cli("ask", "Who is Scrooge's partner?", "-c", staves, check=0)
    assert "Using localSearch" in done.stderr
    assert "Marley" in done.stdout and "\nSources\n- stave1.txt" in done.stdout
    done = await cli("ask", "Marley", "-c", staves, "--method", "basic", "--retrieve-only", "--top-k", "2", check=0)
    assert "Using basicSearch: it was asked for" in done.stderr
    assert "\n2. stave" in done.stdout and "\n3. stave" not in done.stdout


async def test_a_question_about_apple_cites_berkshires_filing_and_apples_own(service, apple):
    result = await service.run("ask", collection=apple, question="Why did Berkshire sell Apple in Q3 2024?")
    assert result["method"] == "graph"
    cited = {(source["type"], number) for source in result["sources"] for number in source["accessions"]}
    assert ("Relationships", "0000950123-24-011775") in cited
    assert ("Sources", TEN_K) in cited


async def test_a_question_on_the_companys_affairs_goes_to_its_text(service, apple):
    question = "What does Apple say about its suppliers?"
    result = await service.run("ask", collection=apple, question=question, known_on="2024-01-01")
    assert result["method"] == "local" and ("suppl" in result["answer"] or "vendor" in result["answer"])
    assert {number for source in result["sources"] for number in source["accessions"]} == {TEN_Q}


async def test_filings_share_the_budget_evenly_and_none_is_from_the_future(pool, apple):
    counter = TokenCounter()
    issuer = await pool.fetchval(
        "SELECT node_id FROM graph_nodes WHERE collection = $1 AND kind = 'issuer' AND key_txt = '0000320193'", apple
    )

    async def bundle(**limits):
        return await filing_passages(pool, Embedders(), apple, "Apple's net sales", [issuer], counter, **limits)

    tokens = Counter()
    for passage in await bundle():
        tokens[passage.accessions[0]] += evidence_tokens(passage, counter)
    assert set(tokens) == {TEN_K, TEN_Q} and all(4500 < used <= 6000 for used in tokens.values())
    assert Counter(passage.accessions[0] for passage in await bundle(budget=10**6)) == {TEN_K: 20, TEN_Q: 20}
    assert {passage.accessions[0] for passage in await bundle(known_on=date(2024, 10, 1))} == {TEN_Q}
    assert not await bundle(known_on=date(2023, 7, 1))


async def test_known_on_keeps_the_ownership_graph_and_refuses_reports_on_holders(service, market, sample):
    asked = {"collection": market, "question": "Tell me about Berkshire", "method": "local", "period": "2023Q4"}
    result = await service.run("ask", **asked, known_on="2024-03-01")
    assert "2024-03-01" in result["answer"] and "Berkshire" in result["answer"]
    assert "chubb" not in str(result["sources"]).lower()
    asked = {"collection": sample, "method": "global", "known_on": "2024-03-01"}
    with pytest.raises(InvalidInput, match="cannot go back"):
        await service.run("ask", **asked, question="Which funds move together?")
    result = await service.run("ask", **asked, question="What are the main themes?")
    assert "reports_left_out" in [warning["code"] for warning in result["warnings"]]


async def test_the_command_gives_the_reading_the_suggestions_and_each_filing_once(service, market, capsys):
    async def printed(question):
        result = AskResult(**await service.run("ask", collection=market, question=question))
        capsys.readouterr()
        print_answer(result, market)
        return result, capsys.readouterr()

    result, shown = await printed("Who is the CEO of Apple?")
    assert shown.out.startswith(f"Read as: {result.reading}\n") and "Apple" in result.reading
    assert f"\nYou could ask\n- {result.suggestions[0]}\n" in shown.out
    result, shown = await printed("Why are institutions rotating out of Apple in Q1 2024?")
    [line] = [line for line in shown.out.splitlines() if line.startswith("- Berkshire Hathaway, 2024: ")]
    assert all(part in line for part in ("filing of 2024-05-15", "0000950123-24-005622", "0000950123-24-002518"))
    assert all(source.accessions[0] in shown.out for source in result.sources)
    assert result.explanation_id in shown.err


def test_a_reports_line_puts_each_filer_beside_its_filings(capsys):
    filed = [("Ash", ["1-24-1"]), ("Oak", ["content:9"]), ("Ash", ["1-24-1", "1-24-2"])]
    edges = [Evidence(type="Relationships", id="e", author=name, accessions=keys) for name, keys in filed]
    report = Source(type="Reports", id="r", number=1, title="Value funds", passages=edges)
    print_answer(AskResult(answer="They hold banks.", sources=[report]), "default")
    assert "- Value funds. From Ash (1-24-1, 1-24-2); Oak\n" in capsys.readouterr().out
