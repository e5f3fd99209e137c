"""What splits, and changes of CUSIP that came with one, have done to a share."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import date
from uuid import UUID

from tidegraph.store.ownership.positions import EdgeRow, StoredAction

_LEAST_SPLIT = 1.2


def split_ratio(action: StoredAction) -> float | None:
    """A reverse split most often comes with a new CUSIP, and is then known only by that change's ratio."""
    if action.kind == "split":
        return action.ratio or 1
    renumbered = action.kind == "cusip_change" and action.ratio and not 1 / _LEAST_SPLIT < action.ratio < _LEAST_SPLIT
    return action.ratio if renumbered else None


def renumberings(actions: Iterable[StoredAction], into: Container[UUID] | None = None) -> dict[UUID, StoredAction]:
    """Return the change of each former CUSIP, of actions that come oldest first.

    A filer that takes up the new number late shows the change again, with no ratio, so the first one counts.
    """
    found: dict[UUID, StoredAction] = {}
    for one in actions:
        if one.kind == "cusip_change" and one.successor and (into is None or one.successor in into):
            earlier = found.get(one.security)
            found[one.security] = earlier if earlier and earlier.successor == one.successor else one
    return found


class Splits:
    """Shares under a CUSIP of `renumbered` are counted in those of the one that replaced it."""

    def __init__(self, actions: Iterable[StoredAction], renumbered: Mapping[UUID, StoredAction] | None = None) -> None:
        self.renumbered = renumbered or {}
        self._splits = defaultdict(list)
        for action in actions:
            if action.kind == "split" and action.ratio:
                self._splits[action.security].append((action.since, action.asof, action.ratio))

    @classmethod
    def among(cls, actions: Sequence[StoredAction], securities: Container[UUID]) -> "Splits":
        return cls(actions, renumberings(actions, securities))

    def newest(self, security: UUID) -> UUID:
        chain = self._chain(security)
        return chain[-1].successor or security if chain else security

    def of(self, edge: EdgeRow) -> float:
        return self.factor(edge.dst, edge.asof, ends=edge.ends_position)

    def factor(self, security: UUID, day: date, *, ends: bool = False) -> float:
        """Return how many shares one share of `day` has become.

        Whoever still files the old CUSIP from its change on counts new shares under it. What `ends` a position in the
        quarter of the change is in the old ones.
        """
        factor = self._by_splits(security, day)
        for change in self._chain(security):
            if day < change.asof or (ends and day == change.asof):
                factor *= change.ratio or 1
            factor *= self._by_splits(change.successor or security, max(change.asof, day))
        return factor

    def _by_splits(self, security: UUID, day: date) -> float:
        factor = 1.0
        # Books of other dates report the same split over spans of their own, so take only spans that follow on.
        for since, asof, ratio in self._splits.get(security, ()):
            if since >= day:
                factor, day = factor * ratio, asof
        return factor

    def _chain(self, security: UUID) -> list[StoredAction]:
        """Return its changes of CUSIP in order. Filers that go back to an old number make a circle, which ends it."""
        chain: list[StoredAction] = []
        while (change := self.renumbered.get(security)) and (not chain or change.asof > chain[-1].asof):
            chain.append(change)
            security = change.successor or security
        return chain
