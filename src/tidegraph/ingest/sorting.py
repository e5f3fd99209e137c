"""Sort files by content into bundles, opening archives on the way. Every file is accounted for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tidegraph.files import limits
from tidegraph.files.archives import Allowance, PastLimit, packing, unpack, unpacked_size
from tidegraph.files.attempts import Attempts
from tidegraph.files.bundles import Bundle, LocalFile, Rejection, Sorting, SourceFile
from tidegraph.files.decoding import read_head
from tidegraph.ingest.companions import companions
from tidegraph.ingest.recognition import Recognised, is_pdf, recognise
from tidegraph.ownership.readers.data_set import README_BYTES, is_data_set_zip, is_readme
from tidegraph.ownership.readers.pairing import pair_up
from tidegraph.schema.errors import Unreadable

Found = dict[Recognised, list[LocalFile]]

_DATA_SET = Recognised("ownership", "13f_data_set")
_ZIPPED_DATA_SET = Recognised("ownership", "13f_data_set_zip")
_COVER = Recognised("ownership", "13f_cover")
_TABLE = Recognised("ownership", "13f_table")


def sort_files(files: Sequence[tuple[SourceFile, Path]], scratch: Path, attempts: Attempts | None = None) -> Sorting:
    """Sort staged files, each given with the path of its bytes. Members of archives are written into `scratch`."""
    found: Found = defaultdict(list)
    sources: dict[LocalFile, SourceFile] = {}
    rejected = []
    for given, given_path in sorted(files, key=lambda pair: (pair[0].name, pair[0].sha256)):
        try:
            members = list(_opened(given, given_path, scratch, Allowance.of(given.size), 0))
        except Unreadable as error:
            members = [(given, error)]
        for source, path in members:
            try:
                if isinstance(path, Unreadable):
                    raise path
                file = LocalFile(name=source.name, path=path)
                for way in _recognise(file, attempts):
                    found[way].append(file)
                sources[file] = source
            except Unreadable as error:
                rejected.append(Rejection(source=source.name, reason=str(error)))

    indexes = {file.folder for way, group in found.items() if way.kind == "graphrag_index" for file in group}
    aside = companions([*(file.name for file in sources), *(rejection.source for rejection in rejected)], indexes)
    found = {way: [file for file in group if file.name not in aside] for way, group in found.items()}
    sources = {file: source for file, source in sources.items() if file.name not in aside}
    bundles = [
        Bundle(kind=way.kind, format=way.format, name=name, files=[sources[file] for file in group])
        for way, name, group in _groups(found)
    ]
    staged = {source.sha256 for source, _ in files}
    return Sorting(
        bundles=sorted(bundles, key=lambda bundle: (bundle.name, bundle.kind)),
        rejected=[rejection for rejection in rejected if rejection.source not in aside],
        companions=aside,
        unpacked={source.sha256: file.path for file, source in sources.items() if source.sha256 not in staged},
    )


def _opened(
    source: SourceFile, path: Path, scratch: Path, allowance: Allowance, depth: int
) -> Iterator[tuple[SourceFile, Path | Unreadable]]:
    """Yield the file itself or, for an archive, what is in it. A 13F data set is read straight from its zip."""
    kind = packing(path)
    if kind not in ("zip", "tar", "gzip") or (kind == "zip" and is_data_set_zip(path)):
        if kind and depth:
            allowance.spend(unpacked_size(path))
        yield source, path
        return
    if depth == limits.MAX_NESTING:
        raise PastLimit(f"it has archives nested more than {limits.MAX_NESTING} deep, which is the limit")
    members = unpack(source.name, path, kind, scratch, allowance)
    if not members:
        raise Unreadable("it is an archive with no files in it")
    for member, member_path in members:
        try:
            yield from _opened(member, member_path, scratch, allowance, depth + 1)
        except PastLimit:
            raise
        except Unreadable as error:
            yield member, error


def _recognise(file: LocalFile, attempts: Attempts | None) -> list[Recognised]:
    if attempts and is_pdf(read_head(file.path)):
        # Its first pages are looked at. If one of them kills the process, the reader of documents will name it.
        if attempts.is_given_up(file.name):
            return [Recognised("document", "pdf")]
        with attempts.at(file.name):
            return recognise(file)
    if packing(file.path) == "zip":
        return [_ZIPPED_DATA_SET]
    if is_readme(read_head(file.path, README_BYTES)):
        raise Unreadable("it is the SEC's description of the 13F data sets, and has none of their rows")
    return recognise(file)


def _groups(found: Found) -> Iterator[tuple[Recognised, str, Sequence[LocalFile]]]:
    for group in pair_up(found.pop(_COVER, []), found.pop(_TABLE, [])):
        yield Recognised("ownership", "13f"), group[-1].name, group
    for file in found.pop(_ZIPPED_DATA_SET, []):
        yield _DATA_SET, file.name, [file]
    for way, files in found.items():
        if way != _DATA_SET and way.kind != "graphrag_index":
            yield from ((way, file.name, [file]) for file in files)
            continue
        folders = defaultdict(list)
        for file in files:
            folders[file.folder].append(file)
        for folder, group in folders.items():  # type: ignore[assignment]
            yield way, group[0].name if len(group) == 1 or folder == "." else folder, group
