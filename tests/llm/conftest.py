from uuid import uuid4

import pytest

from tidegraph.answers.mapping import map_call
from tidegraph.llm.model import ChatModel
from tidegraph.llm.server import ModelServer
from tidegraph.llm.settings import ModelSettings
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence
from tidegraph.schema.jobs import Job


@pytest.fixture
async def model_with(stand_in, pool, collection):
    """`model_with(max_tokens=5, model_timeout=1)` is a new worker's model, for a new job with those limits."""
    servers = []

    def make(*, attempt=1, bulk=False, budget_id=None, **given):
        limits = {name: given.pop(name) for name in ("max_tokens", "max_cost_usd", "dry_run") if name in given}
        job_id = uuid4().hex
        job = Job(id=job_id, workflow_id=job_id, collection=collection, budget_id=budget_id or job_id, **limits)
        settings = ModelSettings(**{"model": collection, "OPENAI_BASE_URL": stand_in.base_url} | given)
        servers.append(ModelServer(settings, TokenCounter()))
        return ChatModel(servers[-1], pool, job, bulk, attempt)

    yield make
    stand_in.delay = 0
    for server in servers:
        await server.client.close()


@pytest.fixture
def call():
    """`call(7)` is a structured call whose reply quotes "Fact 7"."""
    return lambda n=0: map_call("Overview?", [Evidence(type="Reports", id="r", title="Tides", text=f"Fact {n} holds.")])
