"""Doubts and inferences that a build tells its user about."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tidegraph.schema.common import Notice

_SHOWN_OF_A_KIND = 20


class Finding(NamedTuple):
    code: str
    message: str
    source: str | None = None
    """The source whose build reports it; None if every build that reads ownership data does."""


def as_warnings(findings: Iterable[Finding]) -> list[Notice]:
    """Return the findings grouped by code, with a count in place of the tail of a long group."""
    messages: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        messages[finding.code][finding.message] = None
    warnings = []
    for code, group in messages.items():
        warnings += [Notice(code=code, message=message) for message in list(group)[:_SHOWN_OF_A_KIND]]
        if len(group) > _SHOWN_OF_A_KIND:
            more = (
                f"{len(group) - _SHOWN_OF_A_KIND:,} more of this kind are in the table derivations, under `findings`."
            )
            warnings.append(Notice(code=code, message=more))
    return warnings
