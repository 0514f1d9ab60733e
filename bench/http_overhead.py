"""What a request from a sandbox costs over the same one made with aiohttp, on loopback."""

import asyncio
import multiprocessing
import socket
import time
from collections.abc import Callable

import aiohttp

from amla_sandbox import Sandbox
from amla_sandbox.tools import http_tool

REQUESTS, ROUNDS = 200, 7
BODY = b"x" * 1000
SCRIPTS = {
    "curl": "for ((i = 0; i < {count}; i++)); do curl -s {url}; done",
    "fetch": "for (let i = 0; i < {count}; i++) process.stdout.write("
    "await (await fetch('{url}')).text())",
}


def serve(listener: socket.socket) -> None:
    while True:
        with listener.accept()[0] as connection:
            while connection.recv(65536):
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n" + BODY)


def start_server() -> str:
    """In a process of its own, so that its work is not counted. It has one client at a time."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"


async def request_directly(url: str) -> bytes:
    async with aiohttp.ClientSession() as session:
        return b"".join([await (await session.get(url)).read() for _ in range(REQUESTS)])


def best_of(make_requests: Callable[[], bytes]) -> float:
    times = []
    for _ in range(ROUNDS):
        began = time.process_time()
        assert make_requests() == BODY * REQUESTS
        times.append((time.process_time() - began) / REQUESTS)
    return min(times)


def measure(client: str) -> list[float]:
    """Seconds of CPU time for a direct request, and for one by that client."""
    direct_url, url = start_server(), start_server()
    script = SCRIPTS[client].format(count=REQUESTS, url=url)
    with Sandbox(tools=[http_tool(url)]) as sandbox:
        return [
            best_of(lambda: asyncio.run(request_directly(direct_url))),
            best_of(lambda: sandbox.run(script).stdout.encode()),
        ]
