import json

import pytest

QUESTION = {"question": "Who pays Mara Quill?", "search_type": "basic"}


async def events(response):
    async for line in response.aiter_lines():
        if line.startswith("event:"):
            name = line[6:].strip()
        elif line.startswith("data:"):
            yield name, json.loads(line[5:])


async def until_event(stream, wanted):
    async for name, data in stream:
        if name == wanted:
            return data
    raise AssertionError(f"The stream ended with no {wanted}")


@pytest.fixture
async def with_model(serve_http, model_service, stand_in):
    async with serve_http(model_service.client) as http:
        yield http


async def test_a_reader_that_leaves_changes_nothing_and_can_come_back(with_model, stand_in, harbour, pool):
    path = f"/collections/{harbour}"
    stand_in.inject("stream_hang")
    async with with_model.stream("POST", f"{path}/query/stream", json=QUESTION) as response:
        stream = events(response)
        run = await until_event(stream, "run")
        assert (await until_event(stream, "text"))["checked"] is False
    async with with_model.stream("GET", f"{path}/runs/{run['id']}/answer") as response:
        stream = events(response)
        begun = (await until_event(stream, "text"))["text"]
        stand_in.clear_faults()
        result = (await until_event(stream, "result"))["data"]
    assert result["raw_answer"].startswith(begun) and result["sources"] and result["usage"]["calls"] == 1
    assert not await pool.fetchval("SELECT count(*) FROM work_items WHERE work_id LIKE '%' || $1", run["id"])

    async with with_model.stream("POST", f"{path}/query/stream", json=QUESTION) as response:
        (_, _), (name, again) = [event async for event in events(response)]
    unstreamed = (await with_model.post(f"{path}/query", json=QUESTION)).json()
    assert (name, again, again["data"]["answer"], len(stand_in.log)) == ("result", unstreamed, result["answer"], 1)


async def test_a_wrong_request_fails_by_its_status_and_a_failed_run_by_an_event(http, harbour):
    path = f"/collections/{harbour}/query"
    assert (await http.post(f"{path}/stream", json={"question": ""})).status_code == 422
    assert (await http.post("/collections/none/query/stream", json=QUESTION)).status_code == 404
    assert "/query/stream" in (await http.post(path, json=QUESTION | {"stream": True})).json()["error"]["message"]
    async with http.stream("POST", f"{path}/stream", json=QUESTION | {"follows": "nothing"}) as response:
        assert (await until_event(events(response), "error"))["error"]["code"] == "not_found"
