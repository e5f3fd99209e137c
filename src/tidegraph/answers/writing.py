"""The last step of every question: from a brief to a checked answer, by a model or by rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tidegraph.answers.declining import MARK, Declined, as_refusal, declined_in, shown_so_far, without_mark
from tidegraph.answers.harvard import harvard, readable, told_apart
from tidegraph.answers.layouts import Content, Format, as_text, choose_format, each_text, lay_out, texts_of
from tidegraph.answers.reflection import REFLECT, reflect
from tidegraph.answers.tables import squared
from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.briefs import Brief, Numbering, Statement, evidence_tokens, fit
from tidegraph.evidence.citations import check_citations
from tidegraph.evidence.support import Support
from tidegraph.llm.chunks import Listener
from tidegraph.llm.faults import ContextOverflow
from tidegraph.llm.model import ChatModel
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.replies import text_so_far
from tidegraph.llm.tokens import TokenCounter, take_within
from tidegraph.schema.answers import Answer, AnswerOptions, Evidence, Source, Unverified
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import BudgetReached, ItemFailed

ANSWER: Prompt[Any] = Prompt(__package__, "answer", str, "strong", 3000, typical_reply_tokens=600, edition=2)
# An explanation is held to 2,000 tokens, and a search's answer to 2,000 words.
_EXPLANATION_TOKENS = 2000
_USUAL_SHAPE = AnswerOptions().response_type
_AS_THE_QUESTION_NEEDS = "one or two sentences if it asks for one fact, multiple paragraphs only if it is a broad one"
# The longest answers that a model may write. They are part of the prompt.
_EXPLANATION_WORDS, _SEARCH_WORDS = 900, 2000
# Tokens. A prompt that is too long is halved, until it could no longer hold one passage.
_SMALLEST_BUDGET = 500
# If the cited texts don't all fit, one part in three goes to the notes that stand in for the rest.
_NOTES_PART = 3
# An answer carries its sources' text, and a Temporal payload takes 2 MiB.
_QUOTED_CHARACTERS, _QUOTED_CLAIM = 400_000, 500


@dataclass(frozen=True)
class Shown:
    """What a model reads for one answer, and the numbers under which it may cite it."""

    numbering: Numbering
    sections: dict[str, str]
    notes: list[Statement]
    evidence: list[Evidence]
    budget: int

    @property
    def material(self) -> str:
        return f"{self.sections['notes']}\n{self.sections['evidence']}"


async def write(brief: Brief, model: ChatModel | None, listener: Listener | None = None) -> Answer:
    """Return the answer. If the model fails or the ceiling is reached, it is the text by rule, marked partial.

    A `listener` hears the model's text as it is written, before any check.
    """
    if model is None or not _for_a_model(brief):
        return _by_rule(brief)
    try:
        return await _by_model(brief, model, listener)
    except (ItemFailed, BudgetReached) as error:
        message = f"The model wrote no usable answer, so this one was built by rule. {error}"
        return _warned(_by_rule(brief), Notice(code=error.code, message=message), partial=True)


async def estimate_answer(brief: Brief, model: ChatModel | None) -> Answer:
    """Add what `write` would spend to a dry run's usage."""
    form, warnings = choose_format(brief.options, by_model=model is not None)
    understanding = brief.by_rule
    if model and _for_a_model(brief):
        understanding = brief.understanding
        shown = show(brief, brief.budget, model.server.counter)
        if await model.estimate([await _cheapest_call(brief, form, shown, model)]) and brief.options.reflect:
            tokens = model.server.counter.count(shown.material) + ANSWER.typical_reply_tokens
            await model.estimate_unseen(REFLECT, calls=1, input_tokens=tokens)
    return Answer(**dict(understanding), method=brief.method, warnings=[*brief.warnings, *warnings])


def _for_a_model(brief: Brief) -> bool:
    """A model that is shown evidence will answer from it, so a refusal is never its to write."""
    return brief.understanding.outcome == "answered" and bool(brief.evidence or brief.notes)


def _by_rule(brief: Brief) -> Answer:
    form, warnings = choose_format(brief.options, by_model=False)
    known = {item.id: item for item in (*brief.background, *brief.evidence)}
    cites = (key for paragraph in brief.draft for statement in paragraph.statements for key in statement.cites)
    numbering = Numbering(known[key] for key in cites if key in known)
    content = lay_out(form, brief.question, brief.draft, numbering)
    return _warned(_checked(brief, content, numbering, "template", None), *warnings)


async def _by_model(brief: Brief, model: ChatModel, listener: Listener | None) -> Answer:
    form, warnings = choose_format(brief.options, by_model=True)
    budget = brief.budget
    hear = (lambda text: listener(shown_so_far(text_so_far(text), brief.question))) if listener else None
    while True:
        shown = show(brief, budget, model.server.counter)
        try:
            reply = await model.ask(replace(await _cheapest_call(brief, form, shown, model), listener=hear))
            break
        except ContextOverflow:
            if (budget := min(budget, model.server.counter.count(shown.material)) // 2) < _SMALLEST_BUDGET:
                raise
    if budget < brief.budget:
        message = f"The model's context is small, so it read only the best {budget:,} tokens of the evidence."
        warnings.append(Notice(code="evidence_cut", message=message))
    if declined := declined_in(_as_written(form, reply), brief.question):
        return _declined(brief, declined, model.name(ANSWER), warnings)
    content = each_text(form.read(reply), without_mark)
    answer = _checked(brief, content, shown.numbering, model.name(ANSWER), shown)
    if brief.options.reflect:
        answer = await _reflected(brief, answer, content, shown, model)
    if not answer.sources:
        warnings.append(Notice(code="uncited", message="The answer cites no evidence, so nothing in it was checked."))
        unchecked = Unverified(kind="claim", text=answer.raw_answer[:_QUOTED_CLAIM], reason="It cites no evidence.")
        answer = answer.model_copy(update={"unverified": [*answer.unverified, unchecked]})
    return _warned(answer, *warnings)


def _declined(brief: Brief, declined: Declined, writer: str, warnings: list[Notice]) -> Answer:
    """A query's result is exact, so it stands whatever a model makes of it."""
    if brief.understanding.plan:
        message = f"The model found no answer in the query's result, so this one was built by rule. {declined.reason}"
        return _warned(_by_rule(brief), Notice(code="model_declined", message=message))
    refused = as_refusal(brief, declined)
    form, _ = choose_format(brief.options, by_model=True)
    content = lay_out(form.for_refusal(), brief.question, refused.draft, Numbering([]))
    return _warned(_checked(refused, content, Numbering([]), writer, None), *warnings)


def _as_written(form: Format, reply: Any) -> Content:
    """A model that declines may do so in plain text where a template asks for JSON."""
    try:
        return form.read(reply)
    except ValueError:
        if declined_in(reply, ""):
            return str(reply)
        raise


async def _reflected(brief: Brief, first: Answer, content: Content, shown: Shown, model: ChatModel) -> Answer:
    cleaned = each_text(content, lambda text: check_citations(text, shown.numbering).text)
    try:
        kept, removed = await reflect(cleaned, _cited_texts(first, shown, model.server.counter), model)
    except (ItemFailed, BudgetReached) as error:
        return _warned(first, Notice(code=error.code, message=f"The claims were not checked. {error}"), partial=True)
    second = _checked(brief, kept, shown.numbering, first.generated_by, shown)
    if removed and not second.sources:
        message = "The model withdrew every claim that it had cited, so this answer was built by rule."
        second = _warned(_by_rule(brief), Notice(code="claims_withdrawn", message=message))
    return second.model_copy(update={"unverified": [*first.unverified, *removed]})


def show(brief: Brief, budget: int, counter: TokenCounter) -> Shown:
    """Fit notes, then evidence, into the budget. What a note cites can be cited even if its own line didn't fit."""
    known = {item.id: item for item in (*brief.background, *brief.evidence)}
    widest = Numbering(known.values())
    cost = {id(note): counter.count(widest.cited(note)) + 2 for note in brief.notes}
    notes = take_within(brief.notes, lambda note: cost[id(note)], budget // 2 if brief.evidence else budget)
    evidence = fit(brief.evidence, budget - sum(cost[id(note)] for note in notes), counter)
    numbering = Numbering([*evidence, *(known[key] for note in notes for key in note.cites if key in known)])
    sections = {
        "notes": _note_lines(notes, numbering),
        "evidence": numbering.show(evidence),
        "question": brief.question,
    }
    return Shown(numbering, sections, notes, evidence, budget)


def _cited_texts(answer: Answer, shown: Shown, counter: TokenCounter) -> dict[str, str]:
    """Return what an answer's claims are checked against: the text that it cites, not a model's notes on that text.

    Such a note stands in only where the text behind it does not fit.
    """
    if not any(note.relayed for note in shown.notes):
        return shown.sections
    numbering, notes = shown.numbering, [note for note in shown.notes if not note.relayed]
    cited = [item for source in answer.sources if (item := numbering.find(source.type, source.number))]
    room = shown.budget - counter.count(_note_lines(notes, numbering))
    spare = room // _NOTES_PART if sum(evidence_tokens(item, counter) for item in cited) > room else 0
    evidence = fit(list({item.id: item for item in (*cited, *shown.evidence)}.values()), room - spare, counter)
    unseen = {item.id for item in cited} - {item.id for item in evidence}
    standing_in = [note for note in shown.notes if note.relayed and unseen.intersection(note.cites)]
    notes += take_within(standing_in, lambda note: counter.count(numbering.cited(note)) + 2, spare)
    return shown.sections | {"notes": _note_lines(notes, numbering), "evidence": numbering.show(evidence)}


def _note_lines(notes: Sequence[Statement], numbering: Numbering) -> str:
    return "\n".join(f"- {' '.join(numbering.cited(note).split())}" for note in notes)


async def _cheapest_call(brief: Brief, form: Format, shown: Shown, model: ChatModel) -> Call[Any]:
    """Ask in an earlier release's words if the reply to those has been paid for."""
    for edition in range(1, ANSWER.edition):
        if await model.stored(earlier := answer_call(brief, form, shown, edition)) is not None:
            return earlier
    return answer_call(brief, form, shown)


def answer_call(brief: Brief, form: Format, shown: Shown, edition: int = ANSWER.edition) -> Call[Any]:
    explains = brief.method == "graph"
    shape = brief.options.response_type or _USUAL_SHAPE

    def check(reply: Any) -> None:
        text = reply if isinstance(reply, str) else as_text(reply.model_dump())
        if len(CITATION.sub("", text).split()) > _SEARCH_WORDS:
            raise ValueError(f"it is over {_SEARCH_WORDS:,} words")
        _as_written(form, reply)

    longest = _EXPLANATION_TOKENS if explains else ANSWER.max_reply_tokens
    return replace(ANSWER, reply=form.reply, max_reply_tokens=longest, edition=edition).call(
        shown.sections,
        check=check,
        words=_EXPLANATION_WORDS if explains else _SEARCH_WORDS,
        response_type=_AS_THE_QUESTION_NEEDS if shape == _USUAL_SHAPE and edition > 1 else shape,
        declined=MARK,
        guidance=brief.guidance,
        layout=form.instruction,
    )


def _checked(brief: Brief, content: Content, numbering: Numbering, writer: str, shown: Shown | None) -> Answer:
    """Check citations, and if a model wrote the text, its figures and quotations against what it was `shown`."""
    cited: dict[str, Evidence] = {}
    unverified = dict.fromkeys(brief.unverified)

    def check(text: str) -> str:
        checked = check_citations(text, numbering)
        cited.update((item.id, item) for item in checked.cited)
        unverified.update(dict.fromkeys(checked.unverified))
        return checked.text

    raw = marked = each_text(content, check)
    if shown:
        texts, failed = Support(numbering, shown.notes, brief.question).check(*texts_of(raw))
        unverified.update(dict.fromkeys(failed))
        marked = each_text(raw, lambda _: texts.pop(0))
    return Answer(
        **dict(brief.by_rule if shown is None else brief.understanding),
        answer=as_text(each_text(marked, lambda text: squared(readable(text, numbering)))),
        raw_answer=as_text(raw),
        sources=_sources(list(cited.values()), numbering),
        unverified=list(unverified),
        generated_by=writer,
        method=brief.method,
        warnings=brief.warnings,
        status="complete" if brief.complete else "partial",
    )


def _sources(cited: Sequence[Evidence], numbering: Numbering) -> list[Source]:
    """Quote the evidence, cut evenly if all of it would not fit in a workflow's result."""
    texts = [len(it.text) for item in cited for it in (item, *item.passages)]
    limit = _QUOTED_CHARACTERS // len(texts) if sum(texts) > _QUOTED_CHARACTERS else _QUOTED_CHARACTERS

    def quoted(item: Evidence) -> dict[str, Any]:
        return item.model_dump() | {
            "text": item.text if len(item.text) <= limit else f"{item.text[:limit]}…",
            "passages": [quoted(passage) for passage in item.passages],
        }

    apart = told_apart(cited)
    return [Source(**quoted(item), number=numbering.number(item), citation=harvard([item], apart)) for item in cited]


def _warned(answer: Answer, *warnings: Notice, partial: bool = False) -> Answer:
    status = "partial" if partial else answer.status
    return answer.model_copy(update={"warnings": [*answer.warnings, *warnings], "status": status})
