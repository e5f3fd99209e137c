"""Sentences about a row for each quarter."""

from collections.abc import Sequence
from itertools import pairwise

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.screening.scopes import Unknowable
from tidegraph.queries.set_apart import leaving_aside
from tidegraph.queries.telling.describing import VERBS, noun
from tidegraph.queries.telling.lead import NAMED, Lead, Said
from tidegraph.queries.telling.positions import is_met
from tidegraph.queries.telling.rankings import of_a_ranking
from tidegraph.schema.query_data import ScreenRow
from tidegraph.wording import listed

_EACH_TOLD = 5


def of_quarters(lead: Lead) -> list[Said]:
    described, words, part = lead.described, lead.words, lead.part
    rows = lead.rows
    if part.screen.where:
        return _of_events(lead)
    if not any(row[name] for row in rows for name in words.measures):
        nothing = f"{described.who()} reported no position in {described.what()} {described.when}"
        return [(f"{'No: ' * (part.form == 'whether')}{nothing}", [])]
    if part.form == "rank":
        return of_a_ranking(lead)
    if len({(row["holder"], row["cusip"]) for row in rows}) > 1:
        groups: dict[tuple[str, str], list[ScreenRow]] = {}
        for row in rows:
            groups.setdefault((row["holder"], row["cusip"]), []).append(row)
        return [_course(lead, own, f"{own[0]['holder'] or words.security(own[0])}: ") for own in groups.values()]
    flags = [either[0].measure for either in part.whether if either[0].measure in VERBS]
    if (
        not flags
        or (flags[0] in ("traded", "puts", "calls") and part.form != "whether")
        or (flags == ["held"] and len(part.whether) == 1 and part.form != "whether")
    ):
        return [
            _course(lead, rows),
            *_across_splits(lead, rows),
            *([(words.sentence(rows[-1]), rows[-1:])] if words.of_positions else []),
        ]
    return _of_quarters_met(lead, flags[0])


def _across_splits(lead: Lead, rows: Sequence[ScreenRow]) -> list[Said]:
    return [
        (
            f"Across the {row['action']}, its shares as filed went from {cell('shares', before['shares_as_filed'])} "
            f"to {cell('shares', row['shares_as_filed'])}",
            [before, row],
        )
        for before, row in pairwise(rows)
        if row["action"] and before["shares_as_filed"] and row["shares_as_filed"]
    ]


def _course(lead: Lead, rows: Sequence[ScreenRow], opening: str = "") -> Said:
    measure = next(
        (name for name in lead.words.shown if all(row[name] is not None for row in rows[1:])), lead.words.measures[0]
    )
    known = [row for row in rows if row[measure] is not None]
    known = known[next((n for n, row in enumerate(known) if row[measure]), 0) :]
    filled = [n for n, row in enumerate(known) if row[measure]]
    known = known[: filled[-1] + 2] if filled else known
    if not known:
        raise Unknowable(f"The {noun(measure)} {lead.described.when} is unknown.")
    start, end, peak = known[0], known[-1], max(known, key=lambda row: row[measure])

    def at(row: ScreenRow) -> str:
        return f"{cell(measure, row[measure], short=False)} in {row['quarter']}"

    peaked = f", with a peak of {at(peak)}" * (peak is not start and peak is not end)
    course = f"went from {at(start)} to {at(end)}{peaked}" if start is not end else f"was {at(end)}"
    if 2 < len(known) <= _EACH_TOLD:
        course = f"was {listed([at(row) for row in known])}"
    screen = lead.part.screen
    of = f" in {lead.described.what()}" * bool(screen.securities.names or screen.sectors)
    whose = opening or f"for {lead.described.who()}{of}, "
    adjusted = ", adjusted for splits," * (measure == "shares" and "shares_as_filed" in lead.words.shown)
    return f"{whose}{noun(measure)}{adjusted} {course}", [start, end, peak]


def _of_quarters_met(lead: Lead, flag: str) -> list[Said]:
    described, rows, asks = lead.described, lead.rows, lead.part.form == "whether"
    hits, latest = [row for row in rows if is_met(lead, row)], rows[-1]
    did, do = VERBS[flag]
    if not hits:
        if all(is_met(lead, row) is None for row in rows):
            raise Unknowable(f"That is unknown for {described.who()} in {described.what()} {described.when}.")
        return [
            (
                f"{leaving_aside(lead.apart) or 'No: ' * asks}{described.who()} did not {do} {described.what()} in any "
                f"known quarter {described.when}",
                [],
            ),
            (lead.words.sentence(latest), [latest]),
        ]
    quarters = (f"It {did} it in {listed([row['quarter'] for row in hits], 8)}", hits[:NAMED])
    last_time = lead.words.sentence(hits[-1])
    undated = lead.part.about == "position"
    if undated and hits[-1] is not latest and flag not in ("exited", "new") and latest["shares"]:
        opening = "Not" if is_met(lead, latest) is False else "It is unknown whether it did"
        return [
            (f"{opening} in {latest['quarter']}, the latest quarter, but earlier: {last_time}", hits[-1:]),
            *[quarters][: len(hits) - 1],
            (lead.words.sentence(latest), [latest]),
        ]
    if len(hits) > 1 and not undated:
        amounts = listed(
            [f"{cell('shares', abs(row['change']))} in {row['quarter']}" for row in hits if row["change"]], 8
        )
        if amounts and flag in ("bought", "sold", "added", "trimmed"):
            return [(f"{'Yes: ' * asks}{described.who()} {did} shares of {described.what()}: {amounts}", hits[:NAMED])]
        return [
            (
                f"{'Yes: ' * asks}{described.who()} {did} {described.what()} in "
                f"{listed([row['quarter'] for row in hits], 8)}",
                hits[:NAMED],
            )
        ]
    now = (
        [(lead.words.sentence(latest), [latest])]
        if latest is not hits[-1] and any(latest[name] for name in ("shares", "puts", "calls"))
        else []
    )
    return [(f"{'Yes: ' * asks}{last_time}", hits[-1:]), *[quarters][: len(hits) - 1], *now]


def _of_events(lead: Lead) -> list[Said]:
    described, rows = lead.described, lead.rows
    if not rows:
        return [
            (
                f"In no quarter {described.when} is it known that {described.who()} {described.verb()} "
                f"{described.what()}{described.conditions}",
                [],
            )
        ]
    if lead.part.form == "rank":
        return of_a_ranking(lead) if described.measure != "quarter" else [(lead.words.sentence(rows[0]), rows[:1])]
    if len(rows) == 1:
        return [(lead.words.sentence(rows[0]), rows)]
    if described.deed in ("puts", "calls") and len({row["quarter"] for row in rows}) == len(rows):
        return [_course(lead, rows), (lead.words.sentence(rows[-1]), rows[-1:])]
    quarters = listed(sorted({row["quarter"] for row in rows}), 12)
    return [
        (f"{described.who()} {described.verb()} {described.what()}{described.conditions} in {quarters}", rows[:NAMED]),
        (lead.words.sentence(rows[0]), rows[:1]),
    ]
