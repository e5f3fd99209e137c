"""The sentences that answer one part of a question: the name, the number, or yes or no."""

from tidegraph.queries.set_apart import leaving_aside
from tidegraph.queries.telling.describing import ACTIONS
from tidegraph.queries.telling.lead import NAMED, NAMED_IF_ASKED, Lead, Said, total_of
from tidegraph.queries.telling.lists import both_sides, how_many, how_much, led_by, of_actions, without_a_row
from tidegraph.queries.telling.positions import of_a_book, of_a_position
from tidegraph.queries.telling.quarters import of_quarters
from tidegraph.queries.telling.rankings import both_ends, first_of_each, of_a_ranking
from tidegraph.queries.telling.stocks import of_a_stock
from tidegraph.wording import dollars

_STOCKS_TOLD = 8


def sentences_of(lead: Lead) -> list[Said]:
    part = lead.part
    if part.about in ("quarter", "position") and "quarter" in part.screen.group_by:
        return of_quarters(lead)
    if part.about == "position":
        return of_a_position(lead)
    if part.about == "book" and lead.rows:
        return [(of_a_book(lead, row), [row]) for row in lead.rows]
    if lead.described.deed in ACTIONS:
        return of_actions(lead)
    if not lead.rows and lead.table.resolved.scope.holders == () and part.about == "stock":
        return [(f"There are no managers{lead.described.drawn('holder')}", [])]
    if not lead.rows:
        return [(f"{leaving_aside(lead.apart) or 'No: ' * (part.form == 'whether')}{how_many(lead)}", [])]
    if part.shown == "aside":
        return [(f"Besides, {how_many(lead)}{led_by(lead)}", lead.rows[:NAMED])]
    if (
        part.screen.holders.names
        and part.screen.securities.names
        and part.form == "list"
        and len(lead.rows) <= NAMED_IF_ASKED
        and lead.words.of_positions
    ):
        return [*((lead.words.sentence(row), [row]) for row in lead.rows), *without_a_row(lead)]
    if part.screen.limit_per:
        return first_of_each(lead)
    if (
        part.about == "stock"
        and part.screen.securities.names
        and "holder" not in part.screen.group_by
        and not part.screen.holders.names
        and part.form != "rank"
    ):
        return [(of_a_stock(lead, row), [row]) for row in lead.rows[:_STOCKS_TOLD]] + without_a_row(lead)
    if (
        part.about == "sector"
        and lead.described.deed == "traded"
        and lead.described.measure == "net_usd"
        and part.form != "rank"
    ):
        return both_ends(lead)
    if part.form == "rank" or part.about == "sector":
        of_names = part.screen.holders.names if part.about == "stock" else part.screen.securities.names
        with_count = part.shown != "sentence" and part.about != "sector" and of_names and len(lead.rows) > 2
        return [*of_a_ranking(lead), *without_a_row(lead), *([(f"In all, {how_many(lead)}", [])] if with_count else [])]
    counted_first = [(f"{'Yes: ' * (part.form == 'whether')}{how_many(lead)}{led_by(lead)}", lead.rows[:NAMED])]
    if part.form == "total" and lead.described.deed == "traded" and (net := total_of(lead, "net_usd")):
        side = f"{'bought' if net > 0 else 'sold'} a net {dollars(abs(net))}"
        return [
            (f"{lead.described.subject()} {side} of {lead.described.object()} {lead.described.when}", []),
            *both_sides(lead),
            *counted_first,
        ]
    return [*([] if part.form != "total" else how_much(lead)), *counted_first, *both_sides(lead), *without_a_row(lead)]
