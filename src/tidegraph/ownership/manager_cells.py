"""The cell in which a 13F's row says for which included managers it is held."""

import polars as pl

_NOBODY = ["", "0", "NA", "NO", "NONE", "NULL"]


def manager_numbers(other_managers: pl.Expr) -> pl.Expr:
    """Return the numbers that a row's cell lists, such as "4,8,11" or "01 02". Zero stands for none."""
    listed = pl.when(other_managers.str.contains(r"(?i)^([\d\s,;/&.#]|and)+$")).then(other_managers)
    numbers = listed.str.extract_all(r"\d+").list.eval(pl.element().cast(pl.Int64, strict=False))
    return numbers.list.eval(pl.element().filter(pl.element() > 0)).fill_null([])


def cited_managers(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each `manager` in each `report`'s `other_managers` cells: a number, or else a name or a file number."""
    cell = pl.col("other_managers")
    numbers = manager_numbers(cell).cast(pl.List(pl.String))
    written = cell.str.to_uppercase().str.replace_all(";", ",").str.replace_all(r"[^\w,]", "").str.split(",")
    cells = rows.select("report", cell).drop_nulls().unique()
    cited = cells.with_columns(manager=pl.when(numbers.list.len() > 0).then(numbers).otherwise(written))
    cited = cited.explode("manager").with_columns(pl.col("manager").str.strip_chars_start("0"))
    return cited.filter(~pl.col("manager").is_in(_NOBODY)).unique()
