"""Right sentences over made-up tables of 200 numbers, and copies of them with one wrong figure."""

import random
from collections import Counter

from tidegraph.evidence.briefs import Numbering
from tidegraph.evidence.support import Support
from tidegraph.schema.answers import Evidence

YEARS = range(2023, 2018, -1)
LABELS = [
    f"{part} {item}"
    for part in ("Marine", "Rail", "Energy", "Retail", "Defense")
    for item in ("sales", "wages", "inventories", "receivables", "backlog", "depreciation", "leases", "borrowings")
]
UNITS = {
    "(Dollars in millions, except per share data)": 1e6,
    "Stated earlier: Amounts are in thousands unless otherwise noted.": 1e3,
}


def made_up(rng):
    caption, unit = rng.choice(list(UNITS.items()))
    lines, values = [caption, "", f"| | {' | '.join(map(str, YEARS))} |", "|---" * 6 + "|"], {}
    for label in LABELS:
        size, form = 10 ** rng.uniform(2.3, 4.9), rng.choice(["{:,}", "{:,}", "${:,}", "({:,})"])
        cells = [round(size * rng.uniform(0.7, 1.3)) for _ in YEARS]
        values[label] = {year: cell * unit for year, cell in zip(YEARS, cells, strict=True)}
        lines.append(f"| {label} | {' | '.join(map(form.format, cells))} |")
    return Support(Numbering([Evidence(type="Sources", id="t", text="\n".join(lines))])), values, unit


def right_sentences(rng, values, unit):
    """Yield a kind, a sentence with a gap, the value that belongs there, and how it is written."""

    def exact(value):
        return f"${value / unit:,.0f} {'million' if unit == 1e6 else 'thousand'}"

    def rounded(value):
        scale, name = next((it for it in [(1e9, "billion"), (1e6, "million")] if value >= it[0]), (1e3, "thousand"))
        return f"${value / scale:,.1f} {name}"

    percent, whole = "{:.1f}%".format, "{:.0f}%".format
    one, other = rng.sample(LABELS, 2)
    year = rng.choice(YEARS[:-1])
    a, before, b = values[one][year], values[one][year - 1], values[other][year]
    moved, growth, other = "rose" if a > before else "fell", abs(100 * (a / before - 1)), other.lower()
    yield "copied", f"{one} were {{}} in {year}", a, exact
    yield "rounded", f"In {year} the company reported {one.lower()} of {{}}", a, rounded
    yield "no year", f"{one} came to {{}}", a, rounded
    yield "row not named", f"The figure for {year} is {{}}", a, exact
    yield "year before", f"{one} {moved} to {rounded(a)} in {year} from {{}} a year earlier", before, rounded
    yield "difference", f"{one} {moved} by {{}} between {year - 1} and {year}", abs(a - before), rounded
    yield "growth", f"{one} {moved} {{}} in {year}", growth, percent
    yield "stated growth", f"{one} {moved} {{}}, from {exact(before)} to {exact(a)}", growth, whole
    yield "sum", f"{one} and {other} together were {{}} in {year}", a + b, rounded
    yield "share", f"{one} were {{}} of {other} in {year}", 100 * a / b, percent
    yield "ratio", f"With {one.lower()} of {exact(a)} and {other} of {exact(b)}, it is {{}}", a / b, "{:.2f}".format
    yield "mean", f"{one} averaged {{}} over the five years", sum(values[one].values()) / 5, exact
    yield "table", f"| Item | {year} |\n|---|---|\n| {one} | {{}} |\n\nSource:", a, rounded


def planted(rng, value, written):
    """Return the figure 3% to 50% off, or at times ten or a thousand times too large, and written differently."""
    while True:
        factor = rng.choice([10, 1000]) if rng.random() < 0.15 else 1 + rng.choice([-1, 1]) * rng.uniform(0.03, 0.5)
        if (wrong := written(value * factor or 1)) != written(value):
            return wrong


def test_planted_figures_are_caught_and_right_ones_pass():
    rng, missed, flagged, total = random.Random(15), Counter(), Counter(), 0
    for _ in range(10):
        support, values, unit = made_up(rng)
        for _ in range(4):
            for kind, sentence, value, written in right_sentences(rng, values, unit):
                text, wrong = f"{sentence} [Data: Sources (1)].", planted(rng, value, written)
                flagged[kind] += bool(support.check(text.format(written(value)))[1])
                missed[kind] += wrong not in [it.text for it in support.check(text.format(wrong))[1]]
                total += 1
    print(f"Of {total}: missed {missed.total()} {dict(+missed)}, flagged {flagged.total()} {dict(+flagged)}")
    assert missed.total() <= 0.05 * total, +missed
    assert flagged.total() <= 0.02 * total, +flagged
