"""From a question's subject to themes, laid out with their quotations and with how widely each occurs."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.schema.answers import Evidence
from tidegraph.schema.common import Frozen
from tidegraph.search.readings import topic_words
from tidegraph.search.subjects import Subject
from tidegraph.search.themes.outlines import outlines
from tidegraph.search.themes.prose import Prose, read_prose, source_of
from tidegraph.search.themes.topics import Quote, Topic, find_topics, is_quotable
from tidegraph.store.search import overview
from tidegraph.store.search.passages import PassageIndex
from tidegraph.text.key_phrases import Phrases
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import terms
from tidegraph.wording import counted, listed

# The work of one question: about three seconds of one core.
_MOST_PASSAGES, _MOST_TOKENS = 1500, 800_000
# With a filter or a subject, a part of that goes to the other passages, which show what is boilerplate or a noun.
_CONTRAST = 4
# An answer keeps to about a page.
_SHOWN, _LEADING, _LISTED = 8, 5, 10
_ON_THE_SUBJECT, _LONGEST_WORD = 3, 60
# Words that two passages share are chance. With no topic, a text of up to `_SHORT` passages is outlined.
_FEWEST_PASSAGES, _SHORT = 3, 30
# A company has a share in a theme with this part of the passages that the leading company has in it.
_REAL_SHARE = 0.2
_BY_RULE = "These are found by which words occur together, and not by a reading of the text."


class Themes(Frozen):
    """With no `draft`, there is too little prose to tell, or else `refusal` says why there is none."""

    draft: list[Paragraph] = []
    notes: list[Statement] = []
    """The same for a model."""
    passages: list[Evidence] = []
    words: list[str] = []
    """The subject, as the question has it."""
    refusal: str = ""


async def find_themes(index: PassageIndex, subject: Subject, question: str, seed: int) -> Themes:
    if subject.lacking:
        return Themes(refusal=subject.lacking)
    await index.count()
    if not index.size:  # The entities came in an edge list.
        return Themes()
    within = index if subject.documents is None else index.within(subject.documents)
    chosen = await overview.sample(within, subject.parts, _MOST_PASSAGES, _MOST_TOKENS)
    words = _as_written(question, subject.terms)
    about = listed([f"“{word}”" for word in words], 5)
    if subject.parts and not chosen.total:
        whose = f" of {listed(subject.named, 3)}" if subject.named else ""
        return Themes(refusal=f"No passage{whose} speaks of {about}.")
    if subject.hints and not (await overview.sample(within, [[it] for it in subject.hints], 1, _MOST_TOKENS)).total:
        return Themes(refusal=f"No passage speaks of “{' '.join(_as_written(question, subject.hints))}”.")
    others = []
    if within.filtered or subject.parts:
        whole = PassageIndex(index.pool, index.collection)
        others = (await overview.sample(whole, [], _MOST_PASSAGES // _CONTRAST, _MOST_TOKENS // _CONTRAST)).passages
    passages = await index.load(list({*chosen.passages, *others}))
    own = set(chosen.passages)
    read = sorted((it for it in passages if it.id in own), key=_place)
    contrast = sorted((it for it in passages if it.id not in own), key=_place)
    topics = await asyncio.to_thread(topics_of, read, contrast, subject, seed)
    if topics:
        return lay_out(topics, read, chosen.total, about).model_copy(update={"words": words})
    return outlined(read) if 0 < chosen.total <= _SHORT and not subject.parts else Themes()


def _as_written(question: str, asked: Sequence[str]) -> list[str]:
    return [word[:_LONGEST_WORD] for word in topic_words(question) if set(terms(word)).intersection(asked)]


def _place(passage: IndexedPassage) -> tuple[str, str, int]:
    return passage.title, passage.document or "", passage.position


def topics_of(
    passages: Sequence[IndexedPassage], contrast: Sequence[IndexedPassage], subject: Subject, seed: int
) -> list[Topic]:
    """Return the topics of `passages`. Where a subject has too little text for any, its best sentences are one."""
    every, own = read_prose([*passages, *contrast]), {passage.id for passage in passages}
    phrases = Phrases(sentence.text for it in every for sentence in it.sentences)
    prose = [near for it in every if it.passage.id in own and (near := _near(it, subject)).sentences]
    topics = find_topics(prose, phrases, subject.terms, seed)
    if any(len(it.passages) >= _FEWEST_PASSAGES for it in topics):
        return topics
    found = [(one, it.passage) for it in prose for one in it.sentences if _is_on(one.text, subject)]
    quotes = [Quote(one.text, passage) for one, passage in sorted(found, key=lambda it: not is_quotable(it[0]))]
    return [Topic([], quotes[:_ON_THE_SUBJECT], [it.passage for it in prose], 0)] if quotes else []


def _is_on(text: str, subject: Subject) -> bool:
    """Its passage has all of a part's terms. The last is the head of "legal risks", and the name in "risks in Peru"."""
    return not set(terms(text)).isdisjoint(part[-1] for part in subject.parts)


def _near(prose: Prose, subject: Subject) -> Prose:
    """Keep the sentences on the subject with their neighbours, or all of them under a heading that names it."""
    if not subject.parts or _is_on(prose.passage.section or "", subject):
        return prose
    on = {n + step for n, it in enumerate(prose.sentences) if _is_on(it.text, subject) for step in (-1, 0, 1)}
    return replace(prose, sentences=[it for n, it in enumerate(prose.sentences) if n in on])


def outlined(read: Sequence[IndexedPassage]) -> Themes:
    """Say that there is too little for themes, and what each document is about."""
    lines = outlines(read)
    extent = f"{counted(len(read), 'passage')} in {counted(len(lines), 'document')}"
    lead = Statement(text=f"There is too little text to find themes: {extent}. By titles and headings, it covers:")
    cited = {key for line in lines for key in line.cites}
    return Themes(
        draft=[Paragraph(statements=[lead]), Paragraph(statements=lines, bullets=True)],
        notes=lines,
        passages=[it.evidence() for it in read if it.id in cited],
    )


def lay_out(topics: Sequence[Topic], read: Sequence[IndexedPassage], total: int, about: str) -> Themes:
    """`total` passages were on the subject `about`, and `read` is all of them or a sample."""
    shown, others = topics[:_SHOWN], topics[_SHOWN : _SHOWN + _LISTED]
    documents, companies = {it.document for it in read}, {it.author for it in read if it.author}
    where = f"“{read[0].title}”" if len(documents) == 1 else counted(len(documents), "document")
    absent = sorted(companies.difference(*map(_credited, (*shown, *others))))
    if len(documents) > 1 and companies and not absent and all(it.author for it in read):
        where += f" of {listed(sorted(companies)) if len(companies) <= 3 else f'{len(companies):,} companies'}"
    on = f" on {about}" if about else ""
    if not topics[0].phrases:
        lead = Statement(text=f"There is too little{on} in {where} to divide into themes. This is what is said.")
        draft = [Paragraph(statements=[lead]), Paragraph(statements=_quoted(topics[0]), bullets=True)]
        return Themes(draft=draft, notes=_quoted(topics[0]), passages=_cited(topics))
    names = "; ".join(listed(it.phrases[:2]) for it in shown[:_LEADING])
    lead = Statement(
        text=f"The main {'themes' if shown[1:] else 'theme'}{on} in {where}: {names}.",
        cites=[it.quotes[0].passage.id for it in shown[:_LEADING]],
    )
    lacking = [Statement(text=f"Little or none of this is from {listed(absent, 5)}.")] if absent else []
    draft = [Paragraph(statements=[lead, *lacking])]
    for topic in shown:
        heading = f"{_name(topic)} ({_spread(topic, read)})"
        draft.append(Paragraph(heading=heading, statements=_quoted(topic), bullets=True))
    rest = [Statement(text=f"{_name(it)}: {_spread(it, read)}.", cites=[it.quotes[0].passage.id]) for it in others]
    sampled = f" The counts are of a sample: {len(read):,} of {total:,} passages." if len(read) < total else ""
    draft.append(Paragraph(heading="Other themes", statements=rest, bullets=True))
    draft.append(Paragraph(statements=[Statement(text=_BY_RULE + sampled)]))
    notes = [
        Statement(
            text=f"A recurring topic{on}: {listed(it.phrases)} ({_spread(it, read)}). For example: {quote.text}",
            cites=quote.cites,
        )
        for it in (*shown, *others)
        for quote in _quoted(it)[:1]
    ]
    return Themes(draft=[it for it in draft if it.statements], notes=notes, passages=_cited([*shown, *others]))


def _name(topic: Topic) -> str:
    name = listed(topic.phrases)
    return name if topic.phrases[0].split()[0][1:2].isupper() else name[0].upper() + name[1:]


def _spread(topic: Topic, read: Sequence[IndexedPassage]) -> str:
    """Say in how many passages and documents a topic is, and whose they are, the one with the most first."""
    text = counted(len(topic.passages), "passage")
    if len({it.document for it in read}) == 1:
        return text
    text += f" in {counted(len({it.document for it in topic.passages}), 'document')}"
    if len({source_of(it) for it in read}) == 1:
        return text
    if not (companies := _credited(topic)):
        return text
    is_all = {it.author for it in topic.passages} == set(companies)
    return f"{text}{':' if is_all else ', among them those of'} {listed(companies, 3)}"


def _credited(topic: Topic) -> list[str]:
    """Return the companies that have a real share of a topic, the one with the most first."""
    counts = Counter(it.author for it in topic.passages).most_common()
    return [name for name, count in counts if name and count >= _REAL_SHARE * counts[0][1]]


def _quoted(topic: Topic) -> list[Statement]:
    """A sentence cut from a dialogue may open or close a speech, so its outer marks are dropped."""
    quotes = []
    for quote in topic.quotes:
        text = quote.text.lstrip("•· ")
        if (text.count('"') + text.count("“") + text.count("”")) % 2:
            text = text.strip('"“”')
        quotes.append(Statement(text=f"“{text}”", cites=[quote.passage.id]))
    return quotes


def _cited(topics: Sequence[Topic]) -> list[Evidence]:
    return list({quote.passage.id: quote.passage.evidence() for it in topics for quote in it.quotes}.values())
