import json
from datetime import date

import pytest

from tests.sec.graphs import CONTACT, books_of, graph_of, waiting
from tidegraph.ownership.sec.listings import DATA_SETS_FOLDER
from tidegraph.schema.errors import InvalidInput, NotFound, Unavailable
from tidegraph.store import facts
from tidegraph.worker.queues import working

SPRING = "01mar2024-31may2024_form13f.zip"
BARE = {"period": "2024Q1", "contact": CONTACT, "reference": False}


async def test_a_period_fetches_its_data_set_with_tickers_and_sectors(fetcher, sec, published, pool, collection):
    sec.publish(published.iterdir())
    result = await fetcher.run("graphRefresh", collection=collection, period="2024Q1", contact=CONTACT)
    assert (result["status"], result["build"]["filings"]) == ("complete", 3)
    issuers = await pool.fetch(
        "SELECT meta ->> 'ticker', meta ->> 'sector' FROM graph_nodes WHERE collection = $1 AND kind = 'issuer'",
        collection,
    )
    assert dict(issuers).items() >= {"ALDR": "Information Technology", "BRCH": "Financials"}.items()
    assert {request.agent for request in sec.requests} == {f"Tidegraph {CONTACT}"}
    read = await pool.fetch("SELECT DISTINCT source FROM fact_parts WHERE collection = $1", collection)
    assert {row[0] for row in read} == (await facts.sources(pool, collection)).keys(), "the build reuses each reading"

    sec.requests.clear()
    again = await fetcher.run("graphRefresh", collection=collection, period="2024Q1", contact=CONTACT)
    assert again["build"]["edges_written"] == 0
    assert not [request for request in sec.requests if request.path.startswith("/submissions/")]


async def test_ciks_come_from_edgar_with_older_pages_and_one_unknown_makes_it_partial(
    fetcher, sec, published, pool, collection
):
    sec.publish(published.iterdir())
    record = json.loads(sec.files["/submissions/CIK0000000101.json"])
    recent, page = record["filings"]["recent"], "CIK0000000101-submissions-001.json"
    sec.files[f"/submissions/{page}"] = json.dumps(recent).encode()
    filings = {"recent": {column: [] for column in recent}, "files": [{"name": page, "filingTo": "2024-05-15"}]}
    sec.files["/submissions/CIK0000000101.json"] = json.dumps({"filings": filings}).encode()
    result = await fetcher.run(
        "graphRefresh",
        collection=collection,
        period_start="2023Q4",
        period_end="2024Q1",
        ciks=[101, 901, 555],
        contact=CONTACT,
        reference=False,
    )
    assert await books_of(pool, collection) == {(101, "2023-12-31"): 2, (101, "2024-03-31"): 2}
    said = {warning["code"]: warning["message"] for warning in result["warnings"]}
    assert result["status"] == "partial"
    assert "CIK 0000000555" in said["item_failed"]
    assert "CIK 0000000901 has filed no 13F" in said["no_filing"]
    assert not [request for request in sec.requests if request.path.endswith(".zip")]


@pytest.mark.parametrize(
    ("request_", "complaint"),
    [
        ({"period": "2024Q1"}, "`contact`"),
        ({"period": "2024Q1", "ciks": [101]}, "`contact`"),
        ({"period": "2024Q1", "contact": "nobody"}, "contact"),
        ({"period": "2024Q1", "contact": "a@example.com\r\nCookie: x"}, "contact"),
        ({"period": f"{date.today().year + 1}Q1", "contact": CONTACT}, "that have ended"),
    ],
)
async def test_a_wrong_request_fails_before_anything_is_asked_of_the_sec(fetcher, sec, request_, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        await fetcher.run("graphRefresh", **request_)
    assert sec.requests == []


async def test_what_will_never_come_fails_with_the_reason(fetcher, sec, published):
    sec.publish(published.iterdir())
    with pytest.raises(InvalidInput, match="Give `ciks`"):
        await fetcher.run("graphRefresh", **BARE | {"period": "2010Q1"})
    with pytest.raises(NotFound, match="has filed no 13F for 2022Q1"):
        await fetcher.run("graphRefresh", **BARE | {"period": "2022Q1", "ciks": [101]})
    with pytest.raises(Unavailable, match=r"not published the data set for 2024Q2.*`wait_days`"):
        await fetcher.run("graphRefresh", **BARE | {"period": "2024Q2", "wait_days": 0})


@pytest.mark.slow
async def test_a_dropped_download_goes_on_where_it_stopped(fetcher, sec, published, pool, collection):
    sec.publish([published / SPRING])
    sec.statuses, sec.drops = [503], [300, 200]
    result = await fetcher.run("graphRefresh", collection=collection, period="2024Q1", contact=CONTACT)
    assert [request.offset for request in sec.requests if request.path == DATA_SETS_FOLDER + SPRING] == [0, 300, 500]
    assert "reference_missing" in {warning["code"] for warning in result["warnings"]}
    await fetcher.run("graphBuild", collection=f"{collection}-hand", sources=[published / SPRING])
    assert await graph_of(pool, collection) == await graph_of(pool, f"{collection}-hand")


@pytest.mark.slow
async def test_the_wait_for_a_data_set_outlives_its_worker(serving, sec, published, collection):
    sec.publish([published / "01jan2024-29feb2024_form13f.zip"])
    async with serving(sec.environment) as first:
        run = await first.start("graphRefresh", collection=collection, **BARE)
        assert "has not published the data set for 2024Q1" in await waiting(run)
    sec.publish([published / SPRING])
    async with working(first.client.temporal, first.endpoints.task_queue, first.resources):
        assert (await run.wait())["build"]["filings"] == 3
