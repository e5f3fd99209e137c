"""The input and result of graphRefresh."""

from pydantic import Field

from tidegraph.schema.build import BuildRequest, BuildResult
from tidegraph.schema.common import Result
from tidegraph.schema.communities import DetectResult, SummarizeResult


class RefreshRequest(BuildRequest):
    summarize_all: bool = Field(False, description="Pay a model for every period's reports, not only the latest's.")


class RefreshResult(Result):
    build: BuildResult
    detect: list[DetectResult] = Field([], description="One for each period that changed, oldest first.")
    summarize: list[SummarizeResult] = Field([], description="The same, and always the latest period and the entities.")
