"""Gives every word of a question a tag: a date, a number, a sector, a phrase of the vocabulary, a name, or unknown."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tidegraph.queries.name_matching import Fit
from tidegraph.queries.sectors import find_sectors
from tidegraph.questions.words.known import Known
from tidegraph.questions.words.numbers import find_numbers
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.questions.words.tokens import MOST_WORDS, name_ends, tokens_of, with_plain_quotes
from tidegraph.questions.words.vocabulary import corrected, longest_phrase
from tidegraph.text.dictionary import is_ordinary, is_word
from tidegraph.text.legal_forms import LEGAL_FORMS
from tidegraph.text.terms import STOP_WORDS
from tidegraph.text.timing import When, find_periods

_PUNCTUATION = {**dict.fromkeys(",:()—–", "comma"), **dict.fromkeys(".?!;\n", "stop"), "/": "and", "'s": "poss"}
# A name that ends in a word of these kinds has more likely swallowed it: "Berkshire holdings", "Apple stock".
_NOT_ITS_END = (
    "position",
    "book",
    "stocks",
    "measure",
    "act",
    "agent",
    "prep",
    "and",
    "aux",
    "instrument",
    "mark",
    "sup",
)
_BEFORE_A_NAME = (
    "act",
    "agent",
    "prep",
    "and",
    "or",
    "vs",
    "comma",
    "except",
    "not",
    "aux",
    "amount",
    "sup",
    "name",
    "kind",
)
_AFTER_A_NAME = ("agent", "position", "book", "poss", "instrument", "act", "measure", "mark", "and", "or", "vs", "sup")


def tag(question: str, known: Known, anchor: When | None = None) -> list[Tag]:
    text = with_plain_quotes(question)
    tokens = tokens_of(text)
    if len(tokens) > MOST_WORDS:
        raise Unread(f"A question about holdings can have {MOST_WORDS} words")
    dates = find_periods(text, known.earliest, known.latest, anchor)
    spans = [Tag("date", "any", text[one.start : one.end], one.start, one.end, one.when) for one in dates]
    others = [
        *find_numbers(text),
        *(Tag("sector", "and", it[0], *it.span(), (it[0],)) for it in find_sectors(text, known.sectors)),
    ]
    spans += [one for one in others if not any(one.start < day.end and day.start < one.end for day in dates)]
    words = _Words(text, tokens, spans, known)
    return _where_needed(words.tags(), words)


class _Words:
    def __init__(self, text: str, tokens: list[re.Match[str]], spans: Sequence[Tag], known: Known) -> None:
        self.text, self.tokens, self.spans, self.known = text, tokens, spans, known
        self.lowered = [token[0].lower().strip(" ") for token in tokens]
        capitals = sum(token[0][0].isupper() for token in tokens)
        self.has_case = capitals < 0.8 * sum(token[0][0].isalpha() for token in tokens) or len(tokens) < 4
        """Capitals tell a name from a word: it is not all in capitals, or in title case."""
        self.plain: list[tuple[int, Tag]] = []
        while len(self.plain) < len(tokens):
            last, found = self._plain_at(len(self.plain))
            self.plain += [(last, found)] * (last + 1 - len(self.plain))

    def tags(self) -> list[Tag]:
        found, n = [], 0
        while n < len(self.tokens):
            last, one = self._name_at(n) or self._plain_at(n)
            found.append(one)
            n = last + 1
        return found

    def fit_of(self, text: str) -> Fit:
        found = self.known.names.get(text)
        return max(found.holder, found.security, found.other) if found else Fit.NONE

    def stands_out(self, start: int) -> bool:
        before = self.text[:start].rstrip()
        word = self.text[start : start + 2]
        return self.has_case and word[0].isupper() and (word.isupper() or bool(before and before[-1] not in ".?!:"))

    def _plain_at(self, n: int) -> tuple[int, Tag]:
        """Return the longest tag at `n` that is no name, and its last token."""
        token, word = self.tokens[n], self.lowered[n]
        options = []
        for span in (
            one for one in self.spans if token.start() <= one.start < token.end() or one.start < token.start() < one.end
        ):
            last = max(m for m, other in enumerate(self.tokens) if other.start() < span.end)
            if span.start >= token.start() - 1 and span.end >= self.tokens[last].end():
                options.append((last, span))
        dates = [one.start for one in self.spans if one.kind == "date" and one.start > token.start()]
        free = [
            word
            for word, other in zip(self.lowered[n:], self.tokens[n:], strict=True)
            if other.start() < min(dates, default=10**9)
        ]
        # In "moves in Q1", the "in" is the date's.
        ends = next(
            (m for m in (len(free) - 1, len(free) - 2) if dates and m > 0 and free[m:] in (["in"], ["in", "the"])), None
        )
        free = free[:ends]
        if word == "+" and self.text[token.start() - 1 : token.start()] == " ":
            return n, self._over(n, n, "and", "any")
        if (
            word == "v"
            and self.lowered[n + 1 : n + 2] not in (["vs"], ["and"], [])
            and n
            and self.tokens[n][0] == "v"
            and self.plain[n - 1][1].kind == "unknown"
        ):
            return n, self._over(n, n, "vs", "any")
        if phrase := longest_phrase(free):
            options.append((n + phrase[0] - 1, self._over(n, n + phrase[0] - 1, *phrase[1:])))
        if options:
            return max(options, key=lambda option: (option[1].kind == "date", option[0]))
        kind = "comma" if token[0].startswith(" -") else _PUNCTUATION.get(word, "unknown")
        if word == "." and n and self.lowered[n - 1] in (*LEGAL_FORMS, "vs", "approx", "no", "mr", "excl", "avg"):
            kind = "filler"
        return n, self._over(n, n, "filler" if word in LEGAL_FORMS and not is_word(word) else kind, "any")

    def _name_at(self, n: int) -> tuple[int, Tag] | None:
        if n and self.plain[n][1].kind == "date" and self.plain[n - 1][1] is self.plain[n][1]:
            return None
        fitting = [(last, text) for last in name_ends(self.tokens, n) if (text := self._spelling(n, last))]
        fitting = [(last, text) for last, text in fitting if self._may_be_a_name(n, last, text)]
        for (last, text), shorter in zip(fitting, [*fitting[1:], None], strict=False):
            if not (shorter and self._swallows(last, text, shorter[1])):
                sure = last > n or self._is_sure(n, text)
                return last, replace(self._over(n, last, "name", "sure" if sure else "weak"), value=text)
        return None

    def _spelling(self, n: int, last: int) -> str | None:
        """Return the run as it is a name: as it stands, or without the s of a possessive that lacks its apostrophe."""
        text = self.text[self.tokens[n].start() : self.tokens[last].end()]
        if self.fit_of(text):
            return text
        possessive = (
            text.endswith("s") and not is_word(self.lowered[last]) and self.fit_of(text[:-1]) >= Fit.FIRST_WORDS
        )
        return text[:-1] if possessive else None

    def _may_be_a_name(self, n: int, last: int, text: str) -> bool:
        fit, own = self.fit_of(text), [tag for _, tag in self.plain[n : last + 1]]
        unknown = [tag for tag in own if tag.kind == "unknown"]
        if any(tag.kind == "date" and tag.end > self.tokens[last].end() for tag in own):
            return False
        if n == last:
            key = fit == Fit.KEY and len(text) > 3
            amount = own[0].kind == "number" and text[-1].isalpha() and text[0].isdigit() and fit >= Fit.WHOLE_NAME
            compared = n > 0 and self.plain[n - 1][1].is_("cmp", "sup", "prep:by")
            opens_a_company = fit == Fit.FIRST_WORDS and not self.known.names[text].holder
            fits = (
                (fit > Fit.SOME_WORDS and not (opens_a_company and is_ordinary(text.lower())))
                or not is_word(text.lower())
                or self.stands_out(self.tokens[n].start())
            )
            return bool(unknown and fits) or ((key or amount) and not compared and own[0].kind != "date")
        if not unknown:
            # "Best Buy" and "Five Below" are names, though each word has a meaning here.
            one_phrase = own[0] is own[-1] and not self.stands_out(self.tokens[n].start())
            small_words = all(tag.is_("filler", "prep", "and", "aux", "poss", "chat") for tag in own[1:])
            return fit >= Fit.WHOLE_NAME and not one_phrase and not small_words and own[-1].kind != "date"
        if any(tag.kind == "comma" for tag in own):
            return fit >= Fit.LEGAL_NAME
        opens_plainly = own[0].kind != "unknown" and all(is_word(tag.text.lower()) for tag in unknown)
        return fit >= (Fit.WHOLE_NAME if opens_plainly else Fit.FIRST_WORDS) or len(unknown) == len(own)

    def _swallows(self, last: int, text: str, shorter: str) -> bool:
        tail, token = self.plain[last][1], self.tokens[last]
        if self.lowered[last] == "'s":
            return self.fit_of(text) <= self.fit_of(shorter)
        glued = not self.text[token.start() - 1].isspace() or self.lowered[last - 1] in ("class", "cl")
        if tail.kind == "unknown" or glued or (self.stands_out(token.start()) and not token[0].isupper()):
            return False
        if self.fit_of(shorter) < Fit.FIRST_WORDS:
            return False
        return (
            (tail.is_(*_NOT_ITS_END) and tail.text.lower() != "capital")
            or self.fit_of(text) < Fit.WHOLE_NAME <= self.fit_of(shorter)
            or tail.is_("date", "number")
        )

    def _is_sure(self, n: int, text: str) -> bool:
        """A common word is a name by itself only if it is the whole of one."""
        named = self.known.names[text].known or self.fit_of(text) >= Fit.WHOLE_NAME
        return named or not is_word(text.lower()) or self.stands_out(self.tokens[n].start())

    def _over(self, n: int, last: int, kind: str, sense: str) -> Tag:
        start, end = self.tokens[n].start(), self.tokens[last].end()
        return Tag(kind, sense, self.text[start:end], start, end)


def _is_a_company_here(tags: Sequence[Tag], n: int, words: _Words) -> bool:
    """A word of the vocabulary is also a company's whole name: by its capital, or by its place."""
    tag, found = tags[n], words.known.names.get(tags[n].text)
    if not found or found.security != Fit.WHOLE_NAME or tag.text.lower() in STOP_WORDS:
        return False
    after = next((one for one in tags[n + 1 :] if not one.is_("filler", "chat", "stop")), None)
    is_object = n > 0 and tags[n - 1].is_("act") and (not after or after.is_("date", "prep:in"))
    return found.known and (words.stands_out(tag.start) or is_object or bool(after and after.is_("poss", "agent")))


def _where_needed(tags: list[Tag], words: _Words) -> list[Tag]:
    """Take a common word for a name only where the sentence has a place for one and no other fills it."""

    def roles(tag: Tag) -> set[str]:
        found = words.known.names[tag.value or tag.text]
        best = max(found.holder, found.security)
        return {role for role in ("holder", "security") if getattr(found, role) == best}

    filled = [roles(tag) for tag in tags if tag.is_("name:sure")]
    found = []
    for n, tag in enumerate(tags):
        before = next((one for one in reversed(tags[:n]) if not one.is_("filler", "chat", "light")), None)
        after = next((one for one in tags[n + 1 :] if not one.is_("filler", "chat", "stop")), None)
        shouted = tag.text.isupper() and words.has_case and tag.text != "I" and words.fit_of(tag.text) >= Fit.TICKER
        # "Who owns ups?" has no other object.
        shouted |= (
            tag.is_("filler", "chat", "light", "particle")
            and words.fit_of(tag.text) >= Fit.LOWER_CASE_TICKER
            and tag.text.lower() not in STOP_WORDS
            and bool(n and tags[n - 1].is_("act", "agent", "prep:of") and (not after or after.is_("date", "prep:in")))
        )
        # "Delta" is a change, but not in "Who owns Delta?".
        shouted |= _is_a_company_here(tags, n, words)
        if tag.is_("name:weak") or (shouted and not tag.is_("name", "date", "number")):
            beside = [
                one for one in tags[max(0, n - 2) : n + 3] if one is not tag and one.is_("name", "and", "or", "comma")
            ]
            listed = any(one.is_("name:sure") and roles(one) & roles(tag) for one in beside) and (
                any(one and one.is_("and", "or", "comma", "vs", "except") for one in (before, after))
                or (
                    shouted
                    and any(one and one.kind == "name" and one.text.isupper() for one in (before, after))
                    and len(tag.text) < 3
                )
            )
            placed = (before and before.is_(*_BEFORE_A_NAME) and not before.is_("prep:by")) or (
                after and after.is_(*_AFTER_A_NAME)
            )
            needed = roles(tag) not in filled and (
                placed or (before and before.is_("prep:by") and "holder" in roles(tag))
            )
            # One small letter is a ticker only as an object.
            needed = needed and (
                len(tag.text) > 1
                or tag.text.isupper()
                or bool(before and before.is_("act", "prep", "agent"))
                or bool(after and after.is_("vs"))
            )
            if (
                needed
                or listed
                or (tag.kind == "name" and not before and after and after.is_("vs"))
                or (tag.kind == "name" and before and before.is_("except", "not", "act"))
            ):
                tag = replace(tag, kind="name", sense="sure", value=tag.value if tag.kind == "name" else tag.text)
            elif tag.kind == "name":
                tag = replace(tag, kind="unknown", value=None)
        if tag.kind == "unknown" and (meant := corrected(tag.text.lower())) and (phrase := longest_phrase([meant])):
            tag = replace(tag, kind=phrase[1], sense=phrase[2]) if not words.stands_out(tag.start) else tag
        found.append(tag)
    return found
