"""Picks a question's main clause, and makes each other clause a set of holders or stocks for it."""

from collections.abc import Sequence
from dataclasses import replace

from tidegraph.questions.clauses.clause import (
    AFTERWARDS,
    JOINING,
    OBJECTS,
    VERBS,
    Subset,
    chooses_managers,
    counts_holders,
    role_of,
)
from tidegraph.questions.clauses.splitting import merged, split_into_clauses
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Unread, first, implied, joined
from tidegraph.schema.periods import next_quarter
from tidegraph.text.timing import When


def link(tags: Sequence[Tag], target: str | None, latest: When) -> list[Tag]:
    """Return the main clause, with a `set` for each of the others."""
    clauses = merged(split_into_clauses(tags, target), target)
    if len(clauses) == 1 and not first(clauses[0], "not"):
        return clauses[0]
    roles = [role_of(clause, target) for clause in clauses]
    own = [clause for clause, role in zip(clauses, roles, strict=True) if role == target]
    if target not in ("holder", "stock") and len(own) != 1:
        raise Unread("It joins conditions without saying whether managers or stocks should meet them")
    if word := next((clause[0] for clause in clauses if clause[0].kind == "or"), None):
        raise Unread(words=[word])
    if own and clauses[0] is not own[0] and (word := first(clauses[0], "mark:else")):
        clauses[0].remove(word)
        own[0].append(word)
    _fill_in(clauses, own, target, latest)
    if any(_denies(one, other) for one in own for other in own):
        raise Unread("It asks for something and for its opposite")
    if target not in ("holder", "stock") and first(own[0], "not"):
        # Both are named, so the facts answer it either way.
        own[0][:] = [tag for tag in own[0] if not tag.is_("not", "aux", "whether")]
    main = _main(own, target)
    sets = [
        _as_set(clause, role or "holder") for clause, role in zip(clauses, roles, strict=True) if clause is not main
    ]
    if left_out := _others_left_out(clauses, main, target):
        main = [tag for tag in main if not tag.is_("mark:else")]
    return [*main, *(tag for made in sets for tag in made), *left_out]


def _denies(one: Sequence[Tag], other: Sequence[Tag]) -> bool:
    def says(clause: Sequence[Tag]) -> set[object]:
        return {
            (tag.kind, tag.value or tag.sense)
            for tag in clause
            if tag.is_("holder", *OBJECTS, "date", "test", "instrument", "without", "mark:ever", "not:longer")
            or (tag.is_(*VERBS) and tag.sense != "hold")
        }

    verbs = [first(clause, *VERBS) for clause in (one, other)]
    if (
        all(verbs)
        and {verb.sense for verb in verbs if verb} == {"buy", "sell"}
        and not first([*one, *other], "not", "mark:ever")
    ):
        return says([tag for tag in one if tag not in verbs]) == says([tag for tag in other if tag not in verbs])
    return bool(first(one, "not")) and not first(other, "not") and says(one) == says(other)


def _fill_in(clauses: list[list[Tag]], own: list[list[Tag]], target: str | None, latest: When) -> None:
    """A clause takes the verb, the names and the date that it leaves unsaid from its neighbour."""
    for n, clause in enumerate(own):
        neighbours = [*own[:n][::-1], *own[n + 1 :]]
        if n and not first(clause, *VERBS, "aux:have", "position", "not:longer", "mark:still", "instrument", "test"):
            clause += _borrowed(neighbours[:1], "act", "agent", "instrument")
        elif n and matches("not (aux|mark)* $", clause):
            clause[:] = [tag for tag in clause if not tag.is_("act:trade")]
        if target == "holder" and not first(clause, *OBJECTS, "stocks:anything") and not _of_whole_books(clause):
            clause += _borrowed(neighbours, *OBJECTS)
        if target == "stock" and not first(clause, "holder"):
            named = _borrowed(neighbours, "holder")
            if named and (word := first(clause, "mark:else")):
                clause[:] = [
                    *(tag for tag in clause if tag is not word),
                    *(tag.but("without", "holder") for tag in named),
                ]
            elif not (first(clause, "holders", "crowd", "who:anyone") or counts_holders(clause)):
                clause += named
    dates = [first(clause, "date") for clause in clauses]
    for n, clause in enumerate(clauses):
        near = next(filter(None, [*dates[:n][::-1], *dates[n + 1 :]]), None)
        if dates[n] and n:
            clause[:] = [tag for tag in clause if not tag.is_(*AFTERWARDS)]
        if dates[n] or not near or first(clause, "not:never", "mark:ever"):
            continue
        if first(clause, "mark:still", "not:longer"):
            clause.append(implied("date", value=latest))
        elif first(clause, *AFTERWARDS) and near.value.last < latest.last:
            clause[:] = [tag for tag in clause if not tag.is_(*AFTERWARDS)]
            clause += [implied("date", value=When(next_quarter(near.value.last), latest.last)), implied("mark", "ever")]
        else:
            clause.append(near)


def _of_whole_books(clause: Sequence[Tag]) -> bool:
    return chooses_managers(clause) or any(
        tag.kind == "test" and tag.value.about in ("aum", "stocks", "turnover") for tag in clause
    )


def _borrowed(clauses: Sequence[Sequence[Tag]], *kinds: str) -> list[Tag]:
    return next(([tag for tag in clause if tag.is_(*kinds)] for clause in clauses if first(clause, *kinds)), [])


def _main(own: list[list[Tag]], target: str | None) -> list[Tag]:
    """Return the clause whose positions are shown. If each is negated, that is all that there are to choose from."""
    own = [clause for clause in own if not chooses_managers(clause)] or own
    positive = [clause for clause in own if not first(clause, "not")]
    if positive:
        trading = [one for one in positive if (verb := first(one, *VERBS)) and verb.sense != "hold"]
        ranking = [one for one in positive if counts_holders(one) and first(one, "top")]
        with_names = [one for one in positive if first(one, *OBJECTS, "holder")]
        return (
            ranking or trading[::-1] or [one for one in positive if first(one, "mark:still")] or with_names or positive
        )[0]
    if not own:
        return [implied("position")]
    clause = own[0]
    verb = first(clause, *VERBS)
    if first(clause, "not:longer") and (not verb or verb.sense == "hold"):
        clause[:] = [
            *(tag for tag in clause if tag is not verb and not tag.is_("not", "mark:still")),
            implied("act", "exit"),
        ]
        return clause
    if verb and verb.sense == "trade" and first(clause, "holder", *OBJECTS) and not first(clause, "not:never"):
        clause[:] = [tag.but(sense="keep") if tag is verb else tag for tag in clause if tag.kind != "not"]
        return clause
    # Those that did not sell it are among those that hold it.
    among = ("holder", *OBJECTS) if verb and verb.sense != "hold" else ("holder",) if target == "holder" else OBJECTS
    moved = [tag for tag in clause if tag.is_("tally", "top", "limit", "order", "who", "whether")]
    clause[:] = [tag for tag in clause if tag not in moved]
    return [*moved, *(tag for tag in clause if tag.is_(*among, "date"))]


def _as_set(clause: list[Tag], role: str) -> list[Tag]:
    negation = first(clause, "not")
    names = first(clause, "holder" if role == "holder" else "security")
    if (
        negation
        and names
        and all(tag.is_(names.kind, "not", "date", "prep", *JOINING, *VERBS, "instrument") for tag in clause)
    ):
        return [names.but("without", names.kind)]
    # What the question asks of its rows, wherever it stands, is the main clause's.
    asking = [
        tag
        for tag in clause
        if tag.is_("who:anyone", "whether") or (tag.kind == "tally" and tag.text.lower() == "how many")
    ]
    asking += [tag for tag in clause[:1] if tag.kind == "aux"]
    tags = [tag for tag in clause if tag is not negation and tag not in asking]
    if not first(tags, "holder", *OBJECTS, "test", "top", "without", "set", "instrument", "action") and (
        (role == "holder" and not first(tags, *VERBS)) or first(tags, "mark:else")
    ):
        raise Unread(words=[tag for tag in clause if tag.is_("not", "mark", *VERBS)])
    tags += [implied("mark", "ever")] if negation and negation.sense == "never" else []
    if negation:
        tags = [
            replace(tag, sense="or") if tag.is_("holder", "security") and not first(tags, "mark:both") else tag
            for tag in tags
        ]
    return [*asking, joined(clause, "set", role, Subset(tuple(tags), negated=negation is not None))]


def _others_left_out(clauses: Sequence[list[Tag]], main: list[Tag], target: str | None) -> list[Tag]:
    """ "Who else owns it?" leaves out the holder that was named, and "what else" the security."""
    kind = "holder" if target == "holder" else "security"
    if not first(main, "mark:else") or first(main, kind):
        return []
    return [tag.but("without", kind) for clause in clauses if clause is not main for tag in clause if tag.kind == kind]
