"""The step that ends every run."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Usage
from tidegraph.schema.jobs import Nothing

CLOSE = Step("close_run", Nothing, Usage)
