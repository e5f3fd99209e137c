import pytest


@pytest.fixture
def ask(service, market):
    """`await ask("Who sold Apple?")` gives the result of `ask` on the real filings, with no model."""
    return lambda question, **fields: service.run("ask", collection=market, question=question, **fields)
