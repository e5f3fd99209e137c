"""The one transaction in which a build changes a collection's sources and all that follows from them."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tidegraph.ownership.findings import BuildFinding
from tidegraph.ownership.intake import RECEIPT, ROTATION_TABLE, Receipt, content_of, pack_rotation_table, rotation_span
from tidegraph.ownership.publishing.deriving import derive, is_outdated
from tidegraph.ownership.versions import superseded
from tidegraph.schema.build import ReadingOptions, Tally
from tidegraph.store import collections
from tidegraph.store.database import Connection
from tidegraph.store.ownership import derivations, facts


class PublishedBuild(NamedTuple):
    edges_written: int
    removed: list[str]
    findings: list[BuildFinding]
    tally: Tally
    changed: bool = False


async def publish(
    conn: Connection, collection: str, read: Sequence[Receipt], remove: Sequence[str], rotations: ReadingOptions | None
) -> PublishedBuild:
    """Add the sources that were `read`, and drop the files and folders in `remove`. Hold the collection's lock."""
    names = {receipt.source: receipt.name for receipt in reversed(read) if receipt.source}
    loaded = await facts.sources(conn, collection)
    gone = {source for entry in remove for source in sources_under(entry, loaded)}
    # What other readers made of the same files goes, even if today's reject them.
    contents = {receipt.content for receipt in read}
    gone |= {source for source in loaded if content_of(source) in contents}
    findings = []
    if rotations:
        stated, replaced = await _read_rotation_table(conn, collection, rotations, loaded)
        names, gone = names | stated, gone | replaced
        if not stated:
            message = f"The table rotation_edges has no row of the collection {collection!r} inside this period."
            findings.append(BuildFinding("no_rotation_edges", message))
    gone -= names.keys()
    if not (names or gone or await is_outdated(conn, collection)):
        return PublishedBuild(0, [], findings, Tally())

    kept = {source: name for source, name in loaded.items() if source not in gone}
    outdated, found = await _earlier_versions(conn, collection, names, kept)
    gone, findings = gone | outdated, findings + found
    await facts.publish(conn, collection, names, list(gone))
    written = await derive(conn, collection, credited=min(names, default=None))
    await facts.delete(conn, collection, list(gone))
    if written is not None:
        await collections.bump(conn, collection)
    findings += [BuildFinding(*row) for row in await derivations.findings_of(conn, collection, list(names))]
    removed = [entry for entry in remove if sources_under(entry, loaded)]
    return PublishedBuild(written or 0, removed, findings, _tally(names, loaded, gone), changed=written is not None)


def _tally(names: Mapping[str, str], loaded: Mapping[str, str], gone: set[str]) -> Tally:
    """A new source replaces one that goes if it has its name, or is a new reading of its content."""
    new = {source: name for source, name in names.items() if source not in loaded}
    old = {source: loaded[source] for source in gone}

    def matched(these: Mapping[str, str], those: Mapping[str, str]) -> int:
        known = {*those.values(), *map(content_of, those)}
        return sum(name in known or content_of(source) in known for source, name in these.items())

    replaced, removed = matched(new, old), len(old) - matched(old, new)
    return Tally(added=len(new) - replaced, replaced=replaced, unchanged=len(names) - len(new), removed=removed)


def sources_under(entry: str, loaded: Mapping[str, str]) -> list[str]:
    """Return the sources that an entry of `remove` names: a file, or all that is in a folder or an archive."""
    return [source for source, name in loaded.items() if f"{name}/".startswith(entry.rstrip("/") + "/")]


async def _earlier_versions(
    conn: Connection, collection: str, names: Mapping[str, str], kept: Mapping[str, str]
) -> tuple[set[str], list[BuildFinding]]:
    """Return the sources that changed files replace, so that a corrected row does not count beside the wrong one."""

    async def subjects(among: Mapping[str, str], name: str) -> dict[str, list[str]]:
        stored = await facts.read(conn, collection, RECEIPT, [source for source in among if among[source] == name])
        return {source: Receipt.model_validate_json(receipt).subjects for source, receipt in stored}

    earlier = {source: name for source, name in kept.items() if source not in names}
    gone, findings = set[str](), list[BuildFinding]()
    for name in sorted(set(earlier.values()) & set(names.values())):
        now = {subject for stated in (await subjects(names, name)).values() for subject in stated}
        replaced, found = superseded(name, await subjects(earlier, name), now)
        gone, findings = gone | replaced, findings + found
    return gone, findings


async def _read_rotation_table(
    conn: Connection, collection: str, options: ReadingOptions, loaded: Mapping[str, str]
) -> tuple[dict[str, str], set[str]]:
    """Store the period's rows as sources. Return their names, and the sources of earlier readings that they replace."""
    start, end = rotation_span(options)
    packed = await asyncio.to_thread(pack_rotation_table, await facts.rotation_rows(conn, collection, start, end))
    for source, (_, parts) in packed.items():
        await facts.put(conn, collection, source, parts)
    spans = {source: name.split()[1:] for source, name in loaded.items() if name.startswith(f"{ROTATION_TABLE} ")}
    replaced = {source for source, span in spans.items() if all(str(start) < day <= str(end) for day in span)}
    return {source: name for source, (name, _) in packed.items()}, replaced
