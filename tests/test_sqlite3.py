"""sqlite3 and node:sqlite: sharing files, mounts and stops."""

import sqlite3

import pytest
from runners import ROOT, read_cases, run_wasm

from amla_sandbox import Limits, Mount, Sandbox

CASES = read_cases(ROOT / "tests/cases/programs/sqlite3.jsonl")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case):
    got = run_wasm(case)
    assert (got.stdout, got.exit_code) == (case["stdout"], case["exit_code"]), got.stderr


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_three_languages_write_to_one_file_at_once(sandbox, journal):
    add = "UPDATE t SET n = n + (SELECT count(*) / 20000 FROM big)"
    script = f"""
        sqlite3 a.db 'PRAGMA journal_mode={journal}; CREATE TABLE t AS SELECT 0 n;
          CREATE TABLE big AS SELECT value FROM generate_series(1, 20000)' > /dev/null
        for _ in 1 2; do
          yes 'BEGIN IMMEDIATE; {add};
.shell sleep 0.001
COMMIT;' | head -30 | sqlite3 -bail -cmd '.timeout 20000' a.db &
        done
        python3 -c 'import sqlite3
db = sqlite3.connect("a.db", timeout=20, isolation_level=None)
for _ in range(10): db.execute("{add}")' &
        node -e 'const db = new (require("node:sqlite").DatabaseSync)("a.db", {{timeout: 20000}});
          for (let i = 0; i < 10; i++) db.exec("{add}")' &
        wait
        sqlite3 a.db 'SELECT n FROM t' 'PRAGMA integrity_check'
    """
    result = sandbox.run(script, "shell")
    assert (result.stdout, result.stderr) == ("40\nok\n", "")


def test_a_writer_that_is_killed_leaves_the_database_as_it_was(sandbox):
    script = f"""
        sqlite3 a.db 'CREATE TABLE t AS SELECT value FROM generate_series(1, 20000)'
        timeout -s KILL 0.3 sqlite3 a.db 'PRAGMA cache_size=2; BEGIN; UPDATE t SET value = 0;
          {ENDLESS}'
        echo $?; ls; sqlite3 a.db 'SELECT max(value), min(value) FROM t' 'PRAGMA integrity_check'
    """
    assert sandbox.run(script, "shell").stdout == "137\na.db\na.db-journal\n20000|1\nok\n"


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("journal", ["delete", "wal", "open wal"])
def test_a_mounted_database_is_read_without_copying_it(tmp_path, journal, read_only):
    host = sqlite3.connect(tmp_path / "big.db", isolation_level=None)
    host.execute(f"PRAGMA journal_mode={journal.split()[-1]}")
    host.execute("CREATE TABLE t(id INTEGER PRIMARY KEY, data)")
    host.executemany("INSERT INTO t VALUES (?, zeroblob(1000000))", [(i,) for i in range(64)])
    host.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    host.execute("INSERT INTO t VALUES (99, 'last')")
    if journal != "open wal":
        host.close()
    before = {path.name: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    mounts = {"/data": Mount(tmp_path, read_only=read_only)}
    with Sandbox(mounts=mounts, limits=Limits(memory=48 << 20)) as sandbox:
        result = sandbox.run("sqlite3 /data/big.db 'SELECT data FROM t WHERE id = 99'")
    assert (result.stdout, result.stderr) == ("last\n", "")
    assert {path.name: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before
    host.close()


@pytest.mark.parametrize(
    "script",
    [
        f"sqlite3 :memory: '{ENDLESS}'",
        f"sqlite3 :memory: '.progress 0' '{ENDLESS}'",
        f"sqlite3 :memory: '.progress 2000000000 --quiet' '{ENDLESS}'",
        f"""node -e 'new (require("node:sqlite").DatabaseSync)(":memory:").exec("{ENDLESS}")'""",
    ],
)
def test_a_long_query_is_stopped(sandbox, script):
    assert sandbox.run(f"timeout 0.1 {script}; echo $?", "shell").stdout == "124\n"


def test_a_connection_ends_with_its_run(sandbox):
    opened = "const db = new (require('node:sqlite').DatabaseSync)('a.db');"
    assert (
        sandbox.run(
            f"{opened} db.exec('CREATE TABLE t(a); BEGIN; DROP TABLE t')", "javascript"
        ).exit_code
        == 0
    )
    assert "closed when its run ended" in sandbox.run("db.exec('COMMIT')", "javascript").stderr
    again = "db.open(); console.log(db.prepare('SELECT count(*) AS n FROM t').get().n)"
    assert sandbox.run(again, "javascript").stdout == "0\n"


def test_sql_ends_at_a_nul_and_a_path_may_not_hold_one(sandbox):
    script = r"""
        const { DatabaseSync } = require('node:sqlite');
        const db = new DatabaseSync(':memory:');
        db.exec('CREATE TABLE t(a)\0 nonsense');
        console.log(db.prepare('SELECT count(*) AS n FROM t\0 nonsense').get().n);
        for (const path of ['file:a\0b', ':memory:\0', Buffer.from('a\0b')]) {
          try { new DatabaseSync(path) } catch (error) { console.log(error.code) }
        }"""
    assert sandbox.execute(script) == "0\n" + "ERR_INVALID_ARG_TYPE\n" * 3
