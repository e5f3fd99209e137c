import pytest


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
