"""Changes to an index, and the stakes that Schedules 13D and 13G declare."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from tidegraph.ownership.directory import Directory
from tidegraph.ownership.publishing.nodes import Subgraph


def add_index_events(subgraph: Subgraph, changes: pl.DataFrame, directory: Directory) -> None:
    """Add an event for each index and date, with an edge to each security that really came or went."""
    for (index, day), rows in changes.partition_by("index", "date", as_dict=True).items():
        moves = rows.to_dicts()
        renamed = _renamings(moves, directory)
        tickers: dict[str, list[str]] = {"added": [], "removed": [], "unmatched": []}
        event = f"index_event:{index}:{day}"
        for move in moves:
            ticker, action = move["ticker"], "added" if move["action"] == "add" else "removed"
            if ticker in renamed or ticker in renamed.values():
                continue
            cusip, name = move["cusip"], move["name"]
            security = directory.by_cusip(cusip) if cusip else directory.by_ticker(ticker or name, day, name)
            label = ticker or security.key
            if label not in tickers[action]:
                tickers[action].append(label)
                tickers["unmatched"] += [] if security.cusip else [label]
                subgraph.edge(event, "rebalanced", f"security:{security.key}", day, action=action, ticker=ticker)
        if tickers["added"] or tickers["removed"]:
            renamings = [f"{old} to {new}" for old, new in renamed.items()]
            subgraph.node(event, f"{index} change of {day}", index=index, date=day, renamed=renamings, **tickers)


def add_stakes(subgraph: Subgraph, stakes: pl.DataFrame, file_names: Mapping[str, str]) -> None:
    """Add each schedule, with an edge from its filer. A later filing about the same day replaces an earlier one."""
    persons = dict(stakes.group_by("report").agg(pl.col("person_name").drop_nulls().unique().sort()).iter_rows())
    # Persons who file together count each other's shares, so the page with most is the group's, or the nearest to it.
    ranked = stakes.sort(
        "shares", "is_filer", "person_name", "percent", descending=[True, True, False, True], nulls_last=True
    )
    largest = {page["report"]: page for page in ranked.unique("report", keep="first").iter_rows(named=True)}
    for stake in stakes.filter("is_filer").sort("filed", "report").iter_rows(named=True):
        name, report = stake["filer_name"] or stake["person_name"], stake["report"]
        filer = subgraph.node(f"manager:{stake['filer_cik'] or (name or report).upper()}", name, cik=stake["filer_cik"])
        filing = subgraph.node(
            f"filing:{report}",
            f"{name} {stake['form']} on {stake['issuer_name']}",
            form=stake["form"],
            accession=stake["accession"],
            cik=stake["filer_cik"],
            filed=stake["filed"],
            asof=stake["asof"],
            source=file_names[stake["source"]],
            state="in force",
        )
        subgraph.edge(filer, "filed", filing)
        group = largest[report]
        if group["shares"] is not None:
            subgraph.edge(
                filer,
                "beneficially_owns",
                f"security:{stake['security']}",
                stake["asof"] or stake["filed"],
                group["shares"],
                equityShares=group["shares"],
                percent=group["percent"],
                reportedBy=None if group["is_filer"] else group["person_name"],
                filerShares=None if group["is_filer"] else stake["shares"],
                form=stake["form"],
                persons=persons[report],
                confidence=1,
                accessions=[report],
            )


def _renamings(moves: list[dict[str, Any]], directory: Directory) -> dict[str, str]:
    """Return the new ticker of each that left on the day when another with its CUSIP or CIK came."""

    def identities(action: str) -> dict[str, set[str]]:
        return {
            move["ticker"]: directory.references.identities(move["ticker"]) | ({move["cusip"]} - {None})
            for move in moves
            if move["action"] == action and move["ticker"]
        }

    added = identities("add")
    return {old: new for old, ours in identities("remove").items() for new, theirs in added.items() if ours & theirs}
