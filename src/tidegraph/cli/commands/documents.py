"""Commands for the documents of a collection."""

from pathlib import Path
from typing import Annotated

import typer

from tidegraph.cli.labels import Companies, DateFrom, DateTo, FiscalPeriods, Forms, Tags
from tidegraph.cli.output import CollectionOption, JsonOption, say, show_json, show_table
from tidegraph.cli.running import with_store
from tidegraph.schema.documents import DocumentFilter
from tidegraph.schema.errors import InvalidInput

app = typer.Typer()
_IF_ANY = {"company": "Company", "form": "Form", "fiscal_period": "Period", "tags": "Tags"}
_COLUMNS = {
    "title": "Title",
    "date": "Date",
    **_IF_ANY,
    "passages": ">Passages",
    "unextracted": ">Unextracted",
    "id": "Id",
}


@app.command(rich_help_panel="Build")
def documents(
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many to list.")] = 100,
    collection: CollectionOption = "default",
    companies: Companies = None,
    forms: Forms = None,
    fiscal_periods: FiscalPeriods = None,
    tags: Tags = None,
    date_from: DateFrom = None,
    date_to: DateTo = None,
    as_json: JsonOption = False,
) -> None:
    """List the documents: whose they are, and the ids that `label` and `build --remove` take.

    \b
    tidegraph documents --collection carol
    tidegraph documents --company BBY --form 10-K
    """
    options = locals()
    wanted = DocumentFilter(**{name: options[name] for name in DocumentFilter.model_fields if options.get(name)})

    from tidegraph.documents.browsing import list_documents

    found = with_store(lambda pool: list_documents(pool, collection, wanted, limit))
    if as_json:
        show_json(found)
        return
    rows = [dict(row) | {"tags": ", ".join(row.tags)} for row in found.documents]
    shown = [key for key in _COLUMNS if key not in _IF_ANY or any(row[key] for row in rows)]
    show_table([_COLUMNS[key] for key in shown], ([row[key] for key in shown] for row in rows))
    if found.total > len(rows):
        say(f"These are the first {len(rows):,} of {found.total:,}. Raise --limit for more.")


@app.command(rich_help_panel="Build")
def export_graphrag(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to write the parquet files.")],
    collection: CollectionOption = "default",
    force: Annotated[bool, typer.Option("--force", help="Replace an index that is already there.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write the documents, entities and reports as a Microsoft GraphRAG index. `build FOLDER` imports one.

    \b
    tidegraph export-graphrag ./output --collection carol
    """
    from tidegraph.documents.microsoft.exporting import write_index
    from tidegraph.store.documents.document_export import load_index

    if not force and (folder / "entities.parquet").exists():
        raise InvalidInput(f"{folder} already holds an index. Choose another folder, or replace it with --force.")
    index = with_store(lambda pool: load_index(pool, collection))
    try:
        counts = write_index(index, folder)
    except OSError as error:
        raise InvalidInput(f"Cannot write to {folder}: {error.strerror or error}") from error
    if as_json:
        show_json(counts)
    else:
        show_table(["File", ">Rows"], ((folder / f"{name}.parquet", f"{n:,}") for name, n in counts.items()))
