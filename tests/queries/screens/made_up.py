"""A small market with each thing that makes a screen hard, and random screens of it."""

import random
from datetime import date, timedelta

from pydantic import ValidationError

from scripts.sec_format import made_up_cusip
from tests.ownership.graphs import Report, write_lines, write_reports
from tests.queries.screens.plain import between
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.screens import Screen

QUARTERS = between(date(2023, 3, 31), date(2024, 6, 30))
NAMES = [
    "Alder",
    "Birch",
    "Birch",
    "Cedar",
    "Cedar",
    "Dogwood",
    "Elm",
    "Elm",
    "Fir",
    "Ginkgo",
    "Hazel",
    "Ivy",
    "Juniper",
    "Kapok",
    "Larch",
]
CUSIPS = [made_up_cusip(number) for number in range(1, len(NAMES) + 1)]
# Birch's classes are alike in price and Cedar's are not.
# Dogwood splits, Elm gets a new CUSIP, Ginkgo takes Fir over, and Kapok is delisted.
ALDER, BIRCH_A, BIRCH_C, CEDAR_A, CEDAR_B, DOGWOOD, OLD_ELM, NEW_ELM, FIR, GINKGO, HAZEL, IVY, _, KAPOK, BOND = CUSIPS
PRICES = dict(zip(CUSIPS, [50, 100, 102, 3000, 20, 400, 30, 60, 45, 90, 12, 70, 25, 33, 1], strict=True))
SECTORS = {"Alder": "Energy,Drilling", "Birch": "Utilities,Water", "Cedar": "Utilities,Power", "Elm": "Energy,Refining"}
SECTORS |= {"Dogwood": "Materials,Paper", "Fir": "Materials,Paper", "Ginkgo": "Energy,Drilling"}
MANAGERS = range(9001, 9013)
# One skips a quarter, one begins late, one stops, and one has a single book.
NO_BOOK = {9001: [2], 9002: [0, 1], 9003: [4, 5], 9004: [0, 1, 2, 4, 5]}
UNPRICED, RESTATED, STATED_ONLY, FUND = 9005, 9013, 9020, "ARKZ"


def write_market(folder, seed=12):
    rng, lines, fund, reports = random.Random(seed), [], [], []
    prices, books = dict(PRICES), {holder: {} for holder in [*MANAGERS, RESTATED, FUND]}
    for n, quarter in enumerate(QUARTERS):
        prices = {key: round(price * (1 + 0.03 * (-1) ** n), 2) for key, price in prices.items()}
        prices[DOGWOOD] /= 4 if n == 3 else 1
        ended = {NEW_ELM if n < 2 else OLD_ELM, *([FIR] if n >= 4 else []), *([KAPOK] if n == 5 else [])}
        for holder, book in books.items():
            _trade(rng, book, [key for key in CUSIPS if key not in ended], n)
            if holder == FUND:
                for day in (quarter - timedelta(days=40), quarter):
                    fund += [
                        f"{day:%m/%d/%Y},{FUND},{_name(key)},,{key},{shares},{shares * prices[key]:.2f},1%"
                        for key, shares in book.items()
                        if key != BOND and (day == quarter or key != ALDER)
                    ]
            elif holder == RESTATED:
                rows = {key: (shares, prices[key]) for key, shares in book.items() if key != BOND}
                names = {key: _name(key) for key in rows}
                reports.append(Report(holder, quarter, rows, names=names))
                if n == 3:
                    reports.append(Report(holder, quarter, dict([*rows.items()][:2]), "RESTATEMENT", 70, names=names))
            elif n not in NO_BOOK.get(holder, ()):
                lines += [f"{holder},Manager {holder},{quarter},{row}" for row in _rows(rng, holder, book, prices, n)]
    issuers = {name: 7000 + NAMES.index(name) for name in SECTORS}
    reference = [
        f"{key},{name[:3].upper()}{'ABCDEFGHIJKLMNO'[n]},{issuers[name]},{SECTORS[name]}"
        for n, (key, name) in enumerate(zip(CUSIPS, NAMES, strict=True))
        if name in SECTORS
    ]
    stated = [
        f"{STATED_ONLY},9001,{ALDER},700,,{QUARTERS[2]},",
        f"9003,{STATED_ONLY},{DOGWOOD},300,,{QUARTERS[4]},0.9",
        f"{STATED_ONLY},9004,{DOGWOOD},100,,{QUARTERS[2]},0.9",
        f"{STATED_ONLY},9004,{HAZEL},900,,{QUARTERS[3]},0.4",
        f"{STATED_ONLY},9004,{IVY},,500,{QUARTERS[3]},0.8",
        f"9004,{STATED_ONLY},{ALDER},200,,{QUARTERS[2]},0.8",
    ]
    tables = {
        "books": ["holder_cik,holder,date,cusip,name,shares,value,put_call,sh_prn", *lines],
        "fund": ["date,fund,company,ticker,cusip,shares,market value ($),weight (%)", *fund, "End of holdings"],
        "reference": ["cusip,ticker,cik,sector,industry", *reference],
        "splits": ["cusip,date,ratio", f"{DOGWOOD},{QUARTERS[3] - timedelta(days=20)},4"],
        "actions": ["cusip,date,action,ratio,successor", f"{KAPOK},{QUARTERS[5] - timedelta(days=20)},delisting,,"],
        "stated": ["seller_id,buyer_id,cusip,equity_shares,options_shares,period_end,confidence", *stated],
        "edges": ["source,target,relation,date", f"Ada,Bo,holds,{QUARTERS[3]}", f"Ada,Bo,sold,{QUARTERS[3]}"],
    }
    paths = [write_lines(folder / f"{name}.csv", *rows) for name, rows in tables.items()]
    return [*paths, write_reports(folder / "reports.zip", *reports)]


def _name(cusip):
    return f"{NAMES[CUSIPS.index(cusip)].upper()} INC"


def _trade(rng, book, listed, n):
    if n == 2 and OLD_ELM in book:
        book[NEW_ELM] = book.pop(OLD_ELM) // 2
    if n == 3 and DOGWOOD in book:
        book[DOGWOOD] *= 4
    if n == 4 and FIR in book:
        book[GINKGO] = book.get(GINKGO, 0) + book.pop(FIR) // 2
    if n == 5:
        book.pop(KAPOK, None)
    for key in listed:
        draw = rng.random()
        if (n, key) in ((2, NEW_ELM), (4, GINKGO)) and draw > 0.1:
            continue
        if key not in book:
            book |= {key: rng.randrange(2, 90) * 100} if draw < (0.25 if n else 0.7) else {}
        elif draw < 0.12:
            del book[key]
        elif draw < 0.65:
            book[key] = max(100, book[key] + rng.randrange(-12, 15) * 100)


def _rows(rng, holder, book, prices, n):
    def row(key, shares, value, kind=",SH"):
        return f"{key},{_name(key)},{shares},{'' if holder == UNPRICED else round(value, 2)},{kind}"

    for key, shares in book.items():
        miscounted = key == ALDER and (holder + n) % 7 == 0
        yield row(key, shares * (100 if miscounted else 1), shares * prices[key], ",PRN" if key == BOND else ",SH")
    for key in (ALDER, BIRCH_C, DOGWOOD):
        for side in ("put", "call"):
            if rng.random() < 0.2:
                yield row(key, shares := rng.randrange(1, 9) * 100, shares * prices[key], f"{side},SH")


_GROUPS = [
    "holder security", "holder stock", "stock holder", "holder", "holder", "security", "stock", "sector", "industry",
    "", "quarter", "holder quarter", "stock quarter", "holder sector", "holder security quarter", "sector quarter",
]  # fmt: skip
_THRESHOLDS = {
    "shares": [0, 0, 1000, 4000, -300],
    "usd": [0, 0, 20_000, 200_000, 2e6, -10_000],
    "fraction": [0, 0.05, 0.25, -0.2, -1],
    "count": [0, 1, 3],
    "number": [0, 1, 2, 0.3],
    "flag": [0],
    "quarter": QUARTERS,
}
# The action in words has no order and no second source. A test of its own reads it.
_MEASURES = [name for name in MEASURES if name != "action"]
_USUAL = ["held", "sold", "bought", "new", "exited", "traded", "weight", "value_usd", "change"]


def random_screen(rng, world, leading=None):
    while True:
        try:
            return Screen.model_validate(_fields(rng, world, rng.choice(_GROUPS), leading, depth=0))
        except ValidationError:
            continue


def _fields(rng, world, groups, leading, depth):
    # A screen of one family of measures is read by a path of its own.
    family = MEASURES[leading].family if leading else rng.choice(["stake", "trade"])
    narrow = [name for name in _MEASURES if MEASURES[name].family == family] if rng.random() < 0.4 else []
    narrow += (
        ["new", "exited", "added", "trimmed", "sold", "bought", "traded"] * 4 * (family == "trade" and bool(narrow))
    )

    def some(choose, *counts):
        return [choose() for _ in range(rng.choice(counts))]

    def measure():
        return rng.choice(_USUAL if rng.random() < 0.4 and not narrow else narrow or _MEASURES)

    def condition():
        unit = MEASURES[name := measure()].unit
        op = rng.choice([">", ">", ">", "="] if unit == "flag" else [">", ">", ">=", "<", "<=", "=", "!="])
        return {"measure": name, "op": op, "value": rng.choice(_THRESHOLDS[unit])}

    def members(names, *groupings):
        def inner():
            return _fields(rng, world, rng.choice(groupings), None, depth + 1)

        def name():
            return rng.choice(names)

        nested = [0] if depth > 1 else [0] * (9 + 6 * depth) + [1]
        return {
            "any_of": some(name, 0, 0, 0, 1, 3) + some(inner, *nested),
            "all_of": some(inner, *nested),
            "none_of": some(name, 0, 0, 0, 0, 1) + some(inner, *nested),
        }

    def sector():
        return rng.choice(rng.choice(list(SECTORS.values())).split(","))

    first, last = sorted(rng.sample(QUARTERS, 2))
    dates = [{"period": last}] * 3 + [{"period_start": first, "period_end": last}] * 2
    dates += [{"period": last, "compare_with": first}, {"period_end": last}, {"period": first}]
    issuers = sorted({f"issuer:{cik}" for key in world.securities if (cik := world.nodes[key].get("issuerCik"))})
    limit = rng.choice([None, None, None, 1, 3])
    return {
        **({} if depth and "quarter" not in groups and rng.random() < 0.5 else rng.choice(dates)),
        "holders": members(world.holders, "holder", "holder", "holder security", "holder quarter"),
        "securities": members(world.securities + issuers, "security", "stock", "holder stock"),
        "sectors": some(sector, *[0] * 10, 1, 2),
        "not_sectors": some(sector, *[0] * 10, 1),
        "where": some(lambda: some(condition, 1, 1, 1, 2), 0, 0, 1, 1, 1 if depth else 2),
        "having": some(lambda: some(condition, 1, 1, 2), 0, 0, 0, 0, 1),
        "group_by": groups.split(),
        "measures": [leading] * bool(leading) + some(measure, *([0, 1] if depth else [0, 1, 3, 5])),
        "order_by": rng.choice([None, None, measure(), "quarter" if "quarter" in groups else None]),
        "ascending": rng.random() < 0.3,
        "limit": limit,
        "limit_per": rng.choice([None, *groups.split()]) if limit else None,
        "totals": rng.random() < 0.5,
    }
