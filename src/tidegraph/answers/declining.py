"""A model's own refusal. It is told by a mark that the prompt asks for, so it works in any language and format."""

import re
from dataclasses import dataclass

from tidegraph.answers.layouts import Content, texts_of
from tidegraph.evidence.amounts import amounts
from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.briefs import Brief, Numbering, Paragraph, Statement
from tidegraph.evidence.claims import claims
from tidegraph.evidence.support import Support

MARK = "NO_ANSWER"
# A model may set the mark in bold or brackets, escape it for Markdown, or put a colon after it.
_MARK = re.compile(r"[*_`\[<(]*NO\\?_ANSWER(?![^\W_])[*_`\]>)]*[ \t]*[:：.–—-]?[*_]*[ \t]*")
_MARK_BEGUN = re.compile(r"[*_`\[<(]*(?:N(?:O\\?(?:_[ANSWER]*)?)?)?\Z")
_SUGGESTION = re.compile(r"(?:^[ \t]*|(?<=[.?。？]) )[-*•][ \t]+", re.MULTILINE)
_NO_REASON = "The evidence that was found does not answer this."
_MOST_SUGGESTIONS, _LONGEST_LINE = 2, 500


@dataclass(frozen=True)
class Declined:
    reason: str
    suggestions: list[str]


def declined_in(content: Content, question: str) -> Declined | None:
    """Return the refusal that a reply is. One that cites something before the mark has answered in part."""
    texts = texts_of(content)
    for n, text in enumerate(texts):
        if mark := _MARK.search(text):
            if CITATION.search("\n".join([*texts[:n], text[: mark.start()]])):
                return None
            said = next(filter(str.strip, [text[mark.end() :], *texts[n + 1 :]]), "")
            reason, *near = _SUGGESTION.split(CITATION.sub("", without_mark(said)).lstrip("-*• \n"))
            sentences = [claim.text.strip("| ") for claim in claims(reason)]
            lines = [line for item in near for line in item.strip().splitlines()[:1]]
            return Declined(
                " ".join(_harmless(sentences, question)) or _NO_REASON, _harmless(lines, question)[:_MOST_SUGGESTIONS]
            )
    return None


def without_mark(text: str) -> str:
    return _MARK.sub("", text)


def before_mark(text: str) -> str:
    """Return as much of an unfinished reply as is sure to be no refusal, whose reason is not shown unchecked."""
    return text[: found.start()] if (found := _MARK.search(text) or _MARK_BEGUN.search(text)) else text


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
