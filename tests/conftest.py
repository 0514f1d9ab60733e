import os
import signal
import uuid

import pytest
from web_server import network, other_server, server  # noqa: F401

from amla_sandbox import Sandbox, precompile_module

# These tests are of the plain Python. addons/pandas has its own.
os.environ["AMLA_PANDAS"] = "0"
# A suite that is started in the background inherits an ignored Ctrl-C, and would pass that on.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart():
    # Otherwise each process that a test starts would compile the modules for itself.
    precompile_module()


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture(scope="session", autouse=True)
def state_homes(tmp_path_factory):
    """Decisions about saved calls are kept under XDG_STATE_HOME, which must not be the real one."""
    folder = tmp_path_factory.mktemp("state")
    os.environ["XDG_STATE_HOME"] = str(folder)
    return folder


@pytest.fixture(autouse=True)
def state_home(state_homes, monkeypatch):
    folder = state_homes / uuid.uuid4().hex
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder
