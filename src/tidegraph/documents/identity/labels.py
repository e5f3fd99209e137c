"""What the user says of a document, which counts before what the document says."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from tidegraph.documents.content import FILING_MARK, ISSUER_MARKS
from tidegraph.documents.identity.identities import Identity, issuer_subject
from tidegraph.documents.identity.names import without_form
from tidegraph.schema.documents import LABELS, DocumentLabels
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.fiscal import parse_fiscal_period
from tidegraph.schema.validation import validated
from tidegraph.text.names import name_key

Labels = dict[str, Any]
"""By field, as JSON. None says that the field is unknown, whatever the document states."""


def merged(earlier: Labels, given: Iterable[DocumentLabels]) -> Labels:
    """Lay one build's labels over the earlier ones. Its tags add up among themselves, and replace the earlier tags."""
    new: Labels = {}
    for one in given:
        earlier = {} if one.reset else earlier
        values = one.model_dump(mode="json", include=set(LABELS), exclude_none=True)
        if "tags" in values:
            values["tags"] = sorted({*values["tags"], *(new.get("tags") or ())})
        new |= dict.fromkeys(one.clear) | values
    return earlier | new


def labelled(stated: Identity, labels: Mapping[str, Any]) -> Identity:
    found = _of_company(stated, labels["company"]) if "company" in labels else stated
    changes = {name: labels[name] for name in ("ticker", "cik", "form") if name in labels}
    for label, name in (("date", "dated"), ("period_end", "period_end")):
        if label in labels:
            changes[name] = labels[label] and date.fromisoformat(labels[label])
    if "fiscal_period" in labels:
        period = parse_fiscal_period(labels["fiscal_period"]) if labels["fiscal_period"] else (None, None)
        changes["fiscal_year"], changes["fiscal_quarter"] = period
    if "tags" in labels:
        changes["tags"] = tuple(labels["tags"] or ())
    found = replace(found, **changes)
    if "title" in labels:
        return replace(found, title=labels["title"] or "")
    was_made = stated.title and stated.title == stated.made_title
    return replace(found, title=found.made_title if found.issuer else "") if was_made else found


def _of_company(stated: Identity, name: str | None) -> Identity:
    if name and stated.issuer and name_key(name) == name_key(stated.issuer):
        # The subject stays, and with it what a model extracted.
        return replace(stated, issuer=name, company=without_form(name))
    subject = stated.subject
    if not subject or subject.endswith(ISSUER_MARKS):
        subject = issuer_subject(name, filed=subject.endswith(FILING_MARK)) if name else ""
    found = replace(stated, issuer=name, company=name and without_form(name), subject=subject)
    return replace(found, ticker=None, cik=None) if stated.issuer else found


def split_tags(cell: str) -> list[str]:
    """Read "a, b", "a; b", "a|b" or a list as JSON and YAML write it."""
    return [tag for part in re.split(r"[,;|\n]", cell.strip("[] ")) if (tag := part.strip(" \"'"))]


def from_fields(fields: Mapping[str, str]) -> tuple[Labels, list[str]]:
    """Read a record's fields or a file's front matter. Return the labels, and the fields that hold something else."""
    labels: Labels = {}
    unread = []
    for field, text in fields.items():
        name = "fiscal_period" if field == "period" else field
        if name in LABELS and text.strip():
            try:
                given = validated(DocumentLabels, {name: split_tags(text) if name == "tags" else text})
                labels = merged(labels, [given])
            except InvalidInput:
                unread.append(field)
    return labels, unread
