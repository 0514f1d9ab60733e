"""PostgreSQL and Redis servers of a test's own, on loopback."""

import contextlib
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    user = None

    def __init__(self):
        self.folder, self.port = tempfile.mkdtemp(prefix="amla-server-"), free_port()
        self.options = {"cwd": self.folder, "user": self.user, "stdout": subprocess.DEVNULL}

    def start(self):
        self.process = subprocess.Popen(self.command(), **self.options)
        deadline = time.monotonic() + 60
        while True:
            try:
                return self.ledger("probe")
            except ValueError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def kill(self):
        """With no chance to save anything."""
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.kill()
            shutil.rmtree(self.folder)


class Postgres(Server):
    def __init__(self):
        pytest.importorskip("psycopg")
        found = glob.glob("/usr/lib/postgresql/*/bin/postgres") or [shutil.which("postgres")]
        if not found[0]:
            pytest.skip("PostgreSQL is not installed")
        self.programs = os.path.dirname(found[0])
        # It will not run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        super().__init__()
        if self.user:
            shutil.chown(self.folder, self.user)
        setup = ["-D", "data", "-U", "amla", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([f"{self.programs}/initdb", *setup], check=True, **self.options)
        self.url = f"postgresql://amla@127.0.0.1:{self.port}/postgres"

    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [f"{self.programs}/postgres", "-D", "data", "-F", *address]

    def kill(self):
        """SIGQUIT is its own crash, which unlike SIGKILL takes every one of its processes along."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def ledger(self, name):
        from amla_sandbox.integrations.postgres import PostgresLedger

        return PostgresLedger(self.url, name)

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url) as connection:
            connection.execute(statement)

    def store_format(self, name, version):
        self.execute(f"UPDATE {name} SET count = {version} WHERE key = 'format'")

    def erase(self, name):
        self.execute(f"DELETE FROM {name}")


class Redis(Server):
    def __init__(self):
        redis = pytest.importorskip("redis")
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return ["redis-server", *address, "--appendonly", "yes", "--appendfsync", "always"]

    def ledger(self, name):
        from amla_sandbox.integrations.redis import RedisLedger

        return RedisLedger(self.url, name)

    def store_format(self, name, version):
        self.client.hset(f"{{{name}}}:counts", "format", version)

    def erase(self, name):
        self.client.delete(f"{{{name}}}:counts")
