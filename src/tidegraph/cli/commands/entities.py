"""`entities`: read the entities of documents, and correct them."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from tidegraph.cli.output import CollectionOption, JsonOption, MaxCostOption, say, show, show_json, show_table
from tidegraph.cli.running import finish, run_workflow, with_store
from tidegraph.schema.entities import Correction, EntityCorrection
from tidegraph.schema.validation import validated
from tidegraph.wording import counted

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(
    commands,
    name="entities",
    help="List the entities of documents; merge, split or rename them.",
    rich_help_panel="Build",
)

Entity = Annotated[str, typer.Argument(metavar="ENTITY", help="Its name, an alias or its id.")]
NewName = Annotated[str | None, typer.Option("--as", metavar="NAME", help="What to call the result.")]
Trial = Annotated[bool, typer.Option("--dry-run", help="Check the names; change nothing.")]


@commands.command("list")
def list_entities(
    search: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="A part of a name or an alias.")] = None,
    collection: CollectionOption = "default",
    kind: Annotated[str | None, typer.Option("--type", help="Only this type, such as person.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many to list.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """List entities, those in the most passages first.

    \b
    tidegraph entities list marley --collection carol
    """
    from tidegraph.documents.entities import browsing

    found = with_store(lambda pool: browsing.list_entities(pool, collection, search, kind, limit))
    if as_json:
        show_json(found)
    elif not found.total:
        show("No entity fits." if search or kind else f"The collection `{collection}` has no entities from documents.")
    else:
        rows = ((it.name, it.type, f"{it.passages:,}", ", ".join(it.aliases[:4]), it.node_id) for it in found.entities)
        show_table(["Name", "Type", ">Passages", "Also called", "Id"], rows)
        if found.total > limit:
            say(f"These are the first {limit:,} of {found.total:,}. Raise --limit for more.")


@commands.command("show")
def show_entity(entity: Entity, collection: CollectionOption = "default", as_json: JsonOption = False) -> None:
    """Show an entity, with the names and documents that `split` can take from it."""
    from tidegraph.documents.entities import browsing

    found = with_store(lambda pool: browsing.one_entity(pool, collection, entity))
    if as_json:
        show_json(found)
        return
    show(f"{found.name} ({found.type}), in {counted(found.passages, 'passage')}", "bold")
    show(f"Id {found.node_id}\n\n{' '.join(found.description.split())}\n")
    show_table(["Named as", ">Passages"], ((it.name, f"{it.passages:,}") for it in found.names))
    show_table(["Document", ">Passages", "Id"], ((it.title, f"{it.passages:,}", it.id) for it in found.documents))


@commands.command()
def merge(
    entities: Annotated[list[str], typer.Argument(metavar="ENTITY ENTITY...", help="By name, alias or id.")],
    name: NewName = None,
    collection: CollectionOption = "default",
    dry_run: Trial = False,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make several entities one. The first keeps its name.

    \b
    tidegraph entities merge "Bob Cratchit" Robert --collection carol
    """
    if len(entities) < 2:
        raise typer.BadParameter("give two entities or more")
    _correct({"merge": entities, "name": name}, collection, dry_run, max_cost_usd, as_json)


@commands.command()
def split(
    entity: Entity,
    names: Annotated[list[str] | None, typer.Option("--name", help="A name that is someone else's. Repeat it.")] = None,
    documents: Annotated[
        list[str] | None, typer.Option("--document", help="Where it is someone else: an id, file, folder or title.")
    ] = None,
    name: NewName = None,
    collection: CollectionOption = "default",
    dry_run: Trial = False,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move some of an entity's mentions to a new entity: those by a name, those in a document, or both.

    \b
    tidegraph entities split "Bob Cratchit" --name Cratchit --as "The Cratchit family"
    tidegraph entities split "John Smith" --document minutes.txt --as "John Smith (auditor)"
    """
    if not (names or documents):
        raise typer.BadParameter("say what to split off, with --name or --document")
    paths = [os.path.normpath(Path(it).absolute()) if it.startswith(("./", "../")) else it for it in documents or ()]
    asked = {"split": entity, "names": names or [], "documents": paths, "name": name}
    _correct(asked, collection, dry_run, max_cost_usd, as_json)


@commands.command()
def rename(
    entity: Entity,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name. The old one becomes an alias.")],
    collection: CollectionOption = "default",
    dry_run: Trial = False,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give an entity another name.

    \b
    tidegraph entities rename Fred "Fred, Scrooge's nephew" --collection carol
    """
    _correct({"rename": entity, "name": name}, collection, dry_run, max_cost_usd, as_json)


@commands.command()
def undo(
    number: Annotated[int, typer.Argument(metavar="NUMBER", min=1, help="As `entities corrections` lists it.")],
    collection: CollectionOption = "default",
    dry_run: Trial = False,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back a merge, split or rename. Later ones stay."""
    _correct({"undo": number}, collection, dry_run, max_cost_usd, as_json)


@commands.command()
def corrections(
    collection: CollectionOption = "default",
    undone: Annotated[bool, typer.Option("--undone", help="Also list those that were taken back.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the merges, splits and renames that every build of the collection applies."""
    from tidegraph.store.collections import require
    from tidegraph.store.documents.corrections import listing

    with_store(lambda pool: require(pool, collection))
    found = with_store(lambda pool: listing(pool, collection, undone=undone))
    if as_json:
        show_json([it.model_dump(mode="json") for it in found])
    elif not found:
        show(f"The collection `{collection}` has no corrections.")
    else:
        rows = ((it.number, it.created_at.date(), it.summary, _state(it)) for it in found)
        show_table([">Number", "Made", "Correction", "State"], rows)


def _state(correction: Correction) -> str:
    return "undone" if correction.undone else "applied" if correction.entity_id else "waits: its entity is not there"


def _correct(asked: dict[str, Any], collection: str, dry_run: bool, max_cost_usd: float | None, as_json: bool) -> None:
    from tidegraph.schema.refresh import RefreshRequest, RefreshResult
    from tidegraph.store.collections import require

    correction = validated(EntityCorrection, {field: value for field, value in asked.items() if value is not None})
    with_store(lambda pool: require(pool, collection))
    request = RefreshRequest(
        collection=collection, corrections=[correction], dry_run=dry_run, max_cost_usd=max_cost_usd
    )
    result = run_workflow("graphRefresh", request, RefreshResult)
    (made,) = result.build.corrections
    if as_json:
        show_json(result)
    elif dry_run:
        show(f"{'Undo' if made.undone else 'Correction'}: {made.summary}. Nothing was changed.")
    else:
        undoing = f"To take it back: tidegraph entities undo {made.number} --collection {collection}"
        show(f"Undid correction {made.number}: {made.summary}." if made.undone else f"{made.summary}.\n{undoing}")
        if written := sum(each.summarized for each in result.summarize):
            show(f"{counted(written, 'report')} written again.")
    finish(result, quiet=as_json, dry_run=dry_run and bool(result.usage.calls))
