from functools import partial

import pytest


@pytest.fixture
def query(service, market):
    """`await query("rotation", node="Apple")` gives the `data` of a query on the real filings, or on `collection`."""

    async def run(kind, **fields):
        return (await service.run("graphQuery", **{"collection": market, "kind": kind, **fields}))["data"]

    return run


@pytest.fixture(scope="session")
async def wider(service, shared):
    """Real filings of 2023 and 2024 with funds, an index and Apple's 10-K and 10-Q."""
    sec = shared / "data/sec"
    zips = [sec / f"13f-main/01{span}2024_form13f.zip" for span in ("jan2024-29feb", "mar2024-31may", "jun2024-31aug")]
    text = (sec / "filing-text").glob("AAPL-10-?-202[34]-0[79]*")
    sources = [
        *zips,
        sec / "reference/cusip-ticker-cik-sic.csv",
        *(sec / "etf").glob("ark-*"),
        *(sec / "index").glob("*changes*"),
        *text,
    ]
    await service.run("graphBuild", collection="wider", sources=sources)
    return "wider"


@pytest.fixture
def load(service, collection, tmp_path):
    """`await load("a,b\\n…")` builds this test's collection from one table, and returns a function that queries it."""

    async def build(text):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(text, encoding="utf-8")
        built = await service.run("graphBuild", collection=collection, sources=[path])
        assert not built["rejected"]
        return partial(service.run, "graphQuery", collection=collection)

    return build
