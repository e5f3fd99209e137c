import json
from datetime import date, timedelta

import pytest

from tests.ingest.made_up import BIRCH
from tests.ownership.sec.graphs import CONTACT, books_of, graph_of, waiting
from tidegraph.ownership.sec.listings import DATA_SETS_FOLDER
from tidegraph.schema import fetching
from tidegraph.schema.errors import InvalidInput, NotFound, Unavailable
from tidegraph.store.ownership import facts
from tidegraph.store.ownership.fetching import last_fetched
from tidegraph.worker.queues import working

SPRING = "01mar2024-31may2024_form13f.zip"
HOUR = timedelta(hours=1)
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
    described = "SELECT key_txt FROM graph_nodes WHERE collection = $1 AND meta ->> 'class' = 'CL A'"
    assert await pool.fetchval(described, collection) == BIRCH, "from the list of 13(f) securities"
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


def asked(sec, part):
    return sum(part in request.path for request in sec.requests)


@pytest.mark.parametrize("ciks", [[], [101]])
async def test_a_rate_limit_page_that_lasts_ends_the_run_and_names_the_contact(fetcher, sec, ciks, monkeypatch):
    assert timedelta(minutes=10) < min(fetching.SHUT_OUT_WAITS) < sum(fetching.SHUT_OUT_WAITS, timedelta()) < HOUR
    monkeypatch.setattr(fetching, "SHUT_OUT_WAITS", [wait / 10_000 for wait in fetching.SHUT_OUT_WAITS])
    sec.shuts_out = True
    with pytest.raises(InvalidInput, match=r"`contact`: .* rate-limit page"):
        await fetcher.run("graphRefresh", ciks=ciks, **BARE)
    assert len(sec.requests) == 3


@pytest.mark.slow
async def test_a_rate_limit_that_lifts_is_sat_out(fetcher, sec, published, collection, monkeypatch):
    monkeypatch.setattr(fetching, "SHUT_OUT_WAITS", [timedelta(seconds=2)] * 100)
    sec.publish(published.iterdir())
    sec.shuts_out = True
    run = await fetcher.start("graphRefresh", collection=collection, ciks=[101, 102], **BARE)
    assert "`contact`" in await waiting(run)
    sec.shuts_out = False
    result = await run.wait()
    assert (result["status"], result["build"]["filings"]) == ("complete", 2)


async def test_a_manager_that_fails_once_is_asked_for_again_alone(fetcher, sec, published, collection):
    sec.publish(published.iterdir())
    sec.statuses = [503]
    result = await fetcher.run("graphRefresh", collection=collection, ciks=[101, 102], **BARE)
    assert (result["status"], result["build"]["filings"]) == ("complete", 2)
    assert (asked(sec, "/submissions/"), asked(sec, "/Archives/")) == (3, 2)


@pytest.mark.slow
async def test_a_manager_that_keeps_failing_is_waited_for_and_no_other_is_fetched_twice(
    fetcher, sec, published, collection
):
    sec.publish(published.iterdir())
    sec.broken = {"/edgar/data/101/"}
    run = await fetcher.start("graphRefresh", collection=collection, ciks=[101, 102], **BARE)
    assert "/edgar/data/101/" in await waiting(run)
    sec.broken = set()
    result = await run.wait()
    assert (result["status"], result["build"]["filings"]) == ("complete", 2)
    assert (asked(sec, "CIK0000000102"), asked(sec, "/edgar/data/102/")) == (1, 1)


@pytest.mark.slow
async def test_what_never_answers_holds_up_no_other_and_stays_owed(
    fetcher, sec, published, pool, collection, monkeypatch
):
    monkeypatch.setattr(fetching, "STRAGGLER_WAIT", timedelta(seconds=1))
    sec.publish(published.iterdir())
    sec.broken = {"CIK0000000101", "CIK0000000901"}
    result = await fetcher.run("graphRefresh", collection=collection, ciks=[101, 102], **BARE | {"reference": True})
    said = " ".join(warning["message"] for warning in result["warnings"])
    assert (result["status"], result["build"]["filings"]) == ("partial", 1)
    assert "CIK0000000101.json answered 503" in said
    assert "EDGAR failed on some issuers" in said
    assert (asked(sec, "CIK0000000901"), asked(sec, "CIK0000000902")) == (2, 1)
    assert list(await last_fetched(pool, collection, ["0000000101", "0000000102"])) == ["0000000102"]
    with pytest.raises(Unavailable, match=r"answered 503.*`wait_days`"):
        await fetcher.run("graphRefresh", collection=collection, ciks=[101], wait_days=0, **BARE)


@pytest.mark.slow
async def test_an_outage_of_issuers_records_costs_only_their_sectors(fetcher, sec, published, collection, monkeypatch):
    monkeypatch.setattr(fetching, "STRAGGLER_WAIT", timedelta(seconds=1))
    monkeypatch.setattr("tidegraph.activities.algorithms.fetching._FAILURES_OF_AN_OUTAGE", 2)
    sec.publish(published.iterdir())
    sec.broken = {"/submissions/"}
    result = await fetcher.run("graphRefresh", collection=collection, period="2024Q1", contact=CONTACT)
    assert (result["status"], result["build"]["filings"]) == ("complete", 3)
    assert any("Sectors are incomplete" in warning["message"] for warning in result["warnings"])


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
