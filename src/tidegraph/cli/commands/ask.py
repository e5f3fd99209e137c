"""`tidegraph ask`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from tidegraph.cli.answers import print_answer
from tidegraph.cli.labels import Companies, DateFrom, DateTo, FiscalPeriods, Forms, Tags
from tidegraph.cli.output import (
    PARTIAL,
    CollectionOption,
    DryRunOption,
    JsonOption,
    MaxCostOption,
    MaxTokensOption,
    errors,
    say,
    show,
    show_json,
)
from tidegraph.cli.running import describe_usage, finish, follow
from tidegraph.schema.answers import FILTERS
from tidegraph.schema.search import WORKFLOW_OF_METHOD, AskRequest, AskResult

app = typer.Typer()


@app.command(rich_help_panel="Ask")
def ask(
    question: Annotated[str, typer.Argument(help="In plain words, in quotes.")],
    method: Annotated[str, typer.Option("--method", "-m", help="auto, graph, global, local, drift or basic.")] = "auto",
    collection: CollectionOption = "default",
    follows: Annotated[str | None, typer.Option(help="Go on from this answer: its explanation id.")] = None,
    chat: Annotated[
        bool, typer.Option("--chat", help="Then read more questions, each going on from the last.")
    ] = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="Show a model's text as it comes, then the checked answer.")
    ] = False,
    period: Annotated[str | None, typer.Option(help="A quarter, such as 2024Q1.")] = None,
    known_on: Annotated[str | None, typer.Option(help="Use only what was public on this date.")] = None,
    document: Annotated[list[str] | None, typer.Option(help="Only this document: an id, title or path.")] = None,
    companies: Companies = None,
    forms: Forms = None,
    fiscal_periods: FiscalPeriods = None,
    tags: Tags = None,
    date_from: DateFrom = None,
    date_to: DateTo = None,
    basis: Annotated[str | None, typer.Option(help="Whose reports: holdings, trades or entities.")] = None,
    community: Annotated[str | None, typer.Option(help="Only this community: a number, id or title.")] = None,
    community_level: Annotated[int | None, typer.Option(help="How deep the reports go. 2 unless given.")] = None,
    dynamic_community_selection: Annotated[bool, typer.Option("--dynamic", help="Map only relevant reports.")] = False,
    read_tokens: Annotated[
        int | None, typer.Option(help="How much of the reports a model may read. 24,000 unless given; 0 reads all.")
    ] = None,
    top_k: Annotated[int | None, typer.Option(help="How many passages. 10 unless given.")] = None,
    max_calls: Annotated[int | None, typer.Option(help="DRIFT's model calls. 10 unless given.")] = None,
    depth: Annotated[int | None, typer.Option(help="DRIFT's rounds of follow-ups. 2 unless given.")] = None,
    retrieve_only: Annotated[bool, typer.Option("--retrieve-only", help="List passages; write no answer.")] = False,
    response_type: Annotated[str | None, typer.Option(help='The length and shape: "one sentence".')] = None,
    answer_format: Annotated[
        str | None,
        typer.Option(
            "--format", "--answer-format", help="single_paragraph, table, list, json, essay, markdown, or a template."
        ),
    ] = None,
    reflect: Annotated[bool, typer.Option("--reflect", help="Have the model check its claims.")] = False,
    dry_run: DryRunOption = False,
    max_tokens: MaxTokensOption = None,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question, with checked citations. It picks the kind of search, and says which.

    \b
    tidegraph ask "Why are institutions rotating out of Apple in Q1 2024?"
    tidegraph ask "Who cut their Microsoft stake by more than half in Q1 2024?"
    tidegraph ask "Which groups of institutions move together?"
    tidegraph ask "Who was Scrooge's partner?" --method local --document stave1.txt
    tidegraph ask "What was revenue?" --company "Best Buy" --fiscal-period FY2023
    tidegraph ask "What was Boeing's revenue in 2022?" --chat --stream
    """
    options = {**locals(), "documents": document, "stream": stream or None}
    given = {name: options[name] for name in AskRequest.model_fields if options.get(name) is not None}
    result = _answer(AskRequest(**given), as_json=as_json, chatting=chat)
    partial = result.status == "partial"
    while chat and (question := _next_question()):
        # The answer carries the filters on, where the next question does not override them.
        given = {name: value for name, value in given.items() if name not in FILTERS or not result.explanation_id}
        given |= {"question": question, "follows": result.explanation_id or given.get("follows")}
        result = _answer(AskRequest(**given), as_json=as_json, chatting=True)
        partial |= result.status == "partial"
    if partial:
        raise typer.Exit(PARTIAL)


def _answer(request: AskRequest, *, as_json: bool, chatting: bool) -> AskResult:
    result = follow(lambda client: client.ask(request), streamed=request.stream)
    if as_json:
        show_json(result)
    else:
        if result.method:
            chosen = WORKFLOW_OF_METHOD[result.method] + (f" ({result.plan['kind']})" if result.plan else "")
            say(f"Using {chosen}: {result.reason}.\n")
        print_answer(result, request.collection, chatting=chatting)
        if request.dry_run:
            show(f"It would take {describe_usage(result.usage)}.")
        elif request.retrieve_only and not result.passages:
            show("No passage was found.")
    with suppress(typer.Exit):
        finish(result, quiet=as_json or request.dry_run)
    return result


def _next_question() -> str:
    """Return the next line of stdin. An empty one ends the conversation."""
    if sys.stdin.isatty():
        errors.print("\nNext question (Enter to stop): ", end="", style="bold")
    return sys.stdin.readline().strip()
