import json

import pytest

from tidegraph.llm.reranking import Reranker

# Made up. No one record answers "Where was the director of Harbour Lights born?".
RECORDS = [
    ("film", "2020-03-01", "Harbour Lights is a 1961 film directed by Ilse Varga. It follows two ferry pilots."),
    ("varga", "2021-06-01", "Ilse Varga (1920-1999) was a Hungarian screenwriter. She came into the world at Szeged."),
    ("rival", "2022-09-01", "Otto Brandt is a film director. He was born in Bremen, where he directed harbour scenes."),
    ("ferry", "2023-01-15", "Northern Ferries is a shipping company. Its pilots are trained in Bergen."),
    *(
        (f"other-{n}", "2019-01-01", f"{name} is a film director who was born in {place}, and directed a film there.")
        for n, (name, place) in enumerate(
            zip(
                ["Ada Ash", "Ben Birch", "Cleo Cole", "Dov Dunn", "Eva Elm", "Finn Ford"],
                ["Lyon", "Porto", "Ghent", "Turin", "Graz", "Cork"],
                strict=True,
            )
        )
    ),
]


@pytest.fixture(scope="session")
def films_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("films") / "films.jsonl"
    path.write_text("\n".join(json.dumps({"id": key, "date": day, "text": text}) for key, day, text in RECORDS))
    return path


@pytest.fixture(scope="session")
async def films(service, films_file):
    await service.run("graphBuild", collection="search-films", sources=[films_file])
    return "search-films"


@pytest.fixture(scope="session")
async def staves(service, shared):
    """The Carol, indexed by rule."""
    await service.run(
        "graphRefresh", collection="search-carol", sources=[shared / "data/corpora/christmas_carol/staves"]
    )
    return "search-carol"


@pytest.fixture(scope="session")
async def imported(service, shared):
    """The Carol as Microsoft GraphRAG indexed it, with a real model's descriptions, claims and reports."""
    await service.run(
        "graphRefresh", collection="search-imported", sources=[shared / "data/corpora/msgraphrag_christmas_carol"]
    )
    return "search-imported"


@pytest.fixture(scope="session")
async def carol_reports(service, shared):
    """A collection that holds Microsoft GraphRAG's index of A Christmas Carol, with its 122 reports."""
    await service.run(
        "graphBuild", collection="carol-reports", sources=[shared / "data/corpora/msgraphrag_christmas_carol"]
    )
    return "carol-reports"


@pytest.fixture
async def unanswered(stand_in, pool):
    """The stand-in, with no question remembered from another test."""
    await pool.execute("DELETE FROM answered_questions")
    return stand_in


@pytest.fixture(scope="module")
def models():
    return Reranker(None)


@pytest.fixture(params=["by words", "reranked"])
def reranker(request):
    return request.getfixturevalue("models") if request.param == "reranked" else None
