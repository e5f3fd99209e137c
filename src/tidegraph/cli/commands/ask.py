"""`tidegraph ask`."""

from typing import Annotated

import typer

from tidegraph.cli.answers import print_answer
from tidegraph.cli.labels import Companies, DateFrom, DateTo, FiscalPeriods, Forms, Tags
from tidegraph.cli.output import (
    CollectionOption,
    DryRunOption,
    JsonOption,
    MaxCostOption,
    MaxTokensOption,
    say,
    show,
    show_json,
)
from tidegraph.cli.running import describe_usage, finish, run_workflow
from tidegraph.schema.search import WORKFLOW_OF_METHOD, AskRequest, AskResult

app = typer.Typer()


@app.command(rich_help_panel="Ask")
def ask(
    question: Annotated[str, typer.Argument(help="In plain words, in quotes.")],
    method: Annotated[str, typer.Option("--method", "-m", help="auto, graph, global, local, drift or basic.")] = "auto",
    collection: CollectionOption = "default",
    follows: Annotated[str | None, typer.Option(help="Go on from this answer: its explanation id.")] = None,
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
    """
    options = {**locals(), "documents": document}
    request = AskRequest(**{name: options[name] for name in AskRequest.model_fields if options.get(name) is not None})
    result = run_workflow("ask", request, AskResult)
    if as_json:
        show_json(result)
    else:
        chosen = WORKFLOW_OF_METHOD[result.method or "local"] + (f" ({result.plan['kind']})" if result.plan else "")
        say(f"Using {chosen}: {result.reason}.\n")
        print_answer(result, collection)
        if dry_run:
            show(f"It would take {describe_usage(result.usage)}.")
        elif retrieve_only and not result.passages:
            show("No passage was found.")
    finish(result, quiet=as_json or dry_run)
