import signal

import pytest

from amla_sandbox import Sandbox

# A suite that is started in the background inherits an ignored Ctrl-C, and would pass that on.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made
