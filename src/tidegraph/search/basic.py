"""Basic search: the passages nearest to a question by words and by meaning, with no use of the graph."""

from tidegraph.evidence.briefs import Brief
from tidegraph.schema.answers import SearchRequest, Understanding
from tidegraph.search.readings import reading, topic_words
from tidegraph.search.retrieval import Searcher, SearchResult


async def gather_basic(searcher: Searcher, request: SearchRequest) -> SearchResult:
    retrieval = await searcher.retrieve(request.question, request.top_k, by_graph=False)
    brief = Brief(
        question=request.question,
        method="basic",
        options=request,
        understanding=Understanding(reading=reading(request, "the documents", topic_words(request.question))),
        draft=[],
        evidence=retrieval.evidence,
        warnings=searcher.warnings,
    )
    return SearchResult(
        brief if request.retrieve_only else await searcher.answer(retrieval, brief), retrieval.passages()
    )
