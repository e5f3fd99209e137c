"""Sentences about the first rows of an order."""

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.telling.describing import noun
from tidegraph.queries.telling.lead import NAMED, NAMED_IF_ASKED, Lead, Said, summed_weight, weight_of, with_figure
from tidegraph.schema.query_data import ScreenRow
from tidegraph.wording import dollars, listed, percent

_GROUPS_TOLD = 8


def _within(lead: Lead, row: ScreenRow, keys: list[str]) -> str:
    return f"{' in '.join(lead.words.key(row, key) for key in keys)} ({lead.words.figure(row, lead.described.measure)})"


def first_of_each(lead: Lead) -> list[Said]:
    group = "security" if lead.part.screen.limit_per == "stock" else str(lead.part.screen.limit_per)
    others = [key for key in lead.words.keys if key != group] or lead.words.keys
    firsts = {lead.words.key(row, group): row for row in reversed(lead.rows)}
    if group != "quarter" and len(firsts) <= NAMED_IF_ASKED:
        each = {name: [row for row in lead.rows if lead.words.key(row, group) == name] for name in sorted(firsts)}
        return [
            (
                f"For {name}, the {lead.described.order}: "
                f"{listed([_within(lead, row, others) for row in own], NAMED_IF_ASKED)}",
                own[:NAMED],
            )
            for name, own in each.items()
        ]
    named = [
        f"{' in '.join(lead.words.key(row, key) for key in others)} {'in' if group == 'quarter' else 'for'} {name}"
        for name, row in sorted(firsts.items())
    ]
    return [(f"The {lead.described.order} was {listed(named, _GROUPS_TOLD)}", list(firsts.values())[:NAMED])]


def both_ends(lead: Lead) -> list[Said]:
    """Say which sectors money went into, and which it left."""
    rows = [row for row in lead.rows if (row["sector"] or row["industry"]) and row["net_usd"]] or lead.rows
    found: list[Said] = []
    for side, sign, ordered in (("bought", 1, rows), ("sold", -1, rows[::-1])):
        if own := [row for row in ordered if sign * (row["net_usd"] or 0) > 0][:NAMED]:
            named = listed([f"{lead.words.name(row)} ({dollars(abs(row['net_usd']))})" for row in own])
            found.append((f"On balance {lead.described.subject()} {side} most in {named} {lead.described.when}", own))
    return found


def of_a_ranking(lead: Lead) -> list[Said]:
    described, words, rows = lead.described, lead.words, lead.rows
    measure, limit = described.measure, lead.part.screen.limit
    if lead.part.about == "sector":
        # Securities of unknown sector are no sector. The table has them.
        rows = [row for row in rows if row["sector"] or row["industry"]] or rows
    if lead.part.about == "sector" and lead.part.form != "rank":
        return [
            (
                f"For {described.subject()}, the sectors {described.order} {described.when} are "
                f"{listed([with_figure(lead, row) for row in rows[:NAMED]])}",
                rows[:NAMED],
            )
        ]
    if limit and limit > 1 and not lead.part.nth and lead.part.shown != "sentence":
        named = listed([with_figure(lead, row) for row in rows[:limit]], NAMED_IF_ASKED)
        together: list[Said] = (
            [(f"Together they are {percent(weight)} of the book", [])] if (weight := summed_weight(lead, rows)) else []
        )
        return [(f"The {len(rows)} {described.order} are {named}", rows[:NAMED]), *together]
    place = (lead.part.nth or 1) - 1
    if place >= len(rows):
        return [(f"There is no place {place + 1}", [])]
    row = rows[place]
    tied = [one for one in rows if measure != "quarter" and one[measure] == row[measure]]
    tied.sort(key=lambda one: one["quarter"] or "")
    row = tied[0] if tied else row
    names = listed([words.name(one) for one in tied or [row]], 2 * NAMED)
    if measure == "quarter":
        return [(words.sentence(row), [row])]
    figure = (
        words.figure(row, measure) if measure == "concentration" else cell(measure, row[measure], short=False)
    ) + (f" ({weight_of(lead, row)})" if lead.part.about == "sector" and measure == "value_usd" else "")
    if lead.part.about == "quarter" and words.keys == ["quarter"]:
        of = f" in {described.what()}" * bool(lead.part.screen.securities.names)
        peak = (
            f"For {described.who()}{of}, the {noun(measure).replace('shares', 'share count')} was at its "
            f"{described.superlative} in {names}: {figure}"
        )
        return [(peak, tied[:NAMED]), *([(words.sentence(row), [row])] if words.of_positions else [])]
    opening = (
        f"{names} {'tie as' if len(tied) > 1 else 'is'} {f'number {place + 1} of ' * bool(place)}the {described.order}"
    )
    if (
        lead.part.shown == "sentence"
        and words.keys == ["security"]
        and measure.endswith("_usd")
        and not words.of_positions
    ):
        opening = f"Summed over the managers, {opening}"
    following = [with_figure(lead, one) for one in rows[place + len(tied) :][:2]] if not place else []
    after: list[Said] = (
        [(f"Next {'come' if following[1:] else 'comes'} {listed(following)}", [])]
        if following and lead.part.shown != "sentence"
        else []
    )
    if words.of_positions and len(tied) < 2:
        sentence = words.sentence(row)
        return [
            (f"{opening}: {sentence.replace(row['holder'], 'it', 1) if names == row['holder'] else sentence}", [row]),
            *after,
        ]
    return [(f"{opening} {described.when}, with {figure}{' each' * (len(tied) > 1)}", tied[:NAMED]), *after]
