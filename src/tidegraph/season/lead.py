"""A report's opening: the few things that a reader in a hurry should know."""

from collections.abc import Iterator

from tidegraph.communities.reports.phrasing import some
from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.schema.periods import previous_quarter, quarter_label
from tidegraph.schema.season import SeasonData
from tidegraph.season.phrases import (
    bullets,
    fall_of,
    holders,
    only_compared,
    prose,
    sentence,
    span_of,
    stock,
    unpriced,
    usd,
    who,
    worth,
)
from tidegraph.wording import counted, listed


def lead(data: SeasonData) -> list[Paragraph]:
    first, *rest = _of_trades(data) if data.trading else _without_trades(data)
    return [*prose(first), *bullets(rest)]


def _without_trades(data: SeasonData) -> Iterator[Statement]:
    filers, quarter = data.filers, quarter_label(data.period)
    if not filers.filed_count:
        whose = f" from {listed([*map(who, data.holders)], 3)}" if data.holders else ""
        yield sentence(f"There is no book for {quarter}{whose}, so the quarter's holdings and trades are unknown")
        return
    held = "" if filers.value_usd is None else f" {usd(filers.value_usd)}"
    yield sentence(f"{holders(data, filers.filed_count)} reported{held} for {quarter}")
    before = quarter_label(previous_quarter(data.period))
    yield sentence(f"The quarter's trades are unknown, since no book of {before} can be compared with these")
    if filers.filed_count > 1:
        for top in data.most_held[:1]:
            tied = [stock(one.security) for one in data.most_held if one.holders == top.holders]
            verb = (
                f"is {tied[0]}, with"
                if len(tied) == 1
                else f"are {listed(tied[:3])}{', among others' * bool(tied[3:])}, each with"
            )
            yield sentence(f"The most widely held {verb} {counted(top.holders, 'holder')}", top)


def _of_trades(data: SeasonData) -> Iterator[Statement]:
    assert data.trading
    left_out = unpriced(data.trading)
    yield sentence(_balance(data) + f". Dollar totals leave out {left_out}" * bool(left_out and _is_priced(data)))
    if (odd := data.filers.off_quarter[:2]) and len(data.holders) != 1:
        whose = some([f"{who(one)} ({span_of(one)})" for one in odd], data.filers.off_quarter_count, len(odd))
        yield sentence(f"These figures include trades over other dates than the quarter's: those of {whose}")
    if len(data.holders) != 1:
        for seller in data.sellers[:1]:
            most = "".join(f"; it sold {worth(one.value_usd)} of {stock(one.security)}" for one in seller.sales[:1])
            most = f"; its whole book {fall}" if (fall := fall_of(seller)) else most
            if seller.net_usd is None:
                deed = f"sold {usd(seller.sold_usd)} and bought an unknown amount"
            else:
                deed = f"was the largest net seller{' in priced trades' * bool(left_out)}, at {usd(-seller.net_usd)}"
            yield sentence(f"{who(seller.holder)} {deed}{most}", *seller.sales[:1])
    else:
        for sale in (sale for seller in data.sellers for sale in seller.sales[:1]):
            priced = " priced" * bool(data.trading.unpriced_sales)
            yield sentence(f"Its largest{priced} sale was {worth(sale.value_usd)} of {stock(sale.security)}", sale)
    for moves, deed in ((data.new_positions, "opened the largest new position"), (data.exits, "made the largest exit")):
        for move in moves[:1]:
            subject = f"Its {deed.partition(' the ')[2]}" if len(data.holders) == 1 else f"{who(move.holder)} {deed}"
            yield sentence(f"{subject}: {worth(move.value_usd)} of {stock(move.security)}", move)
    for rows, noun in ((data.consensus_buys, "buy"), (data.consensus_sales, "sale")):
        for row in rows[:1]:
            sides = f"{counted(row.buyers, 'buyer')} and {counted(row.sellers, 'seller')}"
            yield sentence(f"The top consensus {noun} was {stock(row.security)}, with {sides}", row)
    apart = [counted(data.doubtful_count, "doubtful trade")] * bool(data.doubtful_count)
    apart += [f"{counted(data.first_reported_count, 'first report')} of newly listed stock"] * bool(
        data.first_reported_count
    )
    if apart:
        yield sentence(f"These figures leave out {listed(apart)}: see “Kept apart”")


def _is_priced(data: SeasonData) -> bool:
    return bool(data.trading and (data.trading.bought_usd or data.trading.sold_usd))


def _balance(data: SeasonData) -> str:
    assert data.trading
    bought, sold, left_out = data.trading.bought_usd, data.trading.sold_usd, unpriced(data.trading)
    count, one = data.coverage.managers_compared, len(data.holders) == 1
    subject = (
        who(data.holders[0])
        if one
        else f"The {holders(data, count).replace('1', 'one', count == 1)} whose trades are known"
    )
    if not one and (alone := only_compared(data)):
        subject = f"{who(alone)}, the one {holders(data, 1).removeprefix('1 ')} whose trades are known,"
    subject = subject if count or one else "The holders whose trades are stated"
    within = " in the securities asked for" * bool(data.securities)
    odd = data.filers.off_quarter
    when = f"{within} {span_of(odd[0]) if one and odd else f'in {quarter_label(data.period)}'}"
    if not _is_priced(data):
        if left_out:
            return f"{subject} traded{when}, but no price is known for those trades"
        return f"{subject} made no trade that counts{when}"
    if bought is None or sold is None:
        return f"{subject} bought {worth(bought)} and sold {worth(sold)}{when}, so the balance is unknown"
    when += ", counting only priced trades" * bool(left_out)
    if bought == sold:
        return f"{subject} bought and sold {usd(sold)} each{when}"
    role = "buyer" if bought > sold else "seller"
    were = f"was a net {role}" if one or count == 1 else f"were net {role}s"
    return f"{subject} {were} of {usd(abs(bought - sold))}{when}: {usd(bought)} bought, {usd(sold)} sold"
