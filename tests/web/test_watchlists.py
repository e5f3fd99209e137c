from mcp import Client

from tidegraph.alerts import saving
from tidegraph.schema.watchlists import Wanted
from tidegraph.web.agents import create_server


async def test_callers_keep_watchlists_and_can_neither_set_nor_see_nor_steer_a_webhook(http, service, pool, collection):
    await saving.save(pool, collection, saving.Draft("hooked", Wanted(holders=["101"]), ["http://127.0.0.1:1/hush"]))
    path = f"/collections/{collection}/watchlists"
    assert (await http.put(f"{path}/mine", json={"holders": ["102"]})).status_code == 200
    assert (await http.put(f"{path}/mine", json={"webhook": "http://127.0.0.1:1/"})).status_code == 422
    for refused in (await http.put(f"{path}/hooked", json={"holders": ["102"]}), await http.delete(f"{path}/hooked")):
        assert "only `tidegraph watch` can" in refused.json()["error"]["message"]
    listed = await http.get(path)
    assert [(one["name"], len(one["webhooks"])) for one in listed.json()["data"]] == [("hooked", 1), ("mine", 0)]
    async with Client(create_server(service.client, pool, collection)) as agent:
        seen = (await agent.call_tool("list_watchlists", {})).content[0].text
        assert (await agent.call_tool("list_alerts", {"watchlist": "mine"})).structured_content == {"alerts": []}
    assert "hooked" in seen and "hush" not in seen + listed.text and "whsec_" not in seen + listed.text
    assert (await http.delete(f"{path}/mine")).status_code == 204
    assert (await http.get(f"/collections/{collection}/alerts", params={"watchlist": "mine"})).status_code == 404


async def test_members_come_and_go_and_the_rest_of_a_list_stays(http, pool, collection):
    path = f"/collections/{collection}/watchlists"
    await saving.save(pool, collection, saving.Draft("hooked", Wanted(holders=["101"]), ["http://127.0.0.1:1/hush"]))
    saved = await http.put(f"{path}/mine", json={"holders": ["101"], "screens": [{"where": ["new"]}]})
    added = await http.post(f"{path}/mine/members", json={"holders": ["102"]})
    assert [one["asked"] for one in added.json()["data"]["watchlist"]["holders"]] == ["101", "102"]
    first = {"role": "holder", "member": "101"}
    assert (await http.delete(f"{path}/mine/members", params=first)).status_code == 204
    assert (await http.delete(f"{path}/mine/members", params=first)).status_code == 404
    assert (await http.delete(f"{path}/mine/members")).status_code == 422
    assert (await http.delete(f"{path}/hooked/members", params=first)).status_code == 422
    assert (await http.post(f"{path}/hooked/members", json={"holders": ["102"]})).status_code == 422
    hooked, mine = (await http.get(path)).json()["data"]
    assert [one["asked"] for one in (*hooked["holders"], *mine["holders"])] == ["101", "102"] and hooked["webhooks"]
    assert mine["screens"] == saved.json()["data"]["watchlist"]["screens"] != []


async def test_a_node_is_watched_under_any_name_that_covers_it(http, market):
    path = f"/collections/{market}"
    wanted = {"holders": ["Pershing Square Capital"], "securities": ["Alphabet", "BRK.B"]}
    (await http.put(f"{path}/watchlists/covering", json=wanted)).raise_for_status()

    async def members(role, node):
        lists = (await http.get(f"{path}/watching", params={"role": role, "node": node})).json()["data"]
        return [member["asked"] for one in lists if one["name"] == "covering" for member in one["members"]]

    try:
        assert await members("holder", "2026053") == ["Pershing Square Capital"]
        assert await members("security", "GOOG") == ["Alphabet"]
        assert await members("security", "BRK.A") == await members("holder", "Berkshire") == []
    finally:
        await http.delete(f"{path}/watchlists/covering")
