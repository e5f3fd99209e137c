"""Answers by rule that need the store: tagged facts, several steps, renamed entities, and a missing reranker."""

import pytest

FILING = "data/sec/filing-text/AAPL-10-Q-2024-06-29_0000320193-24-000081.html"


@pytest.fixture(scope="module")
async def quarterly(service, shared):
    await service.run("graphBuild", collection="tagged-facts", sources=[shared / FILING])
    return "tagged-facts"


@pytest.mark.parametrize(
    ("question", "lead"),
    [
        ("What was Apple's revenue in Q3 FY2024?", "Apple, revenues: $85,777 million, from 2024-03-31 to 2024-06-29"),
        ("AAPL net sales for the nine months ended July 1, 2023", "Apple, revenues: $293,787 million, from 2022-09-25"),
        ("Apple iPhone sales in Q3 FY24", "Apple, iPhone, revenues: $39,296 million"),
        ("What was Apple's diluted EPS in Q3 FY2023?", "Apple, diluted earnings per share: $1.26 per share"),
        ("Apple's total assets at the end of fiscal 2023", "Apple, total assets: $352,583 million, on 2023-09-30"),
    ],
)
async def test_a_tagged_fact_answers_for_exactly_its_period_and_part(service, quarterly, question, lead):
    answer = await service.run("basicSearch", collection=quarterly, question=question)
    assert answer["answer"].startswith(lead) and answer["sources"]


@pytest.mark.parametrize(
    "question",
    [
        "What was Apple's revenue in Q1 FY2024?",
        "What was Apple's revenue in fiscal 2021?",
        "What was Apple's revenue from Peru in Q3 FY2024?",
    ],
)
async def test_a_figure_that_the_filing_lacks_is_declined(service, quarterly, question):
    answer = await service.run("basicSearch", collection=quarterly, question=question)
    assert (answer["outcome"], answer["sources"]) == ("declined", [])


async def test_another_director_does_not_stand_in_for_the_one_that_is_meant(serving, films):
    async with serving({"TIDEGRAPH_RERANKER": "local"}) as service:
        asked = {"collection": films, "question": "Where was the director of Harbour Lights born?"}
        assert "Bremen" not in (await service.run("localSearch", **asked))["answer"]
        answer = await service.run("localSearch", collection=films, question="Where was Otto Brandt born?")
    assert answer["answer"].startswith("Bremen: “") and not answer["warnings"]


async def test_a_missing_reranker_is_said_and_its_answer_is_not_kept(serving, films, tmp_path):
    async with serving({"TIDEGRAPH_RERANKER": "local", "TIDEGRAPH_RERANKER_FOLDER": tmp_path}) as service:
        for _ in range(2):
            answer = await service.run("basicSearch", collection=films, question="Where are ferry pilots trained?")
            (warning,) = answer["warnings"]
            assert (answer["status"], answer["from_store"], warning["code"]) == ("complete", False, "not_reranked")
            assert "TIDEGRAPH_RERANKER_FOLDER has no config.json" in warning["message"] and "Bergen" in answer["answer"]


async def test_an_entity_is_asked_about_by_the_name_that_the_user_gave_it(service, films_file, collection):
    renamed = {"rename": "Otto Brandt", "name": "Holywell"}
    await service.run("graphBuild", collection=collection, sources=[films_file])
    await service.run("graphBuild", collection=collection, corrections=[renamed])
    answer = await service.run("localSearch", collection=collection, question="Where was Holywell born?")
    assert "Bremen" in answer["answer"].partition("\n")[0]
