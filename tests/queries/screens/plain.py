"""What a screen means, in dicts and loops. It shares no code with the SQL, and is slow. None is unknown."""

import operator
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

from tidegraph.schema.measures import MEASURES

TESTS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne}
OF_TWO_BOOKS = {"book_value_before_usd", "book_change_usd", "book_growth", "book_positions_before", "turnover"}
OF_SHARES_LEFT = {"new", "added", "trimmed", "exited", "unchanged", "relative_change"}
COUNTS_OF_HOLDERS = {"holders", "buyers", "sellers", "holders_before", "net_buyers", "holders_change"}


def quarter_of(day):
    month = (day.month + 2) // 3 * 3
    return date(day.year + month // 12, month % 12 + 1, 1) - timedelta(days=1)


def earlier(quarter):
    return date(quarter.year, quarter.month - 2, 1) - timedelta(days=1)


def between(first, last):
    return [] if last < first else [*between(first, earlier(last)), last]


def known(values):
    return [value for value in values if value is not None]


def total(values):
    """What is known is added up. Nothing at all is zero, and nothing but unknowns is unknown."""
    values = list(values)
    return sum(known(values)) if known(values) or not values else None


def over(part, whole):
    return part / whole if part is not None and whole else None


def less(one, other):
    return None if one is None or other is None else one - other


def above_zero(value):
    return None if value is None else value > 0


def both(*flags):
    return False if any(flag is not None and not flag for flag in flags) else None if None in flags else True


def either(flags):
    flags = list(flags)
    return True if any(flags) else None if None in flags else False


def negated(flag):
    return None if flag is None else not flag


@dataclass
class World:
    """A collection's tables, by the keys of holders and securities."""

    nodes: dict
    books: dict = field(default_factory=dict)
    holds: dict = field(default_factory=lambda: defaultdict(list))
    trades: dict = field(default_factory=lambda: defaultdict(list))
    moved: dict = field(default_factory=lambda: defaultdict(list))
    edges: dict = field(default_factory=dict)
    actions: list = field(default_factory=list)
    prices: dict = field(default_factory=lambda: defaultdict(dict))

    @classmethod
    async def read(cls, pool, collection):
        async def table(name):
            return [dict(row) for row in await pool.fetch(f"SELECT * FROM {name} WHERE collection = $1", collection)]

        nodes = [row for row in await table("graph_nodes") if row["kind"] not in ("issuer", "filing", "entity")]
        keys = {row["node_id"]: row["key_txt"] for row in nodes}
        world = cls({row["key_txt"]: row | row["meta"] for row in nodes})
        world.books = {(keys[row["holder"]], row["period"]): row for row in await table("books") if row["closing"]}
        for row in await table("graph_edges"):
            if row["relation"] in ("holds", "bought", "sold", "adjusted") and row["src"] in keys:
                holder, quarter = keys[row["src"]], quarter_of(row["asof"])
                edge = row["attrs"] | row | {"holder": holder, "cusip": keys[row["dst"]], "quarter": quarter}
                edge["weight"] = float(row["weight"])
                world.edges[row["edge_id"]] = edge
                if row["relation"] == "adjusted":
                    world.moved[holder, quarter].append(edge)
                elif row["relation"] != "holds":
                    world.trades[holder, quarter].append(edge)
                elif world.books[holder, quarter]["asof"] == row["asof"]:
                    world.holds[holder, quarter].append(edge)
        for row in sorted(await table("corporate_actions"), key=lambda row: row["asof"]):
            world.actions.append(row | {"cusip": keys[row["security"]], "into": keys.get(row["successor"])})
        for row in await table("security_prices"):
            world.prices[keys[row["security"]]][row["asof"]] = row["price"]
        return world

    @cached_property
    def quarters(self):
        found = {quarter for _, quarter in [*self.books, *self.trades]}
        return between(min(found), max(found))

    @cached_property
    def holders(self):
        return sorted({holder for holder, _ in [*self.books, *self.trades]})

    @cached_property
    def securities(self):
        return sorted(key for key, node in self.nodes.items() if node["kind"] == "security")

    @cached_property
    def renumbered(self):
        return {one["cusip"]: one for one in self.actions if one["kind"] == "cusip_change"}

    def trading(self, quarters):
        """Nobody's trades are known in the first quarter of the data, so a range does without them."""
        return quarters[1:] if len(quarters) > 1 and quarters[0] == self.quarters[0] else quarters

    def with_other_cusips(self, cusips):
        pairs = [{old, one["into"]} for old, one in self.renumbered.items()]
        return set(cusips).union(*(pair for pair in pairs if pair & set(cusips)))

    def stock(self, cusip, last, chosen):
        """Return the CUSIP that stands for it: its newest, and then the first of the classes alike in price."""
        if (change := self.renumbered.get(cusip)) and change["asof"] <= last:
            return self.stock(change["into"], last, chosen)

        def price(key):
            days = [day for day in self.prices[key] if day <= last]
            return self.prices[key][max(days)] if days else None

        def alike(key):
            ended = key in self.renumbered and self.renumbered[key]["asof"] <= last
            same = self.nodes[key].get("issuerCik", key) == self.nodes[cusip].get("issuerCik", cusip)
            same &= (key in chosen) == (cusip in chosen)
            return same and not ended and 0.8 < (over(price(key), price(cusip)) or 0) < 1.25

        return min(filter(alike, self.securities), default=cusip)

    def factor(self, cusip, day, last, by_stock, ends=False):
        """Return what a share of `day` has become by `last`. A former CUSIP that is still held counts new shares."""
        found = 1
        for one in self.actions:
            if one["cusip"] == cusip and one["asof"] <= last:
                if one["kind"] == "split" and one["since"] >= day:
                    found, day = found * one["ratio"], one["asof"]
                elif one["kind"] == "cusip_change" and by_stock:
                    is_old = day < one["asof"] or (ends and day == one["asof"])
                    found *= (one["ratio"] or 1) if is_old else 1
                    cusip, day = one["into"], max(day, one["asof"])
        return found


@dataclass
class Position:
    """One holder's stake in one security or stock, over the quarters from `first` to `last`."""

    run: "Run"
    holder: str
    unit: str
    cusips: set
    first: date
    last: date

    def book(self, quarter):
        return self.run.book(self.holder, quarter)

    def holds(self, quarter):
        edges = self.run.world.holds.get((self.holder, quarter), ()) if self.book(quarter) else ()
        return [edge for edge in edges if edge["cusip"] in self.cusips]

    def trades(self, quarters):
        edges = [edge for quarter in quarters for edge in self.run.trades(self.holder, quarter)]
        return [edge for edge in edges if edge["cusip"] in self.cusips]

    def adjusted(self, edge, name="weight"):
        run, ends = self.run, edge["relation"] == "adjusted" or edge.get("sharesAfter") == 0
        return edge.get(name, 0) * run.world.factor(edge["cusip"], edge["asof"], run.last, run.by_stock, ends)

    def stake(self, quarter):
        if not (book := self.book(quarter)):
            return defaultdict(lambda: None)
        edges = self.holds(quarter)

        def options(side):
            shares = sum(edge.get(side, 0) for edge in edges)
            parts = (e.get("optionsValueUsd", 0) * e[side] / e["optionsShares"] for e in edges if side in e)
            return sum(parts) if shares else 0

        value, as_filed = total(edge.get("valueUsd") for edge in edges), sum(edge["weight"] for edge in edges)
        return {
            "shares": sum(map(self.adjusted, edges)),
            "shares_as_filed": as_filed,
            "value_usd": value,
            "puts": sum(self.adjusted(edge, "putShares") for edge in edges),
            "calls": sum(self.adjusted(edge, "callShares") for edge in edges),
            "options_usd": sum(edge.get("optionsValueUsd", 0) for edge in edges),
            "puts_usd": options("putShares"),
            "calls_usd": options("callShares"),
            "principal": sum(edge.get("principal", 0) for edge in edges),
            "reported": bool(edges),
            "held": as_filed > 0,
            "weight": over(value, book["value_usd"]),
            "price": over(value, as_filed),
            "book": book["value_usd"],
            "positions": book["positions"],
        }

    def is_complete(self, quarters):
        return all((book := self.book(one)) and book["compared_with"] for one in self.run.world.trading(quarters))

    def actions(self):
        quarters = between(self.first, self.last)
        return [a for a in self.run.world.actions if a["period"] in quarters and {a["cusip"], a["into"]} & self.cusips]

    def netted(self, quarters):
        """Return the shares and dollars traded. They are unknown if one trade is doubtful, or none could be seen."""
        edges, before = self.trades(quarters), earlier(quarters[0])
        if any(map(is_doubtful, edges)):
            return None, None
        change = round(sum(sign(edge) * self.adjusted(edge) for edge in edges), 4)
        ends = [quarters[-1], before] if len(quarters) > 1 else []
        if not self.is_complete(quarters):
            refused = [q for q in quarters if self.book(q) and self.book(earlier(q)) and not self.is_complete([q])]
            if ends and all(map(self.book, ends)) and not refused:
                suspect = any(is_doubtful(edge) for end in ends for edge in self.holds(end))
                if suspect or any(one["kind"] != "split" for one in self.actions()):
                    return None, None
                change = round(self.stake(ends[0])["shares"] - self.stake(ends[1])["shares"], 4)
            elif not (change if ends else any(edge["weight"] for edge in edges)):
                return None, None
        along = [edge for edge in edges if sign(edge) * change > 0 and "valueUsd" in edge]
        prices = [over(sum(edge["valueUsd"] for edge in along), sum(map(self.adjusted, along)))]
        prices += [over(self.stake(end)["value_usd"], self.stake(end)["shares"]) for end in ends]
        return change, change and next((change * price for price in known(prices)), None)

    @cached_property
    def figures(self):
        now, before = self.stake(self.last), self.stake(earlier(self.first))
        found = defaultdict(lambda: None, now)
        found |= {"average_weight": now["weight"], "average_value_usd": now["value_usd"]} if now["held"] else {}
        found |= {"holders": now["held"], "holders_before": before["held"], "rank": self.rank(now["value_usd"])}
        found |= {f"{name}_before": before[name] for name in ("shares", "puts", "calls", "held", "weight", "book")}
        found |= {f"{name}_change": less(now[name], before[name]) for name in ("puts", "calls", "weight")}
        found |= {
            "value_before_usd": before["value_usd"],
            "value_change_usd": less(now["value_usd"], before["value_usd"]),
            "holders_change": less(now["held"], before["held"]),
            "book_value_usd": now["book"],
            "book_value_before_usd": before["book"],
            "book_change_usd": less(now["book"], before["book"]),
            "book_growth": over(less(now["book"], before["book"]), before["book"]),
            "book_positions": now["positions"],
            "book_positions_before": before["positions"],
        }
        actions = self.actions()
        renumbered = [one["ratio"] or 1 for one in actions if one["kind"] == "cusip_change"]
        splits = [one["ratio"] for one in actions if one["kind"] == "split"]
        splits += [ratio for ratio in renumbered if not 1 / 1.2 < ratio < 1.2]
        found |= {"split": bool(splits), "reverse_split": any(ratio < 1 for ratio in splits)}
        found["corporate_action"] = bool(actions)
        return found | self.trading(now, before) | self.history() | self.whole_book(now, before)

    def rank(self, value):
        if not value:
            return None
        values = defaultdict(float)
        for edge in self.run.world.holds[self.holder, self.last]:
            values[self.run.unit_of(edge["cusip"])] += edge.get("valueUsd", 0)
        return 1 + sum(other > value for unit, other in values.items() if unit != self.unit)

    def trading(self, now, before):
        quarters = between(self.first, self.last)
        change, dollars = self.netted(quarters)
        moved = [edge for quarter in quarters for edge in self.run.world.moved.get((self.holder, quarter), ())]
        stayed = abs(sum(self.adjusted(edge, "change") for edge in moved if edge["cusip"] in self.cusips)) < 1
        found = {"doubtful": any(map(is_doubtful, self.trades(quarters)))}
        found["first_reported"] = any(edge["action"] == "listing" for edge in moved if edge["cusip"] in self.cusips)
        for name, end in (("openings", "sharesBefore"), ("closings", "sharesAfter")):
            count = sum(edge.get(end) == 0 and not is_doubtful(edge) for edge in self.trades(quarters))
            found[name] = count if count or self.is_complete(quarters) else None
        if change is None:
            # What is still held was not exited, and what is not held was neither trimmed nor left alone.
            found |= {"exited": both(None, negated(now["held"])), "trimmed": both(None, now["held"])}
            return found | {"unchanged": both(now["held"], None, stayed)}
        starts = [less(now["shares"], change), before["shares"] if len(quarters) > 1 else None]
        start = max((round(one, 4) for one in known(starts) if one > -0.5), default=None)
        start = 0 if start is not None and start < 0.5 else start
        new = both(change > 0, None if start is None else start == 0)
        exited = both(change < 0, negated(now["held"]))
        return found | {
            "change": change,
            "shares_bought": max(change, 0),
            "shares_sold": max(-change, 0),
            "net_usd": dollars,
            "bought_usd": dollars if change > 0 else 0,
            "sold_usd": less(0, dollars) if change < 0 else 0,
            "traded_usd": None if dollars is None else abs(dollars),
            "bought": change > 0,
            "sold": change < 0,
            "traded": change != 0,
            "new": new,
            "added": both(change > 0, negated(new)),
            "trimmed": both(change < 0, negated(exited)),
            "exited": exited,
            "unchanged": both(now["held"], change == 0, stayed),
            "start": start,
            "relative_change": over(change, start),
            "buyers": change > 0,
            "sellers": change < 0,
            "net_buyers": (change > 0) - (change < 0),
        }

    def history(self):
        quarters = between(self.run.since, self.last)
        stakes = {quarter: self.stake(quarter) for quarter in quarters if self.book(quarter)}
        held = [quarter for quarter, stake in stakes.items() if stake["held"]]
        unbroken = [quarter for quarter in held if all(later in held for later in stakes if later > quarter)]
        changes = [self.netted([quarter])[0] or 0 for quarter in quarters]
        marks = "".join("b" if change > 0 else "s" if change < 0 else "." for change in changes)
        is_known = self.is_complete([self.last]) and self.netted([self.last])[0] is not None
        none = 0 if any(self.is_complete([quarter]) for quarter in quarters) else None
        peak = max((stake["shares"] for stake in stakes.values()), default=None)
        listed = [stake for stake in stakes.values() if stake["reported"]]
        nothing = 0 if stakes and not listed else None
        return {
            "first_book": min(filter(self.book, between(self.run.world.quarters[0], self.last)), default=None),
            "first_held": min(held, default=None),
            "last_held": max(held, default=None),
            "held_since": min(unbroken, default=None) if self.last in stakes else None,
            "quarters_held": len(held) if stakes else None,
            "books_without": len(stakes) - len(held) if stakes else None,
            "held_streak": len(unbroken) if self.last in stakes else None,
            "quarters_bought": marks.count("b") or none,
            "quarters_sold": marks.count("s") or none,
            "buying_streak": len(marks) - len(marks.rstrip("b")) if is_known else None,
            "selling_streak": len(marks) - len(marks.rstrip("s")) if is_known else None,
            "longest_buying_streak": max(map(len, marks.replace("s", ".").split("."))) or none,
            "longest_selling_streak": max(map(len, marks.replace("b", ".").split("."))) or none,
            "peak_shares": peak,
            "peak_quarter": min((quarter for quarter in held if stakes[quarter]["shares"] == peak), default=None),
            "peak_value_usd": max(known(stake["value_usd"] for stake in listed), default=nothing),
            "peak_weight": max(known(stake["weight"] for stake in listed), default=nothing),
        }

    def whole_book(self, now, before):
        quarters = between(self.first, self.last)
        edges = self.run.world.holds[self.holder, self.last] if self.book(self.last) else []
        values = sorted((edge.get("valueUsd", 0) for edge in edges), reverse=True)
        trades = [edge for quarter in quarters for edge in self.run.trades(self.holder, quarter)]
        traded = sum(edge.get("valueUsd", 0) for edge in trades if not is_doubtful(edge))
        ends = [now["book"], before["book"]]
        return {
            "concentration": over(sum(value**2 for value in values), sum(values) ** 2),
            "top_weight": over(sum(values[:1]), now["book"]),
            "top5_weight": over(sum(values[:5]), now["book"]),
            "top10_weight": over(sum(values[:10]), now["book"]),
            "turnover": None if None in ends or not self.is_complete(quarters) else over(traded, sum(ends)),
        }


def sign(edge):
    return -1 if edge["relation"] == "sold" else 1


def is_doubtful(edge):
    states_none = edge.get("source") == "rotation_edges" and edge["confidence"] == 0.5
    return edge["confidence"] <= 0.5 and not states_none


class Run:
    """One screen. `possibly` is for `none_of`: whatever is not known to be outside the screen is in it."""

    def __init__(self, world, screen, around=None, *, funds=(), possibly=False):
        self.world, self.screen, self.possibly, self.is_inner = world, screen, possibly, around is not None
        self.first, self.last, self.since = self.dates(around)
        self.names = [*screen.row_measures, *(one.measure for either in screen.where for one in either)]
        self.families = {MEASURES[name].family for name in self.names}
        groups = screen.group_by
        self.by_stock = "stock" in groups or (bool(screen.securities.any_of) and "security" not in groups)
        self.funds = {*funds, *(key for key in screen.holders.names if world.nodes[key]["kind"] != "manager")}
        self.holders = self.chosen_holders(funds)
        self.securities = self.chosen_securities()
        self.units = {key: world.stock(key, self.last, self.securities) for key in world.securities}

    def dates(self, around):
        screen, earliest = self.screen, self.world.quarters[0]
        if screen.compare_with:
            return between(screen.compare_with, screen.period)[1], screen.period, screen.compare_with
        if screen.period:
            return screen.period, screen.period, earliest
        firsts = [quarter for holder, quarter in self.world.books if holder in screen.holders.names]
        if screen.period_end and not screen.period_start and firsts and "quarter" in screen.group_by:
            return min(screen.period_end, *firsts), screen.period_end, earliest
        if screen.period_end:
            return screen.period_start or earliest, screen.period_end, screen.period_start or earliest
        return around.first, around.last, around.first if around.first != around.last else earliest

    def book(self, holder, quarter):
        book = self.world.books.get((holder, quarter))
        return book if book and (book["in_totals"] or holder in self.funds) else None

    def trades(self, holder, quarter):
        left_out = (holder, quarter) in self.world.books and not self.book(holder, quarter)
        return [] if left_out else self.world.trades.get((holder, quarter), [])

    def unit_of(self, cusip):
        return self.units[cusip] if self.by_stock else cusip

    def runs_of(self, inner, in_doubt, funds=()):
        """The first rows are those of what is known. A row of sums may meet `having` with or without the unknown."""
        ways = [False] if not in_doubt or inner.limit else [True, False] if inner.having else [True]
        return [Run(self.world, inner, self, funds=funds, possibly=way) for way in ways]

    def chosen_holders(self, inherited):
        def members(one, funds, negated=False):
            if isinstance(one, str):
                return {one}
            in_doubt = self.possibly != negated
            runs = self.runs_of(one, in_doubt, funds)
            self.funds |= set() if negated else runs[0].funds
            return set().union(*(run.members("holder") for run in runs), runs[0].lacking() if in_doubt else ())

        given = self.screen.holders
        chosen = set().union(*(members(one, inherited) for one in given.any_of)) if given.any_of else self.world.holders
        for one in given.all_of:
            chosen = members(one, set(self.funds)).intersection(chosen)
        return set(chosen).difference(*(members(one, self.funds, negated=True) for one in given.none_of))

    def chosen_securities(self):
        world, screen = self.world, self.screen

        def members(one, negated=False):
            if isinstance(one, str):
                named = {key for key in world.securities if one in (key, f"issuer:{world.nodes[key].get('issuerCik')}")}
                return world.with_other_cusips(named) if self.by_stock else named
            in_doubt = self.possibly != negated and bool(one.holders.names)
            runs = self.runs_of(one, in_doubt)
            assert not (in_doubt and runs[0].lacking()), "A screen cannot leave out what is unknown."
            found = set()
            for run in runs:
                units = run.members("stock" if "stock" in one.group_by else "security")
                found |= units | {key for key in run.securities if run.unit_of(key) in units}
            return world.with_other_cusips(found)

        def in_sectors(names):
            return {key for key in world.securities if {*map(world.nodes[key].get, ("sector", "industry"))} & {*names}}

        given = screen.securities
        chosen = set().union(*map(members, given.any_of)) if given.any_of else set(world.securities)
        chosen = chosen.intersection(
            *map(members, given.all_of), in_sectors(screen.sectors) if screen.sectors else chosen
        )
        return chosen.difference(in_sectors(screen.not_sectors), *(members(one, True) for one in given.none_of))

    def lacking(self):
        """Return the holders whose books cannot show that they are not in the screen."""
        quarters, books = between(self.first, self.last), self.world.books
        looks_back = {name for name in self.names if MEASURES[name].family == "before" or name in OF_TWO_BOOKS}
        needed = [earlier(self.first)] if looks_back - {"split", "reverse_split", "corporate_action", "action"} else []
        if self.families != {"history"}:
            needed += quarters if "quarter" in self.screen.group_by else [self.last]
        compared = self.world.trading(quarters) if "trade" in self.families or "turnover" in self.names else []
        return {
            holder
            for holder in self.holders
            if not all((holder, quarter) in books for quarter in needed)
            or not all(books.get((holder, quarter), {}).get("compared_with") for quarter in compared)
            or ("history" in self.families and not any((holder, q) in books for q in between(self.since, self.last)))
        }

    def members(self, group):
        return {row["key"][self.screen.group_by.index(group)] for row in self.first_rows()}

    @property
    def spans(self):
        by_quarter = "quarter" in self.screen.group_by
        return [(one, one) for one in between(self.first, self.last)] if by_quarter else [(self.first, self.last)]

    def positions(self):
        screen, trading = self.screen, {name for name in self.names if MEASURES[name].family == "trade"}
        chooses = screen.securities.any_of or screen.securities.all_of or screen.sectors
        of_books = set(screen.group_by) <= {"holder", "quarter"}
        asks_of_each = screen.having or (screen.holders.names and not self.is_inner) or "holder" not in screen.group_by
        with_zeros = of_books and not screen.where and (asks_of_each or not chooses)
        only_books = of_books and self.families == {"book"} and not (chooses or screen.securities or screen.not_sectors)
        for holder in sorted(self.holders):
            for first, last in self.spans:
                held, traded = [last], between(first, last) if trading else []
                if with_zeros and first == last and self.families == {"trade"} and not trading & OF_SHARES_LEFT:
                    held = []
                if "before" in self.families or (first != last and trading - {"doubtful", "first_reported"}):
                    held.append(earlier(first))
                if "history" in self.families:
                    held, traded = held + between(self.since, last), traded + between(self.since, last)
                edges = [e for q in held if self.book(holder, q) for e in self.world.holds.get((holder, q), ())]
                edges += [edge for quarter in traded for edge in self.trades(holder, quarter)]
                units = {self.unit_of(edge["cusip"]) for edge in edges if edge["cusip"] in self.securities}
                if only_books or (with_zeros and not units):
                    units = {None} if self.book(holder, last) else ()
                for unit in units:
                    cusips = {key for key in self.securities if self.unit_of(key) == unit}
                    yield Position(self, holder, unit, cusips, first, last)

    def meets(self, tests, figures):
        def test(one):
            value = figures[one.measure]
            if value is None or isinstance(value, date):
                return value and TESTS[one.op](value, one.value)
            return TESTS[one.op](one.value if abs(value - one.value) <= 1e-12 * abs(one.value) else value, one.value)

        results = [either(map(test, alternatives)) for alternatives in tests]
        return all(result or (self.possibly and result is None) for result in results)

    @cached_property
    def rows(self):
        """Return every row, in order."""
        screen, groups = self.screen, defaultdict(list) if self.screen.group_by else {(): []}
        for one in self.positions():
            if self.meets(screen.where, one.figures):
                node = self.world.nodes.get(one.unit, {})
                keys = {"holder": one.holder, "security": one.unit, "stock": one.unit, "quarter": one.last}
                groups[tuple(keys[name] if name in keys else node.get(name) for name in screen.group_by)].append(one)
        rows = [
            {"key": key, "positions": own, **{name: self.figure(name, key, own) for name in screen.row_measures}}
            for key, own in groups.items()
        ]
        return sorted((row for row in rows if self.meets(screen.having, row)), key=self.place)

    def place(self, row):
        screen = self.screen

        def sortable(value, ascending):
            number = value.toordinal() if isinstance(value, date) else float(f"{value or 0:.9g}")
            return value is None, number if ascending else -number

        by = screen.order_by or screen.row_measures[0]
        leading = row["key"][screen.group_by.index("quarter")] if by == "quarter" else row[by]
        rest = [sortable(row[name], False) for name in screen.row_measures if name != by]
        nodes = self.world.nodes
        ties = [(key is None, nodes[key]["node_id"] if key in nodes else key or "") for key in row["key"]]
        return [sortable(leading, screen.ascending), *rest, *ties]

    def first_rows(self):
        screen, seen = self.screen, defaultdict(list)
        for row in self.rows:
            seen[screen.limit_per and row["key"][screen.group_by.index(screen.limit_per)]].append(row)
        return sorted((row for own in seen.values() for row in own[: screen.limit]), key=self.place)

    def figure(self, name, key, own):
        groups, about = self.screen.group_by, MEASURES[name]
        if "holder" in groups and {"security", "stock"} & set(groups):
            return own[0].figures[name]

        def each(measure):
            return [one.figures[measure] for one in own]

        def holders(flags):
            return len({one.holder for one, flag in zip(own, flags, strict=True) if flag}) if known(flags) else None

        def if_alike(value, amounts):
            return value if len({one.unit for one, amount in zip(own, amounts, strict=True) if amount}) < 2 else None

        def weight(measure, at):
            holders = [own[0].holder] if "holder" in groups else self.holders
            books = [self.book(holder, at(own[0])) for holder in holders]
            return over(total(each(measure)), total(book["value_usd"] for book in books if book))

        if not own:
            return 0 if about.adds_up or name in COUNTS_OF_HOLDERS else None
        match name:
            case "holders" | "buyers" | "sellers" | "holders_before":
                return holders(each(name))
            case "net_buyers":
                return less(holders(each("buyers")), holders(each("sellers")))
            case "holders_change":
                ends = [
                    (None, None) if None in pair else pair
                    for pair in zip(each("held"), each("held_before"), strict=True)
                ]
                return less(holders([now for now, _ in ends]), holders([before for _, before in ends]))
            case "weight":
                return weight("value_usd", lambda one: one.last)
            case "weight_before":
                return weight("value_before_usd", lambda one: earlier(one.first))
            case "weight_change":
                return less(self.figure("weight", key, own), self.figure("weight_before", key, own))
            case "average_weight" | "average_value_usd":
                return over(sum(known(each(name))), len(known(each(name))))
            case "price":
                values = [one.figures["value_usd"] for one in own if one.figures["held"]]
                return if_alike(over(total(values), total(each("shares_as_filed"))), each("shares_as_filed"))
            case "relative_change":
                pairs = list(zip(each("change"), each("start"), strict=True))
                changes = [change for change, start in pairs if start is not None]
                return if_alike(
                    over(sum(changes), total(each("start"))), [s is not None and (c or s) for c, s in pairs]
                )
            case "rank" | "first_book" | "first_held" | "held_since":
                return min(known(each(name)), default=None)
            case "peak_quarter":
                peaks = [(-one.figures["peak_shares"], one.figures[name]) for one in own if one.figures[name]]
                return min(peaks)[1] if peaks else None
        if about.family in ("history", "book"):
            return max(known(each(name)), default=None)
        return if_alike(total(each(name)), each(name)) if about.unit == "shares" else total(each(name))

    def totals(self):
        groups, found = self.screen.group_by, {"row_count": len(self.rows)}
        keys = {name: [row["key"][n] for row in self.rows] for n, name in enumerate(groups)}
        units = keys.get("security", keys.get("stock"))
        found |= {"holder_count": len(set(keys["holder"]))} if "holder" in keys else {}
        found |= {"security_count": len(set(units))} if units is not None else {}
        for name in self.screen.row_measures:
            about, values = MEASURES[name], [row[name] for row in self.rows]
            if about.adds_up and ("quarter" not in groups or about.family == "trade"):
                if about.family != "book" or len(groups) == 1:
                    found[name] = total(values)
                # A security counts as the only one if it is chosen, and not if it is merely all that is left.
                is_one = len({self.unit_of(key) for key in self.securities}) == 1
                if about.unit == "shares" and not (
                    is_one and (self.screen.securities.any_of or self.screen.securities.all_of)
                ):
                    kinds = values if units is None else {u for u, value in zip(units, values, strict=True) if value}
                    found[name] = found[name] if len(kinds) < 2 else None
        return found
