"""A real model on llama.cpp. It is tiny and invents, so this tries the protocol and the checks, and not quality."""

import json
from dataclasses import replace

import pytest

from scripts import small_model
from scripts.stand_in.replies import find_repliers
from tidegraph.answers.declining import MARK
from tidegraph.answers.layouts import FORMATS
from tidegraph.answers.reflection import REFLECT
from tidegraph.answers.writing import ANSWER
from tidegraph.communities.reports.by_model import ON_ENTITIES, ON_HOLDERS
from tidegraph.documents.entities.model_extraction import Asking, Found
from tidegraph.documents.entities.type_fitting import fitting
from tidegraph.evidence.briefs import Numbering
from tidegraph.evidence.citations import cited_numbers
from tidegraph.llm.faults import ContextOverflow
from tidegraph.questions.going_on.by_model import restate_call
from tidegraph.questions.going_on.restated import Turn
from tidegraph.schema.answers import Answer, Evidence
from tidegraph.search.drift import explore_call
from tidegraph.search.reports.mapping import map_call
from tidegraph.search.reports.selection import RATE
from tidegraph.store.communities import hierarchy
from tidegraph.store.runs.usage import spending

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

MODEL, CONTEXT, REPLY_TOKENS = "smollm2-135m", 4096, 400
TEXT = "Imogen Tarrow leads Halcyon Devices. She ended its contract with Kilnworth Battery after a recall."
QUESTION = "Why did Imogen Tarrow end the contract with Kilnworth Battery?"


def structured_calls():
    reports = [Evidence(type="Reports", id="r", title="Halcyon Devices", text=TEXT)]
    shown, asking = Numbering(reports).show(), Asking(["person", "organization"], second_pass=True)
    asked = {"evidence": shown, "question": QUESTION}
    wording = {"words": 100, "response_type": "one sentence", "guidance": "", "declined": MARK}
    return [
        asking.first("Recall", TEXT),
        asking.second("Recall", TEXT, Found(entities=[], relationships=[], claims=[])),
        fitting([TEXT]),
        ON_ENTITIES.call({"evidence": shown}),
        ON_HOLDERS.call({"group": "Two managers that bought Halcyon Devices.", "evidence": shown}),
        RATE.call({"reports": shown, "question": QUESTION}),
        map_call(QUESTION, reports),
        restate_call("When was that?", [Turn(QUESTION, TEXT)]),
        explore_call(QUESTION, "", reports),
        REFLECT.call(asked | {"claims": "1. Imogen Tarrow leads Kilnworth Battery [Data: Reports (1)]."}),
        *(
            replace(ANSWER, reply=form.reply).call(asked, layout=form.instruction, **wording)
            for form in FORMATS.values()
            if form.reply is not str
        ),
    ]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with small_model.serving(small_model.weights(), CONTEXT, log) as url, small_model.kept_brief(url) as relayed:
        yield relayed


@pytest.fixture
def model(model_with, llama):
    return model_with(model=MODEL, OPENAI_BASE_URL=llama, model_timeout=600, max_reply_tokens=REPLY_TOKENS)


def test_no_structured_prompt_is_left_out():
    prompts = {(it.prompt.name, it.prompt.reply) for it in find_repliers()}
    assert {it for it in prompts if it[1] is not str} <= {
        (it.prompt.name, it.prompt.reply) for it in structured_calls()
    }


@pytest.mark.parametrize("asked", structured_calls(), ids=lambda it: f"{it.prompt.name}-{it.prompt.reply.__name__}")
async def test_each_structured_prompt_gets_a_valid_reply(model, asked):
    reply = await model.ask(asked)
    print(reply.model_dump_json())
    assert asked.prompt.reply.model_validate_json(reply.model_dump_json(), strict=True) == await model.stored(asked)
    dialect = model.server.dialect(MODEL)
    assert (dialect.structure, dialect.bounds, dialect.enforces) == ("json_schema", True, True)


async def test_a_prompt_over_the_context_is_known_for_that(model):
    with pytest.raises(ContextOverflow):
        await model.ask(map_call(QUESTION, [Evidence(type="Reports", id="r", text=f"{TEXT} " * CONTEXT)]))


async def test_a_build_and_each_search_complete_and_hide_nothing(serving, llama, pool, collection, tmp_path):
    (document := tmp_path / "recall.txt").write_text(TEXT)
    settings = {
        "OPENAI_BASE_URL": llama,
        "TIDEGRAPH_MODEL": MODEL,
        "TIDEGRAPH_MODEL_CONCURRENCY": 1,
        "TIDEGRAPH_MODEL_TIMEOUT": 600,
        "TIDEGRAPH_MAX_REPLY_TOKENS": REPLY_TOKENS,
    }
    searches = {
        "basicSearch": {},
        "localSearch": {"answer_format": "json", "reflect": True},
        "globalSearch": {},
        "driftSearch": {"answer_format": "single_paragraph", "max_calls": 3},
    }
    async with serving(settings) as service:
        for paid in (True, False):
            built = await service.run("graphRefresh", collection=collection, sources=[document], second_pass=True)
            assert (built["status"], built["usage"]["calls"] > 0) == ("complete", paid), built["warnings"]
        found = await hierarchy.list_communities(pool, await hierarchy.find_partition(pool, collection))
        assert {it.report.generated_by for it in found} == {MODEL}
        assert all(finding.citations for it in found for finding in it.report.findings)
        for workflow, options in searches.items():
            answer = Answer(**await service.run(workflow, collection=collection, question=QUESTION, **options))
            print(workflow, answer.generated_by, answer.usage, answer.answer, answer.warnings, answer.unverified)
            assert (answer.status, answer.usage.calls > 0) == ("complete", True), answer.warnings
            assert set(cited_numbers(answer.raw_answer)) == {(it.type, it.number) for it in answer.sources}
            assert {it.text for cited in answer.sources for it in (cited, *cited.passages) if it.type == "Sources"} <= {
                TEXT
            }
            assert answer.sources or answer.unverified or answer.generated_by == "template"
            if "answer_format" in options:
                assert json.loads(answer.answer).keys() == FORMATS[options["answer_format"]].reply.model_fields.keys()
    steps = {row.group["step"]: (row.usage.calls, row.unusable) for row in await spending(pool, ["step"], collection)}
    print("calls, and replies turned down:", steps)
    assert steps.keys() >= {"extract", "extract_missed", "report_entities", "map_reports", "explore", "answer"}
