"""From matching issuers and securities to companies, each with all its securities: every class, under every CUSIP."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from tidegraph.queries.name_matching import HOLDER_KINDS, Candidate, Fit, roles, search_terms
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.text.names import same_firm

_TICKERS = (Fit.TICKER, Fit.LOWER_CASE_TICKER)
# A change of CUSIP that one holder's book suggests is less sure than this, and counts only if the names agree.
_SURE_CHANGE = 0.75
_MOST_CHANGES = 5


async def by_company(conn: Connection, collection: str, fitting: list[Candidate]) -> list[Candidate]:
    """Make one candidate of an issuer and its securities. A CUSIP or a class's own ticker means that class alone."""
    members = [one.node.node_id for one in fitting if "security" in roles(one.node)]
    return _by_issuer(fitting, await lookup.issued(conn, collection, members)) if members else fitting


async def completed(conn: Connection, collection: str, companies: list[Candidate]) -> list[Candidate]:
    """Add the securities that reference data does not tie to each company, and merge those that prove to be one."""
    whole = [one for one in companies if _is_company(one) and not _is_one_class(one)]
    terms = {term for one in whole for name in _names(one) for term in search_terms(name)[:2]}
    near = await lookup.opening_with(conn, collection, terms, ["security"]) if terms else []
    loose = [node for node in near if not node.meta.get("issuerCik") and not is_fund(node)]
    found = [_with(one, _namesakes(one, loose)) if one in whole else one for one in companies]
    for _ in range(_MOST_CHANGES):
        before, found = found, await _with_renumbered(conn, collection, found)
        if found == before:
            break
    return [_under_its_own_name(one) for one in _merged(found)]


def _under_its_own_name(one: Candidate) -> Candidate:
    """A company with no node of its own stands under one of its classes, whose name would mean only that class."""
    name = one.node.meta.get("company_name")
    if not name or len(one.securities) < 2 or not _is_company(one) or _is_one_class(one):
        return one
    return replace(one, node=replace(one.node, meta=one.node.meta | {"display_name": name}))


def _by_issuer(fitting: list[Candidate], issued: list[tuple[NodeRow, NodeRow]]) -> list[Candidate]:
    # A fund's shares are the fund's, though a reference table also gives them to the trust that it belongs to.
    by_rank = sorted(issued, key=lambda pair: pair[0].kind in HOLDER_KINDS)
    issuer_of = {security.node_id: issuer for issuer, security in by_rank}
    classes = defaultdict(list)
    for issuer, security in issued:
        classes[issuer.node_id].append(security)
    families: dict[object, list[Candidate]] = defaultdict(list)
    for one in sorted(fitting, key=lambda one: (-one.fit, _is_no_share(one), one.node.key)):
        head = issuer_of.get(one.node.node_id, one.node)
        families[head.meta.get("issuerKey", head.node_id) if head.kind == "security" else head.node_id].append(one)
    grouped = []
    for members in families.values():
        best = members[0]
        head = issuer_of.get(best.node.node_id, best.node)
        matched = tuple(dict(_securities(members, best.fit)).values())
        if head.kind in HOLDER_KINDS:
            securities = matched or tuple(classes[head.node_id])
        elif matched and (head.kind == "security" or _points_at_a_class(best) or _is_misfiled(best, head)):
            head, securities = matched[0], matched
        else:
            securities = tuple(classes[head.node_id])
        grouped.append(Candidate(head, best.fit, securities, known=best.known))
    narrower = [{node.node_id for node in one.securities} for one in grouped if one.node.kind != "issuer"]
    best_fit = max((one.fit for one in grouped if one.node.kind != "issuer"), default=Fit.NONE)

    def is_umbrella(one: Candidate) -> bool:
        own = {node.node_id for node in one.securities}
        return one.node.kind == "issuer" and one.fit <= best_fit and any(ids and ids <= own for ids in narrower)

    return [one for one in grouped if not is_umbrella(one)]


def _securities(members: Sequence[Candidate], fit: Fit) -> list[tuple[UUID, NodeRow]]:
    return [(one.node.node_id, one.node) for one in members if one.node.kind == "security" and one.fit == fit]


def _is_no_share(one: Candidate) -> bool:
    """A company with no node of its own stands under its common shares, and not under a bond or a warrant."""
    return one.node.meta.get("instrument") not in (None, "fund")


def _points_at_a_class(one: Candidate) -> bool:
    if one.known:
        return one.node.key == one.known.key or one.known.ticker in one.node.tickers
    return one.fit in (Fit.KEY, *_TICKERS)


def _is_misfiled(one: Candidate, issuer: NodeRow) -> bool:
    """Whether reference data puts a known company's security under another CIK, as a foreign ticker can make it do."""
    return bool(one.known and one.known.ciks and issuer.key not in one.known.ciks)


def _is_one_class(one: Candidate) -> bool:
    return one.node.kind == "security" and _points_at_a_class(one)


def _is_company(one: Candidate) -> bool:
    return one.node.kind == "issuer" or (one.node.kind == "security" and not is_fund(one.node))


def is_fund(security: NodeRow) -> bool:
    """The funds of one trust share its name and are no classes of it, so each is its own issuer."""
    return bool(security.meta.get("cusip")) and security.meta.get("issuerKey") == security.key


def _names(one: Candidate) -> set[str]:
    """A security's earlier names are left out: in a few filings they are a slip, and another company's."""
    return {node.name for node in (one.node, *one.securities)}


def _namesakes(one: Candidate, loose: Sequence[NodeRow]) -> list[NodeRow]:
    names = _names(one)
    return [node for node in loose if any(same_firm(node.name, name) for name in names)]


def _with(one: Candidate, more: Sequence[NodeRow]) -> Candidate:
    securities = {node.node_id: node for node in (*one.securities, *more)}
    return replace(one, securities=tuple(securities.values()))


async def _with_renumbered(conn: Connection, collection: str, companies: list[Candidate]) -> list[Candidate]:
    followed = [one for one in companies if _is_company(one) and not (one.fit == Fit.KEY and _is_one_class(one))]
    ids = [node.node_id for one in followed for node in one.securities]
    changes = await lookup.renumberings(conn, collection, ids) if ids else []
    if not changes:
        return companies
    nodes = await lookup.by_ids(conn, collection, [key for old, new, _ in changes for key in (old, new)])
    linked = defaultdict(list)
    for old, new, confidence in changes:
        if confidence >= _SURE_CHANGE or same_firm(nodes[old].name, nodes[new].name, any_form=True):
            linked[old].append(nodes[new])
            linked[new].append(nodes[old])
    return [
        _with(one, [other for node in one.securities for other in linked[node.node_id]]) if one in followed else one
        for one in companies
    ]


def _merged(companies: list[Candidate]) -> list[Candidate]:
    """Join those that share a security or a row of a table. Two issuers stay two, unless a row lists both CIKs."""
    merged: list[Candidate] = []
    for one in sorted(
        companies, key=lambda one: (one.node.kind not in HOLDER_KINDS, one.node.kind != "issuer", _is_no_share(one))
    ):
        place = next((n for n, other in enumerate(merged) if _are_one(other, one)), None)
        if place is None:
            merged.append(one)
        else:
            merged[place] = replace(_with(merged[place], one.securities), fit=max(merged[place].fit, one.fit))
    return merged


def _are_one(one: Candidate, other: Candidate) -> bool:
    if not (one.securities and other.securities):
        return False
    if one.known and one.known == other.known:
        return True
    ours, theirs = ({node.node_id for node in side.securities} for side in (one, other))
    return ours == theirs if other.node.kind != "security" else not ours.isdisjoint(theirs)
