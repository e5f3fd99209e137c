"""A report's title, and its parts in their order."""

from collections.abc import Callable
from dataclasses import dataclass

from tidegraph.evidence.briefs import Paragraph
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.season import SeasonData, Section
from tidegraph.season import sections
from tidegraph.season.caveats import some_notes
from tidegraph.season.lead import lead
from tidegraph.season.phrases import prose, sentence, stock, who
from tidegraph.wording import listed

_SECTIONS: dict[Section, tuple[str, Callable[[SeasonData], list[Paragraph]]]] = {
    "filers": ("Who has filed", sections.filers),
    "positions": ("New positions and exits", sections.positions),
    "consensus": ("Consensus buys and sales", sections.consensus),
    "crowding": ("Crowding", sections.crowding),
    "sectors": ("Rotation between sectors", sections.sectors),
    "sellers": ("Largest sellers: where the money went, and who absorbed the shares", sections.sellers),
    "groups": ("Groups that formed or broke up", sections.groups),
    "apart": ("Kept apart", sections.apart),
}
_NOTES = 5


@dataclass(frozen=True)
class Part:
    name: str
    heading: str
    paragraphs: list[Paragraph]


def title_of(data: SeasonData) -> str:
    return f"Filing season {quarter_label(data.period)}{_of_whom(data, ': ')}"


def reading_of(data: SeasonData) -> str:
    whom = ", for all the holders in the collection" * (not data.holders and not data.securities)
    whom += _of_whom(data, ", for ")
    return f"The season report on {quarter_label(data.period)}{whom}."


def _of_whom(data: SeasonData, opening: str) -> str:
    parts = (data.holder_titles or [*map(who, data.holders)], data.security_titles or [*map(stock, data.securities)])
    named = " in ".join(listed(names, 3) for names in parts if names)
    return (opening + named if named else "") + (f", as known on {data.known_on}" if data.known_on else "")


def parts_of(data: SeasonData, *, every_note: bool = False) -> list[Part]:
    parts = [Part("lead", "", lead(data))]
    for name, (heading, tell) in _SECTIONS.items():
        paragraphs = prose(sentence(data.omitted[name])) if name in data.omitted else tell(data)
        if name == "crowding" and data.filers.filed_count > 1:
            paragraphs += sections.most_held(data)
        parts.append(Part(name, heading, paragraphs))
    notes = data.notes if every_note else some_notes(data.notes, _NOTES, "the notes in this report's JSON")
    return [*parts, Part("basis", "Basis", prose(*map(sentence, [*_basis(data), *notes])))]


def _basis(data: SeasonData) -> list[str]:
    said = ["Written by rule from the filings in the collection, which may be only part of the market"]
    if data.trading:
        said.append(
            "A trade is the change in shares between two books, adjusted for splits and valued at the quarter-end "
            "price; options are left out"
        )
        said.append("A stock's share classes are added up where they are alike in price")
    return said + [f"Sectors follow {data.sector_scheme}"] * bool(data.sector_scheme)
