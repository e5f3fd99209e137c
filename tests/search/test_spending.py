"""Estimates and ceilings of whole questions."""

import pytest

from tidegraph.sample import QUESTION

WRITTEN = "SELECT (SELECT count(*) FROM graph_explanations) + (SELECT count(*) FROM model_calls)"


@pytest.mark.parametrize(
    ("workflow", "question", "more"),
    [
        ("globalSearch", "What are the main themes?", {}),
        ("globalSearch", "Who is Fezziwig?", {"dynamic_community_selection": True}),
        ("globalSearch", "Which groups move together?", {"collection": "sample", "reflect": True}),
        ("localSearch", "Who is Fezziwig?", {"reflect": True}),
        ("basicSearch", "What did Marley drag?", {}),
        ("driftSearch", "How does Scrooge change?", {}),
        ("graphQuery", QUESTION, {"collection": "sample"}),
        ("ask", QUESTION, {"collection": "sample"}),
    ],
)
async def test_a_dry_run_is_within_a_quarter_and_no_prompt_is_over_16000_tokens(
    model_service, unanswered, carol_reports, sample, pool, workflow, question, more
):
    request = {"collection": carol_reports, "question": question} | more
    before = await pool.fetchval(WRITTEN)
    estimate = (await model_service.run(workflow, dry_run=True, **request))["usage"]
    assert (unanswered.log, await pool.fetchval(WRITTEN)) == ([], before)
    used = (await model_service.run(workflow, **request))["usage"]
    assert used["prompt_tokens"] == sum(it.prompt_tokens for it in unanswered.billed()) > 0
    assert estimate["prompt_tokens"] == pytest.approx(used["prompt_tokens"], rel=0.25)
    assert estimate["cost_usd"] is used["cost_usd"] is None
    assert max(it.prompt_tokens for it in unanswered.log) < 16_000
    assert (await model_service.run(workflow, dry_run=True, **request))["usage"]["calls"] == 0


async def test_a_search_stops_at_its_ceiling_says_so_and_goes_on_with_more(model_service, unanswered, carol_reports):
    request = {"collection": carol_reports, "question": "What are the main themes?", "method": "global"}
    request["read_tokens"] = 0
    first = await model_service.run("ask", max_tokens=40_000, **request)
    assert 20_000 < sum(it.prompt_tokens + it.completion_tokens for it in unanswered.log) <= 40_000
    assert (first["status"], first["warnings"][0]["code"]) == ("partial", "budget_reached")
    assert first["sources"]
    second = await model_service.run("ask", max_tokens=400_000, **request)
    assert (second["status"], second["from_store"], unanswered.repeated()) == ("complete", False, 0)
