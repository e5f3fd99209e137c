import pytest

from tests.harness import writable_copy
from tidegraph.documents import ocr

_CONTENTS = {
    "documents": "SELECT key, source, title, dated, text FROM documents WHERE collection = $1",
    "passages": """
        SELECT key, position, section, page, start_offset, end_offset, c.text, extractor, terms::text
        FROM filing_chunks c LEFT JOIN documents USING (collection, document_id) WHERE collection = $1
    """,
    "nodes": "SELECT kind, key_txt, name, meta::text FROM graph_nodes WHERE collection = $1",
    # An edge with no direction runs from the lower id, and ids differ between collections.
    "edges": """
        SELECT CASE WHEN relation = 'appears_with' THEN least(a.key_txt, b.key_txt) ELSE a.key_txt END,
               CASE WHEN relation = 'appears_with' THEN greatest(a.key_txt, b.key_txt) ELSE b.key_txt END,
               relation, weight, attrs::text
        FROM graph_edges e LEFT JOIN graph_nodes a ON a.node_id = src LEFT JOIN graph_nodes b ON b.node_id = dst
        WHERE e.collection = $1
    """,
    "claims": "SELECT subject, status, description FROM entity_claims WHERE collection = $1",
    "summaries": "SELECT parts::text, summary FROM long_descriptions WHERE collection = $1",
    "variants": "SELECT name_key, variant FROM name_variants WHERE collection = $1",
    "extractions": "SELECT content_hash FROM extractions WHERE collection = $1",
}


@pytest.fixture
def contents(pool):
    """`await contents(collection)` gives all that documents left in it, without the ids."""

    async def read(collection):
        return {
            name: sorted(map(tuple, await pool.fetch(query, collection)), key=repr) for name, query in _CONTENTS.items()
        }

    return read


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_available", lambda: False)


@pytest.fixture
def carol(shared, tmp_path):
    """A copy of the five staves that a test may edit."""
    return writable_copy(shared / "data/corpora/christmas_carol/staves", tmp_path / "carol")


@pytest.fixture
def minutes(tmp_path):
    """A made-up file of 20 passages when it is cut at 30 tokens, each about other people."""
    people = [
        f"{first} {last}" for first in ("Ada", "Ben", "Cleo", "Dov") for last in ("Ash", "Birch", "Cole", "Dunn", "Elm")
    ]
    paragraphs = [
        f"On day {n} of the voyage {name} met Captain Wren in Lisbon, and they spoke of the harbour and of the "
        "weather, until it grew dark."
        for n, name in enumerate(people)
    ]
    path = tmp_path / "minutes.txt"
    path.write_text("\n\n".join(paragraphs))
    return path
