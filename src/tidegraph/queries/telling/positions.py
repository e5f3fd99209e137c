"""Sentences about one holder's book, or its position in one security."""

import operator
from datetime import date

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.screening.scopes import Unknowable
from tidegraph.queries.telling.describing import noun
from tidegraph.queries.telling.lead import Lead, Said
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.query_data import ScreenRow
from tidegraph.schema.screens import Condition
from tidegraph.wording import counted, dollars, listed, percent

_OPERATORS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
}


def of_a_book(lead: Lead, row: ScreenRow) -> str:
    described = lead.described
    if row["book_value_before_usd"] and row["book_value_usd"] is not None:
        earlier = quarter_label(lead.table.resolved.scope.before)
        course = (
            f"{dollars(row['book_value_before_usd'])} in {earlier} to {dollars(row['book_value_usd'])} in "
            f"{quarter_label(described.last)}"
        )
        return (
            f"The book of {row['holder']} went from {course}, a change of "
            f"{percent(row['book_value_usd'] / row['book_value_before_usd'] - 1, signed=True)}"
        )
    if lead.part.screen.sectors and (sentence := _of_a_sector(lead, row)):
        return sentence
    if row["book_positions_before"] is not None:
        course = f"{row['book_positions_before']} at the end of {quarter_label(lead.table.resolved.scope.before)}"
        return (
            f"{row['holder']} had {lead.words.figure(row, 'book_positions')} at the end of "
            f"{quarter_label(described.last)}, against {course}"
        )
    figures = [
        lead.words.figure(row, name)
        if MEASURES[name].unit in ("count", "flag")
        else f"a {noun(name)} of {cell(name, row[name], short=False)}"
        for name in lead.words.shown
    ]
    if any(row[name] is None for name in lead.words.measures if "_before" in name):
        before = quarter_label(lead.table.resolved.scope.before)
        raise Unknowable(f"The change is unknown: {row['holder']} has no book for {before}.")
    if row[lead.words.measures[0]] is None:
        raise Unknowable(f"The {noun(lead.words.measures[0])} of {row['holder']} {described.when} is unknown.")
    within = f" in {' or '.join(lead.part.screen.sectors)}" * bool(lead.part.screen.sectors)
    return f"{row['holder'] or 'all managers together'} had {listed(figures)}{within} {described.when}"


def _of_a_sector(lead: Lead, row: ScreenRow) -> str | None:
    described, who, sector = lead.described, row["holder"] or "managers", " or ".join(lead.part.screen.sectors)
    traded = (
        f"{'bought' if row['net_usd'] > 0 else 'sold'} a net {dollars(abs(row['net_usd']))}" if row["net_usd"] else ""
    )
    if row["weight_before"] is not None and row["weight"] is not None:
        course = f"{percent(row['weight_before'])} of the book to {percent(row['weight'])} {described.when}"
        worth = f", and from {dollars(row['value_before_usd'])} to {dollars(row['value_usd'])}" * bool(row["value_usd"])
        return f"For {who}, {sector} went from {course}{worth}" + f"; it {traded}" * bool(traded)
    if described.deed == "held" and row["value_usd"] and row["held"]:
        count = counted(int(row["held"]), "stock" if row["holder"] else "position")
        size = f"{percent(row['weight'])} of the book, in {count}"
        return f"{who} held {dollars(row['value_usd'])} in {sector} {described.when}: {size}"
    return f"{who} {traded} in {sector} {described.when}" if traded else None


def is_met(lead: Lead, row: ScreenRow) -> bool | None:
    """Is the question's yes true of this row? None if that is unknown."""

    def test(one: Condition) -> bool | None:
        if (value := row[one.measure]) is None:
            return False if one.measure in ("rank", "relative_change") and row["shares"] is not None else None
        return bool(_OPERATORS[one.op](value, quarter_label(one.value) if isinstance(one.value, date) else one.value))

    each = [
        True if True in (own := list(map(test, either))) else None if None in own else False
        for either in lead.part.whether
    ]
    return False if False in each else None if None in each else True


def of_a_position(lead: Lead) -> list[Said]:
    described, rows, asks = lead.described, lead.rows, lead.part.form == "whether"
    history = MEASURES[described.measure].family == "history"
    if not rows:
        never = f"in any book {described.when}" if history else f"at the end of {quarter_label(described.last)}"
        trade = f", and did not trade it {described.when}" * (MEASURES[described.measure].family == "trade")
        return [(f"{'No: ' * asks}{described.who()} reported no position in {described.what()} {never}{trade}", [])]
    met = [is_met(lead, row) for row in rows]
    if True not in met and None in met:
        raise Unknowable(f"That is unknown for {described.who()} in {described.what()} {described.when}.")
    unsure = MEASURES[described.measure].family == "trade" and any(map(lead.words.first_reported, rows))
    verdict = ("Yes: " if True in met else "Not that the filings show: " if unsure else "No: ") * asks
    sentences = [_of_its_history(lead, row) if history else lead.words.sentence(row) for row in rows]
    return [(verdict * (not n) + text, [row]) for n, (text, row) in enumerate(zip(sentences, rows, strict=True))]


def _of_its_history(lead: Lead, row: ScreenRow) -> str:
    measure, who, what = lead.described.measure, row["holder"], lead.words.security(row)

    def since(quarter: str) -> str:
        return quarter + (
            ", its first book here, so it may have held it before" if quarter == row["first_book"] else ""
        )

    now = f"{cell('shares', row['shares'])} shares at the end of {quarter_label(lead.described.last)}"
    now = (
        f"; it held {now}" if row["shares"] else f"; it last held it in {row['last_held']}" if row["last_held"] else ""
    )
    if measure == "held_streak" and row[measure]:
        return (
            f"{who} has held {what} for {counted(int(row[measure]), 'quarter')} in a row, since "
            f"{since(row['held_since'])}{now}"
        )
    if measure == "held_streak" and row["quarters_held"]:
        span = f"{counted(int(row['quarters_held']), 'quarter')}, from {since(row['first_held'])} to {row['last_held']}"
        return f"{who} no longer holds {what}: it held it in {span}"
    if measure == "last_held" and row[measure]:
        return f"{who} last reported {what} in {row['last_held']}"
    if measure in ("first_held", "peak_value_usd", "held_streak") and row["first_held"]:
        return f"{who} first reported {what} in {since(row['first_held'])}{now}"
    if way := next((way for way in ("buying", "selling", "bought", "sold") if way in measure), None):
        did = "bought" if way.startswith("b") else "sold"
        run, longest, times = (
            row[name]
            for name in (
                f"{'buying' if did == 'bought' else 'selling'}_streak",
                f"longest_{'buying' if did == 'bought' else 'selling'}_streak",
                f"quarters_{did}",
            )
        )
        facts = {
            "streak": (
                f"{who} has {did} {what} for {counted(int(run or 0), 'quarter')} in a row up to "
                f"{quarter_label(lead.described.last)}"
            )
            if run is not None
            else "",
            "longest": f"its longest run of them was {counted(int(longest or 0), 'quarter')}",
            "quarters": f"{who} {did} {what} in {counted(int(times or 0), 'quarter')} {lead.described.when}",
        }
        opening = facts["quarters"] if measure.startswith(("quarters", "longest")) else facts["streak"]
        return f"{opening}; {facts['longest']}{now}"
    figures = [f"{noun(name)} {cell(name, row[name])}" for name in lead.words.shown]
    return f"{who} in {what}, {lead.described.when}: {', '.join(figures)}"
