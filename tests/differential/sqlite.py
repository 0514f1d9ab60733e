"""Random tables and queries, in each of the shell's output modes. Run it with --wasm."""

import csv
import io
import shlex

from harness import main

CELLS = ["", "0", "7", "-12", "007", "1.50", "19.99", "1e3", "é日本", "a, b", 'q"', "<x>", "1\n2"]
CELLS += ["2024-02-29", '{"k": 0.1}', " pad ", "123456789012345"]
UNARY = ["{}", "typeof({})", "length({})", "upper({})", "quote({})", "{} * 1.1", "{} / 3.0"]
UNARY += ["round({} / 7.0, 2)", "CAST({} AS INT)", "date({}, '+1 year')", "json_array({} * 0.1)"]
UNARY += ["printf('%8.3f', {})", "sqrt({})", "nullif({}, '')", "sum({}) OVER (ORDER BY rowid)"]
MODES = ["box", "column", "csv", "html", "insert", "json", "line", "list", "markdown", "table"]


def generate(rng):
    text = io.StringIO()
    rows = [rng.choices(CELLS, k=3) for _ in range(rng.randint(1, 6))]
    csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"])).writerows([list("abc"), *rows])
    commands = [".import --csv in.csv t", rng.choice([".headers on", ".nullvalue -"]), ".dump"]
    for _ in range(6):
        columns = ", ".join(rng.choice(UNARY).format(rng.choice("abc")) for _ in range(3))
        commands += [f".mode {rng.choice(MODES)}", f"SELECT {columns} FROM t ORDER BY 1, rowid"]
    return {
        "script": shlex.join(["sqlite3", "a.db", *commands]),
        "files": {"in.csv": text.getvalue()},
    }


if __name__ == "__main__":
    main(generate)
