"""The tables of well-known investors and companies, and of the words that filers shorten."""

import csv
from importlib.resources import files
from typing import Literal


def shipped_rows(table: Literal["investors", "companies"]) -> list[dict[str, str]]:
    lines = files(__package__).joinpath(f"{table}.csv").read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader((line for line in lines if not line.startswith("#")), restval=""))


def parts(cell: str) -> list[str]:
    return cell.split("|") if cell else []
