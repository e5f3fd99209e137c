"""A paragraph's text, from runs that differ in style."""

import re
from itertools import groupby
from typing import Literal

from tidegraph.documents.blocks.marks import raised
from tidegraph.documents.readers.flow.nodes import Paragraph

Position = Literal["normal", "raised", "lowered"]

# Characters that the writer uses as its own marks, and those that only say where a line may break.
_UNSEEN = re.compile("[\ufdd0-\ufdef\u00ad\u200b\ufeff]")
_SPACES = re.compile(r"[^\S\n]+")
_DENOMINATOR = re.compile(r"\s?[/⁄]\s?\d")
# These fonts draw other signs than their characters name. Word moves them up by 0xF000.
_GREEK = dict(
    zip(
        "abcdefghiklmnopqrstuwxyzDFGLPQSWXY",
        "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ",
        strict=True,
    )
)
_SIGNS = {
    "symbol": _GREEK | dict(zip("·£³¹´¸»®¬¥Ö¾ÒÓÔâãä¨", "•≤≥≠×÷≈→←∞√—®©™®©™♦", strict=True)),
    "wingdings": dict(zip("xýþ¨opqrüû§Ÿ\x9flnvØàèu", "☒☒☑☐☐☐☐☐✓✗•••••••→→◆", strict=True)),
    "wingdings 2": dict(zip("£RSTQPO\x97", "☐☑☒☒☒✓✗•", strict=True)),
}


def in_font(text: str, font: str) -> str:
    """Return the signs that a reader sees."""
    if (signs := _SIGNS.get(font.lower())) is None:
        return text
    codes = (chr(ord(sign) - 0xF000) if "\uf020" <= sign <= "\uf0ff" else sign for sign in text)
    return "".join(signs.get(code, code) for code in codes)


class Runs:
    def __init__(self) -> None:
        self._runs: list[tuple[Position, str]] = []
        self._bold = self._link = True
        self.has_text = False

    def add(self, text: str, position: Position = "normal", *, bold: bool = False, link: bool = False) -> None:
        if not (text := _UNSEEN.sub("", text)):
            return
        self._runs.append((position, text))
        self.has_text = self.has_text or not text.isspace()
        if position == "normal" and any(map(str.isalnum, text)):
            self._bold, self._link = self._bold and bold, self._link and link

    def add_mark(self, mark: str) -> None:
        """Add one of the writer's marks as it is."""
        self._runs.append(("normal", mark))
        self.has_text = True

    def take(self, *, as_typed: bool = False) -> Paragraph | None:
        """Return the paragraph so far, if it has text, and start the next."""
        found = None
        if self.has_text:
            text = self._text()
            if not as_typed:
                text = "\n".join(line.strip() for line in _SPACES.sub(" ", text).split("\n")).strip()
            found = Paragraph(text, "code" if as_typed else "paragraph", bold=self._bold, link=self._link)
        self._runs.clear()
        self._bold, self._link, self.has_text = True, True, False
        return found

    def _text(self) -> str:
        runs = [(at, "".join(text for _, text in run)) for at, run in groupby(self._runs, key=lambda run: run[0])]
        pieces = [""]
        for n, (position, text) in enumerate(runs):
            after_digit = pieces[-1][-1:].isdigit()
            if position == "raised":
                after = "".join(text[:4] for _, text in runs[n + 1 : n + 3])
                is_numerator = text.strip().isdigit() and _DENOMINATOR.match(after)
                text = " " * after_digit + text.strip() if is_numerator else raised(text)
            elif position == "lowered" and after_digit and text[0].isdigit():
                text = f"_{text}"
            pieces.append(text)
        return "".join(pieces)
