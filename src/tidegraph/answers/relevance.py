"""Global search's map without a model: score what reports say by the words of the question."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from tidegraph.answers.points import Point, report_line
from tidegraph.answers.terms import terms
from tidegraph.schema.answers import RetrievedPassage
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community, Finding

# Words that ask for an overview, and so name no topic.
_FRAMING = frozenset(
    terms(
        """main major key top important significant biggest largest big central overall general common notable
        interesting prominent recurring different distinct kind kinds type types sort theme topic subject idea pattern
        trend story plot book novel text document report corpus collection dataset data source material summary
        summarize summarise overview describe explain tell give show list say said know learn find discuss cover mention
        appear happen happening go going character people person figure entity place location organization
        organisation event relationship relate connect connection role group community cluster finding insight
        takeaway point lesson message thing everything anything something please across among within throughout
        many involve matter stand compare like look one ones us"""
    )
)
# Words that every report on holdings is about, whether or not it uses them.
_OWNERSHIP = frozenset(
    terms(
        """institution institutional investor investment invest manager fund firm holder filer portfolio book position
        holding hold own stock share security company sector market money move movement together alike similar
        similarly style strategy behave behaviour behavior act trade trading buy sell rotate rotation shift change
        tend tandem lockstep sync herd follow overlap quarter latest recent recently favour favor prefer popular
        concentrate concentrated heavy heavily exposure exposed focus focused bet add trim exit"""
    )
)
_SAME_WORD = {"bought": "buy", "buyer": "buy", "sold": "sell", "seller": "sell", "held": "hold", "tech": "technolog"}
_NAME = re.compile(r"\b[A-Z][\w&'’-]+(?: (?:of |the )*[A-Z][\w&'’-]+)*")
_SENTENCE_START = re.compile(r"(?:^|[.?!:]\s+)\W*\w+")
# A point this far below the best of its report only repeats a common word.
_WEAKEST = 0.4


class Focus(Frozen):
    """A question's terms, weighted by how few reports have them."""

    topic: dict[str, float]
    """Empty for a question about the data as a whole."""
    names: list[str]
    """The terms of `topic` that name something in the data. One of them is enough to make a report relevant."""
    manner: list[str]
    """Terms such as "sell", which choose among a report's findings and not among reports."""
    off_topic: bool = False


def topic_terms(question: str, *, on_ownership: bool = True) -> list[str]:
    """Return the terms that say what a question is about, without those that only frame it."""
    framing = _FRAMING | _OWNERSHIP if on_ownership else _FRAMING
    return [term for term in dict.fromkeys(_terms(question)) if term not in framing]


def find_focus(question: str, communities: Sequence[Community]) -> Focus:
    topic = topic_terms(question, on_ownership=any(community.basis != "entities" for community in communities))
    manner = sorted(_OWNERSHIP.intersection(_terms(question)).difference(topic))
    holders = Counter(term for community in communities for term in _report_terms(community).intersection(topic))
    entities = [_terms(name) for community in communities for name in _names(community)]
    in_names = {term for name in entities for term in name}

    # Capitals mark names, unless every word has them.
    written = [] if question.istitle() or question.isupper() else _NAME.findall(_SENTENCE_START.sub(" ", question))
    capitalised = [found for name in written if (found := [term for term in _terms(name) if term in topic])]
    texts = [community.report.text.casefold() for community in communities if community.report]
    known = [
        name
        for name in capitalised
        if 2 * sum(term in in_names for term in name) >= len(name) or (len(name) == 1 and holders[name[0]])
    ]
    known += [_terms(name) for name in written if " " in name and any(name.casefold() in text for text in texts)]
    known += [name for name in entities if name and set(name) <= set(topic)]
    return Focus(
        topic={term: math.log(1 + len(communities) / holders[term]) if holders[term] else 0 for term in topic},
        names=sorted({term for name in known for term in name if holders[term]}),
        manner=manner,
        off_topic=bool(capitalised and not known),
    )


def points_by_rule(focus: Focus, community: Community) -> list[Point]:
    """Return a report's summary and findings that bear on the question, scored from 1 to 100."""
    report = community.report
    if report is None or focus.off_topic:
        return []
    held = _report_terms(community).intersection(focus.topic)
    if focus.topic and not (held.intersection(focus.names) or (not focus.names and 2 * len(held) > len(focus.topic))):
        return []
    texts = [text for text in (report.summary, *map(_finding_text, report.findings)) if text.strip()]
    fits = [_fit(focus, set(_terms(text)), first=not position) for position, text in enumerate(texts)]
    if not any(fits):
        texts, fits = texts[:1], [_share(focus, held) / 2]
    standing = report.rating / 10 * 0.7 + 0.3 * community.size / (community.size + 10)
    return [
        Point(text=text, cites=[str(community.community_id)], score=max(round(75 * fit + 25 * standing, 2), 1))
        for text, fit in zip(texts, fits, strict=False)
        if fit >= _WEAKEST * max(fits)
    ]


def rank_reports(question: str, communities: Sequence[Community]) -> list[RetrievedPassage]:
    """Return the reports that bear on the question, by the score of their best point."""
    focus, ranked = find_focus(question, communities), []
    for community in communities:
        if points := points_by_rule(focus, community):
            line, score = report_line(community), max(point.score for point in points)
            ranked.append(RetrievedPassage(id=line.id, title=line.title, text=line.text, score=score))
    return sorted(ranked, key=lambda passage: -passage.score)


def _finding_text(finding: Finding) -> str:
    return finding.explanation.strip() or finding.summary


def _fit(focus: Focus, found: set[str], *, first: bool) -> float:
    """Return how well one text fits, from 0 to 1. With no topic, the summary leads."""
    manner = len(found.intersection(focus.manner)) / max(len(focus.manner), 1)
    if not focus.topic:
        return 0.7 if first else 0.3 + 0.35 * manner
    return _share(focus, found) * (0.7 + 0.3 * manner if focus.manner else 1)


def _share(focus: Focus, found: set[str]) -> float:
    return sum(weight for term, weight in focus.topic.items() if term in found) / (sum(focus.topic.values()) or 1)


def _terms(text: str) -> list[str]:
    return [_SAME_WORD.get(term, term) for term in terms(text)]


def _report_terms(community: Community) -> set[str]:
    return set(_terms(" ".join([community.report.text if community.report else "", *_names(community)])))


def _names(community: Community) -> list[str]:
    profile = community.profile
    positions = [*profile.holdings, *profile.bought, *profile.sold]
    return [
        *(community.report.key_entities if community.report else []),
        *(member.name for member in profile.top_members),
        *(position.name for position in positions),
    ]
