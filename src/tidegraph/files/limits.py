"""Stated limits on input, each well above what the SEC publishes. A quarter's zip is 90 MB and 3.5 million rows."""

from tidegraph.schema.errors import Unreadable

GIB = 2**30

MAX_UNPACKED_BYTES = 8 * GIB
MAX_MEMBERS = 100_000
MAX_NESTING = 3
# The SEC's tables pack about 5 to 1. Small members are exempt, since a short file of blanks packs very well.
MAX_PACKING_RATIO = 200
RATIO_EXEMPT_BYTES = 16 * 2**20

MAX_TABLE_BYTES = 2 * GIB
MAX_ROWS = 20_000_000
MAX_COLUMNS = 1_000
# XML, JSON and workbooks are parsed whole, at several times their size in memory.
MAX_PARSED_BYTES = GIB // 2


def refuse_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"it is {size / 2**20:,.0f} MiB, and the limit for its kind is {limit // 2**20:,} MiB")


def refuse_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(f"it has more than {MAX_COLUMNS:,} columns, the limit for one table; remove those not needed")


def refuse_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Unreadable(f"it has more than {MAX_ROWS:,} rows, the limit for one table; split it")
