"""Entities and corrections over HTTP."""

import pytest

from tests.web.test_documents import build

NOTE = b"The ferry that Mara Quill sailed was sold by Molly Quill to Tobias Venn."


@pytest.mark.slow
async def test_entities_are_listed_merged_and_parted_again(http, service, collection):
    await build(http, service, collection, {"files": ("a.txt", NOTE)})
    entities, corrections = (f"/collections/{collection}/{part}" for part in ("entities", "corrections"))
    mara, molly = (await http.get(entities, params={"search": "quill"})).json()["data"]["entities"]

    merged = await http.post(corrections, json={"corrections": [{"merge": [mara["node_id"], "Molly Quill"]}]})
    (made,) = merged.json()["data"]["build"]["corrections"]
    assert (await http.get(corrections)).json()["data"] == [made]
    one = (await http.get(f"{entities}/{made['entity_id']}")).json()["data"]
    assert (one["name"], [it["name"] for it in one["names"]]) == ("Mara Quill", ["Mara Quill", "Molly Quill"])
    assert (await http.get(f"{entities}/{molly['node_id']}")).status_code == 404
    assert (await http.post(corrections, json={"corrections": [{"split": "Mara Quill"}]})).status_code == 422

    assert (await http.delete(f"{corrections}/1")).status_code == 200
    assert (await http.get(f"{entities}/{molly['node_id']}")).status_code == 200
    assert (await http.delete(f"{corrections}/1")).status_code == 404
