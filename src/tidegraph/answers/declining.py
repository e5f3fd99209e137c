"""A model's own refusal. It is told by a mark that the prompt asks for, so it works in any language and format."""

import re
from dataclasses import dataclass

from tidegraph.answers.layouts import Content, texts_of
from tidegraph.evidence.amounts import YEAR, amounts
from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.briefs import Brief, Numbering, Paragraph, Statement
from tidegraph.evidence.claims import claims
from tidegraph.evidence.support import Support

MARK = "NO_ANSWER"
# A model may set the mark in bold or brackets, escape it for Markdown, or put a colon after it.
_MARK = re.compile(r"[*_`\[<(]*NO\\?_ANSWER(?![^\W_])[*_`\]>)]*[ \t]*[:：.–—-]?[*_]*[ \t]*")
_MARK_BEGUN = re.compile(r"[*_`\[<(]*(?:N(?:O\\?(?:_[ANSWER]*)?)?)?\Z")
# A model may also use the mark as words of a sentence: "NO_ANSWER for 2015", "For 2015: NO_ANSWER."
_GOES_ON = re.compile(r"(?!(?:the|there|this|these|it|an?|no|none|nothing|we)\b)[a-zà-ÿ]")
_LEADS_UP = re.compile(r"(?:\b[a-z]+|\d{4}[:,]|\d{4} \|) \Z")
_WORD_ENDED = re.compile(r"\w\W")
_SUGGESTION = re.compile(r"(?:^[ \t]*|(?<=[.?。？]) )[-*•][ \t]+", re.MULTILINE)
_NO_REASON = "The evidence that was found does not answer this."
_MOST_SUGGESTIONS, _LONGEST_LINE = 2, 500


@dataclass(frozen=True)
class Declined:
    reason: str
    suggestions: list[str]


def declined_in(content: Content, question: str) -> Declined | None:
    """Return the refusal that a reply is, unless it has answered in part."""
    texts = texts_of(content)
    if _answers_in_part("\n".join(texts), question):
        return None
    for n, text in enumerate(texts):
        if mark := _MARK.search(text):
            start = text.rfind("\n", 0, mark.start()) + 1 if _is_in_sentence(mark) else mark.end()
            said = next(filter(str.strip, [text[start:], *texts[n + 1 :]]), "")
            reason, *near = _SUGGESTION.split(CITATION.sub("", without_mark(said)).lstrip("-*• \n"))
            sentences = [claim.text.strip("| ") for claim in claims(reason)]
            lines = [line for item in near for line in item.strip().splitlines()[:1]]
            return Declined(
                " ".join(_harmless(sentences, question)) or _NO_REASON, _harmless(lines, question)[:_MOST_SUGGESTIONS]
            )
    return None


def without_mark(text: str) -> str:
    """Take the mark out, or put it in words where a sentence needs it."""
    return _MARK.sub(_in_words, text)


def shown_so_far(text: str, question: str) -> str:
    """Return as much of an unfinished reply as is sure to be no refusal, whose reason is not shown unchecked."""
    marks = list(_MARK.finditer(text))
    if marks and not _answers_in_part(text, question):
        return text[: marks[0].start()]
    # The word after a mark decides how it is written.
    unsettled = marks[-1] if marks and not _WORD_ENDED.search(text, marks[-1].end()) else _MARK_BEGUN.search(text)
    return without_mark(text[: unsettled.start()] if unsettled else text)


def _answers_in_part(text: str, question: str) -> bool:
    """Tell whether a reply cites something before its mark, or after one that declines only a part of the question.

    After a mark that declines it all, a cited figure is of something that was not asked, and would pass for the answer.
    """
    if not (mark := _MARK.search(text)):
        return False
    if CITATION.search(text, 0, mark.start()):
        return True
    reason, *rest = [claim.text for claim in claims(text[mark.end() :])] or [""]
    ends = text.find(reason, mark.end()) + len(reason)
    if _is_in_sentence(mark):
        ends = mark.end() if "." in mark[0] else ends
        has_figure = any(it.kind != "count" for it in amounts(CITATION.sub("", reason)))
        return bool(CITATION.search(text, mark.end() if has_figure else ends))
    asked, missing = set(YEAR.findall(question)), set(YEAR.findall(reason))
    others = asked - missing if asked & missing else set()
    return any(CITATION.search(it) and "?" not in it and others.intersection(YEAR.findall(it)) for it in rest)


def _is_in_sentence(mark: re.Match[str]) -> bool:
    goes_on = _GOES_ON.match(mark.string, mark.end()) and not re.search("[:：.–—-]", mark[0])
    return bool(goes_on or _LEADS_UP.search(mark.string, 0, mark.start()))


def _in_words(mark: re.Match[str]) -> str:
    if not _is_in_sentence(mark):
        return ""
    words = "no answer" if _LEADS_UP.search(mark.string, 0, mark.start()) else "No answer"
    return words + re.sub(r"[*_`\]>)]", "", mark[0].partition("ANSWER")[2])


def as_refusal(brief: Brief, declined: Declined) -> Brief:
    """Return the brief whose text by rule is the model's refusal, so that it is laid out like any other."""
    suggestions = declined.suggestions or brief.by_rule.suggestions
    refusal = brief.understanding.model_copy(update={"outcome": "declined", "suggestions": suggestions})
    draft = [Paragraph(statements=[Statement(text=declined.reason)])]
    return brief.model_copy(update={"refusal": refusal, "draft": draft, "unverified": []})


def _harmless(lines: list[str], question: str) -> list[str]:
    """Keep the lines with no figure or quotation but the question's own, which can't pass for an answer."""
    asked = {it.value for it in amounts(question)}
    only_the_question = Support(Numbering([]), [Statement(text=question)], question)
    return [
        line
        for line in lines
        if len(line) <= _LONGEST_LINE
        and all(it.kind == "count" or it.value in asked for it in amounts(line))
        and not only_the_question.check(line)[1]
    ]
