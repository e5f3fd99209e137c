"""`schedule`: keep a collection current with no one watching."""

import asyncio
import re
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tidegraph.cli.output import (
    ByRuleOption,
    CollectionOption,
    JsonOption,
    MaxCostOption,
    MaxTokensOption,
    show,
    show_json,
    show_table,
)
from tidegraph.cli.running import finish, follow, with_client
from tidegraph.schema.common import Result
from tidegraph.schema.errors import TidegraphError
from tidegraph.schema.periods import parse_period, quarter_label
from tidegraph.wording import counted

if TYPE_CHECKING:
    from tidegraph.client import Client, Run

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(
    commands, name="schedule", help="Rebuild after each 13F deadline, or watch a folder.", rich_help_panel="Build"
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The schedule. It is named after its collection by default.")]
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


@commands.command()
def create(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: the collection's name.")] = None,
    collection: CollectionOption = "default",
    contact: Annotated[
        str | None, typer.Option(envvar="TIDEGRAPH_SEC_CONTACT", help="Your company and e-mail address, for the SEC.")
    ] = None,
    ciks: Annotated[
        list[str] | None, typer.Option("--cik", help="Fetch only this manager, from EDGAR. Repeat it.")
    ] = None,
    watch: Annotated[
        Path | None, typer.Option(file_okay=False, help="Load this folder of the worker's, and fetch nothing.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(help="Run this often: 30s, 5m, 12h, 7d. A folder's default is 5m.")
    ] = None,
    cron: Annotated[str | None, typer.Option(help="Run by this cron line, in UTC.")] = None,
    reference: Annotated[bool, typer.Option(help="Also fetch tickers and sectors.")] = True,
    by_rule: ByRuleOption = None,
    max_tokens: MaxTokensOption = None,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start graphRefresh after each filing deadline, or whenever it is time to look at a folder.

    \b
    tidegraph schedule create --contact "Example Capital ops@example.com"
    tidegraph schedule create value --cik 1067983 --cik 1061768 --every 7d
    tidegraph schedule create inbox --watch ./inbox
    """
    from tidegraph.schema.refresh import RefreshRequest
    from tidegraph.worker import schedules

    if every and cron:
        raise typer.BadParameter("give --every or --cron, not both")
    if not (watch or contact):
        raise typer.BadParameter("the SEC requires your company and e-mail address", param_hint="--contact")
    if name and not re.fullmatch(r"[\w.-]{1,63}", name, re.ASCII):
        raise typer.BadParameter("use up to 63 letters, digits, dots and dashes", param_hint="NAME")
    fields: dict[str, Any] = {"collection": collection, "max_tokens": max_tokens, "max_cost_usd": max_cost_usd}
    fields |= {"by_rule": by_rule}
    fields |= {"ciks": [cik for listed in ciks or [] for cik in listed.split(",")] or None}
    fields |= (
        {"sources": [str(watch.resolve())]} if watch else {"fetch": True, "contact": contact, "reference": reference}
    )
    request = RefreshRequest(**{field: value for field, value in fields.items() if value is not None})
    when = cron or (_interval(every or "5m") if every or watch else schedules.QUARTERLY)
    given = request.model_dump(mode="json", exclude_unset=True)
    made = with_client(
        lambda client: schedules.create(client.temporal, client.task_queue, name or collection, given, when)
    )
    if as_json:
        show_json(made)
        return
    show(f"Schedule {made.name} runs {made.when}. Next: {_moment(made.next_run)}.")
    if when == schedules.QUARTERLY:
        show(f"For past quarters: tidegraph schedule backfill {made.name} --from 2024Q1")


@commands.command("list")
def list_schedules(as_json: JsonOption = False) -> None:
    """Show each schedule, its next run, and how its last one went."""
    from tidegraph.worker import schedules

    async def gather(client: "Client") -> list[tuple[schedules.Scheduled, str]]:
        return [(each, await _last_run(client, each.recent)) for each in await schedules.list_all(client.temporal)]

    found = with_client(gather)
    if as_json:
        show_json([each.model_dump(mode="json") | {"last_run": last} for each, last in found])
    elif not found:
        show("There are no schedules. Make one with `tidegraph schedule create`.")
    else:
        rows = [
            (each.name, each.input.get("collection"), _loads(each.input), each.when, _moment(each.next_run), last)
            for each, last in found
        ]
        show_table(["Name", "Collection", "Loads", "When", "Next run", "Last run"], rows)


@commands.command()
def pause(name: Name = "default") -> None:
    """Start no more runs until `resume`. A run under way goes on."""
    from tidegraph.worker import schedules

    with_client(lambda client: schedules.set_paused(client.temporal, name, True))
    show(f"Paused {name}. A quarter that falls due meanwhile will need `tidegraph schedule backfill`.")


@commands.command()
def resume(name: Name = "default") -> None:
    """Let a paused schedule start runs again."""
    from tidegraph.worker import schedules

    with_client(lambda client: schedules.set_paused(client.temporal, name, False))
    show(f"Resumed {name}.")


@commands.command()
def delete(name: Name = "default") -> None:
    """Delete a schedule. Its collection stays, and a run under way goes on."""
    from tidegraph.worker import schedules

    with_client(lambda client: schedules.delete(client.temporal, name))
    show(f"Deleted {name}.")


@commands.command()
def backfill(
    first: Annotated[str, typer.Option("--from", metavar="PERIOD", help="The first quarter.")],
    name: Name = "default",
    last: Annotated[str | None, typer.Option("--to", metavar="PERIOD", help="Default: the last quarter due.")] = None,
    wait: Annotated[bool, typer.Option(help="Follow the runs to their end.")] = True,
) -> None:
    """Run a schedule for past quarters, oldest first.

    \b
    tidegraph schedule backfill --from 2023Q4 --to 2024Q3
    """
    from tidegraph.worker import schedules

    start, end, asked_at = _period(first, "--from"), _period(last, "--to") if last else None, datetime.now(UTC)
    runs = with_client(lambda client: schedules.backfill(client.temporal, name, start, end))
    show(f"Queued {counted(len(runs), 'quarter')}.")
    if not wait:
        return
    failed, results = 0, []
    for period, run_id in runs.items():
        try:
            result = follow(partial(_once_started, name, run_id, asked_at))
        except TidegraphError as error:
            failed += 1
            show(f"{quarter_label(period)}: failed: {error}", "red")
            continue
        results.append(Result.model_validate(result))
        built = result["build"]
        show(f"{quarter_label(period)}: {result['status']}, {built['filings']:,} filings and {built['edges']:,} edges")
        for rejected in built["rejected"]:
            show(f"  Rejected {rejected['source']}: {rejected['reason']}", "yellow")
    if failed:
        raise TidegraphError(f"{failed} of {counted(len(runs), 'quarter')} failed")
    status = "partial" if any(result.status == "partial" for result in results) else "complete"
    finish(Result(status=status, warnings=list(dict.fromkeys(w for result in results for w in result.warnings))))


async def _once_started(name: str, run_id: str, asked_at: datetime, client: "Client") -> "Run[dict[str, Any]]":
    from tidegraph.worker import schedules

    while not await schedules.started_since(client.temporal, run_id, asked_at):
        await schedules.describe(client.temporal, name)  # Ends the wait if the schedule is deleted.
        await asyncio.sleep(0.3)
    return client.attach(run_id)


async def _last_run(client: "Client", recent: list[str]) -> str:
    if not recent:
        return "none yet"
    try:
        return f"{(await client.attach(recent[-1]).describe()).status}: {recent[-1]}"
    except TidegraphError:
        return f"no longer kept: {recent[-1]}"


def _loads(given: dict[str, Any]) -> str:
    if given.get("sources"):
        return ", ".join(given["sources"])
    return f"{counted(len(given['ciks']), 'manager')} from EDGAR" if given.get("ciks") else "the SEC's data sets"


def _moment(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "paused"


def _interval(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([1-9][0-9]{0,4})([smhd])", text.strip().lower())):
        raise typer.BadParameter(f"{text!r} is no interval: write 30s, 5m, 12h or 7d", param_hint="--every")
    return timedelta(**{_UNITS[match[2]]: int(match[1])})


def _period(text: str, option: str) -> date:
    try:
        return parse_period(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None
