"""A question of several steps, such as "Where was the director of this film born?", is answered by a quote for each."""

from collections.abc import Sequence

from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.llm.reranking import Reranker
from tidegraph.schema.answers import Evidence
from tidegraph.search.answer_types import could_answer
from tidegraph.search.quoting import weights
from tidegraph.search.quoting.excerpts import quotation
from tidegraph.search.quoting.features import Candidate, Matching, context_of
from tidegraph.search.quoting.scoring import Scored, ranked

# Words of each passage that the reader is given, so that all of them fit.
_READ_WORDS = 70
_NOT_INFERRED = "The question takes more than one passage. Each is quoted, and nothing is inferred from them."


def takes_steps(scored: Scored, needed: Sequence[Evidence]) -> bool:
    """`needed` is what the walk says that the question depends on. One of them may still say all that is asked."""
    if len({passage.document for passage in needed}) < 2 or not scored.candidates:
        return False
    return scored.matching.share(context_of(scored.candidates[0])) < 1


def draft_of_steps(scored: Scored, needed: Sequence[Evidence], reranker: Reranker | None) -> list[Paragraph]:
    """Return nothing unless the quotes have all the question's words, or the reader finds an answer past the first."""
    matching = Matching(scored.matching.asked, needed)
    every = ranked(matching.candidates(), weights.BY_WORDS.excerpt)
    steps = [found for it in needed if (found := next((own for own in every if own.excerpt.passage is it), None))]
    marked = _marked(matching, steps, every, reranker) if reranker and scored.reranked else None
    if marked:
        last = next(n for n, step in enumerate(steps) if step.excerpt.passage is marked.excerpt.passage)
        steps = [*steps[:last], marked]
    elif matching.share({root for step in steps for root in step.excerpt.said}) < 1:
        return []
    return [
        Paragraph(statements=[quotation([step.excerpt]) for step in steps], bullets=True),
        Paragraph(statements=[Statement(text=_NOT_INFERRED)]),
    ]


def _marked(
    matching: Matching, steps: Sequence[Candidate], every: Sequence[Candidate], reranker: Reranker
) -> Candidate | None:
    """Read each later passage after the quotes before it, and return the sentence with the likeliest answer."""
    question, found = matching.asked.core, []
    befores = [" ".join(step.excerpt.text for step in steps[:n]) + " " for n in range(1, len(steps))]
    windows = [step.window(_READ_WORDS) for step in steps[1:]]
    texts = [
        before + window[0].passage.text[window[0].start : window[-1].end].replace("\n", " ")
        for before, window in zip(befores, windows, strict=True)
    ]
    for before, window, text, spans in zip(befores, windows, texts, reranker.spans(question, texts), strict=True):
        for span in spans:
            if span.margin > 0 and span.start >= len(before) and could_answer(question, text[span.start : span.end]):
                at = window[0].start + span.start - len(before)
                found += [
                    (span.margin, it)
                    for it in every
                    if it.excerpt in window and it.excerpt.start <= at < it.excerpt.end
                ]
    return max(found, key=lambda it: it[0])[1] if found else None
