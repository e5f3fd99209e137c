import json

from scripts.retrieval_sets import SETS, Question, QuestionSet, stored_extraction


def test_only_gold_within_the_top_counts():
    question = Question("?", frozenset("ab"))
    assert QuestionSet([], [], top=3, needs_all=False).score(question, "aaxb") == 0.5
    assert QuestionSet([], [], top=3, needs_all=True).score(question, "aaxb") == 0
    assert QuestionSet([], [], top=3, needs_all=True).score(question, "bxa") == 1


def test_the_untitled_set_gives_no_title_away(shared):
    hidden = SETS["2wiki-untitled"](shared / "data/corpora")
    assert (len(hidden.records), len(hidden.questions)) == (780, 101)
    assert all(record.keys() == {"id", "text"} and record["id"].isdigit() for record in hidden.records)


async def test_stored_triples_become_the_graph(
    model_service, stand_in, monkeypatch, pool, shared, collection, tmp_path
):
    chosen = SETS["musique-triples"](shared / "data/corpora")
    monkeypatch.setattr(stand_in, "repliers", [stored_extraction(chosen.extractions), *stand_in.repliers])
    (corpus := tmp_path / "corpus.json").write_text(json.dumps(chosen.records[:2]))
    await model_service.run("graphBuild", collection=collection, sources=[corpus])
    relations = await pool.fetch("SELECT relation FROM graph_edges WHERE collection = $1", collection)
    assert "published_by" in {row[0] for row in relations}
