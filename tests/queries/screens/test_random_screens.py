"""Seeded random screens give what the plain computation gives."""

import random
from datetime import date

import pytest

from tests.queries.screens import made_up
from tests.queries.screens.plain import Run, between, earlier, is_doubtful
from tidegraph.queries.screening.scopes import Unknowable
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import quarter_label

LEADING = [name for name in MEASURES if name != "action"]
_KEYS = {"holder": "cik", "security": "cusip", "stock": "cusip"}


def as_given(name, value):
    if isinstance(value, date):
        return quarter_label(value)
    if value is None or isinstance(value, str):
        return value
    unit = MEASURES[name].unit if name in MEASURES else "count"
    return pytest.approx(float(value), rel=1e-6, abs={"usd": 0.011, "fraction": 1e-9}.get(unit, 1e-4))


def check(world, screen, data):
    plain = Run(world, screen)
    expected = plain.first_rows()
    keys = [tuple(row[_KEYS.get(group, group)] for group in screen.group_by) for row in data.rows]
    assert keys == [tuple(as_given("", part) for part in row["key"]) for row in expected]
    # The plain computation knows no main class, which `test_share_classes.py` covers.
    of_main_class = any(note.startswith("Totals of shares are those of") for note in data.notes)
    of_shares = {name for name in screen.row_measures if of_main_class and MEASURES[name].unit == "shares"}

    def expecting(name, value, given):
        return given if value is None and name in of_shares else as_given(name, value)

    for row, same in zip(data.rows, expected, strict=True):
        for name in screen.row_measures:
            assert row[name] == expecting(name, same[name], row[name]), (name, same["key"])
        check_evidence(world, plain, row, same["positions"])
    if screen.totals:
        totals = plain.totals().items()
        assert data.totals == {name: expecting(name, value, data.totals.get(name)) for name, value in totals}


def check_evidence(world, plain, row, positions):
    """Each edge is of a position in the row and of a quarter that is read, and each filing of one of its holders."""

    def quarters(one):
        return between(
            min(earlier(one.first), plain.since) if "history" in plain.families else earlier(one.first), one.last
        )

    for edge in map(world.edges.get, row.edge_ids):
        assert any(
            edge["holder"] == one.holder and edge["cusip"] in one.cusips and edge["quarter"] in quarters(one)
            for one in positions
        )
        assert set(edge["accessions"]) <= set(row.accessions)
    books = [world.books.get((one.holder, day)) for one in positions for day in {*quarters(one), earlier(plain.since)}]
    assert set(row.accessions) <= {key for book in books if book for key in book["accessions"]}
    assert row.edge_ids or row.accessions or not positions


def check_refusal(world, screen):
    """A screen is refused only if what it would give is unknown."""
    if screen.inner or screen.compare_with:
        return
    plain = Run(world, screen)
    tested = [one.measure for either in (*screen.where, *screen.having) for one in either] + screen.row_measures[:1]
    # A figure that is false whatever the trade was, or that rests on no book, shows nothing.
    telling = [name for name in tested if name not in ("doubtful", "split", "corporate_action")]
    for one in plain.positions():
        if not any(plain.book(one.holder, day) for day in between(plain.first, plain.last)):
            continue  # A holder with no book in the period is refused, whatever its book before would give.
        assert len(telling) < len(tested) or not all(one.figures[name] for name in telling), (one.holder, one.unit)


async def check_seeds(worlds, screened, seeds):
    with_rows = 0
    for seed in seeds:
        rng = random.Random(seed)
        world = worlds[collection := rng.choice(sorted(worlds))]
        screen = made_up.random_screen(rng, world, LEADING[seed % len(LEADING)])
        try:
            try:
                data = await screened(screen, collection, limit=2000)
            except Unknowable:
                check_refusal(world, screen)
                continue
            check(world, screen, data)
            with_rows += bool(data.rows)
        except Exception as error:
            error.add_note(f"Seed {seed}, in {collection}: {screen.model_dump_json(exclude_defaults=True)}")
            raise
    assert with_rows > 0.4 * len(seeds)


async def test_the_market_has_each_hard_case(world):
    edges = world.edges.values()
    assert {one["kind"] for one in world.actions} >= {"split", "cusip_change", "delisting"}
    assert {book["holder_kind"] for book in world.books.values()} == {"manager", "etf"}
    assert all(any(name in edge for edge in edges) for name in ("putShares", "principal", "suspect", "source"))
    assert any(is_doubtful(edge) and edge["relation"] == "sold" for edge in edges)
    assert any("valueUsd" not in edge and edge["relation"] == "holds" for edge in edges)
    assert world.books[f"{made_up.RESTATED:010}", made_up.QUARTERS[3]]["not_compared"]
    assert world.stock(made_up.BIRCH_C, made_up.QUARTERS[0], world.securities) == made_up.BIRCH_A


async def test_random_screens(worlds, screened):
    await check_seeds(worlds, screened, range(2 * len(LEADING)))


@pytest.mark.slow
@pytest.mark.parametrize("start", range(1000, 5000, 1000))
async def test_more_random_screens(worlds, screened, start):
    await check_seeds(worlds, screened, range(start, start + 1000))
