"""Steps that bring sources into the store."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Frozen


class Sources(Frozen):
    sources: list[str]


class Staged(Frozen):
    batch: str


STAGE = Step("stage_sources", Sources, Staged)
