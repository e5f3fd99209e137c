"""Communities and their reports, and the inputs and results of `communityDetect` and `communitySummarize`."""

from typing import Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from tidegraph.schema.common import Frozen, Input, Named, Request, Result, SpendingRequest
from tidegraph.schema.periods import Period

Basis = Literal["holdings", "trades", "entities"]
Algorithm = Literal["leiden", "louvain"]

# What `generated_by` says of a report that no model of ours wrote.
TEMPLATE, IMPORTED = "template", "imported"


class Scope(Request):
    """Which communities are meant."""

    period: Period | None = Field(None, description="By default the latest. The basis `entities` has none.")
    basis: Basis | None = Field(None, description="What is grouped. By default, what the collection has.")

    @model_validator(mode="after")
    def _entities_have_no_period(self) -> Self:
        if self.basis == "entities" and self.period:
            raise ValueError("period: the basis `entities` has no period; leave one of them out")
        return self


class Clustering(Input):
    algorithm: Algorithm = "leiden"
    seed: int = Field(86, ge=0, lt=2**63)
    resolution: float = Field(1.0, gt=0, le=1000, description="Higher gives more and smaller communities.")
    max_cluster_size: int = Field(10, ge=1, le=10**9, description="A larger community is split again, a level down.")
    max_levels: int = Field(8, ge=1, le=32)


class DetectRequest(Scope, Clustering):
    fresh: bool = Field(False, description="Ignore the stored partitions, and start from nothing.")
    keep_settings: bool = Field(False, description="Use the settings of the last detection, if there was one.")


class DetectResult(Result):
    basis: Basis
    period: Period | None = None
    communities: int = Field(description="How many there are, over all levels.")
    levels: int
    modularity: float | None = Field(description="Of level 0. Null when no two members are linked.")
    members: int = 0
    changed: bool = Field(True, description="False when the stored partition was already up to date.")


class SummarizeRequest(Scope, SpendingRequest):
    template: bool = Field(False, description="Write missing reports by rule, even when a model is set.")
    batch: bool = Field(False, description="Send the model calls through the provider's Batch API.")


class SummarizeResult(Result):
    basis: Basis
    period: Period | None = None
    summarized: int = Field(description="Reports written by this run; in a dry run, those it would write.")
    reused: int = Field(description="Reports kept because their evidence has not changed.")
    pending: int = Field(0, description="Reports that the model has yet to write. Templates stand in for them.")


class Citation(Frozen):
    """What a finding rests on: a node, an edge, or the report of a child community."""

    type: Literal["entity", "relationship", "report"]
    id: UUID
    accessions: list[str] = []


class Finding(Frozen):
    """Plain text with no citation marks: numbers are local to a prompt, so the ids are kept beside it."""

    summary: str
    explanation: str
    citations: list[Citation] = []


class Report(Frozen):
    title: str
    summary: str
    citations: list[Citation] = Field([], description="Of what `summary` says and no finding repeats.")
    key_entities: list[str] = []
    findings: list[Finding] = []
    set_apart: list[Finding] = Field([], description="Members' doubtful trades and first reports, in no finding.")
    rating: float = Field(description="Importance, from 0 to 10.")
    rating_explanation: str = ""
    generated_by: str = Field(description="`template`, `imported`, or the model's name.")
    unverified: list[str] = Field([], description="What the model cited or stated that its evidence lacks.")
    wording: int = Field(0, description="The edition of the rules that wrote it, for a `template` on holders.")
    opposed_usd: dict[UUID, float] = Field(
        {}, description="For the same, by security of the profile: what its `opposed` members traded, where known."
    )

    @property
    def text(self) -> str:
        """The whole report, as a prompt or a search index takes it."""
        findings = (f"- {finding.summary}: {finding.explanation}" for finding in self.findings)
        return "\n".join([self.title, self.summary, *findings])


class Member(Frozen):
    node_id: UUID
    kind: str
    key: str
    name: str
    pagerank: float


class SharedPosition(Named):
    """A security that several members of a community hold, bought or sold."""

    security_id: UUID
    key: str
    ticker: str | None = None
    members: int
    opposed: int = Field(0, description="Members that traded it the other way.")
    value_usd: float | None
    weight: float = Field(description="Its mean share of a member's book.")
    edge_ids: list[UUID] = Field(description="The largest few of the members' edges.")


class SectorShare(Frozen):
    name: str
    share: float = Field(description="Its mean share of a member's book.")
    elsewhere: float = Field(description="The same for all other holders.")


class Lineage(Frozen):
    """What changed since the quarter before. The lists of names are capped; the counts are not."""

    previous_id: UUID | None = Field(None, description="The same community a quarter earlier. Null if it is new.")
    joined: list[str] = []
    joined_count: int = 0
    left: list[str] = []
    left_count: int = 0
    split_from: UUID | None = None
    merged_from: list[UUID] = []


class Profile(Frozen):
    """A community's `meta`. Entities have only `top_members`."""

    top_members: list[Member] = []
    digest: str | None = Field(None, description="Of the members' books. While it holds, the report is kept.")
    value_usd: float | None = Field(None, description="The members' holdings, added up.")
    largest: list[str] = Field([], description="The names of the members with the largest books.")
    positions: int = Field(0, description="In the median book.")
    sectors: list[SectorShare] = Field([], description="Largest first.")
    largest_trades: list[UUID] = Field([], description="The edges of the largest single trades, in dollars.")
    holdings: list[SharedPosition] = []
    bought: list[SharedPosition] = []
    sold: list[SharedPosition] = []
    lineage: Lineage | None = Field(None, description="Null when the quarter before has no communities.")


class CitedPassage(Frozen):
    """The passage behind one of a report's findings."""

    finding: int = Field(description="Its place in `report.findings`, from 0.")
    id: UUID
    title: str
    document: str
    page: int | None
    text: str


class Community(Frozen):
    community_id: UUID
    basis: Basis
    period: Period | None
    method: str
    level: int
    number: int
    parent_id: UUID | None
    lineage_id: UUID
    size: int
    is_leaf: bool
    title: str
    profile: Profile
    report: Report | None = Field(description="Null until `communitySummarize` has run.")
    passages: list[CitedPassage] = Field([], description="Given where one community is asked for, not in a list.")


class Partition(Frozen):
    """All the communities of one basis and period."""

    partition_id: UUID
    basis: Basis
    period: Period | None
    method: str
    settings: Clustering
    input_key: str = ""
    shape_key: str = ""
    communities: int = 0
    levels: int = 0
    members: int = 0
    modularity: float | None = None


class PlacedMember(Member):
    community_ids: list[UUID] = Field(description="From level 0 down.")


class Members(Frozen):
    members: list[PlacedMember]
    total: int


class Link(Frozen):
    src: UUID
    dst: UUID
    weight: float


class CommunityGraph(Frozen):
    """A partition, cut to a size that can be drawn."""

    partition: Partition
    communities: list[Community] = Field(description="Those that hold any of `members`.")
    members: list[PlacedMember] = Field(description="The most central, by PageRank.")
    links: list[Link] = Field(description="Between `members`.")
    truncated: bool


class OutsideCommunity(Frozen):
    """A community of entities as another tool's index holds it."""

    number: int
    parent: int | None
    level: int
    title: str
    members: list[UUID]
    report: Report | None
