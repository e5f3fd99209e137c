"""In which order, and how many."""

from tidegraph.questions.sketching.measures import OF_BOOKS, SIGNED
from tidegraph.questions.sketching.sketch import Sketch, order_word
from tidegraph.questions.words.tags import Tag, Unread, first

USUAL_TOP = 10
"""How many "the top holders" are, where they are another screen's input."""


def read_order(sketch: Sketch) -> None:
    words, said = sketch.words, order_word(sketch)
    average = words.take("mark:average")
    if len(orders := words.take_all("order")) > 1 and orders[0].sense != orders[1].sense:
        sketch.columns += [_measure(sketch, tag.sense, tag, average=False) for tag in orders[1:]]
    settled = sketch.of_books or (
        sketch.order in (*SIGNED, "quarter")
        and sketch.order != "net_usd"
        and said in (None, "weight", "holders", "value")
    )
    if sketch.of_books and orders and said not in (*OF_BOOKS, "value", "stocks", "percent"):
        raise Unread(words=orders)
    if sketch.of_books and sketch.target is None and (place := first(words.all, "sort")):
        raise Unread("It asks for one manager's place among all: ask for the largest managers", [place])
    if said and not settled and not (sketch.of_history and said in ("stocks", "holders") and sketch.order):
        sketch.order = _measure(sketch, said, orders[0] if orders else sketch.top_word, average=bool(average))
    elif average:
        raise Unread(words=[average])
    for tag in words.take_all("measure", "tally"):
        shown = tag.kind == "tally" or (sketch.of_books and tag.sense in (*OF_BOOKS, "value", "percent"))
        sketch.columns += [] if shown else [_measure(sketch, tag.sense, tag, average=False)]
    if words.has("shown:change") and sketch.of_positions and not sketch.compares:
        sketch.columns.append("change")
    if words.has("shown:weight") and "weight" in sketch.columns:
        sketch.columns.insert(1, "weight")
    if words.has("sort:any") and sketch.is_pair:
        sketch.columns.append("rank")
    sketch.is_ranked |= bool(sketch.top or (said and (orders or words.has("sort"))))
    if sketch.target == "quarter" and not sketch.of_history and not sketch.top and not sketch.is_ranked:
        sketch.columns = [*filter(None, [sketch.order]), *sketch.columns]
        sketch.order, sketch.ascending = "quarter", True
    sketch.order = sketch.order or _usual_order(sketch)
    sketch.ascending ^= sketch.order in SIGNED and sketch.act.way == -1


def _usual_order(sketch: Sketch) -> str:
    top = sketch.top_word
    if sketch.target == "quarter":
        return sketch.act.dollars if sketch.act.trades else sketch.columns[0]
    by_size = top and (top.sense in ("largest", "smallest") or top.value.about == "position")
    if sketch.groups[:1] == ["stock"] and (
        by_size or (sketch.holders.all_of and sketch.act.trades and not top) or sketch.words.has("mark:total")
    ):
        return sketch.act.dollars
    return sketch.columns[0]


def _measure(sketch: Sketch, word: str, tag: Tag | None, *, average: bool) -> str:
    act, options = sketch.act, sketch.instrument in ("puts", "calls", "options")
    one_security = sketch.of_positions or "stock" in sketch.groups or sketch.security
    if average and word in ("weight", "value") and not sketch.of_positions and not act.trades:
        return "average_weight" if word == "weight" else "average_value_usd"
    found = {
        "value": sketch.order if options or sketch.order == "net_usd" else act.dollars,
        "shares": (sketch.instrument if sketch.instrument != "options" else "options_usd")
        if options
        else act.shares
        if one_security
        else None,
        "weight": act.weight
        if "holder" in sketch.groups or sketch.target == "sector"
        else "average_weight"
        if one_security
        else "weight",
        "percent": "relative_change"
        if act.trades and act.flag not in ("new", "exited") and one_security
        else act.weight
        if not act.trades or sketch.of_positions
        else None,
        "holders": None
        if "holder" in sketch.groups
        else "reported"
        if options
        else "net_buyers"
        if sketch.words.has("mark:net") and act.way
        else act.managers
        if one_security
        else act.by_way("holders", "buyers", "sellers", "traded"),
        "stocks": None if sketch.of_positions else "reported" if options else act.flag,
        "activity": None if sketch.of_positions else act.flag if act.trades else "traded",
        "price": "price",
        "rank": "rank",
        **(
            {name: measure for name, measure in OF_BOOKS.items() if name != "diversification"}
            if "holder" in sketch.groups
            else {}
        ),
    }.get(word)
    if not found or average:
        raise Unread(words=[tag] if tag else [one for one in sketch.words.all if one.is_("measure", "tally")])
    return found


def read_limit(sketch: Sketch) -> None:
    words, top = sketch.words, sketch.top
    limit = (found := words.take("limit")) and int(found.value)
    limit = (top and top.count) or limit
    noun = (
        first(words.all[words.all.index(sketch.top_word) :], "position", "agent", "holders", "stocks", "act")
        if sketch.top_word
        else None
    )
    one = 1 if noun and not noun.is_plural else None
    if sketch.inner and top:
        limit = (
            limit
            or one
            or (1 if sketch.top_word and sketch.top_word.sense in ("most", "least") and not noun else USUAL_TOP)
        )
    several = next(
        (
            group
            for group, name in (("holder", sketch.holder), ("stock", sketch.security))
            if name and len(name.value) > 1
        ),
        None,
    )
    each = (
        "quarter"
        if sketch.by_quarter and sketch.target != "quarter" and words.has("mark:every", "mark:series")
        else None
    )
    if words.has("mark:each"):
        each = each or (several if several in sketch.groups else "holder" if sketch.target != "holder" else None)
    if top and each and each in sketch.groups:
        sketch.fields |= {"limit": limit or one or 3, "limit_per": each}
    elif limit:
        sketch.fields["limit"] = limit
