"""Doubts and inferences that a build tells its user about."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tidegraph.schema.common import Notice

_SHOWN_OF_A_KIND = 8


class BuildFinding(NamedTuple):
    code: str
    message: str
    source: str | None = None
    """The source whose build reports it. With none, it goes to the build that first found it."""
    holder: str | None = None
    """Findings of one code about one holder make one warning."""


def as_warnings(findings: Iterable[BuildFinding]) -> list[Notice]:
    """Return the findings grouped by code, with a count in place of repeats and of the tail of a long group."""
    kinds: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for finding in findings:
        kinds[finding.code][finding.holder or finding.message][finding.message] = None
    warnings = []
    for code, subjects in kinds.items():
        messages = [_summary(list(group)) for group in subjects.values()]
        if (more := len(messages) - _SHOWN_OF_A_KIND) > 0:
            messages[_SHOWN_OF_A_KIND:] = [f"{more:,} more of this kind are in the view build_findings."]
        warnings += [Notice(code=code, message=message) for message in messages]
    return warnings


def attributed(
    findings: Iterable[BuildFinding], earlier: Iterable[BuildFinding], source: str | None
) -> list[BuildFinding]:
    """Give `source` the findings that have none and are new, so that later builds don't repeat them."""
    known = {finding.message: finding.source for finding in earlier}
    return [one._replace(source=one.source or known.get(one.message) or source) for one in findings]


def _summary(messages: list[str]) -> str:
    first, *others = messages
    return f"{first} Likewise in {len(others):,} more of its reports." if others else first
