"""What was inferred and what is in doubt, with the way to overrule each."""

from collections.abc import Iterator
from datetime import date

from tidegraph.queries import set_apart
from tidegraph.queries.netting import a_split, split_terms
from tidegraph.queries.printing import Block, Columns, Heading, Line, Table, usd
from tidegraph.queries.query import Memo, Query, span_label
from tidegraph.queries.rows import optional, security_of
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.query_data import SetApart
from tidegraph.schema.review import Doubt, Filer, InferredAction, InferredSuccessor, Overruling, Review
from tidegraph.store import collections
from tidegraph.store.database import Pool, snapshot
from tidegraph.store.ownership import inferences
from tidegraph.store.ownership import set_apart as stored
from tidegraph.store.ownership.positions import Market
from tidegraph.wording import number

_ACTIONS, _SUCCESSORS = "cusip,date,action,ratio,successor", "predecessor,successor,period"
_OF_AN_ACTION = (
    f"To overrule an action, or settle a doubt about one, put its row in a CSV file headed {_ACTIONS} and build that "
    "file. `none` says that the changes were trades. In its place, split, cusip_change, merger, spin_off, delisting "
    "or listing says what happened, with the new shares for each old one. For a merger, a "
    "new CUSIP or a spin-off, `cusip` is the stock that was held before, and `successor` the one received."
)
_OF_A_SUCCESSOR = (
    f"To overrule a successor, put its row in a CSV file headed {_SUCCESSORS} and build that file. `none` denies it, "
    "and a CIK in its place names the right one."
)
_OF_A_FILING = (
    "A doubt with no row is about the filings, and no table overrules it: build an amendment if one is filed."
)
_OF_A_ROW = (
    "To settle a doubt that rotation_edges states, give that row a confidence above 0.5, or none, and build again."
)


async def review(pool: Pool, dates: QueryRequest, most: int) -> Review:
    """`dates` gives the collection and the quarters, which are by default all."""
    async with snapshot(pool) as conn:
        collection = dates.collection
        query = Query(conn, dates, (await collections.require(conn, collection)).version, Memo(), _no_work)
        first, last = await query.quarters(latest=(await query.calendar())[1], whole=True)
        actions = await inferences.actions(conn, collection, first, last, most)
        successors = await inferences.successors(conn, collection, first, last, most)
        market = Market(collection, first, last, counts_funds=True)
        apart = await set_apart.fields(query, await stored.read(conn, market, None, most))
        nodes = await query.nodes(key for row in actions for key in (row["security"], row["successor"]) if key)
    return Review(
        period_start=first,
        period=last,
        actions=[
            InferredAction(
                **{name: row[name] for name in ("period", "ratio", "confidence")},
                action=row["kind"],
                security=security_of(nodes[row["security"]]),
                successor=security_of(nodes[row["successor"]]) if row["successor"] else None,
                value_usd=optional(row["value_usd"]),
                overrule=_no_action(
                    nodes[row["successor" if row["kind"] == "spin_off" and row["successor"] else "security"]].key,
                    row["asof"],
                ),
            )
            for row in actions
        ],
        action_count=actions[0]["count"] if actions else 0,
        successors=[
            InferredSuccessor(
                **{name: row[name] for name in ("period", "kind", "evidence", "confidence")},
                **{
                    side: Filer(node_id=row[side], cik=row[f"{side}_cik"], name=row[f"{side}_name"])
                    for side in ("predecessor", "successor")
                },
                value_usd=optional(row["value_usd"]),
                overrule=Overruling(
                    how=_OF_A_SUCCESSOR, header=_SUCCESSORS, row=f"{row['predecessor_cik']},none,{row['period']}"
                ),
            )
            for row in successors
        ],
        successor_count=successors[0]["count"] if successors else 0,
        doubtful=[Doubt(**dict(row), overrule=_settling(row)) for row in apart["doubtful"]],
        doubtful_count=apart["doubtful_count"],
    )


async def _no_work(*_: object) -> None:
    raise AssertionError("A review only reads.")


def _no_action(cusip: str, day: date) -> Overruling:
    return Overruling(how=_OF_AN_ACTION, header=_ACTIONS, row=f"{cusip},{day},none,,")


def _settling(row: SetApart) -> Overruling:
    if row.doubt == "ratio_unknown" or (row.doubt or "").startswith("possible_"):
        return _no_action(row.security.cusip, row.period)
    return Overruling(how=_OF_A_ROW if row.doubt == "stated" else _OF_A_FILING)


def _in_words(row: InferredAction) -> str:
    if row.action == "split":
        return a_split(row.ratio or 1, row.confidence)
    what = {"cusip_change": "new CUSIP", "merger": "merger into", "spin_off": "spin-off of"}.get(row.action, row.action)
    if row.successor:
        what += f" {row.successor.cusip if row.action == 'cusip_change' else row.successor.display_name}"
    return f"{what} ({split_terms(row.ratio, row.confidence)})" if row.ratio else what


def show(found: Review) -> Iterator[Block]:
    def title(text: str, shown: int, count: int) -> str:
        return f"{text} ({f'{shown:,} of ' * (shown < count)}{count:,})"

    quarter: Columns = {"Quarter": lambda row: quarter_label(row.period)}
    security: Columns = {"Security": lambda row: row.security.display_name}
    sized: Columns = {">Value": lambda row: usd(row.value_usd), ">Confidence": lambda row: f"{row.confidence:.2f}"}
    denial: Columns = {"Row to overrule it": lambda row: row.overrule.row}
    filers: Columns = {
        "Filer": lambda row: row.predecessor.name,
        "Taken over by": lambda row: row.successor.name,
        "Shown by": lambda row: row.evidence,
    }
    trade: Columns = {
        "Seems to have": lambda row: f"{row.relation} {number(row.shares)}",
        ">Value": lambda row: usd(row.value_usd),
        "Doubtful because": lambda row: row.reason,
    }
    yield Heading(f"Inferred and in doubt, {span_label(found.period_start, found.period)}")
    yield Table(
        title("Corporate actions", len(found.actions), found.action_count),
        quarter | security | {"Action": _in_words} | sized | denial,
        found.actions,
    )
    yield Table(
        title("Successors", len(found.successors), found.successor_count),
        quarter | filers | sized | denial,
        found.successors,
    )
    yield Table(
        title("Doubtful trades", len(found.doubtful), found.doubtful_count),
        quarter | {"Holder": lambda row: row.name} | security | trade | denial,
        found.doubtful,
    )
    ways = [row.overrule.how for rows in (found.actions, found.successors, found.doubtful) for row in rows]
    yield from map(Line, dict.fromkeys(ways or ["Nothing was inferred, and no trade is in doubt."]))
