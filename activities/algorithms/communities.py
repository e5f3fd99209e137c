"""Detecting communities."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.communities import DETECT
from tidegraph.communities.detection import detect
from tidegraph.schema.communities import DetectRequest, DetectResult


@implements(DETECT)
async def detect_communities(ctx: Context, request: DetectRequest) -> DetectResult:
    return await detect(ctx.pool, ctx.cpu, request)
