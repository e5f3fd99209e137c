"""Write the made-up sample that `tidegraph demo` builds: `uv run python -m scripts.make_sample`.

Twenty-four managers file for 2023Q4, 2024Q1 and 2024Q2. What there is to find, all in 2024Q2:

- Halcyon Devices recalls a phone. The growth managers sell it and buy Corvid Semiconductor; the value managers buy it.
- Lumen Cloud splits four for one, which is no trade.
- Four managers of different styles open the same nine small positions: the only coordination.
- Everyone but the index funds opens eight tiny positions at random, which is what the four stand out against.
- Two index funds buy everything, because money came in.
- Tern Street leaves the growth community for the health one.
- Old Quarry discloses its Halcyon stake late, in an amendment, and Wren Hollow files nothing.
"""

import argparse
import random
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from scripts.sec_format import Cover, data_set, made_up_cusip
from tidegraph import sample

SEED = 86
PERIODS = (date(2023, 12, 31), date(2024, 3, 31), date(2024, 6, 30))
_PLACES = """Ashcombe Brindlewick Caddowmere Dunmarrow Elsworthy Fenwillow Gorsehaven Hythewick Inglemoor Jessamere
Kelderby Lornbrook Mossgarth Netherwyn Ottermere"""
# By style and sector: ticker and name.
STOCKS = {
    ("growth", "Information Technology"): "HLCY Halcyon Devices, CRVD Corvid Semiconductor, LUMC Lumen Cloud, "
    "QNTL Quintal Software, VRDN Veridane Networks, OBLK Obelisk Data, PXWR Pixelwright, ZNTR Zentara Robotics",
    ("growth", "Communication Services"): "STRL Streamlark, FBLM Fablemoor Games, ECHW Echowell Media",
    ("value", "Financials"): "GRBK Graniteford Bancorp, HBRM Harbormere Insurance, TLLY Tallyhouse Payments, "
    "PRRT Prairiegate Trust",
    ("value", "Energy"): "DRKW Derrickwood Oil, BSLT Basalt Ridge Pipelines, FLNT Flintmarsh Gas",
    ("value", "Consumer Staples"): "OATF Oatfield Foods, BRMB Bramblecot Beverages, SPWK Soapwick Brands",
    ("health", "Health Care"): "HLXA Helixara Therapeutics, MRDL Meridell Pharma, SUTR Suturex Medical, "
    "GNMQ Genomique Labs, CLDR Calderwell Health, VXNE Vaxenne Biologics, ORTM Orthomere, NRVA Nervana Bay Sciences",
    ("small", "Materials"): "CBLT Cobalt Hollow Mining, LTHR Litharge Resources, TNGS Tungsten Fork Metals, "
    "GRPH Graphite Lake Minerals, NCKL Nickelby Smelting",
    ("small", "Industrials"): "ANDE Anodyne Cellworks, CTHD Cathode Valley Tooling, VLTM Voltmere Recycling, "
    "SPRX Separex Films",
    ("minor", "Utilities"): ", ".join(
        f"{place[:3].upper()}{trade[0]}U {place} {trade}"
        for place in _PLACES.split()
        for trade in ("Waterworks", "Hydro", "Turbines", "Geothermal", "Lighting", "Reservoirs", "Pylons", "Aqueducts")
    ),
}
MANAGERS = {
    "growth": "Larkspur Growth Partners, Kestrel Point Capital, Bluewhistle Advisors, Highmeadow Ventures, "
    "Silverlode Management, Foxglove Lane Capital, Tern Street Partners, Wren Hollow Advisors",
    "value": "Old Quarry Investors, Ironbark Value Fund, Millrace Holdings, Stonecrop Asset Management, "
    "Tallow Creek Capital, Barleycorn Trust, Drystone Partners, Heron Marsh Investors",
    "health": "Asclepia Capital, Willowbark Life Sciences Fund, Marrowgate Partners, Tansy Field Advisors, "
    "Yarrow Bay Management, Comfrey Hill Capital",
    "index": "Evenkeel Index Funds, Broadacre Passive Trust",
}
RING = ("Bluewhistle Advisors", "Millrace Holdings", "Drystone Partners", "Tansy Field Advisors")
DOCUMENTS = {
    "halcyon-recall.md": """# Halcyon Devices recalls the Halo 5

On 9 April 2024 Halcyon Devices recalled 2.1 million Halo 5 phones because their batteries could overheat while
charging. Halcyon Devices traced the fault to a separator that Kilnworth Battery had made too thin.

Chief executive Imogen Tarrow said that the recall would cost Halcyon Devices about $640 million, and withdrew the
forecast for the year. Imogen Tarrow has ended the contract with Kilnworth Battery. Anodyne Cellworks and Separex Films
are bidding to replace Kilnworth Battery.
""",
    "corvid-contract.md": """# Corvid Semiconductor wins the Lumen Cloud contract

On 2 May 2024 Corvid Semiconductor said that Lumen Cloud would use its Rook processor in every new data centre. Lumen
Cloud had bought such processors from Halcyon Devices since 2019.

Corvid Semiconductor's founder, Anselm Okoro, expects the Rook processor to double revenue within two years. Petra
Lindqvist, who runs purchasing at Lumen Cloud, said that Anselm Okoro had offered a third less power for the same work.
Lumen Cloud also announced a four-for-one stock split.
""",
    "old-quarry-letter.md": """# Old Quarry Investors: letter to partners, August 2024

Old Quarry Investors bought Halcyon Devices after the Halo 5 recall. Our founder, Bartholomew Finch, thinks that the
price assumes that customers will never return, while Halcyon Devices has no debt and its service income still grows.

Bartholomew Finch met Imogen Tarrow in June. Old Quarry Investors asked for confidential treatment while it was buying,
and has now amended its filing. Graniteford Bancorp and Oatfield Foods remain core holdings of Old Quarry Investors.
""",
}

Book = dict[str, int]
_STOCKS = [(*group, *entry.split(" ", 1)) for group, listed in STOCKS.items() for entry in listed.split(", ")]
STYLE = {ticker: style for style, _, ticker, _ in _STOCKS}
NAME = {ticker: f"{name} Inc" for _, _, ticker, name in _STOCKS}
MAJOR = [ticker for ticker, style in STYLE.items() if style != "minor"]
CUSIP = {ticker: made_up_cusip(90_001 + number) for number, ticker in enumerate(STYLE)}


def first_book(rng: random.Random, style: str, prices: dict[str, float]) -> Book:
    scale, book = rng.uniform(20e6, 120e6), {}
    for ticker, kind in STYLE.items():
        if kind in ("small", "minor"):
            continue
        if style in (kind, "index") and (style == "index" or ticker in ("HLCY", "LUMC") or rng.random() < 0.8):
            book[ticker] = int(scale * rng.uniform(0.5, 2) / prices[ticker])
        elif rng.random() < 0.08:
            book[ticker] = int(scale * rng.uniform(0.1, 0.3) / prices[ticker])
    return book


def next_book(rng: random.Random, style: str, book: Book) -> Book:
    if style == "index":
        inflow = rng.uniform(1.03, 1.08)
        return {ticker: int(shares * inflow) for ticker, shares in book.items()}
    return {
        ticker: int(shares * (rng.uniform(0.85, 1.15) if rng.random() < 0.3 else 1)) for ticker, shares in book.items()
    }


def tell_story(rng: random.Random, name: str, style: str, book: Book, prices: dict[str, float]) -> Book:
    book = first_book(rng, "health", prices) if name == "Tern Street Partners" else dict(book)
    if "LUMC" in book:
        book["LUMC"] *= 4
    if style == "growth" and name != "Tern Street Partners":
        sold = book["HLCY"] if name == "Larkspur Growth Partners" else int(book["HLCY"] * rng.uniform(0.4, 0.9))
        book["HLCY"] -= sold
        book["CRVD"] = book.get("CRVD", 0) + int(sold * prices["HLCY"] / prices["CRVD"])
    elif style == "value" and (name == "Old Quarry Investors" or rng.random() < 0.5):
        book["HLCY"] = book.get("HLCY", 0) + int(rng.uniform(20e6, 60e6) / prices["HLCY"])
    if name in RING:
        book |= {ticker: int(rng.uniform(1e6, 2e6) / prices[ticker]) for ticker in STYLE if STYLE[ticker] == "small"}
    return {ticker: shares for ticker, shares in book.items() if shares}


def filings(rng: random.Random) -> list[tuple[Cover, Book, dict[str, float]]]:
    styles = {name: style for style, listed in MANAGERS.items() for name in listed.split(", ")}
    prices = {t: round(rng.uniform(8, 30) if STYLE[t] == "small" else rng.uniform(40, 240), 2) for t in MAJOR}
    dabbling = random.Random(SEED)
    minor = {ticker: round(dabbling.uniform(5, 25), 2) for ticker in STYLE if ticker not in MAJOR}
    books = {name: first_book(rng, style, prices) for name, style in styles.items()}
    books["Larkspur Growth Partners"]["HLCY"] *= 6
    filed = []
    for period in PERIODS:
        if period != PERIODS[0]:
            moves = {"HLCY": 0.71, "CRVD": 1.28, "LUMC": 1.04 / 4} if period == PERIODS[-1] else {}
            prices = {t: round(price * moves.get(t, rng.uniform(0.94, 1.1)), 2) for t, price in prices.items()}
            books = {name: next_book(rng, styles[name], book) for name, book in books.items()}
        for number, (name, book) in enumerate(books.items()):
            cik, day = 9_900_001 + number, period + timedelta(days=45 - number % 9)
            if period == PERIODS[-1]:
                book = tell_story(rng, name, styles[name], book, prices)
                if styles[name] != "index":
                    book |= {t: int(dabbling.uniform(1e5, 3e5) / minor[t]) for t in dabbling.sample(list(minor), 8)}
                if name == "Wren Hollow Advisors":
                    continue
                if name == "Old Quarry Investors":
                    late = Cover(cik, name, period, date(2024, 8, 28), "NEW HOLDINGS")
                    filed.append((late, {"HLCY": book.pop("HLCY")}, prices))
            filed.append((Cover(cik, name, period, day), book, prices | minor))
    return filed


def sample_files() -> dict[str, str]:
    """Return each file's text under its path inside the sample's folder."""
    filed = filings(random.Random(SEED))
    rows = pl.DataFrame(
        [
            (cover.accession, NAME[ticker].upper(), CUSIP[ticker], round(shares * prices[ticker]), shares)
            for cover, book, prices in filed
            for ticker, shares in sorted(book.items())
        ],
        schema=["ACCESSION_NUMBER", "NAMEOFISSUER", "CUSIP", "VALUE", "SSHPRNAMT"],
        orient="row",
    )
    tables = data_set([cover for cover, _, _ in filed], rows)
    reference = ["cusip,ticker,cik,name,sector,note"] + [
        f"{CUSIP[ticker]},{ticker},{9_910_001 + number},{NAME[ticker]},{sector},made up"
        for number, (_, sector, ticker, _) in enumerate(_STOCKS)
    ]
    notice = "\nThis document is made up, as is every company and person in it.\n"
    return {
        **{f"{sample.FILINGS.name}/{name}": table.write_csv(separator="\t") for name, table in tables.items()},
        sample.REFERENCE.name: "\n".join(reference) + "\n",
        **{f"{sample.DOCUMENTS.name}/{name}": text + notice for name, text in DOCUMENTS.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=sample.FOLDER)
    folder = parser.parse_args().folder
    for name, text in sample_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
