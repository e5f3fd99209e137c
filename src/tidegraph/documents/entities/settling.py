"""Settle what each name of a document stands for, by the whole document and by the user's splits.

A passage is extracted alone, so that an edit or a copy costs little. What the rules found in it is only a candidate
until its whole document has been seen. No other document has a say here, so the order of loading changes nothing.
"""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import PurePath
from uuid import UUID

from tidegraph.documents.content import ISSUER_MARKS
from tidegraph.documents.entities.aliases import PERSON, UNKNOWN, fold, is_personal, scoped
from tidegraph.documents.entities.short_forms import family_names, full_names, titled_apart
from tidegraph.documents.entities.usage import Name, Writing, gather
from tidegraph.documents.entities.vetting import RECURRING, is_name, is_role
from tidegraph.store.documents.document_rows import Candidate, ExtractedDocument, Settled, Split
from tidegraph.text.dictionary import is_listed_name, is_word

_NUMBER = re.compile(r"\d+")
# Characters of a file's name that tell whose King is meant.
_LONGEST_LABEL = 40


def settle_all(documents: Iterable[ExtractedDocument], splits: Sequence[Split]) -> dict[UUID, list[Settled]]:
    return {chunk: names for document in documents for chunk, names in settle(document, splits).items()}


def settle(document: ExtractedDocument, splits: Sequence[Split] = ()) -> dict[UUID, list[Settled]]:
    """Return the names that each passage keeps."""
    names = gather([found for found in passage.candidates if found.traits is not None] for passage in document.passages)
    series = _series(document)
    meanings = _meanings(document, names, series) if names else {}
    settled: dict[UUID, list[Settled]] = {}
    for passage in document.passages:
        kept = settled[passage.chunk_id] = []
        for found in passage.candidates:
            # What a model, an import or an earlier release's rules gave is taken as it is.
            if key := found.name_key if found.traits is None else meanings.get(found.name_key):
                in_series = found.traits is not None and (" " not in key or is_personal(key.split()))
                key = _after_splits(key, found, document.key, splits)
                kept.append(Settled(found.name_key, None if key == found.name_key else key, series * in_series))
    return settled


def _meanings(document: ExtractedDocument, names: dict[str, Name], series: str) -> dict[str, str]:
    """Return the key under which each real name is resolved in the collection."""
    writing = Writing("\n\n".join(passage.text for passage in document.passages), names.values())
    is_filing, is_long = document.subject.endswith(ISSUER_MARKS), len(document.passages) > 1
    if is_long:
        # That one passage opens with "The Spirit was a…" does not make a subject of the document.
        titled = fold(document.subject).split()
        for name in names.values():
            name.is_subject &= name.words[0] in titled
    real = {key: name for key, name in names.items() if is_name(name, writing, is_filing=is_filing, is_long=is_long)}
    shared = family_names(real) if is_long else set()
    full = {short: key for short, key in full_names(real, writing).items() if short not in shared}
    titled_names = titled_apart(real, full, writing, is_filing=is_filing)
    own = f"{fold(PurePath(document.key).stem)[:_LONGEST_LABEL]} {_digest(document.key)}".strip()
    meanings = {}
    for key in real:
        name = real[key if key in titled_names else full.get(key, key)]
        if name.is_subject:
            meanings[key] = name.key
        elif is_role(name) or name.key in shared:
            meanings[key] = scoped(name.key, own)
        else:
            known_as = titled_names.get(name.key, name.key)
            meanings[key] = scoped(known_as, series or own) if _is_any_jack(name) else known_as
    return meanings


def _is_any_jack(name: Name) -> bool:
    """Tell a character who has only a name that many bear. Dullhead is the same wherever he turns up."""
    is_common = len(name.words) == 1 and (is_listed_name(name.key) or is_word(name.key))
    is_character = name.kind == PERSON or bool(name.traits["speaks"])
    return is_common and is_character and name.occurrences >= RECURRING and not name.mostly("determined")


def _series(document: ExtractedDocument) -> str:
    """Return what the files of one folder share whose names differ only in a number, as chapters' do."""
    path = PurePath(document.key)
    is_numbered = document.key == document.source and _NUMBER.search(path.stem)
    return _digest(f"{path.parent.as_posix()}/{_NUMBER.sub('#', path.stem)}") if is_numbered else ""


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]


def _after_splits(key: str, found: Candidate, document: str, splits: Sequence[Split]) -> str:
    for split in splits:
        is_typed = found.origin != "rules" and found.type != UNKNOWN
        if (
            key in split.keys
            and not (is_typed and split.types and found.type not in split.types)
            and (not split.names or found.name_key in split.names)
            and (not split.documents or document in split.documents)
        ):
            key = split.new_key
    return key
