"""Staged files on this worker's disk."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from tidegraph.store.database import Pool
from tidegraph.store.runs import sources


@dataclass
class _Copy:
    folder: TemporaryDirectory[str] = field(default_factory=lambda: TemporaryDirectory(prefix="tidegraph-"))
    downloading: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_whole: bool = False
    users: int = 0


class LocalCopies:
    """Steps that overlap share one copy of a file, so that a scan of 500 pages is not downloaded 500 times."""

    def __init__(self) -> None:
        self._copies: dict[str, _Copy] = {}

    @asynccontextmanager
    async def of(self, pool: Pool, sha256: str) -> AsyncIterator[Path]:
        copy = self._copies[sha256] = self._copies.get(sha256) or _Copy()
        copy.users += 1
        try:
            path = Path(copy.folder.name, sha256)
            async with copy.downloading:
                if not copy.is_whole:
                    await sources.download(pool, sha256, path)
                    copy.is_whole = True
            yield path
        finally:
            copy.users -= 1
            if not copy.users:
                self._copies.pop(sha256).folder.cleanup()
