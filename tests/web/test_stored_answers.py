"""What the route of a stored answer says of its sources, as the collection changes."""

from itertools import count

import pytest

from tests.ownership.graphs import ALDER, BIRCH, CEDAR, Q1, Q4, Report, write_lines, write_reports
from tidegraph.activities.llm import answers
from tidegraph.answers.changes import changes, gone
from tidegraph.store import cited, explanations
from tidegraph.store.graph import editions

STORY = (
    "Mara Quill keeps the lighthouse at Port Selwyn. Every night Mara Quill lights the lamp for Tobias Venn, "
    "who sails the ferry. Tobias Venn pays Mara Quill in smoked herring. Molly Quill mends nets for Tobias Venn."
)


@pytest.fixture
def ask(http, collection):
    async def post(question, **fields):
        reply = await http.post(f"/collections/{collection}/query", json={"question": question, **fields})
        answer = reply.raise_for_status().json()["data"]
        assert answer["sources"], answer
        return answer["explanation_id"]

    return post


@pytest.fixture
def causes(http, pool, collection):
    """The causes of an answer's changes. They must be the same for one that 0.1.0 stored, with no marks."""

    async def read(key):
        reviewed = (await http.get(f"/collections/{collection}/explanations/{key}")).json()["data"]
        stored = (await explanations.get_explanation(pool, collection, key)).model_copy(update={"marks": None})
        now = await cited.standing(pool, collection, stored.answer.sources)
        found = {change["cause"] for change in reviewed["changes"]}
        assert ({change.cause for change in changes(stored, now)}, gone(stored, now)) == (found, reviewed["gone"])
        return found

    return read


@pytest.fixture
def review(http, collection):
    async def get(key):
        return (await http.get(f"/collections/{collection}/explanations/{key}")).raise_for_status().json()["data"]

    return get


@pytest.fixture
def build(service, collection, tmp_path):
    numbers = count()

    async def run(*reports):
        source = write_reports(tmp_path / f"{next(numbers)}.zip", *reports)
        await service.run("graphBuild", collection=collection, sources=[source])

    return run


async def test_a_build_that_publishes_while_an_answer_is_written_is_noticed(build, ask, review, monkeypatch):
    await build(Report(9800001, Q4, {ALDER: (1000, 10)}), Report(9800001, Q1, {ALDER: (1400, 10)}))
    write = answers.write

    async def overtaken(*given):
        await build(Report(9800001, Q1, {ALDER: (1900, 10)}, "RESTATEMENT", days_late=90))
        return await write(*given)

    with monkeypatch.context() as patch:
        patch.setattr(answers, "write", overtaken)
        stale = await review(await ask("Who bought Alder in Q1 2024?"))
    assert "400 shares" in stale["answer"]["answer"]
    assert (stale["built_since"], stale["graph_changed"], stale["changes"][0]["cause"]) == (True, True, "filing")
    fresh = await review(await ask("Who bought Alder in Q1 2024?"))
    assert (fresh["built_since"], fresh["graph_changed"], fresh["changes"]) == (False, False, [])


async def test_a_late_filer_other_dollars_and_a_doubt_are_noticed_and_a_document_is_not(
    build, ask, review, service, pool, collection, tmp_path
):
    await build(Report(9800001, Q1, {ALDER: (1400, 10)}))
    key = await ask("Who held Alder in Q1 2024?")

    async def noticed():
        found = await review(key)
        return found["built_since"], found["graph_changed"], [change["cause"] for change in found["changes"]]

    await service.run("graphBuild", collection=collection, sources=[write_lines(tmp_path / "story.txt", STORY)])
    assert await noticed() == (True, False, [])
    await build(Report(9800002, Q1, {ALDER: (70, 10)}))
    assert await noticed() == (True, True, [])
    edge = (await review(key))["answer"]["sources"][0]["id"]
    attrs = await pool.fetchval("SELECT attrs FROM graph_edges WHERE edge_id = $1", edge)
    for inferred in ({"valueUsd": 14_000_000}, {"confidence": 0.3, "doubt": "price_outlier"}):
        await pool.execute("UPDATE graph_edges SET attrs = $2 WHERE edge_id = $1", edge, attrs | inferred)
        assert await noticed() == (True, True, ["trade"])


@pytest.mark.parametrize(
    ("route", "fields"),
    [
        ("query", {"search_type": "graph", "period": "2024Q1", "max_cost_usd": 2}),
        ("graph", {"period": "2024Q1", "holders": ["Berkshire"]}),
        ("graph", {"period": "2024Q1", "top_k": 2}),
    ],
)
async def test_a_question_is_asked_again_with_its_fields(http, market, route, fields):
    async def post(route, fields):
        body = {"question": "Who sold Apple?", **fields}
        return (await http.post(f"/collections/{market}/{route}", json=body)).raise_for_status().json()["data"]

    first = await post(route, fields)
    again = (await http.get(f"/collections/{market}/explanations/{first['explanation_id']}")).json()["data"]["again"]
    assert (again["route"], again["fields"].keys()) == (route, fields.keys())
    assert (await post(**again))["plan"] == first["plan"]


async def test_an_amendment_and_another_derivation_are_noticed_and_another_filer_is_not(
    service, collection, tmp_path, ask, causes, http, build
):
    await build(Report(9800001, Q4, {ALDER: (1000, 10), BIRCH: (50, 20)}))
    await build(Report(9800001, Q1, {ALDER: (1400, 10), BIRCH: (50, 20)}))
    bought = await ask("Who bought Alder in Q1 2024?")
    held = await ask("Who held Birch in Q1 2024?")
    past = await ask("Who held Birch in Q1 2024, as known on 2024-05-20?")
    await build(Report(9800002, Q1, {CEDAR: (70, 5)}))
    assert [await causes(key) for key in (bought, held, past)] == [set(), set(), set()]

    split = write_lines(tmp_path / "actions.csv", "cusip,date,action,ratio", f"{ALDER},2024-02-15,split,5:4")
    await service.run("graphBuild", collection=collection, sources=[split])
    assert [await causes(key) for key in (bought, held)] == [{"trade"}, set()]

    await build(Report(9800001, Q1, {ALDER: (1400, 10), BIRCH: (80, 20)}, "RESTATEMENT", days_late=90))
    assert [await causes(key) for key in (held, past)] == [{"filing"}, set()]
    reviewed = (await http.get(f"/collections/{collection}/explanations/{held}")).json()["data"]
    assert reviewed["changes"][0]["message"] == "The filing of Made-Up Manager 9800001 for 2024Q1 has been amended."
    assert {name["key"] for name in reviewed["names"]} == {"0009800001", BIRCH} and reviewed["built_since"]
    assert not await causes(await ask("Who held Birch in Q1 2024?"))


async def test_a_merge_a_rewritten_report_and_a_removal_are_noticed_and_another_document_is_not(
    service, collection, tmp_path, ask, causes, http, pool
):
    story = write_lines(tmp_path / "story.txt", STORY)
    await service.run("graphRefresh", collection=collection, sources=[story])
    quoted = await ask("Who keeps the lighthouse?", search_type="basic")
    other = write_lines(tmp_path / "other.txt", "Ines Okafor grows tulips in Varna Hollow.")
    await service.run("graphBuild", collection=collection, sources=[other])
    assert not await causes(quoted)

    path = f"/collections/{collection}"
    answer = (await explanations.get_explanation(pool, collection, quoted)).answer

    async def citing(kind, key, title, text=""):
        source = answer.sources[0].model_copy(update={"type": kind, "id": str(key), "title": title, "text": text})
        own = answer.model_copy(update={"sources": [source.model_copy(update={"document": None})]})
        state = await editions.state(pool, collection)
        return (await explanations.save(pool, collection, title, own, None, state)).explanation_id

    listed = (await http.get(f"{path}/entities", params={"search": "Quill"})).json()["data"]["entities"]
    entities = [await citing("Entities", one["node_id"], one["name"]) for one in listed]
    query = "SELECT community_id, report ->> 'summary' FROM graph_communities WHERE collection = $1 LIMIT 1"
    community, summary = await pool.fetchrow(query, collection)
    report = await citing("Reports", community, "A report", summary)
    assert [await causes(key) for key in (*entities, report)] == [set()] * 3

    rewrite = """UPDATE graph_communities SET report = report || '{"summary": "New.", "findings": []}'"""
    await pool.execute(f"{rewrite} WHERE community_id = $1", community)
    assert await causes(report) == {"report"}
    merge = {"corrections": [{"merge": ["Mara Quill", "Molly Quill"]}]}
    (await http.post(f"{path}/corrections", json=merge)).raise_for_status()
    assert [await causes(key) for key in (*entities, quoted)] == [{"entity"}, {"entity"}, set()]

    await service.run("graphBuild", collection=collection, remove=[str(story)])
    assert await causes(quoted) == {"document"}
    reviewed = (await http.get(f"{path}/explanations/{quoted}")).json()["data"]
    assert "removed" in reviewed["changes"][0]["message"]
    assert (reviewed["gone"], reviewed["names"]) == ([answer.sources[0].id], [])


async def test_answers_are_paged_and_a_conversation_is_read_from_its_start(http, harbour):
    path, follows = f"/collections/{harbour}", None
    questions = ["Who lights the lamp every night?", "Who wants to close the lighthouse every night?"]
    for question in questions:
        reply = await http.post(f"{path}/query", json={"question": question, "follows": follows})
        follows = reply.json()["data"]["explanation_id"]
    turns = (await http.get(f"{path}/explanations/{follows}/conversation")).json()["data"]
    assert [turn["question"] for turn in turns] == questions

    async def listed(**query):
        return [one["question"] for one in (await http.get(f"{path}/explanations", params=query)).json()["data"]]

    assert (await listed(limit=1), await listed(limit=1, offset=1)) == (questions[1:], questions[:1])
    assert await listed(search="%") == []
    assert (await http.get(f"{path}/explanations/nothing/conversation")).status_code == 404
