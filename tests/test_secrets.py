"""A save holds nothing that its scripts have let go of, and loses nothing that they still hold."""

import random

import pytest
import secret_sessions

from amla_sandbox import Sandbox


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_random_sessions_leave_no_piece_of_a_secret_in_a_save(first):
    for seed in range(first, first + 50):
        secret_sessions.check(random.Random(seed))


@pytest.mark.parametrize("language", secret_sessions.LANGUAGES)
def test_no_use_of_a_secret_stays_in_the_room_of_later_objects(language):
    name, uses, keeps = secret_sessions.LANGUAGES[language]
    rng = random.Random(language)
    for script in uses:
        scripts = [secret_sessions.OPENINGS[language], script, *rng.sample(keeps, 3)]
        session = [(secret_sessions.fill(rng, each, name), language) for each in scripts]
        session.append(secret_sessions.ENDINGS[0])
        assert secret_sessions.pieces_saved(session, "JKQWXZ" * 20) == [], script


@pytest.mark.parametrize(
    "script",
    [
        "cycle = [KEY]; cycle.append(cycle); del cycle",
        "re.sub(re.escape(KEY), '', 'a')",
        "import sqlite3; sqlite3.connect(':memory:').execute('select ?', [KEY]); 0",
        "import requests; requests.get('https://a.test', params={'k': KEY}, headers={'A': KEY})",
    ],
)
def test_pythons_garbage_is_not_saved(script):
    script = secret_sessions.OPENINGS["python"] + "\n" + script.replace("KEY", "os.environ['KEY']")
    session = [(script, "python"), secret_sessions.ENDINGS[0]]
    assert secret_sessions.pieces_saved(session, "JKQWXZ" * 5) == []


@pytest.mark.parametrize("last", ["0", "function kept() {}"])
def test_a_variable_that_was_made_read_only_takes_its_value_from_the_load(last):
    sandbox = Sandbox(env={"KEY": "hush", "OTHER": "1"})
    sandbox.shell('readonly KEY="$KEY" OTHER=2')
    sandbox.execute(last)
    saved = sandbox.save()
    assert b"hush" not in saved
    loaded = Sandbox.load(saved, env={"KEY": "new", "OTHER": "1"})
    assert loaded.shell("declare -p KEY OTHER; printenv KEY") == (
        'declare -rx KEY="new"\ndeclare -rx OTHER="2"\nnew\n'
    )


def test_a_copy_that_a_script_keeps_is_found():
    session = [("var copy = 'é€' + process.env.KEY", "javascript"), secret_sessions.ENDINGS[1]]
    assert b"J\0K\0Q\0W\0X\0Z\0" in secret_sessions.pieces_saved(session, "JKQWXZ")


@pytest.mark.parametrize("filler", ["a", "€"])
@pytest.mark.parametrize("source", ["text", "(fs.writeFileSync('f', text), take('f'))"])
@pytest.mark.parametrize("keeps_whole", [False, True])
def test_slices_of_a_string_are_saved_without_what_lies_between(filler, source, keeps_whole):
    sandbox = Sandbox(env={"KEY": "JKQWXZ" * 3})
    sandbox.execute(secret_sessions.OPENINGS["javascript"])
    sandbox.execute(f"""
        const part = Array.from({{ length: 9000 }}, (_, n) => '{filler}' + n).join('');
        const kept = (() => {{
          const text = ['', part, part, ''].join(process.env.KEY), whole = {source};
          const first = whole.slice(18, 18 + part.length), key = whole.slice(-3018, -18);
          return [first, first.slice(5, 2000), {{ [key]: 1 }}, {int(keeps_whole)} && whole];
        }})()""")
    saved = sandbox.save()
    assert bool(secret_sessions.PIECE.search(saved)) == keeps_whole
    show = "console.log(JSON.stringify(kept), kept[2][part.slice(-3000)])"
    assert Sandbox.load(saved).execute(show) == sandbox.execute(show)
