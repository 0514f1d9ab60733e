"""The http tool: what it allows, where it connects, and what it keeps secret."""

import asyncio
import base64
import ipaddress
import json
import pickle
import random
import shutil
import ssl
import subprocess
import sys
from urllib.parse import quote

import pytest
from pydantic import SecretStr
from web_server import ALL_METHODS, BINARY, Server

from amla_sandbox import Sandbox, _native
from amla_sandbox.tools import http_tool

SECRET = "sk/live+Zq81xT4w0Pp"


def call(tool, **arguments):
    """The result, or the error's type and message."""
    script = f"console.log(JSON.stringify(await http({json.dumps(arguments)}).catch(String)))"
    with Sandbox(tools=[tool]) as sandbox:
        return json.loads(sandbox.execute(script))


def test_a_request_and_its_result(server):
    tool = http_tool([server.url], ALL_METHODS)
    url = f"{server.url}/echo?header=X-Twice:1&header=x-twice:2"
    result = call(tool, method="POST", url=url + "#part", headers={"X-A": "b"}, body="é")
    assert (result["status"], result["reason"], result["url"]) == (200, "OK", url)
    assert result["headers"]["x-twice"] == "1, 2"
    assert result["raw_headers"][2:] == [["X-Twice", "1"], ["x-twice", "2"]]
    seen = json.loads(result["body"])
    assert (seen["headers"], seen["body"]) == ({"content-length": "2", "x-a": "b"}, "Ã©")
    assert base64.b64decode(call(tool, url=server.url + "/binary.bin")["body_base64"]) == BINARY
    assert call(tool, url=server.url + "/missing")["status"] == 404
    head = call(tool, url=server.url + "/binary.bin", method="HEAD")
    assert (head["body"], head["headers"]["content-length"]) == ("", str(len(BINARY)))


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("/v1", "/v1"),
        ("/v1/a/", "/v1/a/"),
        ("/v1/a//b?c=/../d e", "/v1/a//b?c=/../d%20e"),
        ("/admin/../v1/./é%2Fa", "/v1/%C3%A9%2Fa"),
        ("/v1/a/b/..", "/v1/a/"),
    ],
)
def test_the_path_that_was_judged_is_sent(server, given, sent):
    call(http_tool(server.url + "/v1/"), url=server.url + given)
    assert server.seen[0][1] == sent


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": "{}/v2"},
        {"url": "{}/v10"},
        {"url": "{}/v1/../admin"},
        {"url": "{}/v1/%2e%2e/admin"},
        {"url": "{}/v1/..%2fadmin"},
        {"url": "{}/v1/..;/admin"},
        {"url": "{}@other.test/v1/"},
        {"url": "{}/v1/a\r\nX: y"},
        {"url": "file:///v1/"},
        {"url": "{}/v1/", "method": "POST"},
        {"url": "{}/v1/", "method": "get"},
        {"url": "{}/v1/", "headers": {"X_HTTP_Method_Override": "DELETE"}},
    ],
)
def test_the_gate_denies_before_anyone_is_asked(server, network, arguments):
    asked, entries = [], []
    arguments = arguments | {"url": arguments["url"].format(server.url)}
    tool = http_tool(server.url + "/v1/")
    with Sandbox(tools=[tool], approve=asked.append, on_audit=entries.append) as sandbox:
        result = sandbox.run("tool http --json -", stdin=json.dumps(arguments))
    assert (result.exit_code, asked, network.attempts) == (77, [], [])
    assert "the operator can allow" in result.stderr
    assert [entry.data["allowed"] for entry in entries if entry.type == "tool_call"] == [False]


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.test"}, {"X-Original-URL": "/admin"}, {"A": "b\r\nC: d"}, {"A b": "c"}],
)
def test_headers_that_would_change_the_request(server, headers):
    assert call(http_tool(server.url), url=server.url, headers=headers).startswith(
        "ToolError: EINVAL"
    )
    assert not server.seen


def test_a_host_header_may_have_the_default_port(network):
    result = call(http_tool("*"), url="http://a.test:80/", headers={"Host": "A.test:80"})
    assert "ENOTFOUND" in result


def test_many_large_bodies(server):
    script = f"curl -sZ --compressed '{server.url}/zipped?zeros=3000000&n=[1-8]' | wc -c"
    with Sandbox(tools=[http_tool(server.url)]) as sandbox:
        assert sandbox.shell(script) == "24000000\n"


def test_the_client_frames_the_body(server):
    headers = {"Content-Length": "1", "Transfer-Encoding": "chunked"}
    result = call(
        http_tool(server.url, "PUT"), method="PUT", url=server.url, headers=headers, body="abc"
    )
    assert json.loads(result["body"])["headers"] == {"content-length": "3"}


def test_each_prefix_gets_its_own_headers(server, other_server):
    headers = {
        server.url: {"Authorization": SecretStr("outer-secret"), "X-Tenant": "1"},
        server.url + "/inner/": {"authorization": "inner-secret"},
    }
    tool = http_tool([server.url, other_server.url], headers=headers)
    for url in (server.url + "/a", server.url + "/inner/a", other_server.url):
        call(tool, url=url, headers={"Authorization": "the script's"})
    seen = [
        (h.get_all("Authorization"), h["X-Tenant"]) for *_, h in server.seen + other_server.seen
    ]
    assert seen == [(["outer-secret"], "1"), (["inner-secret"], "1"), (["the script's"], None)]


def test_no_cookie_outlives_a_call(server):
    tool = http_tool(f"http://localhost:{server.server_port}")
    for _ in range(2):
        call(tool, url=f"http://localhost:{server.server_port}/?header=Set-Cookie:a=b")
    assert [headers["Cookie"] for *_, headers in server.seen] == [None, None]


def test_a_secret_reaches_nothing_but_its_server(server, other_server, tmp_path, caplog):
    headers = {server.url: {"Authorization": f"Bearer {SECRET}"}}
    tool = http_tool([server.url, other_server.url], headers=headers)
    script = f"""curl -s {server.url}/echo {server.url}/zipped {server.url}/hangup
        curl -sv -H 'Accept-Encoding: br' {server.url}/zipped
        curl -sL '{server.url}/redirect?to={other_server.url}/'; tool http --help"""
    with Sandbox(tools=[tool], record=True, audit_path=tmp_path / "log") as sandbox:
        result = sandbox.run(script)
        kept = sandbox.recording() + sandbox.save() + (tmp_path / "log").read_bytes()
    assert result.stdout.count('"authorization": "[redacted]"') == 3
    assert SECRET not in result.stdout + result.stderr + caplog.text + repr(tool)
    assert SECRET.encode() not in kept
    assert {headers["Authorization"] for *_, headers in server.seen} == {f"Bearer {SECRET}"}
    assert [headers["Authorization"] for *_, headers in other_server.seen] == [None]


@pytest.mark.parametrize(
    "spelling",
    [
        SECRET,
        quote(SECRET, safe=""),
        SECRET.replace("/", "\\/").replace("+", "\\u002B"),
        SECRET.replace("/", "&#x2F;"),
        *(base64.b64encode(b"x" * n + SECRET.encode()).decode() for n in range(3)),
    ],
)
def test_spellings_of_a_secret(server, spelling):
    server.saying = f"bad key <{spelling}>".encode()
    basic = base64.b64encode(f"me:{SECRET}".encode()).decode()
    for name, value in [
        ("X-Api-Key", SECRET),
        ("Authorization", f"Basic {basic}"),
        ("Cookie", f"a=b; session={SECRET}"),
    ]:
        result = call(http_tool(server.url, headers={name: value}), url=server.url + "/say")
        assert (
            "[redacted]" in result["body"]
            and len(result["body"]) <= len("bad key <[redacted]>") + 7
        )
        assert result["headers"]["x-said"] == result["body"]
        assert result["headers"]["content-length"] == str(len(result["body"]))


def test_ordinary_headers_are_not_taken_out_of_the_data(server):
    headers = {"Accept": "application/json", "X-Api-Version": "2030-01-01", "X-Page": "100"}
    server.saying = b"application/json 2030-01-01 100"
    result = call(http_tool(server.url, headers=headers), url=server.url + "/say")
    assert result["body"] == server.saying.decode()


PRIVATE = ["10.1.2.3", "127.0.0.2", "172.31.0.1", "192.168.1.1", "100.64.0.1", "::1", "fd12::1"]
PRIVATE += ["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]
NEVER_BY_DEFAULT = ["169.254.7.7", "fe80::1", "0.0.0.0", "::", "224.0.0.1", "::ffff:169.254.7.7"]


@pytest.mark.parametrize("address", PRIVATE + NEVER_BY_DEFAULT)
def test_private_addresses_are_refused(network, address):
    network.names["api.test"] = [address]
    literal = f"http://[{address}]/" if ":" in address else f"http://{address}/"
    cases = [("http://api.test/", "http://api.test/"), ("*", "http://api.test/"), ("*", literal)]
    for allowed, url in cases:
        refusal = call(http_tool(allowed, allow_private=address in NEVER_BY_DEFAULT), url=url)
        assert refusal.startswith("CapabilityError") and "allow_private" in refusal
    assert not network.attempts


def may_connect(address, urls=("*",), **settings):
    rules = _native.new_http(json.dumps({"urls": urls, "methods": ["GET"], **settings}).encode())
    try:
        _native.http_check_address(rules, urls[0], address)
    except ValueError:
        return False
    return True


def test_networks_agree_with_pythons():
    chosen = random.Random(1)
    for _ in range(500):
        kind, bits = chosen.choice([(ipaddress.IPv4Address, 32), (ipaddress.IPv6Address, 128)])
        start = 10 << 24 if bits == 32 else 0xFD12 << 112
        first, second = (kind(start | 1 << chosen.randrange(bits * 3 // 4)) for _ in range(2))
        network = ipaddress.ip_network((first, chosen.randrange(bits + 1)), strict=False)
        assert may_connect(str(second), allow_private=[str(network)]) == (second in network)
        public = ipaddress.IPv4Address(chosen.getrandbits(32))
        assert may_connect(str(public)) == (public.is_global and not public.is_multicast)
    assert may_connect("2a00::1") and all(may_connect(a, allow_private=True) for a in PRIVATE)
    assert not any(map(may_connect, ["", "1.2.3", "01.2.3.4", "1.2.3.4.", "2a00:::1", "2a00::1::"]))


def test_a_listed_address_is_allowed_only_as_far_as_it_is_listed(server, network):
    network.names["api.test"] = ["127.0.0.1"]
    named = f"http://api.test:{server.server_port}"
    tool = http_tool([server.url + "/v1/", named + "/v1/a/", named + "/v2/", "*"])
    assert call(tool, url=server.url + "/v1/")["status"] == 200
    assert call(tool, url=named + "/v1/a/")["status"] == 200
    for url in (server.url + "/admin", named + "/v2/"):
        assert call(tool, url=url).startswith("CapabilityError")
    assert call(http_tool(named, allow_private=["127.0.0.0/8"]), url=named)["status"] == 200


def test_only_addresses_that_were_checked_are_tried(server, network):
    network.names["api.test"] = ["10.0.0.1", "127.0.0.1"]
    url = f"http://api.test:{server.server_port}"
    assert call(http_tool(url, allow_private="127.0.0.1"), url=url)["status"] == 200
    assert network.attempts == ["127.0.0.1"]
    network.names["api.test"] = ["10.0.0.1", "10.0.0.2"]
    assert call(http_tool(url), url=url).startswith("CapabilityError")


def test_a_request_that_may_have_had_an_effect_is_not_repeated(server):
    result = call(http_tool(server.url, "DELETE"), method="DELETE", url=server.url + "/hangup")
    assert "ECONNRESET" in result and len(server.seen) == 1


def test_limits_and_failures(server):
    urls = [server.url, "http://nowhere.test", "http://127.0.0.1:9", "http://127.0.0.1:99999"]
    tool = http_tool(urls, headers={"X-Key": SECRET}, max_size=500)
    for url, start in [
        (server.url + "/binary.bin", "EFBIG: the response is larger than the limit of 500 bytes"),
        (server.url + "/zipped?zeros=100000", "EFBIG"),
        (server.url + "/hangup", "ECONNRESET"),
        (urls[1], "ENOTFOUND: could not resolve nowhere.test"),
        (urls[2], "ECONNREFUSED"),
        (urls[3], "EINVAL"),
    ]:
        assert call(tool, url=url).startswith("ToolError: " + start)
    assert "limit of 0.05 s" in call(http_tool(urls, timeout=0.05), url=server.url + "/slow")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_certificates_are_checked(network, tmp_path):
    pem = tmp_path / "both.pem"
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=DNS:a.test"
    )
    subprocess.run([*command.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(pem)
    network.names |= {"a.test": ["127.0.0.1"], "b.test": ["127.0.0.1"]}
    with Server(serving) as server:
        network.ports.add(server.server_port)
        right, wrong = (f"https://{name}.test:{server.server_port}" for name in "ab")
        tool = http_tool(
            "*", allow_private=True, ssl_context=ssl.create_default_context(cafile=pem)
        )
        assert call(tool, url=right)["status"] == 200
        assert "ECERT" in call(tool, url=wrong)
        assert "ECERT" in call(http_tool("*", allow_private=True), url=right)


@pytest.mark.parametrize(
    "options",
    [
        {"urls": []},
        {"urls": ["example.com"]},
        {"urls": ["ftp://example.com/"]},
        {"urls": [f"https://me:{SECRET}@example.com/"]},
        {"urls": ["https://*.example.com/"]},
        {"urls": "*", "methods": ["CONNECT"]},
        {"urls": "*", "headers": {"Key": SECRET}},
        {"urls": "*", "headers": {"*": {"Key": SECRET}}},
        {"urls": "https://a.test", "headers": {"Key": SECRET + "\n"}},
        {"urls": "https://a.test", "headers": {"Key": None}},
        {"urls": "https://a.test", "headers": {"https://b.test": {"Key": SECRET}}},
        {"urls": "*", "allow_private": ["intranet"]},
        {"urls": "*", "timeout": 0},
    ],
)
def test_bad_settings(options):
    with pytest.raises(ValueError) as raised:
        http_tool(**options)
    assert SECRET not in str(raised.value)


def test_one_tool_serves_many_loops_and_survives_a_pickle(server, network):
    tool = http_tool(server.url)
    script = f"tool http --url {server.url}/text.txt | jq -j .body"
    for each in (tool, tool, pickle.loads(pickle.dumps(tool))):
        with Sandbox(tools=[each]) as sandbox:
            assert asyncio.run(sandbox.arun(script)).stdout == "héllo\n"
    assert len(network.attempts) == 2


def test_the_command_line(server, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)

    def amla(*options):
        script = f"curl -s -d a {server.url}/echo | jq -r '.method, .headers[\"x-key\"]'"
        command = [sys.executable, "-Werror", "-m", "amla_sandbox", "run", *options, "-c", script]
        return subprocess.run(command, capture_output=True, text=True)

    done = amla("--allow-url", server.url, "--allow-method=post", "--secret-header", "X-Key:KEY")
    assert (done.stdout, done.stderr) == ("POST\n[redacted]\n", "")
    refused = amla("--allow-url", server.url, "--secret-header", f"X-Key: {SECRET}")
    assert "NAME:VARIABLE" in refused.stderr and SECRET not in refused.stderr
