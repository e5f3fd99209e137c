"""A sentence about one named stock, summed over its holders."""

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.telling.describing import noun
from tidegraph.queries.telling.lead import Lead
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.query_data import ScreenRow
from tidegraph.wording import counted, dollars, listed


def of_a_stock(lead: Lead, row: ScreenRow) -> str:
    described, name, measure = lead.described, lead.words.security(row), lead.described.measure
    among = f", among {described.subject()}" * (described.subject() != "managers") + described.conditions
    if row["holders_before"] is not None and row["holders"] is not None:
        before, now = quarter_label(lead.table.resolved.scope.before), quarter_label(described.last)
        return (
            f"{name} had {counted(int(row['holders_before']), 'holder')} at the end of {before} and {row['holders']} "
            f"at the end of {now}{among}"
        )
    if measure.startswith("average"):
        return (
            f"The {noun(measure)} of {name} was {cell(measure, row[measure], short=False)} {described.when}, over "
            f"{lead.words.figure(row, 'holders')}{among}"
        )
    figures = [lead.words.figure(row, one) for one in lead.words.shown if one in ("holders", "buyers", "sellers")]
    if row["net_usd"]:
        figures.append(f"net {'buying' if row['net_usd'] > 0 else 'selling'} of {dollars(abs(row['net_usd']))}")
    elif row["value_usd"] and row["shares"]:
        figures.append(f"{cell('shares', row['shares'])} shares held, worth {dollars(row['value_usd'])},")
    if (
        measure not in ("holders", "buyers", "sellers", "value_usd", "shares", "net_usd", "traded", "traded_usd")
        or not figures
    ):
        return f"{lead.words.sentence(row)} {described.when}{among}"
    return f"{name} had {listed(figures)} {described.when}{among}"
