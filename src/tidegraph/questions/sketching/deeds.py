"""Which positions the verb chooses, and the columns that show it."""

from tidegraph.questions.sketching import measures
from tidegraph.questions.sketching.books import read_books
from tidegraph.questions.sketching.measures import flag
from tidegraph.questions.sketching.periods import set_period
from tidegraph.questions.sketching.sketch import Sketch, order_word
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.questions.words.vocabulary import reason
from tidegraph.schema.screens import Condition, Operator

_OF_BOTH_SIDES = ("buyers", "sellers", "bought_usd", "sold_usd", "net_usd", "change")
_WAYS: dict[int, tuple[Operator, ...]] = {1: (">",), -1: ("<",), 0: (">", "<")}
_TRADE_COLUMNS = (
    "net_usd",
    "change",
    "relative_change",
    "shares",
    "weight",
    "bought",
    "sold",
    "new",
    "exited",
    "bought_usd",
    "sold_usd",
)


def read_deed(sketch: Sketch) -> None:
    action = sketch.words.take("action")
    if action and not _is_a_reminder(sketch, action):
        return _corporate_action(sketch, action)
    _positions(sketch)
    sketch.columns += ["action"] if action else []
    return None


def _positions(sketch: Sketch) -> None:
    if sketch.of_history:
        return None
    if sketch.of_books:
        return read_books(sketch)
    if sketch.instrument not in (None, "shares"):
        return _instrument(sketch)
    if changing := _changing_measure(sketch):
        sketch.order = changing
        sketch.columns += [changing, *_changing_columns(sketch, changing)]
        if (sketch.act.way and not sketch.is_pair and not sketch.security) or (
            sketch.act.way and sketch.of_positions and not sketch.is_pair and not sketch.words.has("test")
        ):
            test = [Condition(measure=changing, op=">" if sketch.act.way > 0 else "<")]
            (sketch.where if sketch.of_positions else sketch.having).append(test)
        return None
    sketch.columns += _usual_columns(sketch)
    flags = [flag(sketch.act.flag), *measures.multiple(sketch.sense)]
    summed = not sketch.of_positions and sketch.act.flag in ("bought", "sold", "traded") and len(flags) == 1
    if sketch.compares and sketch.security and not sketch.of_positions and not sketch.act.trades:
        pass
    elif sketch.is_pair and not (
        sketch.by_quarter and sketch.words.has("when", "mark:first", "mark:last") and sketch.act.trades
    ):
        sketch.whether += flags
    elif (
        sketch.target == "quarter" and not (sketch.is_pair and sketch.act.trades) and (summed or not sketch.act.trades)
    ):
        sketch.order = sketch.order or ("net_usd" if sketch.act.way and sketch.words.has("mark:net") else None)
    elif (
        summed
        and not sketch.is_pair
        and (not sketch.words.has("set") or sketch.sector or sketch.target == "stock")
        and not any(tag.sense == "percent" for tag in sketch.words if tag.kind == "test")
    ):
        _summed_trades(sketch)
    elif sketch.act.flag != "held" or sketch.instrument or not (_lists_a_book(sketch) or sketch.compares):
        sketch.where += flags
        if sketch.act.way and not sketch.of_positions:
            # The other side's trades are not in these rows, so nothing in them is net.
            own = (sketch.act.managers, sketch.act.dollars, sketch.act.flag)
            sketch.columns = [name for name in sketch.columns if name in own or name not in _OF_BOTH_SIDES]
    return None


def _lists_a_book(sketch: Sketch) -> bool:
    """Then options and bonds are listed too. Named holders are shown whether or not they hold it."""
    if sketch.target == "sector" or (sketch.holder and sketch.security):
        return True
    return bool(sketch.holder) and not (
        sketch.inner or sketch.narrows_securities or sketch.ascending or sketch.words.has("test")
    )


def _summed_trades(sketch: Sketch) -> None:
    """Keep the other side's trades in each row, so that its net figure is true."""
    net = (
        sketch.words.has("mark:net")
        or sketch.target == "sector"
        or (sketch.target == "holder" and (sketch.sector or sketch.security))
    )
    sketch.order = "net_usd" if sketch.target == "sector" else sketch.order
    if net and sketch.act.way:
        sketch.order = "net_usd"
        sketch.having += (
            [] if sketch.target == "sector" else [[Condition(measure="net_usd", op=">" if sketch.act.way > 0 else "<")]]
        )
    sketch.where.append(flag("traded"))
    if not net and sketch.act.way:
        sketch.having.append(flag(sketch.act.managers if sketch.target == "stock" else sketch.act.flag))


def _usual_columns(sketch: Sketch) -> list[str]:
    act, series = sketch.act, sketch.target == "quarter"
    before = sketch.compares and not series
    if sketch.of_positions or (series and sketch.holder and sketch.security):
        if series:
            return [
                "shares",
                "change",
                "value_usd",
                "weight",
                "net_usd",
                "shares_as_filed",
                "relative_change",
                "puts",
                "calls",
                "new",
                "exited",
            ]
        if before:
            return [
                act.dollars,
                "shares_before",
                "shares",
                "change",
                "relative_change",
                "weight_before",
                "weight",
                "net_usd",
                "value_usd",
                "value_before_usd",
                "new",
                "exited",
            ]
        if act.trades:
            return [act.dollars, *_TRADE_COLUMNS]
        others = ["puts", "calls", "options_usd", "principal"] if not sketch.instrument else []
        return ["value_usd", "shares", "weight", *others, *(["change", "rank"] if sketch.is_pair else [])]
    of_stocks = "stock" in sketch.groups or (series and sketch.security)
    if act in measures.OVER_A_PERIOD.values():
        return [act.flag]
    if act.trades and of_stocks:
        return [act.managers, act.dollars, "buyers", "sellers", "net_usd", "change", *(["holders"] if series else [])]
    if act.trades:
        return [
            act.dollars,
            act.flag,
            *(["bought_usd", "sold_usd", "net_usd"] if act.flag in ("bought", "sold", "traded") else []),
        ]
    if of_stocks:
        changes = ["holders_before", "shares_before"] if before else ["buyers", "sellers", "change"] if series else []
        return [act.managers, *changes[:1], "value_usd", "shares", *changes[1:]]
    earlier = ["value_before_usd", "weight_before"] if before else []
    return ["value_usd", "weight", act.flag, *earlier, *(["holders"] if "holder" not in sketch.groups else [])]


def _changing_measure(sketch: Sketch) -> str | None:
    """ "Gained holders", "whose weight rose" and "fell in value" are changes of a measure, not trades."""
    words, said = sketch.words, order_word(sketch)
    if sketch.sense not in ("up", "down", "add", "sell", "trade", "trim") or sketch.target == "quarter":
        return None
    subject = matches(
        "measure:weight (prep|security|holder|poss|book|sector|aux|pronoun)* act|act pronoun? (security|sector)? "
        "measure:weight",
        words.all,
    )
    if said == "weight" or subject or any(tag.is_("test:points") for tag in words):
        return "weight_change"
    moves = sketch.sense in ("up", "down") or (
        sketch.verb and sketch.verb.text.lower().startswith(("increas", "decreas", "chang", "drop"))
    )
    moves = moves or (sketch.sense == "trade" and sketch.security)
    if moves and (said == "holders" or words.has("tally:holders")) and not sketch.of_positions:
        words.take("tally:holders")
        return "holders_change"
    if sketch.sense in ("up", "down") and words.has("measure:value", "order:value"):
        return "value_change_usd"
    if sketch.sense in ("up", "down") and not (
        sketch.compares or words.has("position", "measure:shares", "order:shares", "who", "holders")
    ):
        raise Unread(reason("returns"), why="beyond")
    return None


def _changing_columns(sketch: Sketch, measure: str) -> list[str]:
    if measure == "holders_change":
        return ["holders_before", "holders", "new", "exited"]
    own = ["weight_before", "weight"] if measure == "weight_change" else ["value_before_usd", "value_usd"]
    return [*own, *(["change", "shares"] if sketch.of_positions else []), "net_usd"]


def _instrument(sketch: Sketch) -> None:
    kinds = (
        ["puts", "calls"]
        if sketch.instrument == "options"
        else ["principal" if sketch.instrument == "bonds" else str(sketch.instrument)]
    )
    dollars = {"options": "options_usd", "bonds": "value_usd"}.get(str(sketch.instrument), f"{sketch.instrument}_usd")
    one_security = sketch.of_positions or "stock" in sketch.groups or sketch.security
    sketch.columns += [
        dollars,
        *(kinds if one_security else []),
        *(["shares"] if one_security and "holder" in sketch.groups else ["reported"]),
    ]
    if sketch.holder and not sketch.security and sketch.words.take("measure:weight", "measure:percent"):
        sketch.columns.append("book_value_usd")
    tests = [[Condition(measure=kind) for kind in kinds]]
    if sketch.act.trades:
        if sketch.instrument == "bonds" or (len(kinds) > 1 and sketch.act.flag in ("new", "exited")):
            raise Unread(words=[tag for tag in sketch.words.all if tag.is_("act", "instrument")])
        ways = _WAYS[sketch.act.way or 0]
        tests = [[Condition(measure=f"{kind}_change", op=op) for kind in kinds for op in ways]]
        gone = {"new": f"{kinds[0]}_before", "exited": kinds[0]}.get(sketch.act.flag)
        tests += [[Condition(measure=gone, op="=")]] if gone else []
        sketch.columns += (
            [f"{kind}_{column}" for kind in kinds for column in ("before", "change")] if one_security else []
        )
        sketch.order = f"{kinds[0]}_change" if sketch.act.way == -1 and one_security else None
    sketch.order = sketch.order or dollars
    (sketch.whether if sketch.is_pair else sketch.where).extend(tests)


def _is_a_reminder(sketch: Sketch, action: Tag) -> bool:
    """Beside a trade or a share count, a split is only a reminder to adjust for it."""
    if not (sketch.act.trades or sketch.words.has("measure:shares", "agent", "who") or sketch.is_pair):
        return False
    if not sketch.when and not sketch.by_quarter:
        raise Unread("It dates something by a split: ask when the split was, then name the quarter", [action])
    sketch.words.take_all("or", "action", "mark:only")
    return True


def _corporate_action(sketch: Sketch, action: Tag) -> None:
    said = [action, *sketch.words.take_all("action")]
    kinds = {"reverse_split" if "reverse" in tag.text.lower() else "split" for tag in said}
    # "Splits or reverse splits" asks for both.
    sketch.where.append(flag("corporate_action" if action.sense == "any" else max(kinds)))
    sketch.groups, sketch.by_quarter, sketch.target = ["stock", "quarter"], True, "stock"
    sketch.columns, sketch.order, sketch.ascending = ["action", "holders", "value_usd"], "value_usd", False
    sketch.fields = {
        name: value for name, value in sketch.fields.items() if "period" not in name and name != "compare_with"
    }
    set_period(sketch, whole=True, inclusive=True)
