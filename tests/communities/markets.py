"""Small markets, as the algorithms take them and as files."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy import sparse

from scripts.make_market import as_positions
from scripts.sec_format import Cover, data_set, made_up_cusip

Q1, Q2, Q3 = date(2024, 3, 31), date(2024, 6, 30), date(2024, 9, 30)


def positions(before, after, prices=1.0):
    """Return the holdings and trades of a quarter, from two tables of shares with a row for each holder."""
    prices = np.broadcast_to(prices, before.shape[1])
    return tuple(
        as_positions(sparse.csr_array(shares), sparse.csr_array(before), prices) for shares in (after, after - before)
    )


def book(manager, style):
    """Return shares by security: eight that the style shares, and four that a third of its managers do."""
    securities = [*range(100 * style, 100 * style + 8), *(100 * style + 10 * (1 + manager % 3) + n for n in range(4))]
    return {security: 10_000 + 137 * ((manager * 7 + security * 3) % 11) for security in securities}


def write_filings(folder, period, books, amendment=None):
    """Write a data set in which each manager of `books` reports its shares, all at $50."""
    filed = period + timedelta(days=80 if amendment else 40)
    covers = {manager: Cover(9_700_000 + manager, f"Manager {manager}", period, filed, amendment) for manager in books}
    rows = [
        (covers[manager].accession, f"ISSUER {security} INC", made_up_cusip(security + 1), shares * 50, shares)
        for manager, held in books.items()
        for security, shares in held.items()
    ]
    columns = ["ACCESSION_NUMBER", "NAMEOFISSUER", "CUSIP", "VALUE", "SSHPRNAMT"]
    folder.mkdir()
    for name, table in data_set(list(covers.values()), pl.DataFrame(rows, schema=columns, orient="row")).items():
        table.write_csv(folder / name, separator="\t")
    return folder
