"""What is known of a document, and the words in which its passages carry that."""

from dataclasses import dataclass, fields, replace
from datetime import date

from tidegraph.documents.content import COMPANY_MARK, FILING_MARK, ISSUER_MARKS
from tidegraph.schema.fiscal import FiscalPeriod
from tidegraph.wording import long_date

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Identity:
    title: str = ""
    subject: str = ""
    """What its passages are read with, and extracted under: a record's title, or the issuer."""
    issuer: str | None = None
    """The company's name as the document gives it."""
    company: str | None = None
    """The same as people say it: "Best Buy" for BEST BUY CO., INC."""
    ticker: str | None = None
    cik: str | None = None
    form: str | None = None
    accession: str | None = None
    fiscal_year: int | None = None
    fiscal_quarter: int | None = None
    period_end: date | None = None
    dated: date | None = None
    tags: tuple[str, ...] = ()

    def filled_from(self, other: "Identity") -> "Identity":
        """Take from `other` what this one lacks."""
        return replace(other, **{one.name: value for one in fields(self) if (value := getattr(self, one.name))})

    @property
    def period(self) -> FiscalPeriod | None:
        return FiscalPeriod(self.fiscal_year, self.fiscal_quarter) if self.fiscal_year else None

    @property
    def made_title(self) -> str:
        return " ".join(str(part) for part in (self.issuer, self.form, self.dated or self.period) if part)

    @property
    def about(self) -> str:
        """What is indexed with each passage beside its subject: "BBY 10-Q, Q2 fiscal 2024 (FY2024)"."""
        unnamed = self.issuer and not self.subject.endswith(ISSUER_MARKS)
        what = " ".join(filter(None, [self.issuer if unnamed else None, self.ticker, self.form]))
        if self.period:
            when = f"{self.period.in_words} (FY{self.period.year})"
        else:
            when = long_date(day) if what and (day := self.dated or self.period_end) else ""
        return ", ".join(filter(None, [what, when]))


def issuer_subject(issuer: str, *, filed: bool) -> str:
    return issuer[:_LONGEST_NAME] + (FILING_MARK if filed else COMPANY_MARK)
