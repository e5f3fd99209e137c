"""A report as one file, from its stored result alone: Markdown, or HTML that loads nothing."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from tidegraph.answers.tables import literal
from tidegraph.evidence.briefs import Statement
from tidegraph.schema.season import SeasonResult
from tidegraph.season import charts
from tidegraph.season.phrases import usd
from tidegraph.season.telling import parts_of, title_of
from tidegraph.wording import number, plain

Format = Literal["md", "html"]
# What some readers of Markdown make a link, a struck word or a character of, although CommonMark has no link there.
_LIVE = re.compile(r":(?=//)|(?<=www)\.|@|~|&(?=#?\w+;)", re.IGNORECASE)


@dataclass(frozen=True)
class CitedFiling:
    number: int
    filer: str
    accession: str
    """Empty for a file that has none."""
    dated: date | None
    url: str | None


def render(report: SeasonResult, file_format: Format) -> str:
    return plain(_markdown(report) if file_format == "md" else _html(report))


def _filings(report: SeasonResult) -> dict[str, CitedFiling]:
    """Return each source's latest filing, numbered in the order in which the text cites them."""
    numbered, by_source = dict[str, CitedFiling](), {}
    for source in report.sources:
        for key in source.accessions[:1]:
            shown = "" if key.startswith("content:") else key
            filing = CitedFiling(len(numbered) + 1, source.author or source.title, shown, source.dated, source.url)
            by_source[source.id] = numbered.setdefault(key, filing)
    return by_source


def _markdown(report: SeasonResult) -> str:
    def inert(text: str) -> str:
        return _LIVE.sub(r"\\\g<0>", text)

    filings = sorted(set(_filings(report).values()), key=lambda one: (one.filer.casefold(), one.number))
    entries = []
    for one in filings:
        accession = f"[{one.accession}]({one.url})" if one.url else inert(literal(one.accession))
        entries.append(", ".join(filter(None, [inert(literal(one.filer)), str(one.dated or ""), accession])))
    cited = ["## Filings cited", f"By filer: {'; '.join(entries)}."] if entries else []
    return "\n\n".join([inert(report.answer), *cited, f"{_origin(report)}\n"])


def _origin(report: SeasonResult) -> str:
    return f"Stored by Tidegraph as {report.explanation_id}." if report.explanation_id else "Written by Tidegraph."


def _html(report: SeasonResult) -> str:
    data, filings = report.data, _filings(report)

    def cited_by(statement: Statement) -> list[CitedFiling]:
        return sorted({filings[key] for key in statement.cites if key in filings}, key=lambda one: one.number)

    figures = {"Filed": f"{data.filers.filed_count:,}", "Not filed": f"{data.filers.missing_count:,}"}
    if trading := data.trading:
        if data.coverage.managers_compared and data.filers.uncompared_count:
            figures["Trades known for"] = f"{data.coverage.managers_compared:,} of {data.filers.filed_count:,}"
        figures |= {"Bought": usd(trading.bought_usd), "Sold": usd(trading.sold_usd)}
        figures |= {"New positions": number(trading.new_count), "Exits": number(trading.exit_count)}
    environment = Environment(
        loader=PackageLoader("tidegraph.season"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        title=title_of(data),
        report=report,
        origin=_origin(report),
        figures={} if "filers" in data.omitted else figures,
        parts=parts_of(data),
        charts=charts.charts_of(data),
        sizes=charts,
        cited_by=cited_by,
        filings=list(dict.fromkeys(filings.values())),
    )
