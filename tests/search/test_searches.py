import re

import pytest

from tests.harness import slow
from tidegraph.communities.reports.provenance import with_passages
from tidegraph.schema.errors import NotFound
from tidegraph.store.communities import hierarchy

SEARCHES = ["basicSearch", "localSearch", "driftSearch"]
PARTNER = "Who is Scrooge's partner?"
BIRTHPLACE = "Where was the director of Harbour Lights born?"


def documents(result):
    return [passage["document"] for passage in result["passages"]]


def shown(call):
    return call.body["messages"][-1]["content"]


@pytest.mark.parametrize("search", SEARCHES)
async def test_without_a_model_the_answer_quotes_the_text(service, staves, search):
    result = await service.run(search, collection=staves, question=PARTNER)
    assert "Marley" in result["answer"].partition("\n")[0]
    assert (result["generated_by"], result["usage"]["calls"], result["unverified"]) == ("template", 0, [])
    quoted = " ".join(" ".join(source["text"].split()) for source in result["sources"])
    assert re.search(r"“…?(.{40})", result["answer"])[1] in quoted


async def test_the_main_characters_by_rule_begin_with_the_most_central_names(service, staves):
    result = await service.run("globalSearch", collection=staves, question="Who are the main characters?")
    assert "Scrooge" in result["answer"].partition(";")[0]


async def test_themes_by_rule_are_topics_whose_quotations_are_in_the_passages_that_they_cite(service, staves):
    result = await service.run("ask", collection=staves, question="What are the themes of A Christmas Carol?")
    assert "Cratchit" in result["answer"].partition("\n")[0] and "Fezziwig" in result["answer"]
    texts = {source["number"]: " ".join(source["text"].split()) for source in result["sources"]}
    quoted = re.findall(r"^- “(.*)” \[Data: Sources \((\d+)\)\]$", result["raw_answer"], re.MULTILINE)
    assert len(quoted) > 8 and all(text in texts[int(number)] for text, number in quoted)
    one = await service.run("ask", collection=staves, question="What are the main themes?", documents=["stave2.txt"])
    assert {source["title"] for source in one["sources"]} == {"stave2.txt"}
    none = await service.run("ask", collection=staves, question="What are the main themes about penguins?")
    assert (none["outcome"], none["sources"]) == ("declined", []) and "“penguins”" in none["answer"]


async def test_a_report_by_rule_is_short_and_each_finding_leads_to_the_passage_that_has_it(pool, staves):
    partition = await hierarchy.find_partition(pool, staves, "entities", None)
    for listed in await hierarchy.list_communities(pool, partition, 0):
        community = await with_passages(pool, staves, listed)
        assert len(community.report.text.split()) < 350
        assert [it.finding for it in community.passages] == list(range(len(community.report.findings)))
        for finding, passage in zip(community.report.findings, community.passages, strict=True):
            if not finding.explanation.endswith(("passage).", "passages).")):
                assert finding.explanation.strip("…") in " ".join(passage.text.split())


async def test_a_question_about_a_tie_is_answered_with_one(service, staves):
    result = await service.run("localSearch", collection=staves, question="How is Tiny Tim related to Bob Cratchit?")
    assert "father" in result["answer"]
    assert "named together" in result["answer"]


@pytest.mark.parametrize("search", [*SEARCHES, "globalSearch"])
async def test_with_a_model_every_search_cites_what_it_showed(model_service, stand_in, staves, search):
    result = await model_service.run(search, collection=staves, question=PARTNER)
    assert (result["status"], result["generated_by"], result["unverified"]) == ("complete", "stand-in", [])
    assert result["sources"] and "[Data:" in result["raw_answer"]
    assert max(call.prompt_tokens for call in stand_in.log) < 16_000


@pytest.mark.parametrize("search", SEARCHES)
async def test_an_off_topic_question_has_no_answer_and_costs_nothing(model_service, stand_in, staves, search):
    result = await model_service.run(search, collection=staves, question="What is the boiling point of tungsten?")
    assert "no answer" in result["answer"]
    assert not result["sources"] and not stand_in.log
    assert (result["outcome"], result["suggestions"]) == ("declined", ["What are the main themes here?"])
    assert "for “boiling”, “point” and “tungsten”" in result["reading"]


@pytest.mark.parametrize("search", SEARCHES)
async def test_a_known_name_does_not_pass_for_an_answer(service, staves, search):
    result = await service.run(search, collection=staves, question="Do Bob Cratchit and Tiny Tim ski?")
    assert result["answer"].endswith("none that was read mentions “ski”.")
    assert (result["outcome"], result["sources"], len(result["suggestions"])) == ("declined", [], 2)
    for question in result["suggestions"]:
        answered = await service.run(search, collection=staves, question=question)
        assert (answered["outcome"], answered["suggestions"], bool(answered["sources"])) == ("answered", [], True)


async def test_the_walk_finds_a_passage_that_has_none_of_the_questions_words(service, films):
    asked = {"collection": films, "question": BIRTHPLACE, "retrieve_only": True, "top_k": 2}
    assert documents(await service.run("localSearch", **asked)) == ["film", "varga"]
    assert "varga" not in documents(await service.run("basicSearch", **asked))


@pytest.mark.parametrize("search", SEARCHES)
async def test_top_k_passages_come_best_first(service, staves, search):
    result = await service.run(
        search, collection=staves, question="Scrooge and the Ghost", retrieve_only=True, top_k=13
    )
    scores = [passage["score"] for passage in result["passages"]]
    assert len({passage["id"] for passage in result["passages"]}) == 13
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("search", SEARCHES)
async def test_a_filter_holds_for_every_hop(service, films, search):
    asked = {"collection": films, "question": BIRTHPLACE, "retrieve_only": True}
    assert set(documents(await service.run(search, **asked, documents=["film", "rival"]))) == {"film", "rival"}
    dated = await service.run(search, **asked, date_from="2020-03-01", date_to="2021-05-31")
    assert documents(dated) == ["film"]


async def test_a_filter_keeps_other_documents_from_the_model(model_service, stand_in, staves):
    question = "What does Scrooge say of Marley and Tiny Tim?"
    result = await model_service.run("driftSearch", collection=staves, question=question, documents=["stave5.txt"])
    cited = [passage for source in result["sources"] for passage in source["passages"] or [source]]
    assert {passage["title"] for passage in cited} == {"stave5.txt"}
    assert not any("door-nail" in shown(call) or "Reports (" in shown(call) for call in stand_in.log)


async def test_a_filter_that_fits_nothing_says_so(service, films):
    with pytest.raises(NotFound, match=r"no document 'flim'"):
        await service.run("basicSearch", collection=films, question=BIRTHPLACE, documents=["flim"])
    result = await service.run("localSearch", collection=films, question=BIRTHPLACE, date_from="2030-01-01")
    assert "No passage is within the filter" in result["answer"]


async def test_local_search_shows_the_model_every_kind_of_evidence(model_service, stand_in, imported):
    await model_service.run("localSearch", collection=imported, question="Who is Bob Cratchit?")
    (call,) = stand_in.log
    kinds = set(re.findall(r"^(\w+) \(\d+\) \|", shown(call), re.MULTILINE))
    assert kinds == {"Sources", "Entities", "Relationships", "Claims", "Reports"}


async def test_an_imported_description_leads_the_answer_and_traces_to_passages(service, imported):
    result = await service.run("localSearch", collection=imported, question="Who is Bob Cratchit?")
    assert "clerk" in result["answer"].partition("\n")[0]
    assert result["sources"][0]["type"] == "Entities"
    assert any("Cratchit" in passage["text"] for passage in result["sources"][0]["passages"])


@pytest.mark.parametrize("max_calls", [*slow(2), 5])
async def test_drift_starts_from_reports_and_keeps_to_its_calls(model_service, stand_in, imported, max_calls):
    asked = {"collection": imported, "question": "How does Scrooge change?", "max_calls": max_calls}
    estimate = await model_service.run("driftSearch", **asked, dry_run=True)
    assert not stand_in.log
    result = await model_service.run("driftSearch", **asked)
    assert [call.prompt for call in stand_in.log] == ["explore"] * (max_calls - 1) + ["answer"]
    assert result["usage"]["calls"] == estimate["usage"]["calls"] == max_calls
    assert "Reports (1)" in shown(stand_in.log[0]) and "Sources (1)" not in shown(stand_in.log[0])
    assert (await model_service.run("driftSearch", **asked))["from_store"]
    assert len(stand_in.log) == max_calls
