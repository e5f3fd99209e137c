"""`review`."""

from typing import Annotated

import typer

from tidegraph.cli.output import CollectionOption, JsonOption, say, show_json
from tidegraph.cli.querying import PANEL
from tidegraph.cli.running import with_store
from tidegraph.schema.queries import QueryRequest

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def review(
    period: Annotated[str | None, typer.Option("--period", "-p", help="A quarter. Default: all.")] = None,
    period_start: Annotated[str | None, typer.Option("--from", help="The first quarter of a range.")] = None,
    period_end: Annotated[str | None, typer.Option("--to", help="The last quarter of a range.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6, help="How many rows in each list.")] = 20,
    collection: CollectionOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List what was inferred and what is in doubt, largest first, with the way to overrule each.

    \b
    tidegraph review
    tidegraph review --period 2024Q3 --limit 100 --json
    """
    from tidegraph.cli.query_tables import print_block
    from tidegraph.queries import review as reviewing

    dates = {"period": period, "period_start": period_start, "period_end": period_end}
    # Any kind that takes a range checks the quarters as a query's are checked.
    request = QueryRequest.model_validate({"kind": "crowding", "collection": collection, **dates})
    found = with_store(lambda pool: reviewing.review(pool, request, limit))
    if as_json:
        show_json(found)
        return
    for block in reviewing.show(found):
        print_block(block)
    if max(found.action_count, found.successor_count, found.doubtful_count) > limit:
        say("There are more rows: raise --limit.", "yellow")
