"""What a small collection would know of a question's words, with no database."""

from datetime import date

from tidegraph.queries.name_fits import NameFit
from tidegraph.queries.name_matching import Fit
from tidegraph.queries.telling.describing import Described
from tidegraph.questions.reading import read
from tidegraph.questions.words.known import Known
from tidegraph.questions.words.tokens import possible_names
from tidegraph.schema.periods import next_quarter

EARLIEST, LATEST = date(2022, 9, 30), date(2026, 6, 30)
_HOLDERS = ("berkshire", "buffett", "baupost", "coatue", "viking", "lone pine", "soros", "gates foundation", "scion")
_SECURITIES = ("berkshire", "apple", "microsoft", "nvidia", "visa", "amazon", "five below", "best buy", "aapl", "msft")
_WELL_KNOWN = ("delta",)


def known(*questions):
    names = {}
    for text in (run for question in questions for run in possible_names(question)):
        holder, security = (Fit.WHOLE_NAME if text.lower() in own else Fit.NONE for own in (_HOLDERS, _SECURITIES))
        if holder or security:
            names[text] = NameFit(holder, security, Fit.NONE, False, bool(holder), frozenset({text.lower()}))
        elif text.lower() in _WELL_KNOWN:
            names[text] = NameFit(Fit.NONE, Fit.WHOLE_NAME, Fit.NONE, True, False, frozenset({text.lower()}))
        elif text == "Capital":
            names[text] = NameFit(Fit.SOME_WORDS, Fit.FIRST_WORDS, Fit.NONE, False, False)
    return Known(EARLIEST, LATEST, names)


def reading_of(*conversation):
    """Return what the last question asks, in the words that an answer's `reading` has."""
    tags, about = None, known(*conversation)
    for question in conversation:
        found = read(question, about, tags)
        tags = found.tags
    if found.other:
        return f"{found.other.kind} of {found.other.fields.get('node')}"
    return "; ".join(_in_words(part) for part in found.parts if part.shown != "aside")


def _in_words(part):
    screen = part.screen
    last = screen.period or screen.period_end or LATEST
    usual = EARLIEST if "quarter" in screen.group_by and not screen.period else last
    first = next_quarter(screen.compare_with) if screen.compare_with else screen.period_start or usual
    return f"{part.form}: {Described(screen, first, last, {}).reading(part.about)}"
