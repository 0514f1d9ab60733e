import pytest

from amla_sandbox import Sandbox


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made
