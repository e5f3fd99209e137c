"""The first stage of a search: the passages that the indexes and the graph lead to, in the documents that are meant."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from tidegraph.schema.fiscal import FiscalPeriod
from tidegraph.search.named_documents import THE_COMPANY, Named, choose_documents, companies_named
from tidegraph.search.passages.hops import walk
from tidegraph.search.passages.indexes import Lookup, best, spread
from tidegraph.search.passages.ranking import WeightedQuestion, rank_plainly, read_question
from tidegraph.search.periods import without_period
from tidegraph.search.quoting.needs import Asked, read_needs
from tidegraph.search.quoting.scoring import PASSAGES
from tidegraph.search.times import years_named
from tidegraph.store.documents import catalog
from tidegraph.text.passages import IndexedPassage

# A question is about filings if it names a company, or if one of this many best passages is a company's.
_TELLING = 3
# The constant of reciprocal rank fusion. It is below the usual 60, since only the first few dozen are read.
_FUSION = 10


@dataclass(frozen=True)
class Found:
    question: WeightedQuestion
    asked: Asked
    named: Named
    passages: list[IndexedPassage]
    """Best first."""
    walked: Mapping[str, float]
    """The walk's chance that the question needs a passage."""
    meaning: Mapping[str, float]
    """How near each passage is to the question, with its company left out."""
    lacking: str


async def find_passages(lookup: Lookup, text: str, limit: int, *, by_graph: bool) -> Found:
    index, question = lookup.index, await read_question(lookup, text)
    scores = await (walk if by_graph else rank_plainly)(lookup, question, limit) if index.size else {}
    found = _in_order(lookup, scores)
    named = companies_named(text, await catalog.companies(index.pool, index.collection))
    of_filings = bool(named.authors) or any(it.author for it in found[:_TELLING])
    dated = years_named(text) if any(it.dated for it in found[:_TELLING]) else set()
    dated -= {year for it in found[:_TELLING] for year in years_named(it.text)}
    asked = read_needs(_as_printed(named.rest, await index.renamed(text)), of_filings=of_filings, dated=dated)
    if named.authors or asked.other_words:
        found = _fused(await _in_their_words(lookup, named, asked, limit), found)
    chosen = choose_documents(text, named, found)
    found = _without_copies(chosen.passages)
    # The walk's weights were fitted on short passages with a subject each, which a company's filing has not.
    walked = {it.id: scores[it.id] for it in found if by_graph and it.id in scores and not it.author}
    meaning = spread(await index.cosines(named.rest, [it.id for it in found[:PASSAGES]]))
    return Found(question, asked, named, found, walked, meaning, chosen.lacking)


def _as_printed(text: str, renamed: Mapping[str, str]) -> str:
    for given, printed in renamed.items():
        text = re.sub(rf"(?i)(?<!\w){re.escape(given)}(?!\w)", printed.replace("\\", r"\\"), text)
    return text


async def _in_their_words(lookup: Lookup, named: Named, asked: Asked, limit: int) -> list[IndexedPassage]:
    """Search the named companies' documents, without their names and with the words that filings use."""
    if named.authors:
        allowed = lookup.index.documents
        lookup = await lookup.within([key for key in named.documents if allowed is None or key in allowed])
    # The index has a document's own period as "Q2" and "FY2024".
    when = [str(FiscalPeriod(year, asked.period.quarter)).replace("Q", " Q") for year in sorted(asked.period.years)]
    text = " ".join([without_period(asked.text).replace(THE_COMPANY, ""), asked.other_words, *when])
    if not lookup.index.size:
        return []
    return _in_order(lookup, await rank_plainly(lookup, await read_question(lookup, text), limit))


def _in_order(lookup: Lookup, scores: Mapping[str, float]) -> list[IndexedPassage]:
    return [lookup.passages[key] for key in best(scores, len(scores))]


def _fused(*rankings: Sequence[IndexedPassage]) -> list[IndexedPassage]:
    """Merge by reciprocal rank."""
    passages, scores = {}, defaultdict[str, float](float)
    for ranking in rankings:
        for rank, passage in enumerate(ranking):
            passages[passage.id] = passage
            scores[passage.id] += 1 / (_FUSION + rank)
    return [passages[key] for key in best(scores, len(scores))]


def _without_copies(passages: Sequence[IndexedPassage]) -> list[IndexedPassage]:
    """Keep, in the first one's place, the newest of those that say the same under one company and title."""
    kept: dict[tuple[str | None, str, str], IndexedPassage] = {}
    for passage in passages:
        same = (passage.author, f"{passage.fiscal_period} {passage.stated_title}", " ".join(passage.text.split()))
        if (passage.dated or date.min) > (kept.setdefault(same, passage).dated or date.min):
            kept[same] = passage
    return list(kept.values())
