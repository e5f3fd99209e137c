"""One of a watchlist's screens, in one quarter."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from tidegraph.alerts import sentences
from tidegraph.alerts.sightings import News, Sighting, differences
from tidegraph.ids import stable_id
from tidegraph.queries.query import Query
from tidegraph.queries.screening.row_names import with_summed_name
from tidegraph.queries.screening.scopes import Unknowable
from tidegraph.queries.screening.tables import tabulate
from tidegraph.queries.watchlists import in_saved_screen
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.queries import MAX_ROWS
from tidegraph.schema.query_data import ScreenRow
from tidegraph.schema.screens import Screen
from tidegraph.schema.watchlists import Change
from tidegraph.store.ownership import filed

_ID_OF = {"holder": "holder_id", "security": "security_id", "stock": "security_id"}
_NAMES = ("holder", "cik", "display_name", "cusip", "ticker")


def part_of(screen: Screen) -> str:
    return f"screen {stable_id(screen.model_dump_json(exclude_defaults=True)).hex}"


def _labels(row: ScreenRow) -> dict[str, str]:
    named = {name: row[name] for name in _NAMES if row[name]}
    return named | {"display_name": row["summed"]["name"]} if row["summed"] else named


@dataclass
class Screening:
    query: Query
    screen: Screen
    number: int
    period: date | None
    """None if the screen has dates of its own, or is of every quarter."""
    mark: str
    _rows: dict[str, ScreenRow] = field(default_factory=dict)
    _last: date | None = None

    @property
    def name(self) -> str:
        return f"{part_of(self.screen)} {self.period or ''}".strip()

    async def read(self) -> Sighting:
        query = self.query.another(kind="screen", screen=self.screen, period=self.period)
        screen = await in_saved_screen(query, self.screen)
        table = None
        with suppress(Unknowable):
            table = await tabulate(query, screen, 0, MAX_ROWS)
        if table is None:
            return Sighting()
        if table.has_more:  # Of a list that is cut, no row could be said to have left.
            raise InvalidInput(f"It has over {MAX_ROWS:,} rows: give it a `limit`, or a narrower `where`.")
        self._last = table.resolved.scope.last
        self._rows = {
            "|".join(str(row[_ID_OF.get(group, group)]) for group in screen.group_by): row for row in table.rows
        }
        groups = [group for group in screen.group_by if group not in _ID_OF]
        return Sighting(
            rows={
                key: {name: row[name] for name in (*groups, *screen.row_measures)} for key, row in self._rows.items()
            },
            labels={key: _labels(with_summed_name(table, row)) for key, row in self._rows.items()},
            editions=await self._editions(),
        )

    async def unrun(self) -> Sighting:
        return Sighting(unrun=True, editions=await self._editions())

    async def _editions(self) -> dict[str, int]:
        period = self.period or (await self.query.calendar())[2]
        every = await self.query.remembered(filed.editions, self.query.collection, period)
        return {"all": sum(every.values())}

    def news(self, old: Sighting, new: Sighting) -> list[News]:
        if old.unrun and old.editions == new.editions:
            return []  # A table of names has made it run, on filings that were there before.
        labels, topic, found = old.labels | new.labels, sentences.screen(self.number, self.screen), []
        for place, key in enumerate(differences(old.rows, new.rows)):
            row, named = self._rows.get(key), dict(labels[key])
            change = Change(
                about="screen",
                kind="matched" if row else "withdrawn",
                text="",
                period=self.period or self._last,
                screen=self.number,
                security=named.pop("display_name", None),
                **named,
                now=new.rows.get(key),
                was=old.rows.get(key),
                corrects=old.told_in.get(key),
                edge_ids=list(map(str, row.edge_ids)) if row else [],
                accessions=row.accessions if row else [],
            )
            found.append(News(change, topic, key, -place))
        return found

    async def cited(self, news: Sequence[News]) -> list[Change]:
        return [one.change.model_copy(update={"text": sentences.row(one.change)}) for one in news]
