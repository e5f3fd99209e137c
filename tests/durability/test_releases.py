"""What users stored with any release, open runs included, works with today's code. See `scripts/record_release.py`."""

import base64
import json
import lzma

import pytest
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer

from scripts.record_release import KEPT, RELEASES, RENAMED, WATCHED
from tests.harness import serve
from tidegraph import sample
from tidegraph.activities.processes import Processes
from tidegraph.answers.reviewing import reviewed
from tidegraph.local import backups, programs
from tidegraph.queries.browsing import filing_rows
from tidegraph.schema.catalog import WORKFLOWS
from tidegraph.schema.jobs import Item, Job, Slice
from tidegraph.season.showing import in_parts
from tidegraph.store import alerts, explanations, season_reports, watchlists
from tidegraph.store.database import connected
from tidegraph.store.documents import corrections, originals
from tidegraph.store.runs import sources
from tidegraph.worker import registry
from tidegraph.worker.failures import EndWithCause

RECORDED = sorted(RELEASES.iterdir())
FIRST = RELEASES / "0.1.0"
each_release = pytest.mark.parametrize("release", RECORDED, ids=lambda folder: folder.name)

CHANGES = """
    SELECT holder.name, relation, security.name, asof::text, weight::float, (attrs ->> 'confidence')::float > 0.5
    FROM graph_edges JOIN graph_nodes holder ON holder.node_id = src JOIN graph_nodes security ON security.node_id = dst
    WHERE relation IN ('bought', 'sold', 'adjusted')
"""
# The allowed corrections, by release: rows of CHANGES that were wrong, and those in their place. The sample has none.
CORRECTIONS = {"0.1.0": (set(), set()), "0.2.0": (set(), set())}
# Workflows that no release has had. Recording the next one empties this.
UNRELEASED = set()


def read(file):
    return json.loads(lzma.decompress(file.read_bytes()))


def attributes(release, event_type):
    runs = read(release / "histories.json.xz")
    return [found for run in runs for event in run["history"]["events"] if (found := event.get(event_type))]


def decoded(payloads):
    return [json.loads(base64.b64decode(payload["data"])) for payload in payloads["payloads"]]


def within(old, new):
    """A later release may add fields, and must keep those that there were."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(name in new and within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


async def check_what_users_added(pool):
    """The watchlist and its alert, the correction, the kept report and the documents' files."""
    [watchlist] = await watchlists.states(pool, KEPT)
    assert [member.asked for member in watchlist.holders] == WATCHED.holders
    assert (await alerts.latest(pool, KEPT))[0].changes
    assert RENAMED in (await corrections.listing(pool, KEPT))[0].summary
    assert in_parts(await season_reports.get_latest(pool, KEPT, None)).parts
    for key, document in await pool.fetch("SELECT key, document_id FROM documents"):
        kept = [chunk async for chunk in originals.chunks(pool, await originals.find(pool, KEPT, document))]
        assert key.endswith(".md") and b"".join(kept).startswith(b"#")


async def check_its_answers(pool):
    """Nothing has changed under them, and none says so."""
    listed = await explanations.latest_explanations(pool, KEPT, limit=1000)
    assert listed
    async with pool.acquire() as conn:
        for entry in listed:
            found = await reviewed(conn, KEPT, await explanations.get_explanation(conn, KEPT, entry.explanation_id))
            assert (found.changes, found.gone, found.graph_changed) == ([], [], False), entry.question


def test_every_workflow_has_a_recorded_history():
    started = [each for release in RECORDED for each in attributes(release, "workflowExecutionStartedEventAttributes")]
    assert {each["workflowType"]["name"] for each in started} == {*WORKFLOWS, "fanOut", "alertDelivery"} - UNRELEASED


@each_release
async def test_its_histories_replay(release):
    async def histories():
        for run in read(release / "histories.json.xz"):
            yield WorkflowHistory.from_json(run["id"], run["history"])

    replayer = Replayer(
        workflows=registry.workflows(),
        workflow_runner=registry.sandbox(),
        data_converter=pydantic_data_converter,
        interceptors=[EndWithCause()],
    )
    assert (await replayer.replay_workflows(histories(), raise_on_replay_failure=False)).replay_failures == {}


@each_release
def test_a_step_that_it_scheduled_is_still_taken_with_its_input(release):
    steps = {each.step.name: each.step for each in registry.implementations()}
    scheduled = attributes(release, "activityTaskScheduledEventAttributes")
    assert scheduled
    for activity in scheduled:
        step, (job, given) = steps[activity["activityType"]["name"]], decoded(activity["input"])
        Job.model_validate(job)
        (Slice if step.input is Item and "index" not in given else step.input).model_validate(given)


@each_release
async def test_its_database_opens_gives_the_same_results_and_needs_no_model_call(
    release, endpoints, new_database, stand_in, tmp_path
):
    restored = await backups.restore(new_database, release / "database.dump", programs.fetch(print), ours=False)
    assert restored == [KEPT]
    processes = Processes()
    async with (
        connected(new_database, size=10) as pool,
        serve(endpoints, pool, processes, stand_in.environment) as service,
    ):
        for query in read(release / "queries.json.xz"):
            assert within(query["data"], (await service.run("graphQuery", collection=KEPT, **query["input"]))["data"])
        await check_its_answers(pool)
        if release != FIRST:
            await check_what_users_added(pool)
        # With its reports on holders gone, the prompts that are made for them still find the replies.
        await pool.execute(
            "UPDATE graph_communities SET report = NULL, report_key = NULL WHERE period_end = '2024-06-30'"
        )
        for basis in ("holdings", "trades"):
            rewritten = await service.run("communitySummarize", collection=KEPT, basis=basis)
            assert rewritten["summarized"] and not rewritten["usage"]["calls"]
        stored = {tuple(row) for row in await pool.fetch(CHANGES)}
        # The next build has none of the old files. It derives every trade again, and so mends these.
        await pool.execute("UPDATE graph_edges SET weight = weight + 1 WHERE relation = 'sold'")
        if release != FIRST:  # Its rules may still be today's.
            await pool.execute("UPDATE derivations SET fingerprint = 'older rules ' || fingerprint")
        (note := tmp_path / "note.txt").write_text("A made-up note.")
        await service.run("graphBuild", collection=KEPT, sources=[note])
        derived = {tuple(row) for row in await pool.fetch(CHANGES)}
        assert (stored - derived, derived - stored) == CORRECTIONS[release.name]
        await service.run("graphBuild", collection=KEPT, remove=[note])
        in_force = "SELECT min(key_txt) FROM graph_nodes WHERE kind = 'filing' AND meta ->> 'state' = 'in force'"
        accession = await pool.fetchval(f"{in_force} AND meta ? 'rows'")
        if release == FIRST:
            assert "again to add its rows" in (await filing_rows(pool, KEPT, accession)).as_filed_note
        # Newer readers read the files again, and the edges that rest on them are rewritten once.
        first = await service.run("graphRefresh", collection=KEPT, sources=[sample.FILINGS, sample.REFERENCE])
        assert first["usage"]["calls"] == 0
        assert (await filing_rows(pool, KEPT, accession)).as_filed
        again = await service.run("graphRefresh", collection=KEPT, sources=[sample.FILINGS, sample.REFERENCE])
        assert (again["build"]["edges_written"], again["usage"]["calls"]) == (0, 0)
        assert again["build"]["documents"] > 0
        assert await pool.fetchval("SELECT count(*) FROM graph_explanations") > 0
    processes.close()


@pytest.mark.slow
async def test_the_first_ones_passages_keep_what_a_model_extracted_once_their_company_is_known(
    endpoints, new_database, stand_in
):
    await backups.restore(new_database, FIRST / "database.dump", programs.fetch(print), ours=False)
    processes = Processes()
    async with (
        connected(new_database, size=10) as pool,
        serve(endpoints, pool, processes, stand_in.environment) as service,
    ):
        extracted = """SELECT c.text, extractor, found::text FROM filing_chunks c
                       LEFT JOIN extractions USING (collection, content_hash, extractor) ORDER BY 1"""
        before = await pool.fetch(extracted)
        assert before
        assert all(row["extractor"].startswith("stand-in") for row in before)
        staged = []
        for row in await pool.fetch("SELECT key FROM documents"):
            with (sample.FOLDER / "documents" / row["key"].rpartition("/")[2]).open("rb") as file:
                staged.append(await sources.put_stream(pool, row["key"], file))
        files = [sources.STAGED + await sources.put_batch(pool, staged)]
        # With the replies gone, only the extractions themselves can spare the calls.
        await pool.execute("DELETE FROM model_replies")
        labels = [{"company": "Halcyon Devices Inc", "fiscal_period": "FY2024"}]
        for request in (
            {"labels": [{"document": staged[0].name, "company": "Halcyon Devices Inc"}]},
            {"sources": files, "labels": labels, "dry_run": True},
            {"sources": files, "labels": labels},
        ):
            assert (await service.run("graphBuild", collection=KEPT, **request))["usage"]["calls"] == 0
            assert await pool.fetch(extracted) == before
        subjects = await pool.fetch("SELECT DISTINCT subject, about FROM filing_chunks")
        assert [tuple(row) for row in subjects] == [("Halcyon Devices Inc (company document)", "fiscal 2024 (FY2024)")]
    processes.close()
