"""What a collection keeps from one build to the next: indexing by rule, and fitted entity types."""

import pytest

from tidegraph.documents.entities.rule_extraction import RULES
from tidegraph.documents.entities.type_fitting import Fitted, fitted_types
from tidegraph.store.documents import choices


@pytest.fixture
def note(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return [tmp_path / name]

    return write


async def test_a_collection_that_goes_by_rule_pays_for_nothing_until_it_is_told_to(
    model_service, stand_in, pool, collection, note
):
    async def refresh(**given):
        return await model_service.run("graphRefresh", collection=collection, **given)

    first = await refresh(sources=note("a.txt", "The ship took Ada Wren to Lisbon."), by_rule=True)
    later = note("b.txt", "In the spring Ada Wren met Ben Ash in Porto.")
    for result in (first, await refresh(sources=later, dry_run=True), await refresh(sources=later)):
        assert (result["usage"]["calls"], result["build"]["by_rule"], result["warnings"]) == (0, True, [])
    assert first["summarize"][0]["summarized"] > 0
    assert (await refresh(sources=later, by_rule=False, dry_run=True))["usage"]["calls"] > 1
    assert (await choices.kept(pool, collection)).by_rule


@pytest.mark.slow
async def test_types_are_fitted_once_within_the_ceiling_and_kept(model_service, stand_in, pool, collection, note):
    async def build(**given):
        return await model_service.run("graphBuild", collection=collection, **given)

    first = {"sources": note("a.txt", "Ada Wren sailed the schooner to Lisbon."), "entity_types": ["auto"]}
    assert (await build(**first, dry_run=True))["usage"]["calls"] == 2
    stopped = await build(**first, max_tokens=10)
    assert (stopped["status"], stopped["usage"]["calls"], stopped["entity_types"]) == ("partial", 0, [])
    assert (await choices.kept(pool, collection)).entity_types is None

    built = await build(**first)
    assert (built["usage"]["calls"], built["entity_types"][-1]) == (2, "schooner")
    for name, given in (("b", {"entity_types": ["auto"]}), ("c", {})):
        sources = first["sources"] + note(f"{name}.txt", f"Ben Ash kept the lighthouse, in year {name}.")
        added = await build(sources=sources, **given)
        assert (added["usage"]["calls"], added["entity_types"]) == (1, built["entity_types"])

    await build(sources=first["sources"], entity_types=["ship"])
    assert (await build(sources=first["sources"]))["entity_types"] == ["ship"]
    assert "lighthouse" in (await build(**first))["entity_types"]


@pytest.mark.slow
async def test_with_no_model_nothing_is_fitted_and_the_build_says_so(service, collection, note):
    sources = note("a.txt", "The ship took Ada Wren to Lisbon.")
    built = await service.run("graphBuild", collection=collection, sources=sources, entity_types=["auto"])
    assert (built["status"], built["nodes"]) == ("complete", 3)
    assert [warning["code"] for warning in built["warnings"]] == ["entity_types_not_fitted"]


def test_a_reply_is_made_a_list_of_types_or_turned_down():
    assert fitted_types(Fitted(entity_types=[" Drug", "drug", "", "Clinical\nTrial"])) == ["drug", "clinical trial"]
    for types in ([], ["auto"], ["x" * 50]):
        with pytest.raises(ValueError, match=r"no type|at most 40"):
            fitted_types(Fitted(entity_types=types))


async def test_a_build_planned_with_the_first_releases_rules_keeps_its_entities(
    service, pool, collection, note, monkeypatch
):
    async def build(name, text, *, extracts_as):
        monkeypatch.setattr("tidegraph.activities.algorithms.documents.RULES", extracts_as)
        await service.run("graphBuild", collection=collection, sources=note(name, text))

    monkeypatch.setattr("tidegraph.activities.llm.documents.RULES", "rules-1")
    await build("a.txt", "The ship took Ada Wren away.", extracts_as="rules-1")
    await build("b.txt", "The ship took Ben Ash away.", extracts_as=RULES)
    names = await pool.fetch("SELECT name FROM graph_nodes WHERE collection = $1 AND kind = 'entity'", collection)
    assert {row[0] for row in names} == {"Ada Wren", "Ben Ash"}
