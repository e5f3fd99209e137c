"""Backups, in pg_dump's own format."""

import os
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tidegraph.schema.errors import InvalidInput, TidegraphError
from tidegraph.store import collections, upkeep
from tidegraph.store.database import connect, connected

# Only open runs use these, and runs live in Temporal, not in a backup.
_IN_TRANSIT = ("work_items", "source_blobs", "source_chunks", "staged_batches", "staged_files")


def back_up(url: str, file: Path, programs: Path) -> None:
    if file.exists():
        raise InvalidInput(f"{file} exists. Give a new name: a backup overwrites nothing.")
    aside = file.with_name(f".{file.name}.partial")
    try:
        aside.touch(0o600)
    except OSError as error:
        raise InvalidInput(f"Cannot write {file}: {error.strerror}") from None
    try:
        skipped = [f"--exclude-table-data={table}" for table in _IN_TRANSIT]
        _run(programs / "pg_dump", url, "--format=custom", "--compress=zstd", *skipped, f"--file={aside}")
        aside.replace(file)
    finally:
        aside.unlink(missing_ok=True)


def verify(file: Path, programs: Path) -> None:
    done = subprocess.run([programs / "pg_restore", "--list", file.absolute()], capture_output=True, check=False)
    if done.returncode or b"tidegraph_migrations" not in done.stdout:
        cause = done.stderr.decode(errors="replace").strip() or "it has none of Tidegraph's tables"
        raise InvalidInput(f"{file} is not a Tidegraph backup: {cause}")


async def refuse_occupied(url: str, *, ours: bool) -> None:
    """The embedded database may have empty tables. Another must have none, since they may not be ours to drop."""
    async with connect(url) as connection:
        tables = await upkeep.tables(connection)
        kept = [table for table in tables if table not in (*_IN_TRANSIT, "tidegraph_migrations")]
        if await upkeep.hold_rows(connection, kept) if ours else "tidegraph_migrations" in tables:
            raise InvalidInput(
                "This database is in use, and a restore overwrites nothing. "
                "Restore into a new TIDEGRAPH_HOME, or a new database that no worker has opened."
            )


async def restore(url: str, file: Path, programs: Path, *, ours: bool) -> list[str]:
    """Load the backup whole or not at all, migrate it, and return its collections."""
    await refuse_occupied(url, ours=ours)
    if ours:
        async with connect(url) as connection:
            await upkeep.start_afresh(connection)
    options = ("--single-transaction", "--no-owner", "--no-privileges", "--no-comments")
    _run(programs / "pg_restore", url, *options, str(file.absolute()))
    async with connected(url, size=1) as pool:
        await upkeep.analyze(pool)
        return [found.collection for found in await collections.every(pool)]


def _run(program: Path, url: str, *arguments: str) -> None:
    """Pass the password in the environment, since any account can read a command line."""
    parts, env = urlsplit(url), dict(os.environ)
    if parts.password:
        env["PGPASSWORD"] = unquote(parts.password)
        url = url.replace(f":{parts.password}@", "@", 1)
    done = subprocess.run([program, f"--dbname={url}", *arguments], env=env, capture_output=True, check=False)
    if done.returncode:
        raise TidegraphError(f"{program.name} failed: {done.stderr.decode(errors='replace').strip()[-2000:]}")
