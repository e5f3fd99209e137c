from contextlib import aclosing

import pytest

from tidegraph.llm.model import ChatModel
from tidegraph.llm.server import ModelServer
from tidegraph.llm.settings import ModelSettings
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.jobs import Job


@pytest.fixture
async def model(stand_in, pool, collection):
    server = ModelServer(
        ModelSettings(model="m", strong_model="big", OPENAI_BASE_URL=stand_in.base_url), TokenCounter()
    )
    async with aclosing(server):
        yield ChatModel(server, pool, Job(id=collection, workflow_id="w", collection=collection, budget_id=collection))
