"""The answer to a question that is declined or ambiguous: the reason, and no figures."""

from tidegraph.answers.writing import write
from tidegraph.evidence.briefs import Brief, Paragraph, Statement
from tidegraph.queries.query import Query
from tidegraph.questions.going_on.restated import Unclear
from tidegraph.schema.answers import Answer, AnswerOptions, Understanding
from tidegraph.schema.queries import Plan, Refusal
from tidegraph.schema.query_data import Neighborhood
from tidegraph.schema.search import AskRequest
from tidegraph.wording import listed

NO_DATA = Neighborhood(nodes=[], edges=[])
"""A result must have `data` of some kind, and this kind can be empty without saying anything."""


def unknown(reason: str, query: Query) -> Refusal:
    """The question was understood, and the books that would answer it are missing or in doubt."""
    holders = list(dict.fromkeys(one.node.name for one in query.subjects if not one.securities))
    names = listed(list(dict.fromkeys(one.node.display_name for one in query.subjects)), 5) or "the managers here"
    suggestions = [f"What was the book value of {name} in each quarter?" for name in holders[:2]]
    return Refusal(
        text=reason.replace("..", "."),
        reading=f"A question about {names}, for which filings are missing or in doubt.",
        suggestions=suggestions or ["How many managers filed in each quarter?"],
        unplaced=False,
    )


def brief(plan: Plan, refusal: Refusal) -> Brief:
    request = plan.request
    understanding = Understanding(
        outcome=refusal.outcome, reading=refusal.reading, suggestions=refusal.suggestions, follows=request.follows
    )
    return Brief(
        question=request.question or "",
        method="graph",
        options=AnswerOptions(**request.model_dump(include=set(AnswerOptions.model_fields))),
        understanding=understanding,
        draft=[Paragraph(statements=[Statement(text=refusal.text)])],
    ).lacking(plan.gaps)


async def unclear_follow_up(request: AskRequest, earlier: str, unclear: Unclear) -> Answer:
    """No search is run, so the answer has no `method`."""
    understanding = Understanding(
        outcome="ambiguous" if unclear.choices else "declined",
        reading=f"A question that goes on from “{earlier}”, in a way that is not clear.",
        suggestions=unclear.choices or [earlier],
        follows=request.follows,
    )
    draft = [Paragraph(statements=[Statement(text=f"{unclear}. Please ask the question in full.")])]
    asking = Brief(question=request.question, method="local", options=request, understanding=understanding, draft=draft)
    return (await write(asking, None)).model_copy(update={"method": None})
