"""Plants corporate actions and filers' errors in the made-up market, and derives trades from facts with no server."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import islice

import numpy as np
import polars as pl

from scripts.make_market import EXITED, FIRST_CIK, UNCHANGED, simulate
from scripts.sec_format import made_up_cusip
from tidegraph.ownership import facts, parts
from tidegraph.ownership.books.quarter import QuarterBooks, derive_quarter
from tidegraph.ownership.facts import Facts, conform
from tidegraph.ownership.publishing.catalog import CATALOG_TOPICS, Catalog, make_catalog
from tidegraph.ownership.publishing.fingerprints import QuarterChanges, find_changes
from tidegraph.ownership.publishing.quarters import plan_quarters
from tidegraph.ownership.publishing.rotations import rotation_trades
from tidegraph.schema.doubts import MOST_CONFIDENCE
from tidegraph.schema.periods import previous_quarter

KINDS = ("split", "new CUSIP", "reverse split", "merger", "spin-off", "listing", "wrong count")
# So many holders sell a spin-off's shares at once.
_DUMPED = 0.3

Shares = dict[int, int]
"""By manager."""


class PlantedMarket:
    """Two quarters, and the trades that truly lie between them. Securities and managers are numbers."""

    def __init__(self, managers: int, rows: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        quarters = first, second = tuple(islice(simulate(managers, rows, seed), 2))
        self.periods = first.period, second.period
        self.before, self.after = defaultdict[int, Shares](dict), defaultdict[int, Shares](dict)
        for quarter, held in zip(quarters, (self.before, self.after), strict=True):
            for manager, key, shares in np.column_stack([quarter.manager, quarter.security, quarter.shares]).tolist():
                held[key][manager] = shares
        self.trades = defaultdict[int, Shares](dict)
        for key, ratio in enumerate(second.splits.tolist()):
            before, after = self.before[key], self.after[key]
            self.trades[key] = {one: after.get(one, 0) - before.get(one, 0) * ratio for one in {*before, *after}}
        self.prices_before, self.prices = (dict(enumerate(quarter.prices.tolist())) for quarter in quarters)
        self.names = {key: _name(key) for key in self.prices}
        self.miscounted: dict[tuple[int, int], int] = {}
        self.events: list[tuple[str, int, list[int]]] = []
        """Each one's kind, its number of holders, and the securities that it touched."""
        self._acquirers = [key for key in self.rng.permutation(len(self.names)).tolist() if second.splits[key] == 1]
        self._positions = np.bincount(first.manager, minlength=managers)
        dollars = np.log(first.shares * first.prices[first.security])
        self._usual_dollars = np.bincount(first.manager, dollars, managers) / self._positions

    def plant(self, kind: str, holders: int) -> None:
        """Add a security that so many managers hold, the larger books more often, and let this happen to it."""
        rng, old = self.rng, self._add()
        managers = rng.choice(len(self._positions), holders, replace=False, p=self._positions / self._positions.sum())
        dollars = dict(zip(managers.tolist(), rng.lognormal(self._usual_dollars[managers], 1.3).tolist(), strict=True))
        price = float(rng.lognormal(4, 0.7)) + 3
        price /= 4 if kind == "reverse split" else 1
        ratio = float(
            {
                "split": rng.choice([1.5, 2, 2, 3, 4, 5, 10, 20]),
                "reverse split": 1 / rng.choice([5, 8, 10, 15, 20]),
                "merger": round(rng.lognormal(-0.3, 0.6), 4),
            }.get(kind, 1)
        )
        new = (
            self._add(old)
            if kind in ("new CUSIP", "reverse split")
            else self._acquirers.pop()
            if kind == "merger"
            else old
        )
        price = self.prices.get(new, price)
        earlier = price * ratio * float(rng.lognormal(-0.02, 0.12))
        held = {manager: int(amount / earlier) + 10 for manager, amount in dollars.items()}
        touched = {old, new}
        if kind == "listing":
            self.after[old], self.prices[old] = held, price
        else:
            self.before[old], self.prices_before[old] = held, earlier
            if kind == "spin-off":
                child, each = self._add(), 1 / int(rng.choice([1, 2, 3, 4, 5, 10]))
                part = min(0.6, float(rng.lognormal(np.log(0.15), 0.7)))
                self._give(child, held, each, price * part / each, _DUMPED)
                price, touched = price * (1 - part), {old, child}
            self._give(new, held, ratio, price, 0 if kind == "wrong count" else EXITED, to_its_own=new != old)
        if kind == "wrong count":
            self.miscounted[next(iter(held)), old] = int(rng.choice([10, 100, 1000]))
        self.events.append((kind, holders, sorted(touched)))

    def _add(self, namesake: int | None = None) -> int:
        key = len(self.names)
        self.names[key] = _name(key) if namesake is None else self.names[namesake]
        return key

    def _give(
        self, key: int, held: Shares, ratio: float, price: float, exits: float, *, to_its_own: bool = False
    ) -> None:
        """Give each holder its shares of `key`, which it then trades as in the rest of the market."""
        self.prices[key], rng = price, self.rng
        for manager, shares in held.items():
            start = int(shares * ratio) + self.before[key].get(manager, 0) * to_its_own
            growth = 0 if rng.random() < exits else 1 if rng.random() < UNCHANGED else rng.lognormal(0, 0.25)
            self.after[key][manager] = end = int(np.ceil(start * growth))
            self.trades[key][manager] = end - start

    def facts(self) -> Facts:
        rows = [
            (
                f"{manager}-{period}",
                key,
                shares * (self.miscounted.get((manager, key), 1) if later else 1),
                round(shares * prices[key]),
            )
            for period, book, prices, later in zip(
                self.periods, (self.before, self.after), (self.prices_before, self.prices), (False, True), strict=True
            )
            for key, held in book.items()
            for manager, shares in held.items()
            if shares
        ]
        number = pl.col("number")
        positions = pl.DataFrame(rows, schema=["report", "number", "amount", "value"], orient="row").with_columns(
            cusip=number.replace_strict({key: cusip_of(key) for key in self.names}),
            name=number.replace_strict(self.names),
            unit=pl.lit("shares"),
            title=pl.lit("COM"),
        )
        covers = [
            (
                f"{manager}-{period}",
                f"{FIRST_CIK + manager:010}",
                f"Made-Up Manager {manager}",
                period,
                period + timedelta(days=40),
            )
            for period in self.periods
            for manager in range(len(self._positions))
        ]
        reports = pl.DataFrame(
            covers, schema=["report", "cik", "holder_name", "asof", "filed"], orient="row"
        ).with_columns(
            accession="report",
            has_table=True,
            **{name: pl.lit(value) for name, value in _COVER.items()},
        )
        positions = positions.with_columns(security="cusip")
        return Facts(reports=conform(reports, facts.REPORTS), positions=conform(positions, facts.POSITIONS))

    def official_list(self) -> Facts:
        """The SEC's list for the second quarter, which marks what came and what went."""
        status = {(True, False): "deleted", (False, True): "added"}
        rows = [
            (cusip_of(key), self.periods[1], status.get((key in self.prices_before, key in self.prices)), name)
            for key, name in self.names.items()
        ]
        listed = pl.DataFrame(
            rows, schema=["security", "period", "status", "name"], orient="row", infer_schema_length=None
        )
        return Facts(official_list=conform(listed, facts.OFFICIAL_LIST))

    def found_trades(self, *further: Facts) -> dict[tuple[int, int], tuple[float, bool]]:
        """Return what is derived, by manager and security: the shares traded, and whether that is sure."""
        keys = {cusip_of(key): key for key in self.names}
        *_, (_, books, changes) = derived([self.facts(), *further])
        managers = {book.number: int(book.holder.partition(":")[2]) - FIRST_CIK for book in books.books}
        sure = pl.col("doubt").is_null() & (pl.col("confidence") * pl.col("certainty") > MOST_CONFIDENCE)
        moves = (edges.rows.filter(pl.col("traded") != 0) for edges in changes.edges if "traded" in edges.rows)
        rows = (row for frame in moves for row in frame.select("book", "security", "traded", sure).iter_rows())
        return {(managers[book], keys[security]): (traded, is_sure) for book, security, traded, is_sure in rows}


_COVER = {"origin": "data_set", "form": "13F-HR", "holder_kind": "manager", "report_type": "holdings"}


def cusip_of(key: int) -> str:
    return made_up_cusip(key + 1)


def _name(key: int) -> str:
    """Each has a first word of its own, as most companies do."""
    return "".join("BDFGKLMNPR"[int(digit)] + "AEIOU"[key % 5] for digit in f"{key:05}") + " INC"


def derived(sources: Iterable[Facts]) -> Iterator[tuple[Catalog, QuarterBooks, QuarterChanges]]:
    """Yield each quarter as a build would derive it."""
    packed = [(str(source), part) for source, stated in enumerate(sources) for part in parts.pack(stated)]
    topics = {
        topic: [(source, part.content) for source, part in packed if part.topic == topic] for topic in CATALOG_TOPICS
    }
    catalog = make_catalog({topic: parts.unpack(topic, contents) for topic, contents in topics.items()}, None)

    def books(period: date) -> QuarterBooks:
        own = [(source, part.content) for source, part in packed if (part.topic, part.period) == ("positions", period)]
        stored = {source: parts.unpack_one("positions", content) for source, content in own}
        reports = catalog.reports.filter(pl.col("period") == period)
        return derive_quarter(period, reports, stored, catalog.directory.cusips[period])

    rotations, _ = rotation_trades(catalog.rotations, {})
    for plan in plan_quarters(catalog, rotations, sorted(catalog.reports["period"].unique())):
        now = books(plan.period)
        yield catalog, now, find_changes("planted", books(previous_quarter(plan.period)), now, plan.inputs, {})
