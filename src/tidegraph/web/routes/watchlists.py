"""Watchlists and their alerts. No route takes or gives a webhook's address."""

from typing import Annotated

from fastapi import APIRouter, Query

from tidegraph.alerts import saving
from tidegraph.alerts.watching import watching
from tidegraph.schema.common import Frozen, NodeName
from tidegraph.schema.watchlists import Role, StoredAlert, Wanted, Watching, Watchlist, WatchlistName, WatchlistState
from tidegraph.store import alerts, watchlists
from tidegraph.web.backend import BegunCollection, Collection, Reply, Served

router = APIRouter(prefix="/collections/{id}", tags=["Watchlists"])


class SavedWatchlist(Frozen):
    watchlist: Watchlist
    warnings: list[str]


@router.get("/watchlists")
async def list_watchlists(backend: Served, collection: BegunCollection) -> Reply[list[WatchlistState]]:
    return Reply(data=await watchlists.states(backend.pool, collection))


@router.put("/watchlists/{name}")
async def save_a_watchlist(
    backend: Served, collection: BegunCollection, name: WatchlistName, body: Wanted, allow_unknown: bool = False
) -> Reply[SavedWatchlist]:
    """Gives it just these members. One that has a webhook can be changed only from the command line."""
    return await _saved(backend, collection, saving.Draft(name, body, replace=True, allow_unknown=allow_unknown))


@router.post("/watchlists/{name}/members")
async def add_to_a_watchlist(
    backend: Served, collection: BegunCollection, name: WatchlistName, body: Wanted, allow_unknown: bool = False
) -> Reply[SavedWatchlist]:
    """Makes it if there is none, and keeps all that it has."""
    return await _saved(backend, collection, saving.Draft(name, body, allow_unknown=allow_unknown))


@router.delete("/watchlists/{name}/members", status_code=204)
async def take_off_a_watchlist(
    backend: Served, collection: BegunCollection, name: WatchlistName, role: Role, member: NodeName
) -> None:
    """Removes one holder or security, and keeps all else."""
    parts = saving.Removal(holders=[member]) if role == "holder" else saving.Removal(securities=[member])
    await saving.remove(backend.pool, collection, name, parts, by_operator=False)


@router.get("/watching")
async def find_on_watchlists(
    backend: Served, collection: Collection, role: Role, node: NodeName
) -> Reply[list[Watching]]:
    """Every watchlist, and whether it names this holder or security."""
    return Reply(data=await watching(backend.pool, collection, node, role))


async def _saved(backend: Served, collection: str, draft: saving.Draft) -> Reply[SavedWatchlist]:
    saved = await saving.save(backend.pool, collection, draft, by_operator=False)
    return Reply(data=SavedWatchlist(watchlist=saved.watchlist, warnings=saved.warnings))


@router.delete("/watchlists/{name}", status_code=204)
async def remove_a_watchlist(backend: Served, collection: BegunCollection, name: WatchlistName) -> None:
    """Its alerts are kept. One that has a webhook can be removed only from the command line."""
    await saving.remove(backend.pool, collection, name, saving.Removal(), by_operator=False)


@router.get("/alerts")
async def list_alerts(
    backend: Served,
    collection: BegunCollection,
    watchlist: WatchlistName | None = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Reply[list[StoredAlert]]:
    """The latest first, each with how its deliveries stand."""
    return Reply(data=await alerts.of_watchlist(backend.pool, collection, watchlist, limit, offset))
