"""graphBuild: files in, graph out."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.build import (
    COUNT_GRAPH,
    PUBLISH_OWNERSHIP,
    READ_SOURCE,
    SORT_SOURCES,
    OwnershipToPublish,
    StagedBatch,
)
from tidegraph.activities.steps.documents import KEEP_RULE_CHOICE, RuleChoice
from tidegraph.activities.steps.staging import STAGE, Sources
from tidegraph.schema.build import MAX_REJECTED, BuildRequest, BuildResult, Loaded, ReadingOptions
from tidegraph.schema.jobs import Nothing
from tidegraph.workflows.alert_delivery import raise_alerts
from tidegraph.workflows.flow import Flow
from tidegraph.workflows.indexing import index_documents


@workflow.defn(name="graphBuild")
class GraphBuild(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> BuildResult:
        request = self.begin(BuildRequest, given)
        await self.open_collection()
        if request.by_rule is not None and not self.job.dry_run:
            await self.step(KEEP_RULE_CHOICE, RuleChoice(by_rule=request.by_rule))
        options = ReadingOptions(**request.model_dump(include=set(ReadingOptions.model_fields)))
        batch, sent_as = None, {}
        if request.sources:
            staged = await self.step(STAGE, Sources(sources=request.sources), stage="Staging files")
            batch, sent_as = staged.batch, staged.sent_as
        files = await self.step(SORT_SOURCES, StagedBatch(batch=batch, options=options), stage="Sorting files")

        await self.fan_out(READ_SOURCE, files.ownership, stage="Reading filings and tables")
        rotations = options if any(options.quarters) and not request.sources else None
        publishing = OwnershipToPublish(sorted=files, remove=request.remove, rotations=rotations)
        published = await self.step(PUBLISH_OWNERSHIP, publishing, stage="Deriving books and trades")
        alerts = await raise_alerts(self) if published.watched else []

        remove = [entry for entry in request.remove if entry not in published.removed]
        indexed = await index_documents(self, request.model_copy(update={"remove": remove}), files.documents)

        rejected = [one.as_sent(sent_as) for one in (*published.rejected, *indexed.rejected)][:MAX_REJECTED]
        if rejections := published.rejections + indexed.rejections:
            shown = "" if rejections == len(rejected) else f" The first {len(rejected)} are listed."
            self.warn(
                "rejected",
                f"Not loaded: {rejections:,} of the inputs.{shown}",
                partial=True,
            )
        counted = await self.step(COUNT_GRAPH, Nothing())
        found = {"rejected": rejected, "edges_written": published.edges_written, "warnings": published.warnings}
        found |= {"corrections": indexed.corrections, "entity_types": indexed.entity_types, "alerts": alerts}
        found["by_rule"] = counted.by_rule if request.by_rule is None else request.by_rule
        if published.tally and indexed.tally:
            found["loaded"] = Loaded(documents=indexed.tally, data_sources=published.tally)
        if published.unbuilt:
            foreseen = {
                "passage_tokens": indexed.new_tokens,
                "entities": published.unbuilt.entities + indexed.new_names,
            }
            found["unbuilt"] = published.unbuilt.model_copy(update=foreseen)
        return await self.finish(counted.model_copy(update=found))
