"""Read a file as a build does, with no servers."""

from tidegraph.documents.reading import read_documents
from tidegraph.files.bundles import LocalFile
from tidegraph.ingest.recognition import recognise


def read(path, data=None, size=600, date_order=None):
    if data is not None:
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
    found = recognise(LocalFile(name=str(path), path=path))[-1]
    return read_documents("test", str(path), path, found.format, size, date_order)


def text_of(path, data=None):
    return read(path, data).documents[0].text


def left_out(draft):
    return " ".join(warning.message.partition(": ")[2] for warning in draft.warnings if warning.code == "left_out")


def rows(text):
    """The rows of its tables, without the bars at their ends and the line under the headings."""
    return [line[2:-2] for line in text.splitlines() if line.startswith("| ") and not line.startswith("| ---")]
