"""One spelling for each identifier, as expressions over text columns. What is no such identifier becomes null."""

import re

import polars as pl

_CUSIP_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ*@#"
# A spreadsheet takes the CUSIP 36467E108 for a number, and saves 3.65E+112, or all the digits of a smaller one.
LOST_CUSIP = r"(?i)^(\d([.,]\d+)?E\+\d+|[1-9]\d{7,}0000)$"
_EVERY_DIGIT = "|".join(rf"^\d[.,]\d{{{places}}}[eE]\+0?{places}$" for places in range(3, 10))
_COUNTRIES_OF_CUSIPS = {"US", "CA", "KY", "BM", "VG", "BS", "MH", "PR", "PA", "LR", "AN"}
_ISIN = re.compile("[A-Z]{2}[0-9A-Z]{9}[0-9]")
_NOTHING = ["", "-", "--", "N/A", "N.A", "NONE", "NULL", "#N/A"]
# Bloomberg appends a market, as in "DKNG UW"; only those of the United States name the same listing.
_US_MARKET = r"\s+(US|UW|UN|UQ|UR|UA|UP|UF|UV)(\s+EQUITY)?$"
# Up to five letters and a class. The SEC's fails-to-deliver files join the class on, as in BACPRM.
_US_TICKER = re.compile(r"[A-Z]{1,5}((\.[A-Z]{1,3}){0,2}|PR[A-Z]?|WS[A-Z]?|WI|RT|CL)")


def cik(text: pl.Expr) -> pl.Expr:
    return _digits(text).str.extract(r"^(?i:CIK)?\s*0*([1-9][0-9]{0,9})$").str.zfill(10)


def sic(text: pl.Expr) -> pl.Expr:
    return _digits(text).str.extract(r"^0*([1-9][0-9]{2,3})$").str.zfill(4)


def cusip(text: pl.Expr) -> pl.Expr:
    """Upper case, with the leading zeros that a spreadsheet drops. A placeholder such as 000000000 is null."""
    code = _digits(text).str.to_uppercase().str.replace_all(r"[\s\-']", "")
    code = pl.when(code.str.contains(r"^[0-9]{5,8}$")).then(code.str.zfill(9)).otherwise(code)
    real = code.str.contains(r"^[0-9A-Z*@#]{6,9}$") & code.str.contains("[1-9]") & ~code.str.contains("^9+$")
    return pl.when(real).then(code)


def check_digit(code: str) -> str:
    """Return the digit that follows the first eight characters of a CUSIP."""
    values = [_CUSIP_CHARACTERS.find(character) * (1 + at % 2) for at, character in enumerate(code[:8].upper())]
    return str(-sum(value // 10 + value % 10 for value in values) % 10)


def whole_cusip(eight: str) -> str:
    """Return the CUSIP of which eight characters are given: it lacks a zero before them, or else its check digit."""
    lost_zero = eight[0] in "123456789" and check_digit(f"0{eight}") == eight[7]
    return f"0{eight}" if lost_zero else eight + check_digit(eight)


def cusip_in_isin(code: str) -> str | None:
    """Return the CUSIP that an ISIN holds, as those of North America and its offshore centres do."""
    inner = code[2:11]
    return inner if code[:2] in _COUNTRIES_OF_CUSIPS and inner[8:] == check_digit(inner) else None


def isin(text: pl.Expr) -> pl.Expr:
    return text.str.to_uppercase().str.extract(f"^({_ISIN.pattern})$")


def is_isin(code: str) -> bool:
    return bool(_ISIN.fullmatch(code))


def ticker(text: pl.Expr) -> pl.Expr:
    """BRK-B, BRK/B and BRK B all become BRK.B."""
    symbol = text.str.to_uppercase().str.strip_chars(" .").str.replace(_US_MARKET, "")
    return pl.when(~symbol.is_in(_NOTHING)).then(symbol.str.replace_all(r"[\s/\-]+", ".").str.slice(0, 40))


def is_us_ticker(symbol: str) -> bool:
    """Tell BRK.B from a foreign listing such as 0VVB, and from a vendor's placeholder such as SIRIEUR."""
    return bool(_US_TICKER.fullmatch(symbol))


def file_number(text: pl.Expr) -> pl.Expr:
    """28-554 and 028-00554 are one Form 13F file number."""
    return "028-" + text.str.extract(r"^0*28\s*-\s*0*([1-9][0-9]*)$").str.zfill(5)


def _digits(text: pl.Expr) -> pl.Expr:
    """Undo what a spreadsheet does to a code that it takes for a number: 1,067,983, 1067983.0 or 1.067983E+06."""
    text = pl.when(text.str.contains(_EVERY_DIGIT)).then(text.str.replace_all(r"(?i)[.,]|E.*", "")).otherwise(text)
    return text.str.replace(r"[.,]0{1,2}$", "").str.replace_all(r"[.,'\s]([0-9]{3})", "$1")
