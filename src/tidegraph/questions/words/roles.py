"""Whether a name is a holder's or a security's. Berkshire is both, and the sentence decides."""

from collections.abc import Mapping, Sequence

from tidegraph.queries.name_fits import NameFit
from tidegraph.queries.name_matching import Fit
from tidegraph.questions.words.tags import Tag, Unread

_JOINING = ("and", "or", "vs")
_BEFORE_A_NOUN = ("poss", "sup", "number", "ordinal", "first", "act:new", "mark", "sector")
_NONE = Tag("none", "any", "")


def with_roles(tags: Sequence[Tag], names: Mapping[str, NameFit]) -> list[Tag]:
    """Make each `name` a `holder`, a `security` or, if it can be neither, a `node`."""
    tags = _said_once(tags, names)
    fixed = {n: _only_role(names.get(tag.value)) for n, tag in enumerate(tags) if tag.kind == "name"}
    # A company that also files a 13F is the security, unless it acts or has a book.
    for n in [n for n, role in fixed.items() if role == "company"]:
        place = _Place(tags, n, fixed)
        fixed[n] = "holder" if place.is_subject or place.has_a_book else "security"
    # A manager that is also listed is the holder, unless another holder has a stake in it.
    for n in [n for n, role in fixed.items() if role == "manager"]:
        place = _Place(tags, n, fixed)
        fixed[n] = "security" if place.is_an_object else "holder"
    found = list(tags)
    for n, role in fixed.items():
        place = _Place(tags, n, fixed)
        if (
            role == "security"
            and (place.is_subject or place.has_a_book or place.has_positions)
            and _is_part_of_names(names[tags[n].value])
        ):
            role = "holder"
        if role == "security" and place.is_subject:
            raise Unread(f"{tags[n].text} is a security here, not a manager that files a 13F", why="unplaced")
        follows_its_holder = fixed.get(n - 1) == "holder" and tags[n].value in names and names[tags[n].value].security
        if role == "holder" and (place.is_only_object or follows_its_holder):
            role = "security"
        usual = names[tags[n].value].holder_first if tags[n].value in names else None
        fixed[n] = role = role or place.role() or ("holder" if usual or usual is None else "security")
        found[n] = Tag(role, "and", tags[n].text, tags[n].start, tags[n].end, (tags[n].value,))
    return found


def _said_once(tags: Sequence[Tag], names: Mapping[str, NameFit]) -> list[Tag]:
    """Keep the second of "Terry Smith's Fundsmith", "Ackman / Pershing" and "Apple (AAPL)"."""
    found: list[Tag] = []
    for tag in tags:
        start = (
            len(found)
            - 1
            - (len(found) > 1 and (found[-1].is_("poss", "comma", "prep:at", "prep:of") or found[-1].text == "/"))
        )
        earlier, fit = (
            (names.get(found[start].value) if found and found[start].kind == "name" else None),
            tag.kind == "name" and names.get(tag.value),
        )
        works_at = (
            bool(found)
            and found[-1].is_("prep:at")
            and fit
            and any(
                one.kind == "name" and one.value in names and names[one.value].meanings & fit.meanings
                for one in found[:start]
            )
        )
        if works_at:
            continue
        if fit and len(found) > 1 and found[-1].text == "(" and found[-2].is_("name:unknown"):
            del found[-2:]
        if earlier and fit and earlier.meanings & fit.meanings and not (earlier.security == fit.security == Fit.TICKER):
            del found[start:]
        found.append(tag)
    return found


def _is_part_of_names(fit: NameFit) -> bool:
    """ "Capital" opens some companies' names, but is no company, and managers' names have it too."""
    return bool(fit.holder) and fit.security < Fit.WHOLE_NAME and not fit.known


def _only_role(fit: NameFit | None) -> str | None:
    if fit is None:
        return None
    best = max(fit.holder, fit.security)
    if not best or (fit.other > best < Fit.FIRST_WORDS):
        return "node"
    roles = [role for role in ("holder", "security") if getattr(fit, role) >= min(best, Fit.FIRST_WORDS)]
    if len(roles) == 2 and fit.holder_first and fit.security < Fit.WHOLE_NAME <= fit.holder:
        return "manager"
    if len(roles) == 2 and not fit.holder_first and fit.security >= fit.holder:
        return "company"
    return roles[0] if len(roles) == 1 else None


class _Place:
    def __init__(self, tags: Sequence[Tag], n: int, roles: Mapping[int, str | None]) -> None:
        self.tags, self.n, self.roles = tags, n, roles
        self.before, self.after = self.at(-1), self.at(1)
        self.others = {role for other, role in roles.items() if other != n}

    def at(self, offset: int) -> Tag:
        return self.tags[self.n + offset] if 0 <= self.n + offset < len(self.tags) else _NONE

    @property
    def is_subject(self) -> bool:
        """As in "What did Apple buy?"."""
        verb = self.after.is_("act:hold", "act:buy", "act:sell", "act:exit", "act:add", "act:trim")
        return verb and self.before.is_("aux:do") and not self.at(2).is_("agent", "holders")

    @property
    def is_an_object(self) -> bool:
        """As in "Peltz's stake in Janus Henderson"."""
        governed = self.before.is_("prep:in", "act:hold", "act:buy", "act:sell", "act:add", "act:trim", "act:exit")
        return (
            governed
            and "holder" in self.others
            and "security" not in self.others
            and not self.after.is_("poss", "act", "book")
        )

    @property
    def has_a_book(self) -> bool:
        return self.after.is_("poss") and self._noun().is_("book")

    @property
    def has_positions(self) -> bool:
        return self.after.is_("poss") and self._noun().is_("position") and self._noun().is_plural

    @property
    def is_only_object(self) -> bool:
        """As in "Who owns Baupost?"."""
        asks_who = self.at(-2).is_("who", "holders") and self.before.is_("act:hold", "act:buy", "act:sell")
        return asks_who and not self.others and self.after.is_("none", "stop", "prep", "date")

    def role(self) -> str | None:
        before, after, noun = self.before, self.after, self._noun()
        if listed := self._listed_with():
            return listed
        if after.is_("mark:net") and noun.is_("agent") and not noun.is_plural:
            return "holder"
        if noun.is_("agent") and before.is_("aux:be") and not noun.is_plural and not after.is_("poss"):
            return "holder"
        if noun.is_("agent") or (before.is_("prep:of", "prep:in") and self.at(-2).is_("agent")):
            return "security"
        acts = after.is_("act") or (after.is_("aux", "not", "mark") and self.at(2).is_("act", "not", "aux:have"))
        if "holder" in self.others and "security" not in self.others:
            acts |= before.is_("prep:by", "aux:do", "kind", "mark:compare", "mark:common") or noun.is_("book")
            return "holder" if acts or (after.is_("poss") and noun.is_plural) else "security"
        if noun.is_("book") or (noun.is_("position", "stocks") and (noun.is_plural or after.is_("poss"))):
            return "holder"
        object_of_a_verb = (
            before.is_("act", "agent") and not before.is_("act:trade") and not acts and not after.is_("poss")
        )
        if "security" in self.others:
            asks_who = any(tag.is_("who", "holders") for tag in self.tags[: self.n])
            return "security" if asks_who and (object_of_a_verb or before.is_("not")) else "holder"
        if before.is_("prep:by", "prep:at", "kind:similar") or (acts and not after.is_("act:rotate")):
            return "holder"
        of_its_shares = after.is_("stocks", "measure:shares", "position:exposure") and not after.is_("stocks:anything")
        inside = before.is_("prep:in", "prep:on") and self.at(-2).is_(
            "position", "instrument", "who", "aux", "book", "measure", "number"
        )
        asks_who = any(tag.is_("who", "holders", "crowd", "agent") for tag in self.tags)
        inside = (inside or before.is_("aux:have")) and asks_who and not after.is_("poss")
        return "security" if object_of_a_verb or inside or (of_its_shares and not before.is_("aux:do")) else None

    def _listed_with(self) -> str | None:
        for way in (1, -1):
            joins = self.at(way).is_(*_JOINING) or (self.at(way).is_("comma") and self.at(3).is_(*_JOINING))
            if joins and (role := self.roles.get(self.n + 2 * way)):
                return role
        return None

    def _noun(self) -> Tag:
        offset = 1
        while self.at(offset).is_(*_BEFORE_A_NOUN):
            offset += 1
        return self.at(offset)
