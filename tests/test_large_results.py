"""Other threads run while a large result is written as JSON."""

from amla_sandbox import Sandbox


def test_a_large_result_arrives_whole():
    rows = [{"id": n, "note": "x" * 1000} for n in range(10_000)]
    total = Sandbox(tools={"rows": lambda: rows}).shell("tool rows | jq 'map(.id) | add'")
    assert int(total) == sum(range(10_000))


def test_one_that_changes_meanwhile_fails_the_call():
    class Meddler:
        def tolist(self):
            return rows.pop()

    rows = ["x" * (5 << 20), Meddler(), "lost"]
    assert "cannot be written" in Sandbox(tools={"rows": lambda: rows}).run("tool rows").stderr
