"""Made-up passages, and the answer by rule to a question on them."""

from datetime import date

from tidegraph.schema.answers import Evidence
from tidegraph.search.quoting.answer import draft
from tidegraph.search.quoting.needs import read_needs
from tidegraph.search.quoting.scoring import score

ANNUAL = {"author": "Tern Stores", "form": "10-K", "fiscal_period": "FY2023", "period_end": date(2023, 1, 28)}
QUARTERLY = ANNUAL | {"form": "10-Q", "fiscal_period": "FY2024Q2", "period_end": date(2023, 7, 29)}
INCOME = """Consolidated Statements of Earnings

($ in millions, except per share amounts)

| | January 28, 2023 | January 29, 2022 |
| --- | --- | --- |
| Revenue | $4,629 | $5,176 |
| Cost of sales | 3,638 | 4,012 |
| Gross profit | 991 | 1,164 |"""


def passages(*texts, **known):
    return [Evidence(type="Sources", id=str(n), text=text, **known) for n, text in enumerate(texts)]


def scored(question, found, reranker=None):
    return score(read_needs(question, of_filings=bool(found[0].author)), found, reranker)


def said(question, found, reranker=None, companies=()):
    return [it.text for paragraph in draft(scored(question, found, reranker), companies) for it in paragraph.statements]
