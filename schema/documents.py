"""How documents are indexed, as `graphBuild` takes it."""

from typing import Annotated

from pydantic import Field, StringConstraints

from tidegraph.schema.common import Frozen, Input, Text

PAGES_UNREAD, PAGES_WITHOUT_TEXT = PAGES_LOST = ("pages_unread", "pages_without_text")
"""The warnings of pages that are missing from a loaded document. They make its build `partial`."""

EntityType = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=40, pattern=r"^[^\x00]*$")
]


class IndexOptions(Input):
    remove: list[Text] = Field([], max_length=10_000, description="Documents to delete, by id, file or folder.")
    chunk_tokens: int = Field(600, ge=20, le=8000, description="The usual size of a passage.")
    entity_types: list[EntityType] = Field(
        ["person", "organization", "place", "event", "product", "work", "concept"],
        min_length=1,
        max_length=50,
        description="The kinds of entity that a model looks for.",
    )
    second_pass: bool = Field(False, description="Ask the model once more for what it missed in each passage.")
    batch_api: bool = Field(False, description="Extract through the provider's Batch API: cheaper, and within a day.")


class Spared(Frozen):
    """The earlier documents of a file that stay, because their records were rejected this time."""

    keys: list[str] = []
    titles: list[str] = Field([], description="Of the rejected records that have no id.")
    every: bool = Field(False, description="A record is too damaged to tell which document it was.")
