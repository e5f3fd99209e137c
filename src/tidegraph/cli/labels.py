"""The options that label documents, and those that filter by labels."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from tidegraph.schema.documents import LABELS


def _label(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="Whose documents, and of when")


def _filter(description: str, name: str) -> Any:
    return typer.Option(name, help=description, rich_help_panel="Only some documents")


CompanyLabel = Annotated[str | None, _label("The company's name.")]
TickerLabel = Annotated[str | None, _label("The company's ticker.")]
CikLabel = Annotated[str | None, _label("The company's CIK.")]
FormLabel = Annotated[str | None, _label("Such as 10-K, or a kind of your own.")]
PeriodLabel = Annotated[str | None, _label("Such as FY2023 or FY2024Q2.")]
PeriodEndLabel = Annotated[str | None, _label("The period's last day.")]
DateLabel = Annotated[str | None, _label("When it was filed or published.")]
TitleLabel = Annotated[str | None, _label("What to call it.")]
TagLabels = Annotated[list[str] | None, _label("A tag of your own. Repeat it for more.", "--tag")]

Companies = Annotated[list[str] | None, _filter("Of this company: a name, ticker or CIK.", "--company")]
Forms = Annotated[list[str] | None, _filter("Of this form, such as 10-K.", "--form")]
FiscalPeriods = Annotated[list[str] | None, _filter("Of this period: FY2023, FY2024Q2.", "--fiscal-period")]
Tags = Annotated[list[str] | None, _filter("With this tag. If repeated, with all.", "--tag")]
DateFrom = Annotated[str | None, _filter("Dated on or after this day.", "--date-from")]
DateTo = Annotated[str | None, _filter("Dated on or before this day.", "--date-to")]


def given_labels(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in (*LABELS, "clear", "reset") if options.get(name) not in (None, (), False)}
