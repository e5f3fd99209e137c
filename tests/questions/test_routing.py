from dataclasses import replace

import pytest

from tidegraph.questions.routing import Situation, choose_route
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.search import AskRequest

DOCUMENTS = Situation(
    wording="other", has_ownership=False, names_node=False, names_entity=False, has_passages=True, bases={"entities"}
)
FILINGS = replace(DOCUMENTS, has_ownership=True, has_passages=False, bases={"holdings", "trades"})
BOTH = replace(DOCUMENTS, has_ownership=True, bases={"entities", "holdings"})
NAMED = replace(DOCUMENTS, names_entity=True)


def route(question, found, **more):
    return choose_route(AskRequest(question=question, **more), found)


@pytest.mark.parametrize(
    ("question", "found", "method"),
    [
        ("What are the main themes here?", DOCUMENTS, "global"),
        ("What are the main risks?", DOCUMENTS, "global"),
        ("What are the key risks in Acme's annual filing?", DOCUMENTS, "global"),
        ("What are the main products that Acme sells?", DOCUMENTS, "local"),
        ("What are the themes of A Christmas Carol?", NAMED, "global"),
        ("what is this book about", DOCUMENTS, "global"),
        ("What's this all about?", DOCUMENTS, "global"),
        ("Summarize these documents", DOCUMENTS, "global"),
        ("Give me an overview", DOCUMENTS, "global"),
        ("Who are the main characters?", DOCUMENTS, "global"),
        ("What topics are covered?", DOCUMENTS, "global"),
        ("What are the main themes here?", replace(DOCUMENTS, bases=()), "global"),
        ("Which groups of institutions move together?", FILINGS, "global"),
        ("What kinds of investors are there?", BOTH, "global"),
        ("Which funds favour value?", replace(BOTH, wording="ownership"), "graph"),
        ("What is the weather like?", FILINGS, "graph"),
        ("Which community is Berkshire in?", replace(FILINGS, names_node=True), "local"),
        ("Tell me about Berkshire", replace(FILINGS, wording="name", names_node=True), "local"),
        ("Who is Scrooge, and what are his main relationships?", NAMED, "local"),
        ("Which groups did Ilse Varga sing in?", NAMED, "local"),
        ("Who wrote the theme for Harbour Lights?", NAMED, "local"),
        ("What does the report say about fog?", DOCUMENTS, "local"),
        ("What is in the pudding?", BOTH, "local"),
        ("How does Scrooge change over the course of the story?", NAMED, "drift"),
        ("What role does Marley play?", NAMED, "drift"),
        ("What role does Marley play?", replace(NAMED, bases=()), "local"),
        ("What groups of institutions are coordinating?", replace(FILINGS, wording="query"), "graph"),
    ],
)
def test_the_wording_and_the_collection_choose_the_search(question, found, method):
    assert route(question, found).method == method


@pytest.mark.parametrize(
    ("question", "basis"),
    [
        ("Which groups of institutions move together?", "holdings"),
        ("What are the themes of the documents?", "entities"),
        ("What are the main themes here?", None),
    ],
)
def test_with_filings_and_documents_the_question_picks_whose_reports(question, basis):
    assert route(question, BOTH).basis == basis


def test_a_filter_or_a_date_rules_out_the_searches_that_cannot_keep_it():
    sold = replace(BOTH, wording="query", names_node=True)
    assert route("Who sold Apple?", sold, documents=["10-K"]).method == "local"
    assert route("What are the main themes?", FILINGS, known_on="2024-03-01").method == "graph"
    with pytest.raises(InvalidInput, match="reads no passages"):
        route("Who sold Apple?", sold, method="graph", documents=["10-K"])
