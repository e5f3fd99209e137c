"""CUSIP changes, mergers, spin-offs and delistings, read from what happened to all of a security's holders at once."""

import polars as pl

from tidegraph.ownership.actions import Action, Interval
from tidegraph.ownership.splits import exact_ratio

# A security is gone, or new, when no more than this share of its holders is on the other side: some filers lag.
_STRAGGLERS = 0.1
# Every holder leaving by its own choice must be less likely than this before it is taken for a delisting.
_CHANCE = 0.002
# Each security is judged by its holders with the smallest books, where a coincidence is least likely.
_WITNESSES = 16

_gone = (pl.col("had") > 0) & (pl.col("have") <= _STRAGGLERS * pl.col("had"))
_new = (pl.col("have") > 0) & (pl.col("had") <= _STRAGGLERS * pl.col("have"))
_PAIR = ["security", "successor"]


def find_successions(interval: Interval, issuers: pl.DataFrame) -> list[Action]:
    """Return the actions of an interval. `issuers` has each `security`'s `issuer`, name `stem` and `family` flag."""
    securities = interval.securities.with_columns(gone=_gone, new=_new)
    moves = interval.moves.select("book", "security", "before", "after")
    books = (
        moves.select("book", held=pl.col("before") > 0, left=(pl.col("before") > 0) & (pl.col("after") == 0))
        .group_by("book")
        .agg(size=pl.len(), exit_rate=(pl.col("left").sum() + 1) / (pl.col("held").sum() + 2))
    )

    def holders_of(flag: str, where: pl.Expr) -> pl.DataFrame:
        return moves.join(securities.filter(flag), on="security", how="semi").filter(where).join(books, on="book")

    exits = holders_of("gone", (pl.col("before") > 0) & (pl.col("after") == 0))
    entries = holders_of("new", (pl.col("after") > 0) & (pl.col("before") == 0))
    # Small positions are dropped more readily than a book's average, hence the floor.
    chance = exits.group_by("security").agg(chance=pl.col("exit_rate").clip(0.2).log().sum().exp())
    delisted = chance.filter(pl.col("chance") < _CHANCE)

    changes = _cusip_changes(interval, exits, entries, issuers)
    mergers = _mergers(interval, exits.filter(~_among("security", [a.security for a in changes])), delisted, securities)
    explained = changes + mergers
    unexplained = entries.filter(~_among("security", [action.successor for action in explained]))
    spin_offs = _spin_offs(interval, unexplained, securities)
    vanished = delisted.filter(~_among("security", [action.security for action in explained]))["security"]
    return explained + spin_offs + [interval.action(security, "delisting", 0.7) for security in vanished]


def _among(column: str, keys: list[str | None]) -> pl.Expr:
    return pl.col(column).cast(pl.String).is_in(pl.Series(keys, dtype=pl.String).implode())


def _witnesses(holders: pl.DataFrame) -> pl.DataFrame:
    few = holders.sort("size", "book").group_by("security").head(_WITNESSES)
    return few.with_columns(witnesses=pl.len().over("security"))


def _cusip_changes(
    interval: Interval, exits: pl.DataFrame, entries: pl.DataFrame, issuers: pl.DataFrame
) -> list[Action]:
    """A security went and another of the same issuer came, in the same books."""
    old = exits.join(issuers, on="security").select("book", "security", "before", "issuer", "prefix", "stem", "family")
    new = entries.join(issuers, on="security").select("book", "after", "issuer", "prefix", "stem", successor="security")
    columns = ["book", *_PAIR, "before", "after", "family"]
    swaps = pl.concat(old.join(new, on=["book", key]).select(columns) for key in ("issuer", "prefix", "stem")).unique()
    known = interval.securities
    grouped = (
        swaps.group_by(_PAIR)
        .agg("before", "after", pl.col("family").any())
        .join(known.select("security", "had", "price_before"), on="security")
        .join(known.select("price", successor="security"), on="successor")
    )
    found: dict[str, list[Action]] = {}
    for security, successor, before, after, family, had, price_before, price in grouped.iter_rows():
        ratios = [exact_ratio(*shares) for shares in zip(before, after, strict=True)]
        ratio = max(sorted(filter(None, ratios)), key=ratios.count, default=None)
        worth = (ratio or 0) * (price or 0) / (price_before or 1)
        if not 0.4 < worth < 2.5:
            ratio = None
        if (family and ratio is None) or 3 * len(before) < had:
            continue
        confidence = 0.9 if ratio or len(before) > 1 else 0.6
        action = interval.action(security, "cusip_change", confidence, successor=successor, ratio=ratio)
        found.setdefault(security, []).append(action)
    # Where several classes were renumbered at once, an exact ratio tells which became which.
    return [action for links in found.values() for action in [link for link in links if link.ratio] or links]


def _mergers(interval: Interval, exits: pl.DataFrame, delisted: pl.DataFrame, securities: pl.DataFrame) -> list[Action]:
    """A security went, and its holders gained another in one proportion, or most of them gained a new one."""
    gains = interval.moves.filter(pl.col("after") > pl.col("before"))
    gains = gains.select("book", successor="security", received=pl.col("after") - pl.col("before"))
    witnesses = _witnesses(exits).filter(pl.col("witnesses") > 1)
    pairs = _priced(witnesses.lazy().join(gains.lazy(), on="book"), securities)
    exact = _common_ratios(pairs.filter(pl.col("worth").is_between(0.2, 2.5)))
    followed = (
        pairs.join(delisted.lazy(), on="security", how="semi")
        .filter("new")
        .group_by(_PAIR)
        .agg(pl.col("worth").median(), votes=pl.len(), share=pl.len() / pl.col("witnesses").first())
        .filter((pl.col("share") >= 0.5) & (pl.col("votes") > 1) & pl.col("worth").is_between(0.3, 5))
        .collect()
    )
    best = _best(followed.join(exact, on="security", how="anti").with_columns(ratio=None), "security")
    return [
        interval.action(security, "merger", 0.9 if ratio else 0.7, successor=successor, ratio=ratio)
        for security, successor, ratio in _best(exact, "security") + best
    ]


def _spin_offs(interval: Interval, entries: pl.DataFrame, securities: pl.DataFrame) -> list[Action]:
    """A security came, to holders of another, in one proportion to what they held."""
    witnesses = _witnesses(entries).filter(pl.col("witnesses") > 1)
    received = witnesses.lazy().select("book", "witnesses", successor="security", received="after")
    parents = interval.moves.lazy().filter(pl.col("before") > 0).select("book", "security", "before")
    pairs = _priced(received.join(parents, on="book"), securities).filter(pl.col("worth").is_between(0.002, 2.5))
    return [
        interval.action(security, "spin_off", 0.9, successor=successor, ratio=ratio)
        for security, successor, ratio in _best(_common_ratios(pairs), "successor")
    ]


def _priced(pairs: pl.LazyFrame, securities: pl.DataFrame) -> pl.LazyFrame:
    """Add the `ratio` of shares received to shares held, and the same in dollars as `worth`."""
    return (
        pairs.join(securities.lazy().select("security", "price_before"), on="security")
        .join(securities.lazy().select("price", "new", successor="security"), on="successor")
        .with_columns(ratio=pl.col("received") / pl.col("before"))
        .with_columns(worth=pl.col("ratio") * pl.col("price") / pl.col("price_before"))
    )


def _common_ratios(pairs: pl.LazyFrame) -> pl.DataFrame:
    """Return the ratios that holders of different sizes share to five figures."""
    odd = (pl.col("before") % 100 != 0).alias("odd")
    return (
        pairs.filter(pl.col("received") >= 100)
        .with_columns(odd, pl.col("ratio").round_sig_figs(4))
        .group_by(*_PAIR, "ratio")
        .agg(pl.col("odd").sum(), pl.col("witnesses").first(), votes=pl.col("before").n_unique())
        # Round lots fall into the same ratio by chance, and among many holders so do any two.
        .filter((pl.col("votes") >= 2) & (pl.col("odd") >= 1) & (pl.col("votes") * 5 >= pl.col("witnesses")))
        .collect()
    )


def _best(links: pl.DataFrame, of: str) -> list[tuple[str, str, float | None]]:
    named = links.with_columns(pl.col(_PAIR).cast(pl.String))
    ranked = named.sort("votes", *_PAIR, "ratio", descending=[True, False, False, False])
    return ranked.unique(of, keep="first", maintain_order=True).select(*_PAIR, "ratio").rows()
