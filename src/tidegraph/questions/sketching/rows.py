"""What a row is: a position, a holder's book, a stock, a sector or a quarter."""

from itertools import combinations

from tidegraph.questions.sketching import measures
from tidegraph.questions.sketching.measures import ACTS, OF_BOOKS
from tidegraph.questions.sketching.sketch import Sketch
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import first


def read_rows(sketch: Sketch) -> None:
    words, target = sketch.words, sketch.target
    said = {tag.sense for tag in words if tag.is_("measure", "order")} | {
        tag.value.about for tag in words if tag.kind == "test"
    }
    plain = not sketch.narrows_securities and sketch.instrument is None and not sketch.of_history
    counts_stocks = words.has("tally:stocks", "order:stocks") or (sketch.top and sketch.top.about == "stocks")
    # "The number of trades" is not a change in the number of stocks.
    counts_stocks = counts_stocks and not (sketch.verb and sketch.verb.is_plural)
    sized = bool(
        sketch.sense in ("hold", "up", "down")
        or (bool(measures.multiple(sketch.sense)) and words.has("book") and not words.has("position"))
        or (sketch.sense == "trade" and (counts_stocks or said & {"value", "aum"}))
    )
    if target == "sector":
        if sketch.verb and sketch.verb.text.lower().startswith(("chang", "shift", "evolv", "differ")):
            # A mix of sectors changes in its weights, by prices as well as by trades.
            sketch.sense, sketch.act, sketch.compares = "hold", ACTS["hold"], True
        level = words.take("sectors")
        of_each = sketch.holder or words.has("who", "mark:each")
        sketch.groups = [*(["holder"] if of_each else []), level.sense if level else "sector"]
    elif target == "quarter" and not sketch.of_history:
        several = sketch.security and len(sketch.security.value) > 1 and not words.has("mark:total")
        sketch.groups = [*(["holder"] if sketch.holder else []), *(["stock"] if several else [])]
        if (
            words.has("tally:holders", "position:exposure")
            and (sketch.sector or (sketch.security and not sketch.holder))
            and sketch.sense in ("trade", "up", "down", "add")
        ):
            sketch.sense, sketch.act = "hold", ACTS["hold"]
        sketch.of_books = bool(sketch.holder) and plain and (sized or bool(said & OF_BOOKS.keys()))
    elif (
        words.has("mark:average")
        and not sketch.top
        and bool(sketch.holder) != bool(sketch.security)
        and not sketch.act.trades
    ):
        sketch.groups, sketch.target = (["holder"], None) if sketch.holder else (["stock"], "stock")
    elif target is None and sketch.sector and not sketch.security:
        sketch.groups = ["holder"] if sketch.holder else []
    elif plain and sketch.holder and _asks_of_the_book(sketch, said, sized, bool(counts_stocks)):
        sketch.groups, sketch.of_books, sketch.target = (
            ["holder"],
            True,
            "holder" if len(sketch.holder.value) > 1 else None,
        )
    elif target == "holder" or (target is None and sketch.security):
        singly = bool(
            sketch.of_history
            or (_of_single_positions(sketch) and not (sized and sketch.sense != "hold" and words.has("book")))
            or sketch.securities.all_of
        )
        summed = sketch.security and len(sketch.security.value) > 1 and words.has("mark:total", "top:most")
        one_each = (sketch.security or singly) and not summed
        sketch.groups = ["holder", *([_grain(sketch)] if one_each else [])]
        sketch.of_books = plain and not one_each and bool(sized or said & OF_BOOKS.keys())
    else:
        sketch.target = "stock"
        each = matches("mark:each (holders|crowd)", words.all)
        singly = bool(sketch.holder or sketch.of_history or each or _of_single_positions(sketch))
        summed = sketch.holder and len(sketch.holder.value) > 1 and words.has("mark:total")
        sketch.groups = (
            ["holder", _grain(sketch)] if singly and not summed else [_grain(sketch) if sketch.security else "stock"]
        )
    if (
        sketch.by_quarter
        and sketch.only_for_events
        and not sketch.of_positions
        and not sketch.inner
        and sketch.target != "quarter"
    ):
        # Counts are of the whole period.
        sketch.by_quarter = False
        sketch.act = measures.OVER_A_PERIOD[sketch.act.flag]
    if sketch.by_quarter:
        sketch.groups.append("quarter")


def _asks_of_the_book(sketch: Sketch, said: set[str], sized: bool, counts_stocks: bool) -> bool:
    words = sketch.words
    if said & OF_BOOKS.keys() - {"aum"} or ("aum" in said and not sketch.top) or words.has("mark:average"):
        return True
    if words.has("test") or (
        sketch.top
        and sketch.top_word
        and sketch.top_word.sense not in ("more", "less", "most", "least")
        and not words.has("order:aum")
    ):
        return False
    listed = sketch.target == "stock" and words.has("position", "stocks") and not counts_stocks
    of_size = (
        words.has("amount", "measure:aum", "order:aum")
        or (words.has("book", "mark:total") and "value" in said)
        or ("value" in said and not sketch.verb)
    )
    changed = sketch.sense != "hold" and (words.has("book") or counts_stocks) and sketch.sense != "trade"
    compared = bool(sketch.holder and len(sketch.holder.value) > 1 and (sketch.target != "stock" or counts_stocks))
    return (
        sized
        and not listed
        and bool(of_size or changed or compared or (counts_stocks and (sketch.compares or sketch.sense != "hold")))
    )


def _grain(sketch: Sketch) -> str:
    """A book is listed as it is filed. Across holders and dates, a stock's classes and CUSIPs are one."""
    meanings = [
        fit.meanings
        for name in (sketch.security.value if sketch.security else ())
        if (fit := sketch.known.names.get(name))
    ]
    if any(one & other for one, other in combinations(meanings, 2)):
        return "security"
    as_filed = not (
        sketch.security or sketch.of_history or sketch.compares or sketch.securities.all_of or sketch.securities.none_of
    )
    return "security" if as_filed and not (sketch.when and sketch.when.is_range) else "stock"


def _of_single_positions(sketch: Sketch) -> bool:
    """Is it about single positions, where it could be about holders' sums or stocks' sums?"""
    words, top = sketch.words, sketch.top_word
    tests = [tag for tag in words if tag.kind == "test" and tag.value.about not in ("stocks", "holders", *OF_BOOKS)]
    counts = any(tag.is_("test", "top") and tag.value.about in ("holders", "stocks") for tag in words.all)
    summed = words.has(
        "tally:holders", "order:holders", "order:stocks", "crowd", "mark:average", "mark:total", "mark:net"
    )
    if counts or (summed and not words.has("mark:single") and not any(tag.sense == "percent" for tag in tests)):
        return False
    noun = first(words.all, "position", "act")
    one = top and top.value.about == "position" and noun and (top.sense != "top" or not noun.is_plural)
    one = (
        one
        and noun
        and noun.text.lower() not in ("holdings", "inflows", "outflows", "flows")
        and not noun.is_("position:exposure")
    )
    weighed = words.has("order:weight", "order:percent") or any(
        tag.sense != "usd" or words.has("position") for tag in tests
    )
    return bool(
        words.has("mark:single")
        or ((one or weighed or measures.multiple(sketch.sense)) and not (sketch.sector and sketch.target == "holder"))
    )
