"""urllib, http.client and requests in the sandbox, against the same code outside it."""

import subprocess
import sys

import pytest
from web_server import ALL_METHODS

from amla_sandbox import CapabilityError, Sandbox
from amla_sandbox.tools import http_tool

START = """
import json, os
from concurrent.futures import ThreadPoolExecutor
U, V = os.environ["U"], os.environ["V"]
def failure(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__
"""

URLLIB = """
import http.client, http.cookiejar
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, Request, build_opener, urlopen, urlretrieve
with urlopen(U + "/text.txt?header=X-A:1&header=X-A:2") as r:
    print(r.status, r.reason, r.getheaders(), r.headers.get_content_type(), r.readline(), r.read())
print(urlopen(U + "/binary.bin", timeout=20).read())
print(json.load(urlopen(Request(U, b"\\xff", {"X-A": "b"}, method="PUT"))))
print(json.load(urlopen(U, "é".encode())))
r = urlopen(Request(U + "/binary.bin", method="HEAD"))
print(r.headers["Content-Length"], r.read())
r = urlopen(U + "/redirect?to=text.txt")
print(r.url.removeprefix(U), r.read())
try:
    urlopen(U + "/missing")
except HTTPError as error:
    print(error, error.read())
print(failure(lambda: urlopen(U + "/loop")), failure(lambda: urlopen(U + "/hangup")))
print(failure(lambda: urlopen(U + "/slow", timeout=0.05)))
opener = build_opener(HTTPCookieProcessor(http.cookiejar.CookieJar()))
print(json.load(opener.open(U + "/redirect?to=e&header=Set-Cookie:a=1")))
print(open(urlretrieve(U + "/data.json", "d.json")[0]).read())
connection = http.client.HTTPConnection(U.removeprefix("http://"))
for body in (None, "a"):
    connection.request("POST", "/echo?a=b", body)
    print(connection.getresponse().read())
print(list(ThreadPoolExecutor(3).map(lambda _: urlopen(U + "/together", timeout=20).read(), "abc")))
"""

REQUESTS = """
import requests
r = requests.get(U, params={"q": "a é"}, headers={"X-A": "b"}, auth=("a", "b"), timeout=(3, 20))
print(r, r.ok, r.json(), r.headers["content-type"])
print(requests.post(U, json={"a": 1}).json(), requests.put(U, data={"a": "b c"}).json())
print(requests.post(U, data={"a": 1}, files={"f": ("n.bin", b"\\xff\\0")}).json())
print(requests.get(U + "/zipped").json(), requests.get(U + "/binary.bin").content)
print(list(requests.get(U + "/text.txt", stream=True).iter_content(4)))
with requests.Session() as session:
    r = session.get(U + "/redirect?to=e&header=Set-Cookie:a=1")
    print(r.history, r.url.removeprefix(U), session.cookies.get_dict(), session.get(U).json())
print(requests.get(U + "/redirect?to=" + V, headers={"Authorization": "a"}).json())
print(failure(requests.get(U + "/missing").raise_for_status))
print([failure(lambda: requests.get(U + path)) for path in ("/loop", "/hangup")])
print(failure(lambda: requests.get(U + "/slow", timeout=0.05)))
print(list(ThreadPoolExecutor(3).map(lambda _: requests.get(U + "/together").text, "abc")))
"""


@pytest.mark.parametrize("script", [URLLIB, REQUESTS], ids=["urllib", "requests"])
def test_as_outside(script, server, other_server, tmp_path):
    env = {"U": server.url, "V": other_server.url}
    command = [sys.executable, "-Xutf8", "-c", START + script]
    real = subprocess.check_output(command, env=env, cwd=tmp_path, encoding="utf-8")
    with Sandbox(tools=[http_tool(env.values(), ALL_METHODS)], env=env) as sandbox:
        result = sandbox.run(START + script, language="python")
    assert (result.stderr, result.stdout.splitlines()) == ("", real.splitlines())


def test_a_body_in_chunks_and_a_response_that_is_not_read(server):
    script = f"""import http.client, json, urllib.request
parts = iter([b"a0\\r\\n\\r\\n", b"b"])
print(json.load(urllib.request.urlopen("{server.url}", parts))["body"].encode())
connection = http.client.HTTPConnection("127.0.0.1", {server.server_port})
connection.request("POST", "/unread")
connection.close()"""
    with Sandbox(tools=[http_tool(server.url, "POST")]) as sandbox:
        assert sandbox.run(script, language="python").stdout == "b'a0\\r\\n\\r\\nb'\n"
    assert server.seen[-1][1] == "/unread"


def test_each_redirect_passes_the_gate(server, other_server):
    script = f"import urllib.request as r; r.urlopen('{server.url}/redirect?to={other_server.url}')"
    with Sandbox(tools=[http_tool(server.url)]) as sandbox:
        result = sandbox.run(script, language="python")
    assert CapabilityError.__name__ in result.stderr
    assert (len(server.seen), other_server.seen) == (1, [])


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("import urllib.request as r; r.urlopen('https://a.test/b')", "URLError"),
        (
            "import requests; requests.get('https://a.test/b')",
            "requests.exceptions.ConnectionError",
        ),
    ],
)
def test_failures_say_why(script, error, network, sandbox):
    last_line = sandbox.run(script, language="python").stderr.splitlines()[-1]
    assert error in last_line and "http_tool([URL]) or --allow-url" in last_line
    asked = []
    with Sandbox(tools=[http_tool("*")], approve=lambda r: not asked.append(r)) as allowed:
        last_line = allowed.run(script, language="python").stderr.splitlines()[-1]
    assert error in last_line and "could not resolve a.test" in last_line
    assert asked[0].params["url"] == "https://a.test/b"
