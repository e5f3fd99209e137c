"""What a broad question is about: the documents that it names, and the words that it asks of them."""

import re
from uuid import UUID

from tidegraph.schema.common import Frozen
from tidegraph.search.named_documents import choose_documents, companies_named
from tidegraph.search.times import years_named
from tidegraph.search.topics import alternatives, topic_terms
from tidegraph.store.documents.catalog import Company
from tidegraph.store.search import overview
from tidegraph.store.search.overview import Labelled
from tidegraph.store.search.passages import PassageIndex
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import STOP_WORDS, terms, words

_THEMES = re.compile(
    r"""\b(?:themes?|motifs?|topics?|subjects|summar\w+|overview|gist|take-?aways|big\ picture|nutshell|tl;?dr
      | (?:about|cover)\W*$)""",
    re.IGNORECASE | re.VERBOSE,
)
_MAIN_THINGS = re.compile(
    r"\b(?:main|major|key|central|principal|important|top|biggest|recurring|common|primary) ((?:[\w-]+ ){0,2}?\w+s)\b",
    re.IGNORECASE,
)
_NAMES = re.compile(
    r"""^\W*who\b | \b(?:characters|people|players|groups|groupings|communities|clusters|factions|camps|entities
      | relationships|places|organi[sz]ations)\b(?!\W*\w+ing\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_TITLE = re.compile(r"\b(?:of|in|summari[sz]e|is) (?=[\"“']?(?:(?:the|an?) )?(.{1,120}?)(?: about)?\W*$)", re.I)
# One company's filing may speak of another.
_ABOUT_A_NAME = re.compile(r"\b(?:about|on|regarding|concerning) [A-Z]")
# How a question speaks of companies' documents.
_PAPERS = frozenset(terms("filing filed company firm annual quarterly fiscal year FY form"))


class Subject(Frozen):
    documents: list[UUID] | None = None
    """Those that the question names by company, year, form or title. None if it names none."""
    named: list[str] = []
    """Those companies, or that title."""
    parts: list[list[str]] = []
    """A passage is on the subject if it has all the terms of one part. Empty if the question has no subject."""
    hints: list[str] = []
    """The question's other terms: "facing" in "the main risks facing airlines"."""
    lacking: str = ""
    """The company or year that it names and no document is of, as a sentence."""

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for part in self.parts for term in part))


def asks_for_themes(question: str, *, beside_holders: bool = False) -> bool:
    """Tell a question on what documents say from one on who is in them, on one fact, or on holdings and trades."""
    if beside_holders and topic_terms(question, on_ownership=False) and not topic_terms(question):
        return False
    if re.search(r"\b(?:themes?|topics?)\b", question, re.IGNORECASE):
        return True
    is_broad = (
        _THEMES.search(question) or _MAIN_THINGS.search(question) or not topic_terms(question, on_ownership=False)
    )
    return bool(is_broad) and not _NAMES.search(question)


async def find_subject(index: PassageIndex, question: str) -> Subject:
    topic = topic_terms(question, on_ownership=False)
    documents, named, lacking, spent = None, [], "", set(_PAPERS)
    if every := await overview.companies_documents(index):
        kept, lacking = _companies_named(question, every)
        if lacking and (_ABOUT_A_NAME.search(question) or await overview.has_others(index)):
            kept, lacking = every, ""
        else:
            said = set(words(question))
            asked = [it for it in kept if said.intersection(words(it.author or "")[:1] + words(it.ticker or ""))]
            spent.update(*(terms(f"{it.author} {it.ticker or ''}") for it in asked))
            spent.update(*(terms(it.form or "") for it in kept if _names_form(question, it)))
            spent.update(term for term in topic if years_named(term) or re.fullmatch(r"10[kq]s?|[kq]s|q[1-4]", term))
            named = list(dict.fromkeys(it.author or "" for it in asked))
            if named or len(kept) < len(every):
                documents = sorted(key for it in kept for key in it.documents)
    topic = [term for term in topic if term not in spent]
    for title in (match[1] for match in _TITLE.finditer(question) if documents is None):
        # One word in lower case is a subject, whatever a folder is called: "the theme of work".
        is_name = len(terms(title)) > 1 or title[0].isupper()
        if is_name and set(terms(title)) & set(topic) and (found := await overview.titled(index, words(title))):
            documents, named, topic = found, [title], [term for term in topic if term not in terms(title)]
            break
    parts = alternatives(question, topic)
    if (main := _MAIN_THINGS.search(question)) and (things := _things(main[1], topic)):
        names = {term for name in re.findall(r"(?<=\s)[A-Z]\w+", question) for term in terms(name)}
        parts = [list(dict.fromkeys([*things, *(term for term in topic if term in names)]))]
    hints = [term for term in topic if not any(term in part for part in parts)]
    return Subject(documents=documents, named=named, parts=parts, hints=hints, lacking=lacking)


def _things(said: str, topic: list[str]) -> list[str]:
    """Return the terms of "legal risks", and none for "themes of Christmas"."""
    return [] if STOP_WORDS.intersection(words(said)) else [term for term in terms(said) if term in topic]


def _companies_named(question: str, every: list[Labelled]) -> tuple[list[Labelled], str]:
    """Choose as a search for passages does, with one empty passage standing for each group of documents."""
    standing = [
        IndexedPassage(
            str(n),
            "",
            author=it.author,
            fiscal_period=it.fiscal_period,
            period_end=it.period_end,
            dated=it.dated,
        )
        for n, it in enumerate(every)
    ]
    companies = [Company(it.author, None, it.ticker, None, it.documents) for it in every]
    chosen = choose_documents(question, companies_named(question, companies), standing)
    kept = [every[int(passage.id)] for passage in chosen.passages]
    return [it for it in kept if _names_form(question, it)] or kept, chosen.lacking


def _names_form(question: str, labelled: Labelled) -> bool:
    form = r"\W?".join(map(re.escape, words(labelled.form or "")))
    return bool(form and re.search(rf"\b{form}s?\b", question, re.IGNORECASE))
