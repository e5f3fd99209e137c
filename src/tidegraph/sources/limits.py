"""Stated limits on input, each well above what the SEC publishes. A quarter's zip is 90 MB and 3.5 million rows."""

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
