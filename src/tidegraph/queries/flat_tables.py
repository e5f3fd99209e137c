"""A query's result as one table, whose columns depend on its kind or its screen, and never on its rows."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

from tidegraph.queries.telling.picks import pick_in_words
from tidegraph.schema import query_data as shapes
from tidegraph.schema.measures import Unit
from tidegraph.schema.periods import parse_period
from tidegraph.schema.query_data import QueryData
from tidegraph.schema.query_kinds import KINDS
from tidegraph.schema.stand_ins import as_itself

Row = dict[str, Any]

_FIRST = ("list", "name", "names", "source", "relation", "target", "ticker", "cik", "cusip", "period", "shares")
_UNITS: dict[Unit, type] = {"count": int, "flag": int, "quarter": date, "text": str}
# Columns that a release added come after the others, which so keep their places.
_LAST = ("accessions", "confidence", "kind", "node_id", "edge_id", "edge_ids", "display_name", "set_apart", "tickers")
GRAPH_IDS = ("node_id", "node_ids", "edge_id", "edge_ids", "src", "dst")
_BACKTEST: dict[str, type] = {
    "period": date, "filed_on": date, "bought_on": date, "sold_on": date, "return": float, "benchmark_return": float,
    "pick_count": int, "priced_count": int, "lacks": str, "picks": str, "accessions": str,
    "purchase_planned": bool, "sale_planned": bool,
}  # fmt: skip


def columns_of(data: QueryData) -> dict[str, type]:
    """Return each column's name and type: `str`, `int`, `float`, `bool` or `date`.

    Where a kind has several lists, the column `list` says which a row is from.
    """
    data = as_itself(data)
    if isinstance(data, shapes.Backtest):
        return _BACKTEST
    if isinstance(data, shapes.Tabled) and data.columns:
        return _screen_columns(data)
    lists = KINDS[data.kind].lists
    columns: dict[str, type] = {"list": str} if len(lists) > 1 else {}
    if isinstance(data, shapes.Neighborhood):
        columns |= {"source": str, "target": str, "value_usd": float, "accessions": str}
    apart: dict[str, type] = {}
    for name in lists:
        (row,) = get_args(type(data).model_fields[name].annotation)
        fields = {field: _column_type(about.annotation) for field, about in row.model_fields.items()}
        (apart if row is shapes.SetApart else columns).update(fields)
    if isinstance(data, shapes.Crowding):
        del columns["cusips"]
    columns["period"] = date
    order = [*_FIRST, *(name for name in columns if name not in (*_FIRST, *_LAST)), *_LAST]
    ordered = {name: columns[name] for name in order if name in columns}
    return ordered | {name: kind for name, kind in apart.items() if name not in ordered}


def flat_rows(pages: Sequence[QueryData]) -> list[Row]:
    """Return the rows of a result's pages, list by list."""
    pages = [as_itself(page) for page in pages]
    if isinstance(pages[0], shapes.Backtest):
        return list(_backtest_rows(pages[0]))
    if screens := [page for page in pages if isinstance(page, shapes.Tabled) and page.columns]:
        numbers = range(1 + len(screens[0].further))
        return [row for n in numbers for page in screens for row in _screen_rows(page, n)]
    return [row for name in KINDS[pages[0].kind].lists for page in pages for row in _rows(page, name)]


def _backtest_rows(data: shapes.Backtest) -> Iterator[Row]:
    for quarter in data.quarters:
        picks = "; ".join(map(pick_in_words, quarter.picks))
        yield dict(quarter) | {"return": quarter.return_, "picks": picks, "accessions": _cell(quarter.accessions)}


def _screen_columns(data: shapes.Tabled) -> dict[str, type]:
    """With `further` screens, the column `screen` numbers them from 0."""
    columns: dict[str, type] = {"screen": int} if data.further else {}
    columns |= {one.name: _UNITS.get(one.unit, float) for table in (data, *data.further) for one in table.columns}
    evidence = {"accessions": str, "confidence": float, "edge_id": str, "edge_ids": str}
    return (
        columns
        | {"period_start": date, "period": date}
        | evidence
        | ({"display_name": str} if "security" in columns else {})
    )


def _screen_rows(data: shapes.Tabled, number: int) -> Iterator[Row]:
    table = data.further[number - 1] if number else data
    quarters = [one.name for one in table.columns if one.unit == "quarter"]
    for item in table.rows:
        row = {"screen": number, "period_start": table.period_start, "period": table.period}
        cells = {field: _cell(value) for field, value in item}
        if summed := item["summed"]:
            tickers = (summed["tickers"] or "").split(", ")
            cells |= {"display_name": summed["name"]} | _codes(tickers, summed["cusips"])
        yield row | cells | {name: parse_period(item[name]) for name in quarters if item[name]}


def _rows(data: QueryData, name: str) -> Iterator[Row]:
    names = {node.node_id: node.name for node in data.nodes} if isinstance(data, shapes.Neighborhood) else {}
    for item in getattr(data, name):
        row = {"list": name, "period": data.period, **{field: _cell(value) for field, value in item}}
        if isinstance(item, shapes.SetApart):
            row["cusip"] = item.security.cusip
        if isinstance(item, shapes.Crowd) and len(item.cusips) > 1:
            row |= _codes(item.tickers, item.cusips)
        if isinstance(item, shapes.Edge):
            row |= {"source": names[item.src], "target": names[item.dst], "value_usd": item.attrs.get("valueUsd")}
            row["accessions"] = _cell(item.attrs.get("accessions", []))
        yield row


def _codes(tickers: list[str], cusips: list[str]) -> Row:
    """A sum of share classes has the codes of them all, since under one's it would pass for that class's figure."""
    return {"ticker": _cell(tickers) or None, "cusip": _cell(cusips)}


def _column_type(annotation: Any) -> type:
    if get_origin(annotation) in (list, dict):
        return str
    options = [option for part in get_args(annotation) or [annotation] for option in (part, *get_args(part))]
    return next((kind for kind in (float, int, bool, date) if kind in options), str)


def _cell(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(_in_words(item) for item in value)
    if isinstance(value, shapes.Security):
        return value.display_name
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value) if isinstance(value, UUID) else value


def _in_words(item: object) -> str:
    match item:
        case shapes.SharedTrade():
            return f"{item.direction} {item.display_name}"
        case shapes.Example():
            return f"{item.name} {item.relation} {item.security.display_name}"
        case BaseModel():
            return str(dict(item)["name"])
    return str(item)
