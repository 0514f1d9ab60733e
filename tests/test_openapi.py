"""from_openapi, against a FastAPI app, a document of each style, and a large public one."""

import json
import socket
import threading
import time
from pathlib import Path
from typing import Annotated, Literal

import pytest
import uvicorn
from fastapi import Cookie, FastAPI, Form, Header, HTTPException, Query, Response, UploadFile
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from amla_sandbox import Deny, Param, Sandbox
from amla_sandbox.tools import from_openapi

SECRET = "key-7f3a9c41"
app = FastAPI(generate_unique_id_function=lambda route: route.name)


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


class Item(BaseModel):
    name: str
    price: float = Field(gt=0)
    size: Literal["s", "m"] | None = None
    part: Part | None = None


@app.post("/items")
def create_item(item: Item, dry_run: bool = False) -> Item:
    """Add an item to the shop."""
    return item


@app.put("/items/{name}")
def rename_item(name: str, item: Item):
    return [name, item.name]


@app.get("/users/me")
def read_me(x_key: Annotated[str, Header()]):
    return f"hello {x_key}"


@app.get("/users/{name}")
def read_user(
    name: str,
    tag: Annotated[list[str] | None, Query()] = None,
    x_note: Annotated[str | None, Header()] = None,
    mood: Annotated[str | None, Cookie()] = None,
):
    if name == "nobody":
        raise HTTPException(404, "no such user")
    return [name, tag, x_note, mood]


@app.get("/users/{name}/password")
def read_password(name: str):
    raise AssertionError("no argument may lead here")


@app.post("/login")
def login(user: Annotated[str, Form()], roles: Annotated[list[int], Form()]):
    return [user, roles]


@app.post("/files")
async def upload(file: UploadFile, note: Annotated[str, Form()]):
    return Response(note.encode() + await file.read(), media_type="image/png")


@app.delete("/items/{number}", status_code=204)
def delete_item(number: int) -> None: ...


@app.get("/old")
def moved():
    return RedirectResponse("/users/a/password")


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
        thread = threading.Thread(target=serving.run, args=([listener],))
        thread.start()
        while thread.is_alive() and not serving.started:
            time.sleep(0.01)
        yield listener.getsockname()
        serving.should_exit = True
        thread.join()


@pytest.fixture
def shop(address, network):
    network.ports.add(address[1])
    tools = from_openapi("http://{}:{}/openapi.json".format(*address), headers={"X-Key": SECRET})
    rules = [Deny("create_item", unless=Param("price").between(0, 100))]
    with Sandbox(tools=tools, rules=rules) as sandbox:
        yield sandbox


def outcome(sandbox, call):
    return json.loads(sandbox.execute(f"console.log(JSON.stringify(await {call}.catch(String)))"))


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (
            "create_item({name: 'é', price: 2, part: {name: 'a', parts: [{name: 'b'}]}})",
            {
                "name": "é",
                "price": 2,
                "size": None,
                "part": {"name": "a", "parts": [{"name": "b", "parts": []}]},
            },
        ),
        ("rename_item({name: 'a', body: {name: 'b', price: 1}})", ["a", "b"]),
        (
            "read_user({name: 'a?b#c %41é', tag: ['x&y=z', ''], 'x-note': 'n', mood: 'ok'})",
            ["a?b#c %41é", ["x&y=z", ""], "n", "ok"],
        ),
        ("read_user({name: 'a', tag: null})", ["a", None, None, None]),
        ("read_me()", "hello [redacted]"),
        ("login({user: 'a&b c', roles: [1, 2]})", ["a&b c", [1, 2]]),
        ("upload({file: Buffer.from([255, 0]), note: 'n'}).then((b) => [...b])", [110, 255, 0]),
        ("delete_item({number: 1})", None),
    ],
)
def test_calls(shop, call, result):
    assert outcome(shop, call) == result


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("create_item({name: 'a', price: 0})", "TypeError"),
        ("create_item({name: 'a', price: 1, size: 'xl'})", "TypeError"),
        ("create_item({name: 'a', price: 1, part: {name: 'a', parts: [{}]}})", "TypeError"),
        ("create_item({name: 'a', price: 1, colour: 'red'})", "TypeError"),
        ("create_item({name: 'a', price: 101})", "CapabilityError"),
        ("read_me({'x-key': 'mine'})", "TypeError"),
        ("read_user({name: 'nobody'})", 'HTTP 404 Not Found: {"detail":"no such user"}'),
        ("moved()", "the redirect to /users/a/password was not followed"),
        ("read_user({name: 'a/password'})", "one segment"),
        ("read_user({name: '..'})", "one segment"),
        ("read_user({name: ''})", "one segment"),
        ("read_user({name: '%2e%2e'})", "EINVAL"),
        ("read_user({name: 'me'})", "another operation, GET /users/me"),
        ("read_user({name: 'a', 'x-note': 'a\\r\\nX-Admin: 1'})", "no line end"),
    ],
)
def test_refusals(shop, call, error):
    assert error in outcome(shop, call)


def test_what_a_model_reads(shop):
    declaration = shop.shell("tool create_item --help")
    for text in ("Add an item to the shop.", "price: number", "dry_run?: boolean", '"s" | "m"'):
        assert text in declaration
    assert shop.shell("tool login --user 007 --roles 1 --roles 2 | jq -c .") == '["007",[1,2]]\n'


def operation(path, **definition):
    return {"openapi": "3.0.3", "paths": {path: {"post": {"operationId": "op", **definition}}}}


def sent(server, document, **arguments):
    with Sandbox(tools=from_openapi(document, server.url + "/v1")) as sandbox:
        return outcome(sandbox, f"op({json.dumps(arguments)})")


@pytest.mark.parametrize(
    ("place", "style", "explode", "of_list", "of_object"),
    [
        ("path", "simple", False, "a,b%2C", "R,1,G,true"),
        ("path", "simple", True, "a,b%2C", "R=1,G=true"),
        ("path", "label", False, ".a,b%2C", ".R,1,G,true"),
        ("path", "label", True, ".a.b%2C", ".R=1.G=true"),
        ("path", "matrix", False, ";c=a,b%2C", ";c=R,1,G,true"),
        ("path", "matrix", True, ";c=a;c=b%2C", ";R=1;G=true"),
        ("query", "form", False, "?c=a,b%2C", "?c=R,1,G,true"),
        ("query", "form", True, "?c=a&c=b%2C", "?R=1&G=true"),
        ("query", "spaceDelimited", False, "?c=a%20b%2C", "?c=R%201%20G%20true"),
        ("query", "pipeDelimited", False, "?c=a%7Cb%2C", "?c=R%7C1%7CG%7Ctrue"),
        ("query", "deepObject", True, "?c%5B0%5D=a&c%5B1%5D=b%2C", "?c%5BR%5D=1&c%5BG%5D=true"),
    ],
)
def test_styles(server, place, style, explode, of_list, of_object):
    parameter = {"name": "c", "in": place, "style": style, "explode": explode}
    document = operation("/{c}" if place == "path" else "/", parameters=[parameter])
    assert sent(server, document, c=["a", "b,"])["path"] == "/v1/" + of_list
    assert sent(server, document, c={"R": 1, "G": True})["path"] == "/v1/" + of_object


def test_an_objects_keys_cannot_stand_in_for_another_argument(server):
    parameters = [{"name": name, "in": "query"} for name in ("filter", "limit")]
    assert "cannot hold limit" in sent(
        server, operation("/", parameters=parameters), filter={"limit": 9}
    )


def test_slashes_can_be_allowed(server):
    with Sandbox(tools=from_openapi(operation("/{a}"), server.url, allow_slashes=True)) as sandbox:
        assert outcome(sandbox, "op({a: 'b/c'})")["path"] == "/b%2Fc"
        assert "EINVAL" in outcome(sandbox, "op({a: '../c'})")


YAML = """\ufeff\
openapi: 3.0.3
servers:
  - url: "{root}/v2"
    variables: {root: {default: ROOT}}
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    put:
      parameters: [{name: id, in: query, schema: {type: string, enum: [NO, 2030-01-01, 12:30]}}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
      responses: {200: {description: ok}}
    post:
      operationId: pets/add photo
      requestBody: {content: {image/png: {}}}
    get: {operationId: pets.add_photo}
components:
  parameters:
    Id: {name: id, in: path, schema: {type: integer, readOnly: true}}
  schemas:
    Pet:
      type: object
      required: [serial, on]
      properties:
        serial: {type: integer, readOnly: true}
        on: {type: string, nullable: true}
"""


def test_a_yaml_file(server, tmp_path):
    path = tmp_path / "api.yaml"
    path.write_text(YAML.replace("ROOT", f'"{server.url}"'), encoding="utf-8", newline="\r\n")
    with Sandbox(tools=from_openapi(path)) as sandbox:
        for text in ("NO", "2030-01-01", "12:30"):
            seen = outcome(sandbox, f"put_pets_id({{id: 1, id_query: '{text}', on: null}})")
            assert seen["body"] == '{"on": null}'
        assert "'id' is required" in outcome(sandbox, "put_pets_id({on: null})")
        assert seen["path"] == "/v2/pets/1?id=12%3A30"
        seen = outcome(sandbox, "pets_add_photo_2({id: 1, body: Buffer.from([255])})")
        assert (seen["body"], seen["headers"]["content-type"]) == ("ÿ", "image/png")


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ({"swagger": "2.0"}, "not an OpenAPI 3"),
        ("a: [\n", "neither JSON nor YAML"),
        (operation("/"), "give base_url"),
        (operation("/", parameters=[{"$ref": "other.yaml#/a"}]), "outside the document"),
        (operation("/", parameters=[{"$ref": "#/a"}]), "POST / .* leads nowhere"),
        (operation("/", parameters=[{"$ref": "#/a"}]) | {"a": {"$ref": "#/a"}}, "refers to itself"),
    ],
)
def test_bad_documents(document, problem):
    with pytest.raises(ValueError, match=problem):
        from_openapi(document, None if "base_url" in problem else "https://a.test")


def test_a_fetched_document_cannot_send_the_secret_elsewhere(server):
    server.saying = json.dumps(operation("/") | {"servers": [{"url": "https://a.test"}]}).encode()
    with pytest.raises(ValueError, match="elsewhere"):
        from_openapi(server.url + "/say", headers={"X-Key": SECRET})
    from_openapi(server.url + "/say", "https://a.test", headers={"X-Key": SECRET})
    assert server.seen[-1][2]["X-Key"] is None


def test_airflows_document(server):
    folder = Path(__file__).parents[1] / ".venv/openapi"
    path = next(folder.rglob("v2-rest-api-generated.yaml"), None)
    if not path:
        pytest.skip("`make test` installs it")
    tools = from_openapi(path, server.url)
    assert len(tools) == path.read_text(encoding="utf-8").count(" operationId: ") > 100
    with Sandbox(tools=tools) as sandbox:
        assert "trigger_dag_run" in sandbox.shell("tool --search trigger a dag run")
        seen = outcome(
            sandbox, "trigger_dag_run({dag_id: 'a b', logical_date: null, conf: {n: 1}})"
        )
        assert seen["path"] == "/api/v2/dags/a%20b/dagRuns"
        assert json.loads(seen["body"]) == {"logical_date": None, "conf": {"n": 1}}
        assert "TypeError" in outcome(sandbox, "get_dags({limit: -1})")
