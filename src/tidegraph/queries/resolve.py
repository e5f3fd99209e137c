"""From a CIK, CUSIP, ticker, name, node id or `kind:key` to the node that is meant."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from uuid import UUID

from rapidfuzz import fuzz, process

from tidegraph.queries.companies import by_company, completed
from tidegraph.queries.known_names import KnownName, all_names
from tidegraph.queries.name_matching import SHARE_CLASS, Candidate, Fit, Role, choose, contenders, roles
from tidegraph.queries.name_search import KINDS_IN, Matches, match, match_all
from tidegraph.schema.errors import Ambiguous, Details, Meaning, NotFound
from tidegraph.schema.periods import quarter_end, quarter_label
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import KINDS, NodeRow
from tidegraph.store.ownership import positions, successions
from tidegraph.store.ownership.successions import Successions
from tidegraph.text.names import name_key, name_words
from tidegraph.wording import counted, dollars, listed

_CALLED: dict[Role, str] = {"holder": "manager, fund or ETF", "security": "security or issuer", "any": "node"}
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)
_SEVERAL_CLASSES = re.compile(r"security:(\w+(?:\+\w+)+)", re.IGNORECASE)
_LISTED, _OFFERED = 8, 20
_MOST_COMPARED = 200
_CLOSE_SPELLING, _SUGGESTED = 75, 3
# A suggestion whose score is this far below the best one's is noise.
_NEARLY_AS_CLOSE = 8


@dataclass(frozen=True)
class Subject:
    asked: str
    node: NodeRow
    securities: tuple[NodeRow, ...] = ()
    passed_over: tuple[NodeRow, ...] = ()
    note: str | None = None
    """What a reader must be told of the choice, such as that another filer has the firm's book for a time."""
    is_part: bool = False
    """Its `securities` were listed one by one, so its company may have others."""

    @property
    def security_ids(self) -> list[UUID]:
        return [security.node_id for security in self.securities]

    @property
    def node_ids(self) -> list[UUID]:
        return list(dict.fromkeys([self.node.node_id, *self.security_ids]))


async def resolve(
    conn: Connection,
    collection: str,
    text: str,
    role: Role,
    since: date | None = None,
    until: date | None = None,
    *,
    whole: bool = False,
) -> Subject:
    """Choose by the role that the query gives the node, then by its presence between the dates.

    With no `since`, the question is about the latest quarter up to `until` or, if `whole`, about all of them.
    """
    if role != "holder" and (several := _SEVERAL_CLASSES.fullmatch(text)):
        cusips = several[1].upper().split("+")
        company = await resolve(conn, collection, f"issuer:{cusips[0]}", "security", since, until)
        return await _some_classes(conn, collection, replace(company, asked=text), cusips)
    matches = await _matches(conn, collection, text)
    if found := await _choose(conn, collection, matches, role, since, until, whole=whole):
        return replace(found, asked=text)
    if role != "holder" and (wanted := SHARE_CLASS.search(text)):
        issuer = await resolve(conn, collection, text[: wanted.start()], "security", since, until)
        return _one_class(replace(issuer, asked=text), wanted[1].upper())
    raise await _unknown(conn, collection, matches, role)


async def meanings(conn: Connection, collection: str, matches: Matches) -> list[Subject]:
    """Return what `resolve` gives in each role that the text fits well, the likelier first."""
    order: list[Role] = ["holder", "security"] if matches.holder_first else ["security", "holder"]
    found: dict[UUID, Subject] = {}
    for role in order:
        fits = [Fit.WHOLE_NAME if one.known else one.fit for one in matches.fitting(role)]
        if max(fits, default=Fit.NONE) >= Fit.WHOLE_NAME or SHARE_CLASS.search(matches.text):
            with suppress(Ambiguous, NotFound):
                subject = await resolve(conn, collection, matches.text, role)
                found[subject.node.node_id] = subject
    return list(found.values())


async def names_a_holder(conn: Connection, collection: str, text: str) -> bool:
    """Say whether a name that could play either role is first of all a holder's. Raise if it is neither's."""
    if _SEVERAL_CLASSES.fullmatch(text):
        return False
    matches = await _matches(conn, collection, SHARE_CLASS.sub("", text))
    holder, security = matches.fitting("holder"), matches.fitting("security")
    if not holder and not security:
        raise await _unknown(conn, collection, matches, "any")
    if security and SHARE_CLASS.search(text):
        return False
    if matches.holder_first:
        # An absent investor is no reason to tell of a company that merely shares its first word.
        return bool(holder) or max(one.fit for one in security) < Fit.WHOLE_NAME
    return not security


async def close_spellings(
    conn: Connection, collection: str, text: str, role: Role
) -> list[tuple[Meaning, NodeRow | None]]:
    """Return what `text` may be a misspelling of. A name from a table has no node if the collection lacks it."""
    asked = name_words(text[:100])
    filed = await lookup.spellings(conn, collection, [kind for kind in KINDS_IN[role] if kind != "filing"])
    known = [one for one in await all_names(conn, collection) if role == "any" or one.role in (role, None)]
    spellings = [" ".join(name_words(one.said)) for one in known]
    spellings += [" ".join(spelling.lower().split()[: len(asked)]) for _, spelling in filed]
    hits = process.extract(" ".join(asked), spellings, scorer=fuzz.ratio, score_cutoff=_CLOSE_SPELLING, limit=50)
    places = [place for _, score, place in hits if score >= hits[0][1] - _NEARLY_AS_CLOSE]
    nodes = await lookup.by_ids(conn, collection, [filed[n - len(known)][0] for n in places if n >= len(known)])
    named = await match_all(conn, collection, [known[n].said for n in places if n < len(known)])
    close: dict[str, tuple[Meaning, NodeRow | None]] = {}
    for place in places:
        if place < len(known):
            one = known[place]
            node = next((found.node for found in named[one.said].named if found.known == one), None)
            name = node.name if node else one.firm
            is_its_name = name_key(name).startswith(name_key(one.said))
            meaning = (
                Meaning(label=name, name=name) if is_its_name else Meaning(label=one.said, name=one.said, note=name)
            )
        else:
            node = nodes[filed[place - len(known)][0]]
            name, meaning = node.name, Meaning(label=node.name, name=node.name, note=node.ticker)
        close.setdefault(name_key(name), (meaning, node))
    return list(close.values())[:_SUGGESTED]


async def _matches(conn: Connection, collection: str, text: str) -> Matches:
    """Moody's is a name, and Buffett's is not."""
    found = await match(conn, collection, text)
    if found.filed or found.known or not _POSSESSIVE.search(text):
        return found
    return await match(conn, collection, _POSSESSIVE.sub("", text))


async def _choose(
    conn: Connection,
    collection: str,
    matches: Matches,
    role: Role,
    since: date | None,
    until: date | None,
    *,
    whole: bool,
) -> Subject | None:
    text, found = matches.text, matches.fitting(role)
    if role != "holder":
        grouped = await by_company(conn, collection, found)
        found = [one for one in grouped if one.securities or one.node.kind == "issuer" or role == "any"]
    if not found:
        return None
    rivals = contenders(found, role)
    if role != "holder" and len(rivals) <= _MOST_COMPARED:
        rivals = await completed(conn, collection, rivals)
    filers = {one.node.node_id: one.node for one in rivals if one.node.kind == "manager"}
    known = await successions.read(conn, collection) if filers else Successions()
    if len(rivals) == len(filers) > 1:
        heads = known.manager_of(date.max)
        if len(managers := {heads.get(key, key) for key in filers}) == 1:
            firm = Subject(text, filers.get(min(managers), rivals[0].node), (), tuple(filers.values()))
            return await _filer_in_force(conn, collection, known, firm, until, is_firm=True)
        if all(_is_filer_of(one, rivals[0].known) for one in rivals):
            return await _main_filer(conn, text, list(filers.values()), since, until, whole=whole)
    left = rivals
    if len(rivals) > 1:
        rivals = await _with_presence(conn, collection, rivals, until or date.max)
        # The user gave this name to each of them, so neither size nor presence can tell which is meant.
        left = rivals if all(one.known and one.known.is_own for one in rivals) else choose(rivals, since)
    if len(left) > 1:
        raise _ambiguous(text, left)
    # A namesake that never holds and is never held is no rival worth naming.
    rivals.sort(key=lambda one: -one.dollars)
    others = [one.node for one in rivals if one.last_present and one.node.node_id != left[0].node.node_id]
    subject = Subject(text, left[0].node, left[0].securities, tuple(others[:_LISTED]), _other_meaning(matches, left[0]))
    if role == "holder" and known.every:
        return await _filer_in_force(conn, collection, known, subject, until, is_firm=False)
    letter = left[0].known and left[0].known.share_class
    return _one_class(subject, letter) if letter and subject.securities else subject


def _other_meaning(matches: Matches, chosen: Candidate) -> str | None:
    """HP is the ticker of Helmerich & Payne, and what people call HP Inc."""
    if chosen.fit != Fit.TICKER or chosen.known or any(one.node in chosen.securities for one in matches.named):
        return None
    issuers = {chosen.node.key, chosen.node.meta.get("issuerCik")}
    for one in matches.named:
        if (
            one.known
            and one.known.role == "security"
            and not one.known.is_ticker
            and issuers.isdisjoint(one.known.ciks)
        ):
            return f"{matches.text} is the ticker of {chosen.node.name}. For {one.known.firm}, give that name."
    return None


async def _filer_in_force(
    conn: Connection, collection: str, known: Successions, subject: Subject, until: date | None, *, is_firm: bool
) -> Subject:
    """Take the filer that has the manager's book at the end, unless one is asked for that then has its own."""
    asked, last = subject.node, quarter_end(until) if until else date.max
    heads = known.manager_of(last)
    key, beside = heads.get(asked.node_id, asked.node_id), False
    if earlier := known.before(key, last):
        beside = last in {book.period for book in await positions.books(conn, key)}
        key = earlier[-1] if is_firm or not beside else key
    node, note = asked, subject.note
    if key != asked.node_id:
        node = (await lookup.by_ids(conn, collection, [key]))[key]
        if beside:
            note = f"{asked.name}, which later took over, also filed a book of its own. That is not counted here."
        elif not is_firm:
            note = f"At that date {node.name} files the book of {asked.name}, so that filer is shown."
    others = tuple(one for one in subject.passed_over if heads.get(one.node_id, one.node_id) != key)
    return replace(subject, node=node, passed_over=others, note=note)


def _is_filer_of(one: Candidate, firm: KnownName | None) -> bool:
    return one.node.kind == "manager" and firm is not None and one.known == firm and not firm.is_own


async def _main_filer(
    conn: Connection, text: str, filers: list[NodeRow], since: date | None, until: date | None, *, whole: bool
) -> Subject:
    """Of a firm's filers that file side by side, take the one with the largest book in most of the quarters."""
    nodes = {node.node_id: node for node in filers}
    main = {period: holder for period, holder, _ in await lookup.book_values(conn, list(nodes))}
    so_far = [period for period in main if not until or period <= quarter_end(until)]
    asked = [period for period in so_far if period >= since] if since else so_far if whole else []
    asked = asked or so_far[-1:] or list(main)[:1]
    counts = Counter(main[period] for period in reversed(asked))
    chosen = nodes[counts.most_common(1)[0][0]] if counts else filers[0]
    note = None
    if len(counts) > 1:
        spans = [(nodes[holder].name, list(periods)) for holder, periods in groupby(asked, main.get) if holder]
        told = [f"{name} from {quarter_label(periods[0])}" for name, periods in spans]
        note = f"The main book of {text} is filed by {', then by '.join(told)}. Only {chosen.name} is covered here."
    return Subject(text, chosen, (), tuple(node for node in filers if node != chosen), note)


async def _some_classes(conn: Connection, collection: str, company: Subject, cusips: list[str]) -> Subject:
    """Narrow a company to these securities, with their former CUSIPs, as a screen's row of a stock adds them up."""
    found = await lookup.by_keys(conn, collection, cusips, ["security"])
    former = await positions.former_cusips(conn, collection, [node.node_id for node in found], date.max)
    own = set(company.security_ids)
    while linked := [pair for pair in former.items() if len(own.intersection(pair)) == 1 < len(set(pair))]:
        own.update(*linked)
    known = {node.key for node in found if node.node_id in own}
    if others := [key for key in cusips if key not in known]:
        raise NotFound(f"{company.node.name} has no security {listed(others, _LISTED)}.")
    nodes = await lookup.by_ids(conn, collection, former) | {node.node_id: node for node in found}
    securities = sorted(nodes.values(), key=lambda node: (node.node_id in former, node.key))
    return replace(company, securities=tuple(securities), is_part=True)


def _one_class(issuer: Subject, letter: str) -> Subject:
    def letters(security: NodeRow) -> list[str]:
        return [
            *SHARE_CLASS.findall(f" {security.meta.get('class', '')} {security.name}".upper()),
            *(security.ticker or "").split(".")[1:],
        ]

    if chosen := tuple(security for security in issuer.securities if letter in letters(security)):
        return replace(issuer, node=chosen[0], securities=chosen)
    known = listed([security.ticker or security.key for security in issuer.securities], _LISTED)
    raise NotFound(f"No filing names a class {letter} of {issuer.node.name}. Its securities are {known or 'unknown'}.")


async def _with_presence(conn: Connection, collection: str, rivals: list[Candidate], until: date) -> list[Candidate]:
    compared = sorted(rivals, key=lambda one: (-one.fit, one.node.kind == "entity", len(one.node.name), one.node.key))
    ids = [node.node_id for one in compared[:_MOST_COMPARED] for node in (one.node, *one.securities)]
    seen = await lookup.presence(conn, collection, ids, until)
    weighed = []
    for one in compared:
        found = [seen[key] for key in {node.node_id for node in (one.node, *one.securities)} if key in seen]
        last = max((day for day, _ in found), default=None)
        weighed.append(replace(one, last_present=last, dollars=sum(value for day, value in found if day == last)))
    return weighed


def _ambiguous(text: str, left: list[Candidate]) -> Ambiguous:
    called = [_called(one) for one in left]
    options = [
        f"{label} ({', '.join([node, *_marks(one)])})"
        for one, (label, node) in zip(left[:_LISTED], called, strict=False)
    ]
    more = f"; and {len(left) - _LISTED:,} more" if len(left) > _LISTED else ""
    uses = Counter(name.casefold() for name in (text, *(label for label, _ in called)))

    def meaning(one: Candidate) -> Meaning:
        label, node = _called(one)
        name, marks = label, _marks(one)
        if uses[label.casefold()] > 1:
            name, marks = node, [*marks, f"{one.node.kind} {one.node.key}"]
        return Meaning(label=label, name=name, node=node, note=", ".join(marks) or None)

    offered = list(map(meaning, left[:_OFFERED]))
    return Ambiguous(
        f"{text!r} fits {counted(len(left), 'node')}. Give more of the name, or one of these keys: "
        f"{'; '.join(options)}{more}.",
        details=Details(asked=text, candidates=offered, unlisted=len(left) - len(offered)),
    )


def _called(one: Candidate) -> tuple[str, str]:
    """A company with no node of its own stands under one of its classes, whose key would give just that one."""
    if one.node.kind == "security" and len(one.securities) > 1:
        return one.node.display_name, f"issuer:{one.node.key}"
    return one.node.display_name, one.node.handle


def _marks(candidate: Candidate) -> list[str]:
    return list(filter(None, [candidate.node.ticker, dollars(candidate.dollars) if candidate.dollars else None]))


async def _unknown(conn: Connection, collection: str, matches: Matches, role: Role) -> NotFound:
    message, candidates = await _why_unknown(conn, collection, matches, role)
    return NotFound(message, details=Details(asked=matches.text, candidates=candidates))


async def _why_unknown(conn: Connection, collection: str, matches: Matches, role: Role) -> tuple[str, list[Meaning]]:
    text = matches.text
    if person := matches.person_for(role):
        return f"{person.said} is {person.firm}, a holder and no security. Ask what it holds, or traded.", []
    if known := matches.absent(role):
        lacks = {"holder": "has no filings", "security": "is in no filing", None: "is not"}[known.role]
        is_firm = name_key(known.said) == name_key(known.firm)
        return f"{known.firm if is_firm else f'{known.said} is {known.firm}, which'} {lacks} in this collection.", []
    message = f"No {_CALLED[role]} is called {text[:100]!r} in the collection {collection!r}."
    if role != "any" and (others := contenders(matches.fitting("any"), "any")):
        other = min(others, key=lambda one: (KINDS.index(one.node.kind), one.node.key))
        if other.fit >= Fit.FIRST_WORDS:
            instead = {"holder": " Ask who holds it, or who traded it.", "security": " Ask what it holds, or traded."}
            advice = instead[role] if len(roles(other.node)) > 1 else ""
            meaning = Meaning(label=other.node.display_name, node=other.node.handle, note=other.node.kind)
            return f"{message} There is the {other.node.kind} {other.node.name}.{advice}", [meaning]
    if matches.absent("any"):
        return f"{message} {await _unknown(conn, collection, matches, 'any')}", []
    if close := [meaning for meaning, _ in await close_spellings(conn, collection, text, role)]:
        labels = [f"{one.label} ({one.note})" if one.note else one.label for one in close]
        return f"{message} Did you mean {' or '.join(labels)}?", close
    return f"{message} Give a name as it is filed, a ticker, a CUSIP or a CIK. Most tickers need a reference table.", []
