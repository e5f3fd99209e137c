"""What `fanOut` is given. A model declared beside the workflows would be built again for every run."""

from datetime import timedelta

from tidegraph.activities.steps import Lane
from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Job, Outcome, Work


class Sweep(Frozen):
    """A fan-out, and how far it has come."""

    job: Job
    step: str
    lane: Lane
    timeout: timedelta
    stage: str
    work: Work
    size: int
    start: int = 0
    outcome: Outcome = Outcome()

    @property
    def finished(self) -> bool:
        return self.start >= self.work.count or self.outcome.budget_reached
