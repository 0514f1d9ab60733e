"""What bc, expr and the dump commands refuse, and that their limits hold."""

import random

import pytest

from amla_sandbox import Limits, Sandbox


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo '" + "(" * 600 + "1" + ")" * 600 + "' | bc", "nested more than 500 deep"),
        ("echo 'define f() { return f() }; f()' | bc", "nested more than 100000 deep"),
        ("echo '2^10^10' | bc", "exponent too large"),
        ("echo limits | bc", "not supported here"),
        ("BC_ENV_ARGS=-l bc", "not supported here"),
        ("expr" + " length" * 600 + " a", "nested more than 500 deep"),
        ("echo a | od -t fL", "unsupported type"),
        ("echo a | od -w99999999", "the most is 1048576"),
        ("echo a | hexdump -e '999999/8 \"%x\"'", "more than 1048576 bytes"),
        ("echo 'fffffffff: 41' | xxd -r | cat", "cannot fill a gap"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals(script, message):
    result = Sandbox().run(script, "shell")
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("program", ["while (1) {}", "9^9^9", "scale=9999999; sqrt(2)"])
def test_bc_can_be_stopped(program):
    result = Sandbox().run(f"echo '{program}' | timeout 0.05 bc; echo $?", "shell")
    assert result.stdout == "124\n"


@pytest.mark.parametrize(
    "script",
    [
        """head -c 9000 /dev/zero | hexdump -ve '/1 "%10000d"'""",
        "seq 1000000 1000000 90000000 | xargs printf '%x: 00\\n' | xxd -r | head -c 90000000",
    ],
)
def test_a_dump_waits_for_its_reader(script):
    with Sandbox(limits=Limits(memory=32 << 20)) as sandbox:
        assert sandbox.run(f"{script} | wc -c", "shell").stdout == "90000000\n"


def test_long_arithmetic_agrees_with_python(sandbox):
    rng = random.Random(1)
    limbs = ["000000000", "000000001", "499999999", "500000000", "999999998", "999999999"]

    def number():
        choices = [*limbs, f"{rng.randrange(10**9):09}"]
        return int("".join(rng.choices(choices, k=rng.choice([1, 2, 3, 4, 6, 40])))) or 1

    pairs = [(number(), number()) for _ in range(1000)]
    script = "".join(f"for o in '*' / %; do expr {a} \"$o\" {b}; done\n" for a, b in pairs)
    sandbox.fs.write("sums.sh", script)
    sandbox.run("bash sums.sh > results", "shell")
    results = [int(word) for word in sandbox.fs.read("results").split()]
    assert results == [result for a, b in pairs for result in (a * b, a // b, a % b)]
