"""Steps that bring sources into the store."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Frozen


class Sources(Frozen):
    sources: list[str]


class Staged(Frozen):
    batch: str
    sent_as: dict[str, str] = {}
    """The own name of each file that is staged under the name of the document that it replaces."""


STAGE = Step("stage_sources", Sources, Staged)
