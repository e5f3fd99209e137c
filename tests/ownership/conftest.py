from itertools import count

import pytest

from tests.ownership.graphs import Graph, write_reports


@pytest.fixture
def graph(pool, collection):
    return Graph(pool, collection)


@pytest.fixture
def build(service, collection, tmp_path):
    """`await build(…)` builds paths, and made-up reports as one data set, into this test's collection."""
    numbers = count()

    async def run(*given, **request):
        reports = [one for one in given if hasattr(one, "cover")]
        sources = [one for one in given if not hasattr(one, "cover")]
        if reports:
            sources.append(write_reports(tmp_path / f"set-{next(numbers)}.zip", *reports))
        return await service.run("graphBuild", collection=collection, sources=sources, **request)

    return run


@pytest.fixture(scope="session")
def main(pool, market):
    """The real filings of 13f-main, with one reference table and no table of splits."""
    return Graph(pool, market)


@pytest.fixture(scope="session")
async def whole_build(service, shared):
    """The result of building the whole folder of SEC files, but for the prose of annual and current reports."""
    sec = shared / "data/sec"
    sources = [*(path for path in sec.iterdir() if path.name != "filing-text"), *sec.glob("filing-text/*.xml")]
    return await service.run("graphBuild", collection="whole", sources=sources)


@pytest.fixture(scope="session")
def whole(pool, whole_build):
    return Graph(pool, "whole")
