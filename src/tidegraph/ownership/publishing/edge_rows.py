"""Edges by the million, as frames."""

from collections.abc import Iterator

import polars as pl

from tidegraph.schema.doubts import WRONG_COUNTS

DIRECTION = pl.when(pl.col("traded") > 0).then(pl.lit("bought")).when(pl.col("traded") < 0).then(pl.lit("sold"))
_CHUNK_ROWS = 50_000
_SUSPECT = 0.3


class EdgeRows:
    """Rows with `src`, `dst` and `asof`, and the expressions that finish them. Text is made a chunk at a time."""

    def __init__(self, rows: pl.DataFrame, relation: pl.Expr, weight: pl.Expr, **attrs: pl.Expr) -> None:
        self.rows = rows
        pairs = [f'"{key}":' + value for key, value in attrs.items()]
        members = pl.concat_str(pairs, separator=",", ignore_nulls=True) if pairs else pl.lit("")
        self._finish = {"relation": relation, "weight": weight.cast(pl.Float64), "attrs": "{" + members + "}"}

    def __len__(self) -> int:
        return self.rows.height

    def chunks(self) -> Iterator[pl.DataFrame]:
        """Yield what `edge_bytes.encoded` takes."""
        for rows in self.rows.iter_slices(_CHUNK_ROWS):
            yield rows.lazy().select("src", "dst", "asof", **self._finish).collect()


def holds(positions: pl.DataFrame) -> EdgeRows:
    """`positions` has a quarter's columns, and its book's `confidence` and `accessions` (as JSON)."""
    return EdgeRows(
        positions,
        pl.lit("holds"),
        pl.col("shares"),
        equityShares=_number(pl.col("shares")),
        optionsShares=_number(pl.col("put_shares") + pl.col("call_shares")),
        valueUsd=_number((pl.col("share_value") + pl.col("other_value")).round(2)),
        putShares=_unless_zero("put_shares"),
        callShares=_unless_zero("call_shares"),
        optionsValueUsd=_unless_zero("options_value"),
        principal=_unless_zero("principal"),
        **_provenance(pl.col("confidence")),
    )


def trades(moves: pl.DataFrame, doubts: pl.DataFrame) -> EdgeRows:
    """`doubts` names the other manager of each likely transfer."""
    moves, named = moves.filter(pl.col("traded") != 0), {}
    if (transfers := doubts.drop_nulls("counterparty").drop("doubt")).height:
        moves = moves.join(transfers, on=["book", "security"], how="left")
        named = {"counterparty": _text("counterparty"), "counterpartyName": _text("counterparty_name")}
    if moves["assumed"].is_not_null().any():
        checked = pl.col("assumed_from").is_not_null() & ~pl.col("stale")
        named |= {
            "assumedRatio": _number(pl.col("assumed")),
            "priceBefore": _number(pl.when(checked).then("assumed_from")),
            "priceAfter": _number(pl.when(checked).then("price")),
        }
    return EdgeRows(
        moves,
        DIRECTION,
        pl.col("traded").abs(),
        # What an action brought in was there to be traded.
        sharesBefore=_number((pl.col("before") + pl.col("adjusted")).round(6)),
        **_movement(pl.col("traded"), pl.col("price")),
        **named,
    )


def adjustments(moves: pl.DataFrame) -> EdgeRows:
    return EdgeRows(
        moves.filter(pl.col("adjusted") != 0),
        pl.lit("adjusted"),
        pl.col("adjusted").abs(),
        action=_quoted(pl.col("action")),
        change=_number(pl.col("adjusted")),
        related=pl.struct("related").struct.json_encode().str.slice(len('{"related":')).str.strip_suffix("}"),
        sharesBefore=_number(pl.col("before")),
        **_movement(pl.col("adjusted"), pl.col("adjusted_price")),
    )


def stated_trades(rotations: pl.DataFrame) -> EdgeRows:
    return EdgeRows(
        rotations,
        pl.col("relation"),
        pl.col("shares").fill_null(0),
        equityShares=_number(pl.col("shares")),
        optionsShares=_number(pl.col("options")),
        valueUsd=_number((pl.col("shares") * pl.col("price")).round(2)),
        priceAsof=_quoted(pl.col("price_asof")),
        confidence=_number(pl.col("confidence")),
        doubt=_quoted(pl.col("doubt")),
        accessions=pl.lit("[]"),
        source=pl.lit('"rotation_edges"'),
    )


def _movement(shares: pl.Expr, price: pl.Expr) -> dict[str, pl.Expr]:
    return {
        "equityShares": _number(shares.abs()),
        "optionsShares": _number(pl.col("options").round(6)),
        "valueUsd": _number((shares.abs() * price).round(2)),
        "sharesAfter": _number(pl.col("after")),
        "splitRatio": _number(pl.col("split")),
        "splitInferred": pl.col("split_inferred").cast(pl.String),
        "priceAsof": _quoted(pl.when("stale").then("since")),
        **_provenance(pl.col("confidence") * pl.col("certainty")),
    }


def _provenance(confidence: pl.Expr) -> dict[str, pl.Expr]:
    doubted = pl.when(pl.col("doubt").is_not_null()).then(confidence.clip(upper_bound=_SUSPECT)).otherwise(confidence)
    return {
        "confidence": _number(doubted.round(3)),
        "accessions": pl.col("accessions"),
        "suspect": pl.when(pl.col("doubt").cast(pl.String).is_in(WRONG_COUNTS)).then(pl.lit("true")),
        "doubt": _quoted(pl.col("doubt")),
    }


def _number(value: pl.Expr) -> pl.Expr:
    """JSON for a number: whole numbers have no `.0`, and what is not finite is unknown."""
    return pl.when(value.is_finite()).then((value.cast(pl.Float64) + 0.0).cast(pl.String).str.strip_suffix(".0"))


def _unless_zero(column: str) -> pl.Expr:
    return _number(pl.when(pl.col(column) != 0).then(column))


def _text(column: str) -> pl.Expr:
    encoded = pl.struct(text=column).struct.json_encode().str.slice(len('{"text":')).str.strip_suffix("}")
    return pl.when(pl.col(column).is_not_null()).then(encoded)


def _quoted(value: pl.Expr) -> pl.Expr:
    """JSON for a date or one of our own words, neither of which needs escaping."""
    return '"' + value.cast(pl.String) + '"'
