"""What is found on one page: first words and rules, and from them its pieces of text."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tidegraph.documents.blocks.grids import Grid

LINE_END_HYPHEN = "\ufdd3"
"""Stands for a hyphen at a line's end until the whole document shows whether it is the word's own."""


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    italic: bool = False
    spaced: bool = False
    """It is drawn right after a word of its line, with a space between."""
    ends: list[float] = field(default_factory=list)
    """Where each of its characters ends, if that is known."""


class Rule(NamedTuple):
    """A horizontal line."""

    y: float
    left: float
    right: float


class Wall(NamedTuple):
    """A vertical line."""

    x: float
    top: float
    bottom: float


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def holds(self, word: Word) -> bool:
        middle = word.baseline - word.size / 3
        return self.left <= (word.left + word.right) / 2 <= self.right and self.top <= middle <= self.bottom


@dataclass(frozen=True)
class Piece:
    """A paragraph, a list's item or a table."""

    kind: Literal["text", "item", "table"]
    text: str
    top: float
    bottom: float
    size: float
    bold: bool = False
    italic: bool = False
    lines: int = 1
    fills_line: bool = False
    """Its last line reaches the margin, so it may go on in the next column or page."""
    opens_column: bool = False
    grid: Grid | None = None


@dataclass(frozen=True)
class Page:
    number: int
    pieces: list[Piece] = field(default_factory=list)
    """In reading order."""
    height: float = 0
    scanned: bool = False
    left_out: list[str] = field(default_factory=list)
    error: str | None = None
    """Why it could not be read."""
