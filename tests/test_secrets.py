"""A save holds nothing that its scripts have let go of, and loses nothing that they still hold."""

import random

import pytest
from secret_sessions import ENDINGS, LANGUAGES, PIECE, check, fill, pieces_saved

from amla_sandbox import Sandbox


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_random_sessions_leave_no_piece_of_a_secret_in_a_save(first):
    for seed in range(first, first + 50):
        check(random.Random(seed))


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_use_of_a_secret_stays_in_the_room_of_later_objects(language):
    parts, rng = LANGUAGES[language], random.Random(language)
    for script in parts["uses"].splitlines():
        scripts = [parts["opening"], script, *rng.sample(parts["keeps"].splitlines(), 3)]
        session = [(fill(rng, each, language), language) for each in scripts]
        session.append(ENDINGS[0])
        assert pieces_saved(session, "JKQWXZ" * 20) == [], script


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
    script = LANGUAGES["python"]["opening"] + script.replace("KEY", "os.environ['KEY']")
    session = [(script, "python"), ENDINGS[0]]
    assert pieces_saved(session, "JKQWXZ" * 5) == []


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
    session = [("var copy = 'é€' + process.env.KEY", "javascript"), ENDINGS[1]]
    assert b"J\0K\0Q\0W\0X\0Z\0" in pieces_saved(session, "JKQWXZ")


@pytest.mark.parametrize("filler", ["a", "€"])
@pytest.mark.parametrize("source", ["text", "(fs.writeFileSync('f', text), take('f'))"])
@pytest.mark.parametrize("keeps_whole", [False, True])
def test_slices_of_a_string_are_saved_without_what_lies_between(filler, source, keeps_whole):
    sandbox = Sandbox(env={"KEY": "JKQWXZ" * 3})
    sandbox.execute(LANGUAGES["javascript"]["opening"])
    sandbox.execute(f"""
        const part = Array.from({{ length: 9000 }}, (_, n) => '{filler}' + n).join('');
        const kept = (() => {{
          const text = ['', part, part, ''].join(process.env.KEY), whole = {source};
          const first = whole.slice(18, 18 + part.length), key = whole.slice(-3018, -18);
          return [first, first.slice(5, 2000), {{ [key]: 1 }}, {int(keeps_whole)} && whole];
        }})()""")
    saved = sandbox.save()
    assert bool(PIECE.search(saved)) == keeps_whole
    show = "console.log(JSON.stringify(kept), kept[2][part.slice(-3000)])"
    assert Sandbox.load(saved).execute(show) == sandbox.execute(show)
