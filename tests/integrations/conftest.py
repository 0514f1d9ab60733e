import os

import pytest

from amla_sandbox import ToolError

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_TESTING="true",
)


class Bank:
    """Tools that note what they were asked to do."""

    def __init__(self):
        self.calls = []
        self.tools = [self.balance, self.transfer]

    def balance(self, account: str = "main") -> int:
        """The money in an account."""
        self.calls.append("balance")
        if account != "main":
            raise ToolError("no such account")
        return 500

    def transfer(self, amount: int) -> str:
        """Send money."""
        self.calls.append(amount)
        return f"sent {amount}"


@pytest.fixture
def bank():
    return Bank()
