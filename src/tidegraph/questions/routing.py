"""Which kind of search fits a question, from its wording and from what the collection holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from tidegraph.questions.planning import ANY_GRAPH, Asked
from tidegraph.questions.words.season import asks_of_the_season
from tidegraph.questions.words.tags import Unread, first
from tidegraph.schema.communities import Basis
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.search import AskRequest, Route

_WORKS = (
    r"(?:book|story|novel|novella|tale|texts?|documents?|docs|corpus|collection|data(?:\ ?set)?|files|reports|papers"
    r"|articles|filings|material|index|graph)"
)
_MAIN = (
    r"(?:main|major|key|central|principal|important|top|biggest|recurring|overall|dominant|common|primary|core"
    r"|overarching|underlying|broad|general|notable|significant|prominent)(?:\ \w+)?"
)
# These are about the whole even if they name something: "What are the themes of A Christmas Carol?"
_WHOLE = re.compile(
    rf"""\b(?:themes|motifs|take-?aways|big\ picture|gist|tl;?dr|(?:theme|moral|message)\ (?:of|here)|in\ a\ nutshell
      | {_MAIN}\ (?:characters|theme|topics?|subjects?|ideas?|messages?|lessons?|morals?|storylines)
      | (?:what|which)\ (?:topics|subjects|lessons)
      | (?:(?:this|the|these|my)\ {_WORKS}|(?:is|s)\ (?:all\ )?this)(?:\ \w+ly|\ all)?\ (?:about|cover)(?!\ \w)
      | (?:summari[sz]e|summary\ of|overview\ of|describe|(?:happens|s|is)\ in|plot\ of|learn\ from)
        \ (?:this|the|these|all|my)(?:\ \w+)?\ {_WORKS}(?!['’]))\b""",
    re.IGNORECASE | re.VERBOSE,
)
# These are about the whole unless they name something: "What are Scrooge's main relationships?"
_SURVEY = re.compile(
    rf"""\b(?:groups|groupings|communities|clusters|factions|camps|tribes|(?:invest\w+|trading)\ (?:styles|strategies)
      | (?:kinds|types|sorts)\ of\ (?:investors|funds|managers|institutions)
      | (?:mov\w+|cluster\w*|group\w*|belong|go)\ together | (?:invest|think|behave|look)\ (?:alike|similarly)
      | {_MAIN}\ (?:people|players|figures|events|entities|relationships|stories|findings|insights|points|conflicts
                   |places|organi[sz]ations|issues)
      | stands?\ out|going\ on|plot|synopsis)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# "What are the main risks?" is about all the documents, or about all of one.
_MAIN_THINGS = re.compile(
    rf"what are the {_MAIN} \w+s(?: here| (?:in|across) (?:\S+ ){{1,3}}(?:{_WORKS}|filing|10-?[kq]s?))?\W*",
    re.IGNORECASE,
)
_BROAD = re.compile(
    r"""\b(?:summar\w+|overview|overall|in\ general|throughout|over\ the\ course|across\ the|trends|patterns|evol\w+
      | transform\w+|(?:what|which)\ role|role\ of|significance|symboli[sz]\w+|portray\w+
      | how\ (?:does|did|do|has|have)\b.*\b(?:chang|develop|influenc|shap)\w+)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HOLDERS = re.compile(r"\b(?:institutions|institutional|investors|funds|managers|filers|13fs?)\b", re.IGNORECASE)
_OWNERSHIP = re.compile(
    rf"{_HOLDERS.pattern}|\b(?:invest\w+|fund|\w*holders?|holdings?|portfolios?|stocks?|sectors?|securities|rotat\w+"
    r"|trad(?:es|ing)|quarter\w*|market|(?:\d{4}.?)?q[1-4])\b",
    re.IGNORECASE,
)
_DOCUMENTS = re.compile(
    r"\b(?:book|story|novel|novella|tale|texts?|documents?|docs|papers|articles|characters|plot|10-?[kq]s?)\b",
    re.IGNORECASE,
)


Wording = Literal["query", "ownership", "name", "other"]
"""A query that the grammar placed; one about ownership that it did not; only a name; or anything else."""
_OF_OWNERSHIP = ("holders", "crowd", "agent:hold", "position", "book", "measure:aum", "measure:weight")


def wording_of(asked: Asked) -> Wording:
    if asked.has_ownership and asks_of_the_season(asked.tags(), asked.known) == "surely":
        return "query"
    tags = [tag for tag in asked.tags() if not tag.is_("filler", "chat", "comma", "stop")]
    fits = [asked.known.names[tag.value] for tag in tags if tag.kind == "name"]
    goes_on = bool(asked.earlier and asked.earlier[-1].answer.method == "graph")
    if fits and not goes_on and all(tag.is_("name", "mark:about", "wh", "who", "aux", "poss", "and") for tag in tags):
        return "name"
    of_a_manager = any(fit.holder and fit.holder_first for fit in fits)
    speaks_of_it = asked.has_ownership and bool(of_a_manager or goes_on or first(tags, *_OF_OWNERSHIP))
    try:
        reading = asked.read()
    except (Unread, InvalidInput):
        return "ownership" if speaks_of_it and not first(tags, "affairs") else "other"
    if reading.other and reading.other.kind == "shorts":
        return "query"
    if reading.other and reading.other.kind in ANY_GRAPH:
        # How two characters of a story are connected is a question for the passages, unless it asks for a path.
        of_the_graph = (
            first(tags, "kind:graph", "kind:neighborhood", "community")
            or "path" in asked.text.lower()
            or "pagerank" in asked.text.lower()
        )
        return (
            "query"
            if of_the_graph
            or (asked.has_ownership and all(fit.holder or fit.security for fit in fits) and (fits or speaks_of_it))
            else "other"
        )
    if not asked.has_ownership:
        return "other"
    # A name like none in the graph may be in a document.
    return "query" if not reading.has_unknown_name else "ownership" if speaks_of_it else "other"


@dataclass(frozen=True)
class Situation:
    """What the collection holds, and what of it the question names."""

    wording: Wording
    has_ownership: bool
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
        raise InvalidInput("A graph query reads no passages, so it can neither filter nor retrieve documents.")
    basis = _basis(request, found) if request.method == "global" else None
    return Route(method=request.method, reason="it was asked for", basis=basis)


def _by_wording(request: AskRequest, found: Situation) -> Route:
    question = request.question
    may_query = not (request.filtered or request.retrieve_only)
    if found.wording == "query" and may_query:
        return Route(method="graph", reason="the graph answers this exactly")
    # A search of filings alone would find something near the question, and cite it.
    only_filings = (
        found.has_ownership
        and not found.has_passages
        and found.wording != "name"
        and "communit" not in question.lower()
    )
    of_groups = (
        _WHOLE.search(question)
        or _SURVEY.search(question)
        or request.community
        or (_BROAD.search(question) and not found.names_node and found.wording != "ownership")
    )
    if may_query and not of_groups and (only_filings or found.wording == "ownership"):
        return Route(method="graph", reason="the question is for the filings, which only a query reads exactly")
    # Reports rest on every filing that has been loaded, so they know what came after `known_on`.
    if request.known_on and not found.has_passages:
        return Route(method="graph", reason="a query goes back to what was known on a date")
    broad, named = _BROAD.search(question), found.names_node or found.names_entity
    # A holder's community is in the reports; a character's circle is in the passages.
    whole = _WHOLE.search(question) or (_SURVEY.search(question) and not found.names_entity)
    if found.has_passages and found.bases and found.wording == "other":
        whole = whole or _MAIN_THINGS.fullmatch(question)
    if not request.known_on:
        # With no reports yet, global search says how to get them, which beats an answer from a few passages.
        if (whole and (found.bases or not named)) or (broad and not named and found.bases):
            reason = "the question is about the data as a whole, which the community reports cover"
            return Route(method="global", reason=reason, basis=_basis(request, found))
        if broad and found.names_entity and found.bases and not request.filtered:
            return Route(method="drift", reason="the question is a broad one about something that it names")
        if found.bases and not named and not found.has_passages:
            reason = "the question names nothing in the graph, so the community reports are searched"
            return Route(method="global", reason=reason, basis=_basis(request, found))
    if named:
        return Route(method="local", reason="the question is about something in the graph")
    return Route(method="local", reason="the question is a specific one, for the passages nearest to it")


def _basis(request: AskRequest, found: Situation) -> Basis | None:
    """Tell the reports on holders from those on documents, in a collection that has both. None searches both."""
    if request.basis or request.period or request.community or "entities" not in found.bases:
        return request.basis
    if request.filtered or _DOCUMENTS.search(request.question):
        return "entities"
    if found.names_node or _OWNERSHIP.search(request.question):
        return next((basis for basis in ("holdings", "trades") if basis in found.bases), None)
    return None
