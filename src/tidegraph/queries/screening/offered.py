"""What a query can be put together from, for an editor."""

import re

from pydantic import Field

from tidegraph.schema.common import Frozen
from tidegraph.schema.measures import MEASURES, Family, Unit
from tidegraph.schema.query_data import Kind
from tidegraph.schema.query_kinds import KINDS
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup

_FAMILIES: dict[Family, str] = {
    "stake": "Holdings",
    "trade": "Trades",
    "before": "Against the book before",
    "history": "Over all quarters",
    "book": "The manager's whole book",
}


class OfferedMeasure(Frozen):
    title: str = Field(description="As a column.")
    of_a_position: str = Field(description="In a test of one position, where a flag is no count.")
    unit: Unit
    family: str
    meaning: str


class Offered(Frozen):
    measures: dict[str, OfferedMeasure]
    sectors: list[str]
    industries: list[str]
    kinds: dict[Kind, list[str]] = Field(description="The fields that each takes, beside `known_on`.")


async def offered(conn: Connection, collection: str) -> Offered:
    labels = await lookup.sector_labels(conn, collection)
    sectors = {one.label for one in labels if one.field == "sector"}
    return Offered(
        measures={name: _measure(name) for name in MEASURES},
        sectors=sorted(sectors),
        industries=sorted({one.label for one in labels} - sectors),
        kinds={name: sorted(kind.fields) for name, kind in KINDS.items()},
    )


def _measure(name: str) -> OfferedMeasure:
    title, unit, family, meaning, _ = MEASURES[name]
    return OfferedMeasure(
        title=title,
        of_a_position=name.replace("_", " ").capitalize() if unit == "flag" else title,
        unit=unit,
        family=_FAMILIES[family],
        meaning=re.sub(r"`(\w+)`", lambda found: f"“{MEASURES[found[1]].title}”", meaning),
    )
