"""What a screen can measure. Each measure has a meaning for one position, and one for a row that groups several."""

from typing import Literal, NamedTuple

Unit = Literal["shares", "usd", "fraction", "count", "flag", "number", "quarter", "text"]
Family = Literal["stake", "trade", "before", "history", "book"]


class Measure(NamedTuple):
    title: str
    unit: Unit
    family: Family
    """What it is read from: the last book, the trades, the book before them, every quarter, or the whole book."""
    meaning: str
    adds_up: bool = False
    """The sum of several rows' figures means something."""


def _family(family: Family, adds_up: bool, **measures: tuple[str, Unit, str]) -> dict[str, Measure]:
    return {name: Measure(title, unit, family, meaning, adds_up) for name, (title, unit, meaning) in measures.items()}


MEASURES: dict[str, Measure] = {
    **_family(
        "stake",
        True,
        shares=("Shares", "shares", "Shares held, adjusted for splits up to the screen's last quarter"),
        shares_as_filed=("As filed", "shares", "Shares held, not adjusted"),
        value_usd=("Value", "usd", "The value of the shares and bonds held"),
        puts=("Puts", "shares", "Shares under puts"),
        calls=("Calls", "shares", "Shares under calls"),
        options_usd=("Under options", "usd", "The value of the shares under puts and calls"),
        puts_usd=("Under puts", "usd", "The value of the shares under puts"),
        calls_usd=("Under calls", "usd", "The value of the shares under calls"),
        principal=("Principal", "usd", "The principal of bonds"),
        reported=("Positions", "flag", "The book lists it: shares, options or bonds"),
        held=("Stock positions", "flag", "Shares are held"),
    ),
    **_family(
        "stake",
        False,
        weight=("Weight", "fraction", "Value over the book's value; without a holder, over all the screen's books"),
        average_weight=("Average weight", "fraction", "The mean weight of the positions held"),
        average_value_usd=("Average value", "usd", "The mean value of the positions held"),
        rank=("Rank in book", "number", "The position's place in its book by value; 1 is the largest"),
        price=("Price", "usd", "Value over shares as filed: the price at the quarter's end"),
        holders=("Holders", "count", "Managers that hold shares"),
    ),
    **_family(
        "trade",
        True,
        change=("Change", "shares", "Shares bought less shares sold"),
        shares_bought=("Shares bought", "shares", "`change`, where it is above zero"),
        shares_sold=("Shares sold", "shares", "`change` without its sign, where it is below zero"),
        net_usd=("Net bought", "usd", "`change` at quarter-end prices"),
        bought_usd=("Bought", "usd", "`net_usd`, where it is above zero"),
        sold_usd=("Sold", "usd", "`net_usd` without its sign, where it is below zero"),
        traded_usd=("Traded", "usd", "`net_usd` without its sign"),
        bought=("Buys", "flag", "`change` is above zero"),
        sold=("Sales", "flag", "`change` is below zero"),
        traded=("Trades", "flag", "Bought or sold"),
        new=("New", "flag", "Bought, from none"),
        added=("Added to", "flag", "Bought, and not new"),
        trimmed=("Trimmed", "flag", "Sold, and not exited"),
        exited=("Exited", "flag", "Sold, to none"),
        openings=("Openings", "count", "Times that a CUSIP was bought from none, in any quarter of the period"),
        closings=("Closings", "count", "Times that a CUSIP was sold to none, in any quarter of the period"),
        unchanged=("Unchanged", "flag", "Held, and known to have been neither traded nor converted"),
        doubtful=("Doubtful", "flag", "A trade in it is doubtful, so `change` is unknown"),
        first_reported=("First reported", "flag", "It appeared as it was listed, and may have been held before"),
    ),
    **_family(
        "trade",
        False,
        relative_change=("Change %", "fraction", "`change` over the shares there were to trade; -0.5 is a cut by half"),
        buyers=("Buyers", "count", "Managers that bought"),
        sellers=("Sellers", "count", "Managers that sold"),
        net_buyers=("Net buyers", "number", "Buyers less sellers"),
    ),
    **_family(
        "before",
        True,
        shares_before=("Shares before", "shares", "`shares` in the book before the period"),
        value_before_usd=("Value before", "usd", "`value_usd` in the book before the period"),
        value_change_usd=("Value change", "usd", "The change in value, by trades and by prices"),
        puts_before=("Puts before", "shares", "`puts` in the book before the period"),
        calls_before=("Calls before", "shares", "`calls` in the book before the period"),
        puts_change=("Puts change", "shares", "The change in `puts`"),
        calls_change=("Calls change", "shares", "The change in `calls`"),
        held_before=("Stocks before", "flag", "Shares were held in the book before the period"),
        split=("Splits", "flag", "It split in the period"),
        reverse_split=("Reverse splits", "flag", "It split into fewer shares in the period"),
        corporate_action=("Actions", "flag", "It had a split, a new CUSIP, a merger, a spin-off or a delisting"),
    ),
    **_family(
        "before",
        False,
        weight_before=("Weight before", "fraction", "`weight` in the book before the period"),
        weight_change=("Weight change", "fraction", "`weight` less `weight_before`"),
        holders_before=("Holders before", "count", "`holders` in the books before the period"),
        holders_change=("Holders change", "number", "Holders gained less holders lost, of those with both books"),
        action=("Corporate action", "text", "The corporate action, in words"),
    ),
    **_family(
        "history",
        False,
        first_book=("First book", "quarter", "The holder's first book: what it held earlier is unknown"),
        first_held=("First held", "quarter", "The first quarter in which shares were held"),
        last_held=("Last held", "quarter", "The last quarter in which shares were held"),
        held_since=("Held since", "quarter", "The first book of the unbroken run up to the last quarter"),
        quarters_held=("Quarters held", "number", "Quarters in which shares were held"),
        books_without=("Books without it", "number", "The holder's books that show no shares of it"),
        held_streak=("Books in a row", "number", "Books in a row that hold it, up to the last quarter"),
        quarters_bought=("Quarters bought", "number", "Quarters in which it was bought"),
        quarters_sold=("Quarters sold", "number", "Quarters in which it was sold"),
        buying_streak=("Buying streak", "number", "Quarters of buying in a row, up to the last"),
        selling_streak=("Selling streak", "number", "Quarters of selling in a row, up to the last"),
        longest_buying_streak=("Longest buying streak", "number", "The most quarters of buying in a row"),
        longest_selling_streak=("Longest selling streak", "number", "The most quarters of selling in a row"),
        peak_shares=("Peak shares", "shares", "The most shares held"),
        peak_quarter=("Peak quarter", "quarter", "The first quarter with `peak_shares`"),
        peak_value_usd=("Peak value", "usd", "The highest value"),
        peak_weight=("Peak weight", "fraction", "The highest weight"),
    ),
    **_family(
        "book",
        True,
        book_value_usd=("Book value", "usd", "The value of the holder's whole book, options included"),
        book_value_before_usd=("Book value before", "usd", "The same, of the book before the period"),
        book_change_usd=("Book change", "usd", "The change in the book's value"),
        book_positions=("Book positions", "count", "The positions in the whole book"),
        book_positions_before=("Positions before", "count", "The same, of the book before the period"),
    ),
    **_family(
        "book",
        False,
        book_growth=("Book change %", "fraction", "`book_change_usd` over `book_value_before_usd`"),
        concentration=("Concentration", "number", "The Herfindahl index of the values held: 1 for a single position"),
        top_weight=("Largest position", "fraction", "The weight of the book's largest position"),
        top5_weight=("Top five", "fraction", "The weight of its five largest"),
        top10_weight=("Top ten", "fraction", "The weight of its ten largest"),
        turnover=("Turnover", "fraction", "Half of the dollars bought and sold, over the book's mean value"),
    ),
}
