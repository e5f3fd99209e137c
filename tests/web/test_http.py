import asyncio
import json
import sys
from dataclasses import replace

import pytest

from tests.harness import slow

APPLE = {"kind": "rotation", "node": "AAPL", "period": "Q1 2024"}


@pytest.mark.parametrize(
    ("search_type", "methods"),
    [("graph", {"local", "basic"}), *((name, {name}) for name in ("global", "local", "drift", "basic"))],
)
async def test_each_search_type_answers_and_the_answer_is_stored(http, harbour, search_type, methods):
    body = {"question": "Who keeps the lighthouse for Tobias Venn?", "search_type": search_type}
    answer = (await http.post(f"/collections/{harbour}/query", json=body)).json()["data"]
    assert answer["method"] in methods
    assert "Mara Quill" in answer["answer"]
    assert "[Data:" in answer["raw_answer"]
    stored = (await http.get(f"/collections/{harbour}/explanations/{answer['explanation_id']}")).json()["data"]
    assert (stored["question"], stored["answer"]["sources"]) == (body["question"], answer["sources"])


async def test_a_json_format_parses(http, harbour):
    body = {"question": "Who is Mara Quill?", "searchType": "basic", "answerFormat": "single_paragraph"}
    answer = (await http.post(f"/collections/{harbour}/query", json=body)).json()["data"]
    assert {"headline", "paragraph"} <= json.loads(answer["answer"]).keys()


async def test_a_rotation_leads_to_the_filings_row(http, market):
    result = (await http.post(f"/collections/{market}/graph", json=APPLE)).json()["data"]
    seller = result["data"]["sellers"][0]
    assert (seller["cik"], seller["shares"]) == ("0001067983", 116_191_550)
    filing = (await http.get(f"/collections/{market}/filings/0000950123-24-005622?cusip=037833100")).json()["data"]
    assert filing["filing"]["key"] in seller["accessions"]
    assert [row["shares"] for row in filing["rows"]] == [789_368_450]
    assert (len(filing["as_filed"]), sum(row["amount"] for row in filing["as_filed"])) == (12, 789_368_450)
    said = [filing["as_filed"][1][name] for name in ("title", "discretion", "other_managers", "voting_sole")]
    assert said == ["COM", "DFND", "1,2,4,11", 3_840_000]
    exported = await http.post(f"/collections/{market}/graph/export", json=APPLE)
    assert "116191550" in exported.text
    assert exported.headers["content-type"].startswith("text/csv")


async def test_a_filings_pages_give_every_row_once_and_with_its_position(http, market):
    path, numbers, offset = f"/collections/{market}/filings/0000950123-24-005622", [], 0
    while offset is not None:
        found = (await http.get(path, params={"limit": 15, "offset": offset})).json()["data"]
        for position in found["rows"]:
            own = [row for row in found["as_filed"] if row["security"] == position["cusip"]]
            assert sum(row["amount"] for row in own) == position["shares"]
            numbers += [row["number"] for row in own]
        offset = found["next_offset"]
    assert (found["position_count"], sorted(numbers)) == (41, list(range(1, 134)))


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/collections/harbor/query", {"question": "Who?"}, 404, "Did you mean 'harbour'"),
        ("/collections/harbour/query", {}, 422, "`question` is required"),
        ("/collections/harbour/query", [], 422, "one JSON object"),
        ("/collections/harbour/query", {"question": "Who?", "search_type": "deep"}, 422, "`search_type`"),
        ("/collections/harbour/query", {"question": "Who?", "colour": 1}, 422, "`colour` is not a field"),
        ("/collections/harbour/query", {"question": "a\0b"}, 422, "`question`"),
        ("/collections/harbour/query", {"question": "\ud800"}, 422, "`question`"),
        ("/collections/harbour/graph", {"kind": "rotation"}, 422, "rotation needs `node`"),
        ("/collections/harbour/graph", {"kind": "neighborhood", "node": "Xylophone"}, 404, "Xylophone"),
        ("/collections/harbour/workflows/graphBuild", {"sources": ["staged:00"]}, 404, "Nothing is staged"),
    ],
)
async def test_a_failure_names_its_cause(http, harbour, path, body, status, cause):
    reply = await http.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


async def test_a_failure_gives_its_candidates_and_its_fields_as_data(http, market):
    async def error(**body):
        return (await http.post(f"/collections/{market}/graph", json=body)).json()["error"]

    several = await error(kind="holders", node="Liberty")
    assert (several["code"], several["asked"]) == ("ambiguous", "Liberty")
    assert "Liberty Media Corp" in [one["label"] for one in several["candidates"]]
    assert len({one["node"] for one in several["candidates"]}) == len(several["candidates"]) > 1
    misspelled = await error(question="What does Berkshier hold?")
    assert (misspelled["asked"], misspelled["candidates"][0]["name"]) == ("Berkshier", "Berkshire Hathaway Inc")
    wrong = await error(kind="screen", screen={"limit": 1.5})
    assert set(wrong) == {"code", "message", "fields"}
    assert wrong["fields"] == [{"name": "screen.limit", "message": "it must be a whole number"}]


async def test_an_upload_is_built_once_and_followed_to_its_end(http, collection):
    path = f"/collections/{collection}"
    files = [("files", ("links.csv", b"source,target\na,b\nb,c\n")), ("files", ("noise.bin", bytes(range(256)) * 9))]
    body = {"sources": [(await http.post(f"{path}/uploads", files=files)).json()["data"]["source"]]}
    starts = [
        await http.post(f"{path}/workflows/graphRefresh", json=body, headers={"Idempotency-Key": "k"}) for _ in "12"
    ]
    [run_id] = {start.json()["data"]["id"] for start in starts}

    async with http.stream("GET", f"{path}/runs/{run_id}/events") as stream:
        events = [json.loads(line[5:]) async for line in stream.aiter_lines() if line.startswith("data:")]
    assert all(event["status"] == "running" for event in events[:-1])
    assert [file["source"] for file in events[-1]["result"]["build"]["rejected"]] == ["noise.bin"]
    assert (await http.get(path)).json()["data"]["nodes"] == {"entity": 3}
    listed = (await http.get(f"{path}/runs")).json()["data"]
    assert [(run["id"], run["rejected"], run["usage"]["cost_usd"]) for run in listed] == [(run_id, 1, 0)]

    assert (await http.delete(path)).status_code == 204
    assert (await http.get(path)).status_code == 404


async def test_a_request_that_outwaits_its_limit_names_its_run(serve_http, service, created):
    async with serve_http(replace(service.client, task_queue="no-worker"), http_wait_seconds=0.1) as http:
        reply = await http.post(f"{created}/query", json={"question": "Anyone there?"})
    assert reply.status_code == 504
    run = service.client.attach(reply.json()["error"]["message"].rpartition("/")[2])
    assert (await run.handle.describe()).workflow_type == "ask"
    await run.handle.terminate()


@pytest.mark.parametrize("examples", [1, *slow(40)])
async def test_replies_keep_to_the_openapi_description(http, load, collection, tmp_path, examples):
    await load(collection, {"links.csv": b"source,target\na,b\nb,c\n"})
    (tmp_path / "openapi.json").write_bytes((await http.get(f"{http.origin}/openapi.json")).content)
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{collection}"\n')
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", f"--url={http.origin}"),
        *("--seed=86", f"--max-examples={examples}", "--phases=fuzzing", "--generation-database=none"),
        *("--request-timeout=300", "--suppress-health-check=too_slow"),
        # A schema cannot state the rules that span fields, and pydantic reads "3" as 3.
        "--exclude-checks=positive_data_acceptance,negative_data_rejection",
        # One would drop the collection under test, and the other can download from the SEC.
        *("--exclude-method=DELETE", "--exclude-operation-id=start_graphRefresh"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
    )
    report = (await process.communicate())[0].decode()
    assert process.returncode == 0, report
    assert "passed" in report


async def test_an_upload_belongs_to_its_collection_and_goes_with_it(http, pool, collection):
    async def upload(name, *texts):
        files = [("files", (f"{n}.txt", f"{text} of {collection}".encode())) for n, text in enumerate(texts)]
        return (await http.post(f"/collections/{name}/uploads", files=files)).json()["data"]

    own, other = await upload(collection, "Shared", "Own"), await upload(f"{collection}-b", "Shared")
    reply = await http.post(f"/collections/{collection}-b/workflows/graphBuild", json={"sources": [own["source"]]})
    assert reply.status_code == 404
    await http.delete(f"/collections/{collection}")
    hashes = [file["sha256"] for file in own["files"]]
    left = await pool.fetch("SELECT sha256 FROM source_chunks WHERE sha256 = ANY($1)", hashes)
    assert [row[0] for row in left] == [other["files"][0]["sha256"]]


async def test_the_season_is_read_with_no_run_and_no_stored_report(http, sample):
    path = f"/collections/{sample}"
    before = [(await http.get(f"{path}/{listed}")).json() for listed in ("reports", "explanations")]
    season = (await http.get(f"{path}/season", params={"period": "2024Q1"})).json()["data"]
    exported = await http.get(f"{path}/season/export", params={"period": "2024Q1", "format": "md"})
    assert before == [(await http.get(f"{path}/{listed}")).json() for listed in ("reports", "explanations")]
    assert exported.text.startswith("# Filing season 2024Q1") and exported.text.endswith("Written by Tidegraph.\n")
    written = (await http.post(f"{path}/reports", json={"period": "2024Q1"})).json()["data"]
    kept = (await http.get(f"{path}/reports/{written['explanation_id']}/parts")).json()["data"]
    assert season["data"] == written["data"] and season == kept | {"written_at": None} != kept
    assert season["parts"][0]["raw_answer"] in written["raw_answer"]
    named = [one["key"] for one in season["names"] if one["written"] in season["parts"][1]["raw_answer"]]
    assert season["data"]["filers"]["filed"][0]["cik"] in named
    assert (await http.get(f"{path}/season", params={"watchlist": "nobody"})).status_code == 404


async def test_a_season_report_is_written_listed_and_exported(http, sample, harbour):
    path = f"/collections/{sample}/reports"
    report = (await http.post(path, json={"period": "2023Q4"})).json()["data"]
    key = report["explanation_id"]
    assert key in [one["explanation_id"] for one in (await http.get(path, params={"period": "2023Q4"})).json()["data"]]
    assert (await http.get(f"{path}/{key}")).json()["data"] == report
    exported = await http.get(f"{path}/{key}/export")
    assert exported.headers["content-disposition"] == 'attachment; filename="season-2023Q4.html"'
    assert "<svg" in exported.text
    assert (await http.get(f"/collections/{harbour}/reports/{key}")).status_code == 404


async def test_only_a_dry_run_can_be_kept_off_the_list_of_runs(http, created):
    path, unlisted = f"{created}/workflows/graphBuild", {"listed": False}
    assert (await http.post(path, json={"by_rule": True}, params=unlisted)).status_code == 422
    started = await http.post(path, json={"by_rule": True, "dry_run": True}, params=unlisted)
    assert started.json()["data"]["id"].startswith("page-view-")
