import asyncio

import pytest

from tests.harness import command
from tidegraph.web.guards import is_loopback


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
    ],
)
async def test_another_sites_page_is_refused_and_changes_nothing(http, collection, headers):
    reply = await http.post("/collections", json={"id": collection}, headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"]) == (403, "forbidden")
    assert "access-control-allow-origin" not in reply.headers
    assert (await http.get(f"/collections/{collection}")).status_code == 404


async def test_the_servers_own_page_gets_in_and_other_sites_may_link_to_it(http):
    own = await http.get("/collections", headers={"Origin": http.origin, "Sec-Fetch-Site": "same-origin"})
    linked = await http.get(f"{http.origin}/c/default/runs", headers={"Sec-Fetch-Site": "cross-site"})
    assert (own.status_code, linked.status_code) == (200, 200)
    assert "default-src 'none'" in linked.headers["content-security-policy"]


async def test_a_token_is_required_of_every_route_of_the_api(serve_http):
    async with serve_http(api_token="made-up-token") as http:
        paths = (await http.get(f"{http.origin}/openapi.json")).json()["paths"]
        for path, methods in paths.items():
            for method in methods:
                assert (await http.request(method, http.origin + path)).status_code == 401, path
        assert (await http.get("/collections", headers={"Authorization": "Bearer made-up"})).status_code == 401
        right = {"Authorization": "Bearer made-up-token", "Host": "graph.example"}
        assert (await http.get("/collections", headers=right)).status_code == 200
        assert (await http.get(f"{http.origin}/healthz")).status_code == 200


async def test_off_loopback_it_does_not_start_without_a_token(tmp_path):
    no_servers = {"TIDEGRAPH_HOME": str(tmp_path)}  # So nothing is exposed even if the check is broken.
    done = await asyncio.to_thread(command, "serve", "--host", "0.0.0.0", env=no_servers, check=1, timeout=120)
    assert "TIDEGRAPH_API_TOKEN" in done.stderr
    assert [is_loopback(host) for host in ("localhost", "::1", "127.0.0.2", "::", "")] == [True] * 3 + [False] * 2


@pytest.mark.parametrize("workflow", ["graphBuild", "graphRefresh"])
@pytest.mark.parametrize("spelling", ["{}", "file://{}", "staged:../..{}"])
async def test_no_path_on_the_server_is_read(http, created, tmp_path, workflow, spelling):
    (tmp_path / "private.txt").write_text("Kept on the server.")
    reply = await http.post(f"{created}/workflows/{workflow}", json={"sources": [spelling.format(tmp_path)]})
    assert reply.status_code == 422
    assert "/uploads" in reply.json()["error"]["message"]


async def test_an_uploads_name_is_never_a_path_on_the_server(http, created, tmp_path):
    names = [f"{tmp_path}/a.txt", "../../b.txt", "2024/q1/c.txt"]
    reply = await http.post(f"{created}/uploads", files=[("files", (name, b"text")) for name in names])
    staged = [file["name"] for file in reply.json()["data"]["files"]]
    assert staged == [f"{tmp_path}/a.txt".lstrip("/"), "b.txt", "2024/q1/c.txt"]


async def test_a_body_over_the_limit_is_refused_with_the_limit(serve_http, created):
    async def of_undeclared_length():
        for _ in range(17):
            yield b" " * 2**16

    async with serve_http(upload_megabytes=2) as http:
        declared = await http.post(f"{created}/query", json={"question": "x" * 2**20})
        streamed = await http.post(f"{created}/query", content=of_undeclared_length())
        small, large = [await http.post(f"{created}/uploads", files={"files": b"x" * size}) for size in (2**20, 2**21)]
    assert [reply.status_code for reply in (declared, streamed, small, large)] == [413, 413, 201, 413]
    assert "1 MiB" in streamed.json()["error"]["message"]
    assert "2 MiB" in large.json()["error"]["message"]


async def test_one_collection_never_shows_anothers_data(http, created, harbour, market):
    theirs = f"/collections/{harbour}"
    answer = (await http.post(f"{theirs}/query", json={"question": "Who is Mara Quill?"})).json()["data"]
    [run, *_] = (await http.get(f"{theirs}/runs")).json()["data"]
    [community, *_] = (await http.get(f"{theirs}/communities")).json()["data"]["communities"]
    [node, *_] = (await http.get(f"{theirs}/nodes?q=Mara")).json()["data"]
    for path in (
        f"/explanations/{answer['explanation_id']}",
        f"/runs/{run['id']}",
        f"/runs/{run['id']}/events",
        f"/runs/{run['id']}/answer",
        f"/communities/{community['community_id']}",
    ):
        assert [(await http.get(base + path)).status_code for base in (theirs, created)] == [200, 404], path
    assert (await http.post(f"{created}/runs/{run['id']}/cancel")).status_code == 404
    for path in ("/explanations", "/runs", "/nodes?q=Mara"):
        assert (await http.get(created + path)).json()["data"] == []
    around = {"kind": "neighborhood", "node": node["node_id"]}
    assert (await http.post(f"/collections/{market}/graph", json=around)).status_code == 404
    assert (await http.post(f"{created}/graph", json=around | {"collection": harbour})).status_code == 422
