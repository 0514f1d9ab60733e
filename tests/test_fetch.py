"""fetch, against Node's."""

import shutil
import subprocess
from pathlib import Path

import pytest
from web_server import ALL_METHODS

from amla_sandbox import CapabilityError, Limits, Sandbox
from amla_sandbox.tools import http_tool

CASES = (Path(__file__).parent / "fetch_cases.js").read_text()


def test_as_in_node(server, other_server):
    node = shutil.which("node")
    if not node or subprocess.check_output([node, "--version"]) < b"v20":
        pytest.skip("needs Node 20 or later")
    env = {"U": server.url, "V": other_server.url}
    real = subprocess.check_output([node, "--input-type=module"], input=CASES, env=env, text=True)
    with Sandbox(tools=[http_tool(env.values(), ALL_METHODS)], env=env) as sandbox:
        assert sandbox.execute(CASES).splitlines() == real.splitlines()


def test_requests_overlap(server):
    script = f"""const one = async () => (await fetch('{server.url}/together')).text()
        console.log((await Promise.all([one(), one(), one()])).join('').trim())"""
    with Sandbox(tools=[http_tool(server.url)]) as sandbox:
        assert sandbox.execute(script) == "met\n" * 3


def test_an_aborted_request_does_not_hold_up_the_run(server):
    script = f"""const signal = AbortSignal.timeout(10)
        await fetch('{server.url}/slow', {{signal}}).catch((error) => console.log(error.name))"""
    with Sandbox(tools=[http_tool(server.url)], limits=Limits(tool_timeout=20)) as sandbox:
        assert sandbox.execute(script) == "TimeoutError\n"


def test_each_redirect_passes_the_gate(server, other_server):
    with Sandbox(tools=[http_tool(server.url)]) as sandbox, pytest.raises(CapabilityError):
        sandbox.execute(f"await fetch('{server.url}/redirect?to={other_server.url}')")
    assert (len(server.seen), other_server.seen) == (1, [])


def test_failures_say_why(network, sandbox):
    script = "await fetch('http://a.test').catch((e) => console.log(e.message, e.cause?.code))"
    assert "http_tool([URL]) or --allow-url" in sandbox.execute(script)
    with Sandbox(tools=[http_tool("*")]) as allowed:
        assert allowed.execute(script) == "fetch failed: could not resolve a.test ENOTFOUND\n"
