"""Which managers are of one firm, to judge by their names."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import permutations

from tidegraph.ownership.books.quarter import Book
from tidegraph.ownership.company_names import words

# Unrelated managers' names start with these.
_GENERIC = {"FIRST", "AMERICAN", "NATIONAL", "UNITED", "GLOBAL", "INTERNATIONAL", "NORTH", "SOUTH", "EAST", "WEST"}
_GENERIC |= {"CAPITAL", "ASSET", "INVESTMENT", "FINANCIAL", "WEALTH", "PRIVATE", "BANK", "TRUST", "FUND", "MANAGER"}
_MOST_OF_A_FIRM = 8


def namesakes(books: Iterable[Book]) -> set[tuple[str, str]]:
    """Return the pairs of holders, both ways round, whose names start with a word or two that few others' do."""
    names = {book.holder: words(book.filings[-1].holder_name or "") for book in books}
    firms = defaultdict(list)
    for holder, name in names.items():
        for start in {name[:1], name[:2]}:
            if not _GENERIC.issuperset(start):
                firms[start].append(holder)
    most = min(_MOST_OF_A_FIRM, max(2, len(names) // 2))
    return {pair for firm in firms.values() if len(firm) <= most for pair in permutations(firm, 2)}
