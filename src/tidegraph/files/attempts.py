"""Parts of a piece of work that may kill or hang its process. When the work is run again, it knows which part did."""

import faulthandler
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

# The first death may be no fault of the part: something else took the memory, or the machine stood still.
_MOST_DEATHS = 2


@dataclass(frozen=True)
class Attempts:
    """Keeps a mark in `folder` for each attempt that did not end. It is for a process that has no other work."""

    folder: Path
    seconds: float

    @property
    def deaths(self) -> int:
        return sum(mark.stat().st_size for mark in self.folder.glob("*.attempts"))

    def is_given_up(self, part: str) -> bool:
        mark = self._mark(part)
        return mark.exists() and mark.stat().st_size >= _MOST_DEATHS

    @contextmanager
    def at(self, part: str) -> Iterator[None]:
        """End this process if the block takes too long: nothing less stops a loop in a C library."""
        mark = self._mark(part)
        before = mark.read_bytes() if mark.exists() else b""
        mark.write_bytes(before + b".")
        faulthandler.dump_traceback_later(self.seconds, exit=True, file=sys.__stderr__ or sys.stderr)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            mark.write_bytes(before)

    def _mark(self, part: str) -> Path:
        return self.folder / f"{sha256(part.encode(errors='replace')).hexdigest()}.attempts"
