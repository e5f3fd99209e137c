"""The steps that end every run."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Usage
from tidegraph.schema.jobs import Nothing

SPENT = Step("read_usage", Nothing, Usage, lane="quick")
# Never quick: a local activity before it could be run again after a crash, and would find its scratch gone.
CLOSE = Step("close_run", Nothing, Nothing, lane="query")
