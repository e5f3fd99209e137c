"""A run's input in words. It is not validated yet, so any value may be of any type."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

_LONGEST = 300
_LISTED = 5
_UNSAID = ("collection", "follows", "stream")
_AS_IF_NOT_GIVEN: tuple[object, ...] = (None, [], "auto")
_CORRECTIONS = {"merge": "Merge", "split": "Split", "rename": "Rename", "undo": "Undo"}
_Names = Mapping[str, str]


def asked(given: object, names: _Names | None = None) -> str:
    """Return an input in a line: its question or its files, its edits, then the other fields. `names` stand for ids."""
    names = names or {}
    fields = {name: value for name, value in given.items() if name not in _UNSAID} if isinstance(given, Mapping) else {}
    if fields.get("answer_format") == "default":
        del fields["answer_format"]
    if isinstance(sources := fields.get("sources"), list | tuple) and len(sources) > 1:
        fields["sources"] = [PurePosixPath(str(source)).name for source in sources]  # Their folders would fill it.
    first = [_in_words(fields.pop(name, None) or "", {}) for name in ("question", "sources")]
    edits = list(_edits(fields.pop("remove", None), fields.pop("labels", None), fields.pop("corrections", None), names))
    line = "; ".join(filter(None, [*first, *edits, _in_words(fields, names)]))
    line = " ".join(line.encode(errors="replace").decode().split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"


def edit_of(given: Mapping[str, Any]) -> str | None:
    """Name a build that reads no file and only edits what is loaded."""
    if any(given.get(name) for name in ("sources", "fetch", "ciks", "period", "period_start", "period_end")):
        return None
    kinds = {word for name, word in (("remove", "Removal"), ("labels", "Correction")) if given.get(name)}
    kinds |= {word for one in _each(given.get("corrections")) for name, word in _CORRECTIONS.items() if one.get(name)}
    return "Edits" if len(kinds) > 1 else next(iter(kinds), None)


def _each(value: object) -> list[Mapping[str, Any]]:
    return [one for one in value if isinstance(one, Mapping)] if isinstance(value, list | tuple) else []


def _edits(remove: object, labels: object, corrections: object, names: _Names) -> Iterator[str]:
    if remove:
        yield f"Remove {_in_words(remove, names)}"
    yield from (_labelling(one, names) for one in _each(labels))
    yield from (_correcting(one, names) for one in _each(corrections))


def _labelling(labels: Mapping[str, Any], names: _Names) -> str:
    values = {name: it for name, it in labels.items() if name not in ("document", "clear", "reset") and it is not None}
    if isinstance(cleared := labels.get("clear"), list | tuple):
        values |= dict.fromkeys(map(str, cleared), "unknown")
    changes = [f"{str(name).replace('_', ' ')} to {_in_words(it, {}) or 'none'}" for name, it in values.items()]
    document = _in_words(labels.get("document") or "each document", names)
    if labels.get("reset"):
        return f"Undo the corrections of {document}" + f", and set {', '.join(changes)}" * bool(changes)
    return f"For {document}, set {', '.join(changes)}"


def _correcting(correction: Mapping[str, Any], names: _Names) -> str:
    said = {name: _in_words(value, names) for name, value in correction.items() if value}
    name = said.get("name")
    if "merge" in said:
        merged = correction["merge"]
        is_pair = isinstance(merged, list | tuple) and len(merged) == 2
        both = " and ".join(_in_words(one, names) for one in merged) if is_pair else said["merge"]
        return f"Merge {both}" + f" as {name}" * bool(name)
    if "split" in said:
        parts = [said.get("names"), f"its mentions in {said['documents']}" if "documents" in said else None]
        return f"From {said['split']}, split off {' and '.join(filter(None, parts))}" + f" as {name}" * bool(name)
    if "rename" in said:
        return f"Rename {said['rename']}" + f" to {name}" * bool(name)
    return f"Undo correction {said['undo']}" if "undo" in said else _in_words(correction, names)


def _in_words(value: object, names: _Names) -> str:
    if isinstance(value, Mapping):
        given = ((str(name).replace("_", " "), it) for name, it in value.items() if it not in _AS_IF_NOT_GIVEN)
        return "; ".join(name if it is True else f"{name}: {_in_words(it, names)}" for name, it in given)
    if isinstance(value, list | tuple):
        more = f" and {len(value) - _LISTED:,} more" * (len(value) > _LISTED)
        return ", ".join(_in_words(item, names) for item in value[:_LISTED]) + more
    return "no" if value is False else names.get(str(value), str(value))
