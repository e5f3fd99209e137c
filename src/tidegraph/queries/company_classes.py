"""Which of a company's securities a name covers, and how to ask for each of them or for all."""

from datetime import date

from tidegraph.queries.name_matching import SHARE_CLASS, has_ticker
from tidegraph.queries.resolve import Subject, resolve
from tidegraph.queries.rows import node_of, security_of
from tidegraph.queries.split_marks import splits_of
from tidegraph.schema.browsing import ShareClasses
from tidegraph.schema.periods import quarter_start
from tidegraph.schema.query_data import Node
from tidegraph.store import collections
from tidegraph.store.database import Pool, snapshot
from tidegraph.store.graph import lookup
from tidegraph.store.ownership import positions


async def share_classes(pool: Pool, collection: str, text: str, period: date | None = None) -> ShareClasses:
    async with snapshot(pool) as conn:
        await collections.require(conn, collection)
        subject = whole = await resolve(conn, collection, text, "security", period and quarter_start(period), period)
        if subject.securities and (subject.node.kind != "issuer" or subject.is_part):
            whole = await resolve(conn, collection, f"issuer:{subject.securities[0].key}", "security")
        classes = {node.node_id: node for node in (*whole.securities, *subject.securities)}
        seen = await lookup.presence(conn, collection, list(classes), date.max)
        former = await positions.former_cusips(conn, collection, list(classes), date.max)
        splits = await splits_of(conn, collection, set(subject.security_ids))
    ordered = sorted(classes.values(), key=lambda node: seen.get(node.node_id, (date.min, 0)), reverse=True)
    covered, company = [node for node in ordered if node in subject.securities], company_of(whole)
    node, name = text, company.display_name if stands_for_a_company(subject) else subject.node.display_name
    if set(subject.security_ids) == set(whole.security_ids) and (subject.node.kind == "issuer" or len(covered) > 1):
        node, name = f"{company.kind}:{company.key}", company.display_name
    elif len(covered) == 1:
        node, name = covered[0].handle, covered[0].display_name
    return ShareClasses(
        node=node,
        name=name,
        covered=list(map(security_of, covered)),
        company=company,
        classes=list(map(security_of, ordered)),
        former=[node.key for node in ordered if node.node_id in former],
        splits=splits,
    )


def stands_for_a_company(subject: Subject) -> bool:
    """With no issuer in the graph, a company's name resolves to all its classes under the node of just one."""
    names_a_class = SHARE_CLASS.search(subject.asked) or any(
        has_ticker(one, subject.asked) for one in subject.securities
    )
    return subject.node.kind == "security" and len(subject.securities) > 1 and not names_a_class


def company_of(subject: Subject) -> Node:
    node = node_of(subject.node)
    if node.kind == "issuer" or len(subject.securities) < 2:
        return node if node.kind == "issuer" else node_of(subject.securities[0])
    opening = node.display_name[: len(node.name)]
    name = opening if opening.casefold() == node.name.casefold() else node.name
    fields = {"kind": "issuer", "key": subject.securities[0].key, "display_name": name, "ticker": None}
    return node.model_copy(update=fields)
