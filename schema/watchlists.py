"""Watchlists, and the alerts that tell of their changes."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from tidegraph.schema.common import Frozen, Input, NodeName, Request
from tidegraph.schema.periods import Period
from tidegraph.schema.screens import MOST_NAMES, Screen

PREFIX = "watchlist:"
"""Before a name, it means a watchlist and nothing else."""
MOST_SCREENS = 20
LISTED_CHANGES = 100

Role = Literal["holder", "security"]
Figures = dict[str, int | float | str | None]


def _is_a_name(name: str) -> str:
    if not (name[:1].isalnum() and all(one.isalnum() or one in " _-.&'" for one in name)):
        raise ValueError("a watchlist's name begins with a letter or a digit, and may also have spaces and _ - . & '")
    return " ".join(name.split())


WatchlistName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=60), AfterValidator(_is_a_name)]


def key_of(name: str) -> str:
    return " ".join(name.casefold().removeprefix(PREFIX).split())


class Wanted(Input):
    """What to watch, as the user names it."""

    holders: list[NodeName] = Field([], max_length=MOST_NAMES)
    securities: list[NodeName] = Field([], max_length=MOST_NAMES)
    screens: list[Screen] = Field([], max_length=MOST_SCREENS)


class Member(Frozen):
    asked: str
    name: str | None = Field(None, description="Whom it was taken to mean; null until a filing has such a name.")
    keys: tuple[str, ...] = Field((), description="As `kind:key`. They stay, whatever the name comes to fit later.")


class Watchlist(Frozen):
    name: WatchlistName
    holders: list[Member] = Field([], max_length=MOST_NAMES)
    securities: list[Member] = Field([], max_length=MOST_NAMES)
    screens: list[Screen] = Field([], max_length=MOST_SCREENS)

    @property
    def key(self) -> str:
        return key_of(self.name)

    def members(self, role: Role) -> list[Member]:
        return self.holders if role == "holder" else self.securities

    def screens_giving(self, role: Role) -> list[Screen]:
        groups = {"holder"} if role == "holder" else {"security", "stock"}
        return [screen for screen in self.screens if groups & set(screen.group_by)]

    def has(self, role: Role) -> bool:
        return bool(self.members(role) or self.screens_giving(role))


class WebhookState(Frozen):
    """Its address is a secret, and is in no result."""

    webhook: int
    pending: int
    failed: int
    last_error: str | None = Field(description="Of the latest alert that has not arrived.")


class WatchlistState(Watchlist):
    created_at: datetime
    problems: list[str] = Field(description="What its last check could not look at.")
    alerts: int
    webhooks: list[WebhookState]


class Watching(Frozen):
    """How one watchlist stands to a holder or a security."""

    name: str
    has_webhook: bool
    members: list[Member] = Field(description="Those that stand for it. Empty if this list does not name it.")


class Change(Frozen):
    about: Literal["book", "position", "stake", "screen"]
    kind: str = Field(
        description="Of a book: filed, amended, revalued, notice. Of a position: new, added, trimmed, exited, options, "
        "adjusted, first_reported, doubtful, unchanged, or held if its trades are unknown. Of a stake: declared. Of a "
        "screen's row: matched. Of any: withdrawn."
    )
    text: str
    period: Period | None = None
    holder: str | None = None
    cik: str | None = None
    security: str | None = None
    cusip: str | None = Field(None, description="Of a row that sums share classes, one that stands for them all.")
    ticker: str | None = None
    screen: int | None = Field(None, description="Which of the watchlist's screens, from 1.")
    now: Figures | None = Field(description="By the names of a screen's measures. Null once it is withdrawn.")
    was: Figures | None = Field(None, description="The figures for the same period that these replace.")
    corrects: str | None = Field(None, description="The alert that told of the figures that these replace.")
    edge_ids: list[str] = []
    accessions: list[str] = []


class Alert(Frozen):
    """The body of a webhook's request."""

    id: str
    type: Literal["watchlist.changed"] = "watchlist.changed"
    timestamp: datetime
    collection: str
    watchlist: str
    text: str = Field(description="Plain text, with < and > written as Slack wants them.")
    mrkdwn: Literal[False] = Field(False, description="Tells Slack that a * or _ in a name is no formatting.")
    changes: list[Change] = Field(description=f"The first {LISTED_CHANGES}: some of each holder, security and screen.")
    change_count: int
    notes: list[str] = Field([], description="Names on the watchlist that no filing has, and screens that cannot run.")


class Outbox(Request):
    """The input of `alertDelivery`, which builds start and users do not."""

    webhook: int = Field(ge=1, lt=2**63)

    @property
    def workflow_id(self) -> str:
        return f"alertDelivery-{self.collection}-{self.webhook}"


class Delivery(Frozen):
    webhook: int
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    last_attempt_at: datetime | None
    last_error: str | None
    next_attempt_at: datetime | None


class StoredAlert(Alert):
    deliveries: list[Delivery]
