"""A user's corrections to the entities of documents, and the entities as they are listed."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from tidegraph.schema.common import Frozen, Input, Name, NodeName, Text

Action = Literal["merge", "split", "rename"]


class EntityCorrection(Input):
    """Give one of `merge`, `split`, `rename` and `undo`. An entity is given by its name, an alias or its node id."""

    merge: list[NodeName] = Field([], max_length=100, description="Entities that are one. The first keeps its name.")
    split: NodeName | None = Field(None, description="An entity from which `names` or `documents` go to a new one.")
    names: list[NodeName] = Field([], max_length=100, description="With `split`: the names that are someone else's.")
    documents: list[Text] = Field(
        [], max_length=1000, description="With `split`: where it is someone else, by id, file, folder or title."
    )
    rename: NodeName | None = Field(None, description="An entity that is to be called `name`.")
    name: Name | None = Field(None, description="What to call the renamed, merged or new entity.")
    undo: int | None = Field(None, ge=1, le=10**9, description="The number of a correction to take back.")

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if sum(map(bool, (self.merge, self.split, self.rename, self.undo))) != 1:
            raise ValueError("give one of `merge`, `split`, `rename` and `undo`")
        if len(self.merge) == 1:
            raise ValueError("`merge` needs two entities or more")
        if bool(self.split) != bool(self.names or self.documents):
            raise ValueError("`split` goes with `names`, `documents` or both, which say what to split off")
        if self.rename and not self.name:
            raise ValueError("`rename` needs the new `name`")
        if self.undo and self.name:
            raise ValueError("`undo` takes no `name`")
        return self


class Correction(Frozen):
    number: int = Field(description="Give it as `undo` to take this back.")
    action: Action
    summary: str
    created_at: datetime
    undone: bool
    entity_id: UUID | None = Field(description="The entity that it bears on. Null while no document names that.")


class ListedEntity(Frozen):
    node_id: UUID
    name: str
    type: str
    aliases: list[str]
    passages: int


class Entities(Frozen):
    entities: list[ListedEntity] = Field(description="Those in the most passages first.")
    total: int


class Counted(Frozen):
    name: str
    passages: int


class MentioningDocument(Frozen):
    id: str
    node_id: UUID
    title: str
    passages: int


class HoldingCommunity(Frozen):
    community_id: UUID
    title: str
    size: int


class EntityDetails(ListedEntity):
    description: str
    names: list[Counted] = Field(description="As passages give them. Each can be split off.")
    documents: list[MentioningDocument] = Field(description="The 100 that name it most.")
    communities: list[HoldingCommunity] = Field(description="Those that it is in, the largest first.")
