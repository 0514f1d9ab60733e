import os

import pytest

from amla_sandbox import Ask, Label, Param, ToolError, create_sandbox_tool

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

    def guarded(self, **options):
        """Once it has read the balance, a transfer is asked about unless the user gave its sum."""
        ask = Ask("transfer", after="untrusted", unless=Param("amount").stated())
        rules = [Label("balance", "untrusted"), ask]
        return create_sandbox_tool(self.tools, rules=rules, **options)


@pytest.fixture
def bank():
    return Bank()
