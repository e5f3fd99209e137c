"""A user's merges, splits and renames: what they change, and what they outlast."""

import random

import pytest

from tests.documents.test_updates import story
from tidegraph.documents.entities.browsing import list_entities, one_entity
from tidegraph.documents.entities.linking import relink
from tidegraph.schema.errors import Ambiguous, InvalidInput, NotFound
from tidegraph.store.documents import corrections
from tidegraph.store.documents.document_rows import Anchor, CorrectionRule, NameUsage

NOTES = {
    "ferry.txt": "The ferry that Mara Quill sailed was sold to John Smith in the spring.",
    "audit.txt": "The books that John Smith read were kept by Molly Quill for Selwyn Shipping Ltd.",
    "light.txt": "The lamp that Molly Quill lit was seen by Tobias Venn, who waved.",
}


@pytest.fixture
def notes(tmp_path):
    for name, text in NOTES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def names(pool, collection):
    async def read():
        return sorted(
            (it.name, it.passages) for it in (await list_entities(pool, collection, None, None, 100)).entities
        )

    return read


def unheaded(contents):
    """The stand-in heads a summary with the entity's name, and a summary outlasts a rename."""
    text = repr(contents)
    for summary in sorted(filter(None, (summary for _, summary in contents["summaries"])), key=len, reverse=True):
        text = text.replace(summary, summary.partition(": ")[2])
    return text.split("), (")


def entities_of(keys, *merged):
    usages = [(NameUsage(key, "person", "model", [], 1), None) for key in keys]
    rule = CorrectionRule(1, [[Anchor(key, "person") for key in own] for own in merged], None, None, [], None)
    return {link.name_key: link.entity_key for link in relink("c", usages, [rule]).relinkings}


def test_a_merge_follows_an_entity_to_its_shorter_name_but_not_to_a_stranger():
    merged = ["clerk"], ["bob cratchit", "cratchit"]
    assert entities_of(["clerk", "cratchit"], *merged)["cratchit"] == "clerk|person"
    assert entities_of(["clerk", "cratchit", "peter cratchit"], *merged)["cratchit"] == "peter cratchit|person"


async def test_corrections_show_everywhere_outlast_documents_and_can_be_undone(
    service, pool, collection, notes, names, contents
):
    async def build(**given):
        return await service.run("graphRefresh", collection=collection, **given)

    await build(sources=[notes])
    before = await contents(collection)
    made = await build(
        corrections=[
            {"rename": "Molly Quill", "name": "Moll"},
            {"merge": ["Mara Quill", "Moll"]},
            {"split": "john smith", "documents": ["audit.txt"], "name": "Smith the Auditor"},
            {"rename": "Tobias Venn", "name": "Harbourmaster Zed"},
        ]
    )
    assert [it["number"] for it in made["build"]["corrections"]] == [1, 2, 3, 4]
    corrected = [("Harbourmaster Zed", 1), ("John Smith", 1), ("Mara Quill", 3), ("Selwyn Shipping Ltd.", 1)]
    assert await names() == [*corrected, ("Smith the Auditor", 1)]
    reports = await pool.fetchval(
        "SELECT string_agg(summary, ' ') FROM graph_communities WHERE collection = $1", collection
    )
    assert "Harbourmaster Zed" in reports
    found = await service.run("localSearch", collection=collection, question="Who is Harbourmaster Zed?")
    assert "lamp" in found["answer"]

    await service.run("graphBuild", collection=collection, remove=[str(notes / "audit.txt"), str(notes / "light.txt")])
    assert [it.entity_id is None for it in await corrections.listing(pool, collection)] == [True, False, True, True]
    await service.run("graphBuild", collection=collection, sources=[notes])
    assert await names() == [*corrected, ("Smith the Auditor", 1)]

    await service.run("graphBuild", collection=collection, corrections=[{"undo": 2}])
    assert {("Moll", 2), ("Mara Quill", 1)} < set(await names())
    await service.run("graphBuild", collection=collection, corrections=[{"undo": n} for n in (3, 1, 4)])
    assert await contents(collection) == before


@pytest.mark.slow
async def test_a_correction_that_does_not_fit_changes_nothing_and_says_why(service, pool, collection, notes, names):
    async def correct(*asked, **more):
        return await service.run("graphBuild", collection=collection, corrections=list(asked), **more)

    await correct({"split": "John Smith", "documents": ["audit.txt"]}, sources=[notes])
    before = await names()
    for asked, error, message in [
        ({"rename": "John Smith", "name": "Jo"}, Ambiguous, "fits 2 entities(.|\n)*audit"),
        ({"merge": ["Mara Quill", "Moly Quill"]}, NotFound, "Did you mean 'Molly Quill'"),
        ({"merge": ["Mara Quill", "MARA QUILL"]}, InvalidInput, "one entity already"),
        ({"split": "Mara Quill", "documents": ["ferry.txt"]}, InvalidInput, "nothing would be left"),
        ({"split": "Molly Quill", "documents": ["ferry.txt"]}, NotFound, "does not name"),
        ({"split": "Molly Quill", "names": ["Mol"]}, NotFound, "What can be split off"),
        ({"rename": "Mara Quill", "name": "?"}, InvalidInput, "is no name"),
        ({"undo": 9}, NotFound, "does not exist"),
    ]:
        with pytest.raises(error, match=message):
            await correct({"rename": "Tobias Venn", "name": "Toby"}, asked)
    tried = await correct({"rename": "Tobias Venn", "name": "Toby"}, dry_run=True)
    assert tried["corrections"][0]["summary"] == "Renamed 'Tobias Venn' to 'Toby'"
    assert not tried["warnings"]
    [shared] = (await correct({"rename": "Tobias Venn", "name": "mara quill"}, dry_run=True))["warnings"]
    assert shared["code"] == "name_shared"
    both = shared["message"].partition("entities merge ")[2].split()[:2]
    merged = await correct({"rename": "Tobias Venn", "name": "mara quill"}, {"merge": both}, dry_run=True)
    assert not merged["warnings"]
    assert await names() == before
    assert len(await corrections.listing(pool, collection, undone=True)) == 1


@pytest.mark.slow
async def test_corrections_made_by_rule_hold_when_a_model_extracts_and_cost_no_extraction(
    service, model_service, stand_in, pool, collection, notes
):
    merge = {"merge": ["Mara Quill", "Molly Quill"]}
    await service.run("graphBuild", collection=collection, sources=[notes], corrections=[merge])
    await model_service.run("graphBuild", collection=collection, sources=[notes])
    merged = await one_entity(pool, collection, "Molly Quill")
    assert (merged.name, merged.type, merged.passages) == ("Mara Quill", "person", 3)
    split = {"split": "Mara Quill", "names": ["Molly Quill"]}
    assert (await model_service.run("graphBuild", collection=collection, corrections=[split]))["usage"]["calls"] == 0
    assert (await one_entity(pool, collection, "Molly Quill")).passages == 2


@pytest.mark.slow
@pytest.mark.parametrize("with_model", [False, True])
async def test_with_corrections_any_history_still_equals_a_fresh_build(
    service, model_service, stand_in, pool, collection, contents, tmp_path, with_model
):
    run, chance = (model_service if with_model else service).run, random.Random(0)
    for number, name in enumerate(["0.txt", "1.txt", "a.txt"] * 4):
        (path := tmp_path / name).write_text(story(chance))
        await run("graphBuild", collection=collection, sources=[path], chunk_tokens=25)
        entities = (await list_entities(pool, collection, None, None, 100)).entities
        one, other = (str(it.node_id) for it in chance.sample(entities, 2))
        details = await one_entity(pool, collection, one)
        asked = [{"merge": [one, other]}, {"rename": one, "name": f"Name {number}"}]
        asked += [{"split": one, "documents": [details.documents[0].id]}] * 2 * (len(details.documents) > 1)
        asked += [{"split": one, "names": [details.names[0].name]}] * 2 * (len(details.names) > 1)
        asked += [{"undo": it.number} for it in (await corrections.listing(pool, collection))[:1]]
        await run("graphBuild", collection=collection, corrections=[chance.choice(asked)])
        if number % 4 == 3:
            fresh = f"{collection}-{number}"
            await pool.execute(
                """INSERT INTO entity_corrections
                   SELECT $2, number, created_at, undone, action, summary, name, name_key, anchors, split, replaces
                   FROM entity_corrections WHERE collection = $1""",
                *(collection, fresh),
            )
            await run("graphBuild", collection=fresh, sources=[tmp_path], chunk_tokens=25)
            assert unheaded(await contents(collection)) == unheaded(await contents(fresh))
