"""The model check of `tidegraph doctor`."""

from contextlib import aclosing, suppress

from tidegraph.llm.model import trivial_request
from tidegraph.llm.server import DialectLearned, ModelServer, connect


async def check_model() -> str:
    """Describe the models after a call of a few tokens to each, or raise a TidegraphError that says what is wrong."""
    if (server := connect()) is None:
        return "none set (TIDEGRAPH_MODEL), so text is built by rule"
    async with aclosing(server):
        found = [await _describe(server, name) for name in server.settings.models]
    return f"{'; '.join(found)}; tokens are counted by {server.counter.name}"


async def _describe(server: ModelServer, model: str) -> str:
    while True:
        with suppress(DialectLearned):
            await server.complete(trivial_request(model))
            return f"{model} answers" + ("" if model in server.settings.model_prices else ", price unknown")
