"""graphRefresh: fetch if asked, build, then bring the communities and reports of every changed period up to date."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.refresh import LIST_GROUPINGS, SETTLE, Changes, Grouping
from tidegraph.schema.build import BuildRequest, BuildResult
from tidegraph.schema.communities import DetectRequest, DetectResult, SummarizeRequest, SummarizeResult
from tidegraph.schema.refresh import RefreshRequest, RefreshResult
from tidegraph.workflows.fetching import fetch_sources
from tidegraph.workflows.flow import Flow


@workflow.defn(name="graphRefresh")
class GraphRefresh(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> RefreshResult:
        request = self.begin(RefreshRequest, given)
        wanted = request.model_dump(include=set(BuildRequest.model_fields), exclude_unset=True)
        if request.fetches:
            sources = await fetch_sources(self, request, *request.quarters)
            wanted = {name: value for name, value in wanted.items() if "period" not in name} | {"sources": sources}
        built = await self.child("graphBuild", BuildRequest(**wanted), BuildResult, stage="Building the graph")
        changes = Changes(stale=[] if request.dry_run else built.stale)
        groupings = (await self.step(LIST_GROUPINGS, changes)).groupings
        # Current reports are always looked at: a model may have been set, or a ceiling raised, since the last run.
        groupings = [each for each in groupings if each.changed or each.current or request.summarize_all]
        detected, summarized = [], []
        for done, grouping in enumerate(groupings):
            self.report("Finding and summarizing communities", done, len(groupings))
            if grouping.changed:
                detected.append(await self._detect(grouping))
            summarized.append(await self._summarize(grouping, request))
        if changes.stale:
            await self.step(SETTLE, changes)
        return await self.finish(RefreshResult(build=built, detect=detected, summarize=summarized))

    async def _detect(self, grouping: Grouping) -> DetectResult:
        request = DetectRequest(
            collection=self.job.collection, basis=grouping.basis, period=grouping.period, keep_settings=True
        )
        return await self.child("communityDetect", request, DetectResult)

    async def _summarize(self, grouping: Grouping, refresh: RefreshRequest) -> SummarizeResult:
        request = SummarizeRequest(
            collection=self.job.collection,
            basis=grouping.basis,
            period=grouping.period,
            template=not (grouping.current or refresh.summarize_all),
            batch=refresh.batch_api,
        )
        return await self.child("communitySummarize", request, SummarizeResult)
