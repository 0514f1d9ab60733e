"""Random sessions that use a secret and keep no copy of it. No piece of it may be saved."""

import re
import tomllib
from pathlib import Path

from amla_sandbox import PAUSE, Sandbox

# Nothing else in a save has six of these in a row, in one, two or four bytes each.
LETTERS = "JKQWXZ"
PIECE = re.compile("|".join(f"(?:[{LETTERS}]{gap}){{6,}}" for gap in ("", "\0", "\0\0\0")).encode())

LANGUAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
# The latest result is saved, with its output. Either of these also calls for a memory image.
ENDINGS = [("function kept() {}", "javascript"), ("tool wait", "shell")]
# What shares its memory with what is zeroed.
VIEWS = [
    ("find /workspace /tmp -type f -exec cksum {} + -o -type l -printf '%l\\n'", "shell"),
    (
        "for (const n in globalThis) /^cut|^text/.test(n) && console.log(globalThis[n])",
        "javascript",
    ),
]


def fill(rng, script, language):
    script = script.replace("@", str(rng.randint(1, 4)))
    script = re.sub(r"N(?![A-Z])(?<!JSON)", str(int(2 ** rng.uniform(0, 12))), script)
    return re.sub(r"\bKEY\b", LANGUAGES[language]["secret"], script)


def generate(rng):
    languages = rng.sample(sorted(LANGUAGES), rng.randint(1, 3))
    session = [(LANGUAGES[language]["opening"], language) for language in languages]
    for _ in range(rng.randint(2, 10)):
        language = rng.choice(languages)
        scripts = LANGUAGES[language][rng.choice(["uses", "keeps"])].splitlines()
        session.append((fill(rng, rng.choice(scripts), language), language))
    return [*session, rng.choice(ENDINGS)]


def contents(sandbox):
    return [sandbox.run(script, language).stdout for script, language in VIEWS]


def pieces_saved(session, key):
    tools = {"echo": lambda text: text, "secret": lambda: key, "wait": lambda: None}
    with Sandbox(
        env={"KEY": key}, tools=tools, approve=lambda request: request.method != "wait" or PAUSE
    ) as sandbox:
        for script, language in session:
            sandbox.run(script, language)
        saved = sandbox.save()
        if not sandbox.result.pending:
            with Sandbox.load(saved) as loaded:
                assert contents(loaded) == contents(sandbox), session
    assert b"IMAG" in saved
    return PIECE.findall(saved)


def check(rng):
    session, key = generate(rng), "".join(rng.choices(LETTERS, k=rng.randint(12, 200)))
    assert pieces_saved(session, key) == [], (session, key)
    return 1
