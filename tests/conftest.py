import pytest

from amla_sandbox import Sandbox


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made
