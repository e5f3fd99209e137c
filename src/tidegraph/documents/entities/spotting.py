"""Find proper names in text by their capitals, with a guess at what each one names."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tidegraph.documents.entities.aliases import (
    ACTOR,
    PERSON,
    PLAIN_TITLES,
    RANKS,
    THING,
    UNKNOWN,
    WOMENS_TITLES,
    fold,
)
from tidegraph.text.dictionary import is_ordinary, is_word
from tidegraph.text.legal_forms import LEGAL_FORMS_IN_PROSE, SHORT_FORMS
from tidegraph.text.months import MONTHS
from tidegraph.text.sentences import ABBREVIATIONS, sentences
from tidegraph.text.terms import STOP_WORDS

ORGANIZATION, PLACE = "organization", "place"

Trait = Literal["prose", "label", "determined", "counted", "modifier", "numbered", "speaks"]
"""How a name stands in its sentence.

`prose`: where nothing but a name needs a capital. `label`: in a heading or a table. `determined`: after "the", and
`counted`: after "a" or "our". `modifier`: before a noun. `numbered`: before a number. `speaks`: beside "said".
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
_DATES = frozenset(MONTHS) | _DAYS | {f"{day}s" for day in _DAYS}
_ENDS_A_SENTENCE = re.compile(r"[.!?…,;—-][\"'”’)\]]*\s*$")
_TITLES = PLAIN_TITLES | RANKS | WOMENS_TITLES
_PARTICLES = _words("of the de del della der den di da du dos des la le van von zu af bin ibn al el y &")
_ORGANIZATIONS = LEGAL_FORMS_IN_PROSE | _words(
    "academy administration agency army association authority bank board bureau capital church club co college"
    " commission committee company"
    " council court department foundation fund group holdings institute management ministry museum navy partners"
    " party press records school services society squad studios systems technologies trust union university"
)
_PLACES = _words(
    "avenue bay city coast county district empire hill island islands kingdom lake mount mountains ocean park"
    " province republic river road sea square state states street town valley"
)
_ARTICLES, _POINTERS = _words("the a an"), _words("this these our its such each any")
# The stop list lacks these conjunctions and prepositions.
_FUNCTION_WORDS = STOP_WORDS | _words(
    "above across against along although among around behind below beside beyond despite down except like near since"
    " though throughout toward towards unless unlike upon via whereas whether within without yet"
)
_NO_NAME_ALONE = _FUNCTION_WORDS | _DATES | _TITLES | LEGAL_FORMS_IN_PROSE | {"jr", "sr", "co"}
_SAYS = _words("said says asked cried replied answered exclaimed")
_SPEAKS = _SAYS | _words("returned wrote told married thought observed who himself")
_VERBS = _words(
    "is was has had said says met knew took went came saw gave made told wrote sat stood found thought became began"
    " led won left ran held bought sold built spoke kept felt did does owns runs leads works lives makes who and"
)
_WITH_A_FULL_STOP = "|".join([*ABBREVIATIONS, *map(str.title, SHORT_FORMS.values()), "Jr", "Sr"])
_TOKEN = re.compile(
    rf"(?:(?:{_WITH_A_FULL_STOP})\.|(?:[A-Z]\.)+|\w+(?:(?:[-&]|['’](?!(?:s|S|ll|d|ve|re|m|t)\b)|\.(?=(?:com|COM)\b))\w+)*)"
    r"|['’][sS]\b|&"
)
_INNER_CAPITAL = re.compile(r"[a-z]{1,2}[-'’]?[A-Z]")
_MID_SENTENCE = re.compile(r"\b[a-z]+,? ([A-Z]\w+)")
_ENDS_IN_FIGURES = re.compile(r"\d[\d,.)%]*\s[\s$(]*\d[\d,.) %]*$")
_OPENS_A_CLAUSE = re.compile(r"[:;|•*\"“‘'!?—]|--")
# What follows is not said of the word before: "Bah!" said Scrooge.
_ENDS_A_CLAUSE = re.compile(r"[!?;|]|[,.][\"'”’]")
# A longer run of capitals is a heading, and so is a shorter one that is all in capitals.
_LONGEST_NAME, _LONGEST_IN_CAPITALS = 10, 3
# Letters. SEC is initials although "sec" is a word, and TOTAL is not.
_LONGEST_INITIALS = 3
# Letters. Brands are made of short words, and the terms of law and accounting of long ones.
LONGEST_BRAND_WORD = 6
# Characters. No text is wrapped as narrowly as this, so a shorter line was ended on purpose.
_WRAPPED_LINE = 40


class Spot(NamedTuple):
    name: str
    kind: str
    start: int
    sentence: tuple[int, int]
    traits: tuple[Trait, ...] = ()


class _Casing(NamedTuple):
    """How a passage writes its words, which tells more of a name than a dictionary can."""

    lower: set[str]
    capitalised: set[str]
    """Those that have a capital in the middle of a sentence, folded to lower case."""


def spot_names(text: str, *, in_filing: bool = False) -> list[Spot]:
    """Return every occurrence of a name, in order. A doubtful one counts if the passage is sure of it elsewhere.

    A filing gives capitals to the terms that it defines, so there a name needs more than ordinary words.
    """
    lower = set(filter(str.islower, re.findall(r"\w+", text)))
    casing = _Casing(lower, {word.lower() for word in _MID_SENTENCE.findall(text)})
    found = [spot for sentence in sentences(text) for spot in _in_sentence(text, sentence, casing, in_filing)]
    sure = {fold(spot.name) for spot, is_sure in found if is_sure}
    sure |= {word for name in sure if not all(map(is_ordinary, name.split())) for word in set(name.split()) - lower}
    return [spot for spot, is_sure in found if is_sure or fold(spot.name) in sure]


def _in_sentence(text: str, sentence: tuple[int, int], casing: _Casing, in_filing: bool) -> Iterator[tuple[Spot, bool]]:
    """Yield each candidate, and whether its capitals can have no other cause."""
    whole = text[slice(*sentence)]
    tokens = list(_TOKEN.finditer(text, *sentence))
    words = [token[0].lower().rstrip(".") for token in tokens]
    in_label = " | " in whole or not _ENDS_A_SENTENCE.search(whole)
    for first, last in _runs(text, tokens):
        gap = text[tokens[first - 1].end() : tokens[first].start()] if first else ""
        opens = not first or bool(_OPENS_A_CLAUSE.search(gap)) or ("\n" in gap and words[first - 1].isdigit())
        is_label = in_label or _stands_apart(text, tokens[first].start())
        if first < last and "\n" in gap and words[first] in _FUNCTION_WORDS:
            opens = True  # A line of verse.
        if opens and first < last and _only_opens(words[first : last + 1], casing, is_label):
            first, opens = first + 1, False
        while first <= last and (
            tokens[first][0] in _PARTICLES or words[first] in ("the", "a", "i") or _hails(tokens, first)
        ):
            first, opens = first + 1, False
        own = words[first : last + 1]
        name = " ".join(text[tokens[first].start() : tokens[last].end()].split()) if own else ""
        if len(name) < 2 or len(own) > _LONGEST_NAME:
            continue
        start, end = tokens[first].start(), tokens[last].end()
        before = words[first - 1] if first and not _ENDS_A_CLAUSE.search(text, tokens[first - 1].end(), start) else ""
        goes_on = last + 1 < len(words) and not _ENDS_A_CLAUSE.search(text, end, tokens[last + 1].start())
        after = words[last + 1] if goes_on else ""
        is_role = before == "the" and name.lower() in RANKS and not in_filing
        if _is_no_name(name, own, casing) and not is_role:
            continue
        ordinary = list(map(is_ordinary, own))
        if _is_marked(name, own):
            is_sure = True
        elif is_label:
            # In a heading every word has a capital, and in a row's label the first.
            leads = len(own) == 1 and (own[0] in casing.lower or text[end : end + 2].islower())
            is_sure = not (all(map(is_word, own)) and (any(ordinary) or leads))
        elif in_filing and _is_defined_term(own, before, casing):
            is_sure = False
        elif len(own) > 1:
            is_sure = not (all(ordinary) and before in _POINTERS)
        elif opens:
            acts = after in _VERBS or after in ("'s", "’s") or after.endswith("ed") or text.startswith("(", end)
            is_sure = own[0] not in casing.lower and (after in _SPEAKS or (acts and not ordinary[0]))
        else:
            # "The Company", "this Agreement" and "Note 4" name nothing.
            is_term = own[0] in _ORGANIZATIONS or before in _POINTERS or after[:1].isdigit()
            is_sure = not (ordinary[0] and is_term)
        adjoining = after if text[end : end + 1].isspace() else ""
        traits: dict[Trait, bool] = {
            "prose": not (is_label or (opens and len(own) == 1)),
            "label": is_label,
            "determined": before == "the",
            "counted": before != "the" and before in _ARTICLES | _POINTERS,
            "modifier": _is_noun(adjoining) and text[end + 1 : end + 2].islower(),
            "numbered": adjoining[:1].isdigit(),
            "speaks": not _SAYS.isdisjoint([before, adjoining, *words[max(first - 2, 0) : first] * (before == "the")]),
        }
        held = tuple(trait for trait, holds in traits.items() if holds)
        yield Spot(name, _guess(own, before, after, opens), start, sentence, held), is_sure


def _hails(tokens: Sequence[re.Match[str]], n: int) -> bool:
    """Tell the O of "O Jacob" from an initial."""
    return tokens[n][0] == "O"


def _is_noun(word: str) -> bool:
    """Tell whether a word after a name could be what the name describes, as in "Russian plant"."""
    return word.isalpha() and word not in _FUNCTION_WORDS and word not in _VERBS and not word.endswith("ed")


def is_organization(words: Sequence[str]) -> bool:
    return _head(words).replace(".", "") in _ORGANIZATIONS


def is_place(words: Sequence[str]) -> bool:
    return _head(words) in _PLACES


def _head(words: Sequence[str]) -> str:
    return words[words.index("of", 1) - 1] if "of" in words[1:] else words[-1]


def _is_marked(name: str, words: list[str]) -> bool:
    """Tell a name by its form alone: iPhone, SEC, Acme Bank."""
    if len(words) == 1:
        return name[1:] != name[1:].lower() and not (is_word(words[0]) and len(name) > _LONGEST_INITIALS)
    return name[0].islower() or words[-1] in _ORGANIZATIONS


def _is_defined_term(words: list[str], before: str, casing: _Casing) -> bool:
    """Tell a filing's "the Notes" and "Credit Agreement" from a product's name that is made of ordinary words."""
    if not all(map(is_word, words)) or 2 * sum(map(is_ordinary, words)) <= len(words):
        return False
    is_formal = any(len(word) > LONGEST_BRAND_WORD for word in words)
    return is_formal or casing.lower.issuperset(words) or (len(words) == 1 and before in _ARTICLES)


def _stands_apart(text: str, start: int) -> bool:
    """Tell whether a line starts here that is a heading or a table's row, as the text of a PDF has them."""
    if start and text[start - 1] != "\n":
        return False
    line = text[start : stop if (stop := text.find("\n", start)) >= 0 else len(text)]
    is_short = stop >= 0 and len(line) < _WRAPPED_LINE and not _ENDS_A_SENTENCE.search(line)
    return is_short or bool(_ENDS_IN_FIGURES.search(line))


def _only_opens(run: list[str], casing: _Casing, is_label: bool) -> bool:
    """Tell "Although Venn" from "Tiny Tim": has the first word of `run` a capital only because it comes first?"""
    lead, following = run[:2]
    if lead in _FUNCTION_WORDS:
        return True
    if is_label or lead in _TITLES or lead in casing.capitalised or not is_ordinary(lead) or run[-1] in _ORGANIZATIONS:
        return False
    if following in _PARTICLES:
        return following == "the" or lead in casing.lower or lead.endswith(("ed", "ing"))
    return following in casing.capitalised or following in _TITLES or lead in casing.lower or lead.endswith("ly")


def _is_no_name(name: str, words: list[str], casing: _Casing) -> bool:
    if name.isupper() and len(words) == 1:
        return words[0] in casing.lower or words[0] in STOP_WORDS or bool(re.fullmatch(r"[IVX]+|.\.|.\d+", name))
    if name.isupper() and words[-1] not in LEGAL_FORMS_IN_PROSE:
        return len(words) > _LONGEST_IN_CAPITALS or not STOP_WORDS.isdisjoint(words)
    if words[: len(words) // 2] == words[len(words) // 2 :]:
        return True  # A signature above a printed name, or two columns with one heading.
    return _NO_NAME_ALONE.issuperset(words) or (words[1:] == ["i"] and is_ordinary(words[0]))


def _runs(text: str, tokens: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Yield the first and last token of each run of capitalised words, with the particles inside it."""
    first = last = None
    for n, token in enumerate(tokens):
        if last is None and token[0].islower():
            continue
        capital = token[0][0].isupper() or bool(_INNER_CAPITAL.match(token[0]))
        pronoun = token[0] == "I" and n + 1 < len(tokens) and tokens[n + 1][0].endswith(("m", "ve", "ll", "d", "ld"))
        particle = last is not None and n - last <= 2 and (token[0] in _PARTICLES or _joins_a_name(tokens, n))
        if (
            first is not None
            and last is not None
            and not ((capital or particle) and _adjoins(text, tokens[n - 1], token))
        ):
            yield first, last
            first = last = None
        if capital and not pronoun:
            first, last = n if first is None else first, n
    if first is not None and last is not None:
        yield first, last


def _joins_a_name(tokens: Sequence[re.Match[str]], n: int) -> bool:
    """Tell the "and" of Securities and Exchange Commission from that of Scrooge and Marley."""
    if tokens[n][0] != "and" or not 0 < n < len(tokens) - 2 or tokens[n + 2][0].lower() not in _ORGANIZATIONS:
        return False
    return tokens[n + 2][0].istitle() and all(is_ordinary(tokens[n + side][0].lower()) for side in (-1, 1))


def _adjoins(text: str, previous: re.Match[str], token: re.Match[str]) -> bool:
    gap = text[previous.end() : token.start()]
    if previous[0].count(".") > 1 and token[0] != "of" and token[0].lower() in STOP_WORDS:
        return False  # "In the U.S. The Company…" is two sentences.
    if gap == "\n":
        # A line that was wrapped goes on, and an item of a list does not.
        return (
            text.find("\n", max(previous.end() - _WRAPPED_LINE, 0), previous.end()) < 0 < previous.end() - _WRAPPED_LINE
        )
    return gap == " " or (gap == ", " and fold(token[0]) in LEGAL_FORMS_IN_PROSE)


def _guess(words: list[str], before: str, after: str, opens: bool) -> str:
    if words[0] in _TITLES and len(words) > 1:
        return PERSON
    if is_organization(words):
        return ORGANIZATION
    if is_place(words) or before in ("in", "near"):
        return PLACE
    if before in _ARTICLES:
        return THING
    if before in _SPEAKS or after in _SPEAKS:
        return PERSON
    looks_like_verb = after.endswith(("ed", "s")) and after not in STOP_WORDS and is_word(after)
    return ACTOR if (after in _VERBS - {"is", "and"}) or (opens and looks_like_verb) else UNKNOWN
