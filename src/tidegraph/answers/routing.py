"""Which kind of search fits a question, from its wording and from what the collection holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tidegraph.schema.communities import Basis
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.search import AskRequest, Route

_WORKS = r"(?:book|story|novel|tale|text|documents?|corpus|collection|data(?:\ ?set)?|files|reports)"
_WHOLE = re.compile(
    rf"""\b(?:themes?|motifs?|takeaways|big\ picture|gist
      | (?:which|what)(?:\ \w+){{0,4}}\ (?:groups|communities|clusters|factions|camps)
      | (?:describe|list|show|summari[sz]e|about|compare|explain)(?:\ \w+){{0,3}}\ (?:groups|communities|clusters)
      | (?:mov\w+|cluster\w*|group\w*|belong)\ together
      | (?:main|major|key|central|principal|important|top|biggest|recurring|overall|dominant)(?:\ \w+)?
        \ (?:characters|people|players|figures|topics|subjects|ideas|messages?|lessons?|morals?|events|entities
            |relationships|trends|patterns|stories|storylines|findings|insights|groups|communities)
      | (?:this|the|these)\ {_WORKS}(?:\ all)?\ about
      | (?:summari[sz]e|summary\ of|overview\ of|happens\ in|(?:plot|moral|message)\ of)
        \ (?:this|the|these|all|my)(?:\ \w+)?\ {_WORKS})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_BROAD = re.compile(
    r"\b(?:summar\w+|overview|overall|in general|throughout|over the course|across the|trends|patterns|evol\w+"
    r"|transform\w+|(?:what|which) role|role of|significance|how (?:does|did|do|has|have)\b.*\b(?:chang|develop)\w+)\b",
    re.IGNORECASE,
)
_ABOUT_HOLDERS = re.compile(
    r"\b(?:institution\w*|invest\w+|funds?|managers?|\w*holders?|holdings?|portfolios?|filers?|13fs?|stocks?|sectors?"
    r"|securities|rotat\w+|trad(?:es|ing)|quarter\w*|market|(?:\d{4}.?)?q[1-4])\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Situation:
    """What the collection holds, and what of it the question names."""

    kind: str | None
    """The graph query that the question words, if it does."""
    names_node: bool
    """It names a holder, a security, or a node of an edge list."""
    names_entity: bool
    """It names an entity of the documents."""
    has_passages: bool
    bases: Collection[Basis]


def choose_route(request: AskRequest, found: Situation) -> Route:
    if request.method == "auto":
        return _by_wording(request, found)
    if request.method == "graph" and (request.filtered or request.retrieve_only):
        raise InvalidInput("method: `graph` reads no passages, so it takes no document filter and no `retrieve_only`.")
    basis = _basis(request, found) if request.method == "global" else None
    return Route(method=request.method, reason="it was asked for", basis=basis)


def _by_wording(request: AskRequest, found: Situation) -> Route:
    question = request.question
    if found.kind and not (request.filtered or request.retrieve_only):
        return Route(method="graph", reason="the filings answer this exactly")
    broad, named = _BROAD.search(question), found.names_node or found.names_entity
    # Reports rest on every filing that has been loaded, so they know what came after `known_on`.
    if found.bases and not request.known_on:
        if _WHOLE.search(question) or (broad and not named):
            reason = "the question is about the data as a whole, which the community reports cover"
            return Route(method="global", reason=reason, basis=_basis(request, found))
        if broad and found.names_entity and not request.filtered:
            return Route(method="drift", reason="the question is a broad one about something that it names")
        if not (named or found.has_passages):
            return Route(
                method="global", reason="the question names nothing in the graph", basis=_basis(request, found)
            )
    if request.known_on and not found.has_passages:
        return Route(method="graph", reason="only a query can go back to what was known on a date")
    if named:
        return Route(method="local", reason="the question is about something in the graph")
    return Route(method="local", reason="the question is a specific one, for the passages nearest to it")


def _basis(request: AskRequest, found: Situation) -> Basis | None:
    """Tell the reports on holders from those on documents, in a collection that has both."""
    if request.basis or request.period or request.community or "entities" not in found.bases:
        return request.basis
    return None if _ABOUT_HOLDERS.search(request.question) and not request.filtered else "entities"
