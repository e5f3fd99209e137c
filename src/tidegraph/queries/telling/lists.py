"""Sentences about a list of rows: how many, how much, which lead it, and which that were named have no row."""

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.telling.describing import ACTIONS, noun
from tidegraph.queries.telling.lead import NAMED, NAMED_IF_ASKED, Lead, Said, summed_weight, total_of, with_figure
from tidegraph.schema.measures import MEASURES
from tidegraph.wording import counted, dollars, listed, percent


def how_many(lead: Lead) -> str:
    described, of_holders = lead.described, lead.part.about == "holder"
    total = total_of(lead, "holder_count" if of_holders else "security_count")
    count = int(len(lead.rows) if total is None else total)
    rest = described.rest("holder" if of_holders else "security")
    if not lead.part.screen.holders.any_of and described.measure.startswith(
        ("book_", "concentration", "turnover", "top")
    ):
        return f"{counted(count, 'manager has', 'managers have') if count else 'no manager has'} a book {rest}"
    if of_holders:
        named = lead.part.screen.holders.names
        who = (
            f"{count or 'none'} of the {len(named)} managers"
            if len(named) > 1
            else counted(count, "manager")
            if count
            else "no manager"
        )
        return f"{who} {described.verb()} {described.object()} {rest}"
    whole_book = not lead.part.screen.where and not lead.part.screen.securities and not lead.part.screen.sectors
    unit = "position" if whole_book and lead.words.of_positions else "stock"
    amount = counted(count, unit) if count else f"no {unit}s"
    what = (
        f"{count or 'none'} of {described.what().replace(' or ', ' and ')}"
        if lead.part.screen.securities.names
        else described.what(amount)
    )
    worth = (total_of(lead, "value_usd") or 0) + (total_of(lead, "options_usd") or 0)
    sized = (
        f" worth {dollars(worth)}"
        if worth
        and described.deed == "held"
        and len(lead.part.screen.holders.names) == 1
        and not lead.part.screen.compare_with
        else ""
    )
    if (
        lead.rows
        and (options := total_of(lead, described.measure))
        and (book := lead.rows[0]["book_value_usd"])
        and described.measure in ("puts_usd", "calls_usd", "options_usd")
    ):
        sized = f" worth {dollars(options)}, or {percent(options / book)} of its book,"
    elif lead.rows and described.deed in ("puts", "calls") and (options := total_of(lead, f"{described.deed}_usd")):
        sized = f" ({dollars(options)} under them)"
    if described.who().startswith(("both ", "all of ")):
        who, what = described.who().removeprefix("both ").removeprefix("all of "), f"{what} in common"
        return f"{who} {described.verb()} {what} {rest}"
    return f"{described.subject()} {described.verb()} {what}{sized} {rest}"


def led_by(lead: Lead) -> str:
    if (lead.part.shown == "sentence" and len(lead.rows) > NAMED) or not lead.words.keys:
        return ""
    if len(lead.words.keys) > 1 and "quarter" not in lead.words.keys and lead.part.screen.inner:
        group = "holder" if lead.part.about == "holder" else "security"
        names = list(dict.fromkeys(lead.words.key(row, group) for row in lead.rows))
        return f": {listed(names, 2 * NAMED_IF_ASKED)}"
    named = listed([with_figure(lead, row) for row in lead.rows[:NAMED]])
    return f": {named}" if len(lead.rows) <= NAMED else f", led by {named}"


def how_much(lead: Lead) -> list[Said]:
    described = lead.described
    measure = next(
        (name for name in lead.words.measures if MEASURES[name].unit == "usd" and total_of(lead, name) is not None),
        None,
    )
    if measure is None:
        return []
    shares = total_of(lead, "change" if MEASURES[measure].family == "trade" else "shares")
    figures = [cell(measure, total_of(lead, measure), short=False)]
    figures += [f"{cell('shares', abs(shares))} shares{' net' * (described.deed == 'traded')}"] if shares else []
    figures += (
        [f"{percent(weight)} of the book"]
        if (weight := summed_weight(lead, lead.rows)) and not lead.table.has_more
        else []
    )
    return [(f"In {noun(measure)}, the total is {', or '.join(figures)} {described.when}", lead.rows[:NAMED])]


def both_sides(lead: Lead) -> list[Said]:
    """Say how the trades divide."""
    bought, sold, new, exited = (int(total_of(lead, name) or 0) for name in ("bought", "sold", "new", "exited"))
    if lead.described.deed not in ("bought", "sold", "traded") or len(lead.rows) < 2:
        return []
    if not lead.words.of_positions:
        sums = [total_of(lead, name) for name in ("bought_usd", "sold_usd", "net_usd")]
        if lead.described.deed != "traded" or not sums[2] or None in sums:
            return []
        return [
            (
                f"They bought {dollars(sums[0])} and sold {dollars(sums[1])}, so net "
                f"{'buying' if sums[2] > 0 else 'selling'} was {dollars(abs(sums[2]))}",
                [],
            )
        ]
    sides = [
        f"{counted(count, one)} came to {dollars(total_of(lead, name))}"
        + (f" ({counted(whole, kind)})" if whole else "")
        for count, one, name, whole, kind in (
            (bought, "purchase", "bought_usd", new, "new position"),
            (sold, "sale", "sold_usd", exited, "exit"),
        )
        if count
    ]
    net = total_of(lead, "net_usd")
    shares = total_of(lead, "change")
    in_shares = f"{cell('shares', abs(shares))} shares" if shares else ""
    if bought and sold and net:
        return [
            (
                f"{listed(sides)}, so net {'buying' if net > 0 else 'selling'} was "
                f"{dollars(abs(net))}{f', or {in_shares}' * bool(in_shares)}",
                [],
            )
        ]
    return [(f"The {sides[0]}{f', or {in_shares}' * bool(in_shares)}", [])] if sides else []


def without_a_row(lead: Lead) -> list[Said]:
    """Of a few holders or securities that were named, say which have no row."""
    screen, resolved = lead.part.screen, lead.table.resolved
    if screen.limit or lead.table.has_more or screen.holders.all_of or screen.securities.all_of:
        return []
    present = {row["holder_id"] for row in lead.rows}
    names = [
        one.node.name
        for one in resolved.filers
        if "holder" in screen.group_by and str(one.node.node_id) not in present and resolved.scope.last in one.books
    ]
    stock_of, shown = resolved.scope.lineage.stock_of, {row["security_id"] for row in lead.rows}
    if {"security", "stock"} & set(screen.group_by) and len(resolved.securities) > 1:
        names += [
            one.node.display_name
            for one in resolved.securities
            if not shown & {str(stock_of.get(key, key)) for key in one.security_ids}
        ]
    return [(f"There is no such position for {listed(names)}", [])] if names else []


def of_actions(lead: Lead) -> list[Said]:
    described = lead.described
    kind = ACTIONS[described.deed]
    if not lead.rows:
        held = f" held by {described.who()}" * bool(lead.part.screen.holders.names)
        return [
            (
                f"{'No: ' * (lead.part.form == 'whether')}the filings show no {kind} of {described.what()}{held} "
                f"{described.when}",
                [],
            )
        ]
    named = "; ".join(
        f"{lead.words.security(row)}: {row['action']}"
        if described.deed == "corporate_action"
        else f"{lead.words.security(row)} had a {row['action']}"
        for row in lead.rows[:NAMED]
    )
    count = int(total_of(lead, "row_count") or len(lead.rows))
    opening = f"the filings show {counted(count, kind)} {described.when}{', among them' * (count > NAMED)}: " * (
        count > 1
    )
    return [(f"{'Yes: ' * (lead.part.form == 'whether')}{opening}{named}", lead.rows[:NAMED])]
