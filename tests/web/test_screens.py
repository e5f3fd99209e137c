"""A screen by every way in: HTTP, the client, an agent, a bare start in Temporal and the command."""

import csv
import io
import json
from datetime import date

import igraph
import jsonschema
import openpyxl
import pytest
from mcp import Client
from pyarrow import parquet
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue

from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.queries import QueryRequest, QueryResult
from tidegraph.schema.screens import Screen
from tidegraph.schema.validation import validated
from tidegraph.web.agents import create_server

SELLERS = {"securities": {"any_of": ["Apple"]}, "where": ["sold"], "group_by": ["holder"], "measures": ["shares_sold"]}
BOUGHT = {"holders": {"any_of": [SELLERS]}, "where": ["bought"], "measures": ["bought_usd", "new", "first_held"]}
REQUEST = {"kind": "screen", "period": "2024Q1", "screen": BOUGHT}


def nested(depth):
    return (
        '{"kind": "screen", "screen": ' + '{"group_by": ["holder"], "holders": [' * depth + '"]"' + "]}" * depth + "}"
    )


async def test_http_the_client_and_an_agent_agree(http, service, pool, market):
    served = (await http.post(f"/collections/{market}/graph", json=REQUEST)).json()["data"]["data"]
    run = await service.client.start("graphQuery", QueryRequest(collection=market, **REQUEST), QueryResult)
    given = {"screen": BOUGHT, "period": "2024Q1"}
    async with Client(create_server(service.client, pool, market)) as agent:
        schema = next(tool for tool in (await agent.list_tools()).tools if tool.name == "screen").input_schema
        called = (await agent.call_tool("screen", given)).structured_content["data"]
    assert (served["rows"][0]["ticker"], served["rows"][0]["cik"]) == ("CB", "0001067983")
    assert (await run.wait()).data.model_dump(mode="json") == served
    assert called["rows"] == served["rows"][:25]
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate(given, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"screen": {"holders": {"all_of": [{"measures": ["alpha"]}]}}}, schema)
    assert len(json.dumps(schema)) < 9000


@pytest.mark.parametrize("subgraph", [False, True])
async def test_a_file_has_typed_columns(http, market, subgraph):
    async def export(file_format):
        body = REQUEST | {"subgraph": subgraph, "further": [SELLERS]}
        return (await http.post(f"/collections/{market}/graph/export?format={file_format}", json=body)).content

    table = parquet.read_table(io.BytesIO(await export("parquet")))
    types = {name: str(table.schema.field(name).type) for name in ("cik", "bought_usd", "new", "first_held")}
    assert types == {"cik": "string", "bought_usd": "double", "new": "int64", "first_held": "date32[day]"}
    rows = table.to_pylist()
    assert (rows[0]["period"], rows[0]["new"], bool(rows[0]["accessions"])) == (date(2024, 3, 31), 0, True)
    assert next(row["shares_sold"] for row in rows if row["screen"] == 1) == 116_191_550
    sheet = list(openpyxl.load_workbook(io.BytesIO(await export("xlsx"))).active.values)
    lines = list(csv.reader(io.StringIO((await export("csv")).decode("utf-8-sig"))))
    assert list(sheet[0]) == lines[0] == table.column_names and len(sheet) == len(lines) == len(rows) + 1
    assert (await export("graphml")).startswith(b"<?xml") == subgraph


@pytest.mark.parametrize("depth", [5, 150, 5000])
async def test_a_screen_that_is_too_deep_is_refused_by_its_field(http, service, market, collection, depth):
    headers = {"Content-Type": "application/json"}
    reply = await http.post(f"/collections/{market}/graph", content=nested(depth), headers=headers)
    assert reply.status_code == 422 and "`screen`" in reply.json()["error"]["message"]
    bare = RawValue(Payload(metadata={"encoding": b"json/plain"}, data=nested(depth).encode()))
    await service.client.temporal.start_workflow(
        "graphQuery", bare, id=collection, task_queue=service.client.task_queue
    )
    with pytest.raises(InvalidInput, match="`screen`: `holders` nests too much"):
        await service.client.attach(collection).wait()
    screen = "Berkshire"
    for _ in range(depth):
        screen = {"group_by": ["holder"], "holders": [screen]}
    with pytest.raises(InvalidInput, match="`screen`"):
        await (await service.client.start("graphQuery", {"kind": "screen", "screen": screen})).wait()


@pytest.mark.parametrize(
    "fields",
    [
        {"holders": ["Berkshire"] * 10**6},
        {"holders": [SELLERS | {"holders": ["Berkshire"] * 300}] * 2},
        {"securities": {"all_of": [{}] * 10**6}},
        {"where": ["held"] * 10**6},
        {"having": [["held"] * 10**6]},
        {"where": ["weight > " + "1" * 10**6 + "x"]},
        {"measures": ["alpha"] * 10**6},
        {"group_by": ["holder"] * 10**6},
        {"sectors": ["energy"] * 10**6},
    ],
)
def test_a_screen_that_is_too_large_is_refused_by_its_field(fields):
    with pytest.raises(InvalidInput, match=rf"`screen.*{next(iter(fields))}") as refusal:
        validated(QueryRequest, {"kind": "screen", "screen": fields})
    assert len(str(refusal.value)) < 200


async def test_the_client_refuses_what_temporal_would_not_carry(service):
    with pytest.raises(InvalidInput, match="`screen` is too large"):
        await service.client.start("graphQuery", {"kind": "screen", "screen": {"holders": ["Berkshire"] * 10**6}})


def test_the_deepest_screen_is_taken():
    assert Screen.model_validate(json.loads(nested(4))["screen"]).depth == 4


@pytest.mark.slow
async def test_the_command_adds_its_options_to_a_file(cli, market, tmp_path):
    (path := tmp_path / "screen.json").write_text(json.dumps(BOUGHT | {"period": "2025Q1"}), encoding="utf-16")
    common = ("screen", path, "-c", market, "--period", "2024Q1", "-n", 1)
    assert "Chubb Ltd" in (await cli(*common, check=0)).stdout
    shown = (await cli(*common, "--not-holder", "Berkshire", "--where", "weight > 5%", "--json", check=0)).stdout
    (row,) = json.loads(shown)["data"]["rows"]
    assert row["cik"] != "0001067983" and row["bought_usd"] > 0
    assert "did you mean weight" in (await cli("screen", "--where", "wieght > 5%", check=2)).stderr


@pytest.mark.slow
async def test_the_command_exports_every_page(cli, market, tmp_path):
    common = ("screen", "-c", market, "--period", "2024Q1", "--where", "held", "--totals")
    count = json.loads((await cli(*common, "--json", check=0)).stdout)["data"]["totals"]["row_count"]
    for name in ("rows.parquet", "rows.graphml"):
        await cli(*common, "--export", tmp_path / name, check=0)
    rows = parquet.read_table(tmp_path / "rows.parquet").to_pylist()
    assert len(rows) == len({row["edge_id"] for row in rows}) == count > 2000
    assert igraph.Graph.Read_GraphML(str(tmp_path / "rows.graphml")).ecount() == count


async def test_a_row_that_sums_share_classes_is_named_for_them_all(http, market):
    screen = {"holders": ["Berkshire"], "period": "2024Q1", "where": ["bought"], "group_by": ["stock"]}
    body = {"kind": "screen", "screen": screen | {"measures": ["change"]}}
    reply = await http.post(f"/collections/{market}/graph", json=body)
    rows = {row["change"]: row for row in reply.json()["data"]["data"]["rows"]}
    liberty, chubb = rows[22_277_997 + 12_547_944], rows[5_823_840]
    assert (liberty["summed"]["name"], len(liberty["cusips"])) == ("Liberty Media Corp Liberty SiriusXM", 2)
    assert "summed" not in chubb


async def test_a_sum_of_classes_is_exported_under_them_all_and_they_give_its_figure_again(http, market):
    async def exported(body, **params):
        reply = await http.post(f"/collections/{market}/graph/export", json=body | {"period": "2024Q1"}, params=params)
        return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))

    def of_google(**screen):
        return {"kind": "screen", "screen": {"securities": ["Google"], "group_by": ["stock"]} | screen}

    def called(row):
        return row["display_name"], row["ticker"], row["cusip"]

    both = ("Alphabet Inc", "GOOG; GOOGL", "02079K107; 02079K305")
    (row,) = await exported(of_google(where=["traded"], measures=["net_usd"]))
    assert called(row) == both and row["edge_id"]
    held = await exported(of_google(group_by=["holder", "stock"], where=["held"], measures=["shares"]), ids=False)
    alone = {("Alphabet Inc Class A", "GOOGL", "02079K305"), ("Alphabet Inc Class C", "GOOG", "02079K107")}
    assert set(map(called, held)) == {both, *alone}
    assert not {"edge_id", "edge_ids"} & held[0].keys()
    (crowd,) = (one for one in await exported({"kind": "crowding"}) if one["display_name"] == "Alphabet Inc")
    assert crowd["ticker"] == both[1] and crowd["cusip"].startswith(both[2])

    node = "security:02079K107+02079K305"
    for kind in ("history", "rotation"):
        reply = await http.post(f"/collections/{market}/graph", json={"kind": kind, "node": node, "period": "2024Q1"})
        data = reply.json()["data"]["data"]
        assert [one["ticker"] for one in data["securities"]] == ["GOOG", "GOOGL"]
    assert data["net_usd"] == pytest.approx(float(row["net_usd"]))
    classes = (await http.get(f"/collections/{market}/classes", params={"node": node})).json()["data"]
    assert (classes["node"], len(classes["covered"]), len(classes["classes"])) == (node, 2, 4)
    mixed = await http.get(f"/collections/{market}/classes", params={"node": "security:02079K107+037833100"})
    assert mixed.status_code == 404
