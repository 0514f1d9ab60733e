"""Where a fast parser stands beside a general one, the two agree on seeded random inputs."""

import base64
import bz2
import gzip
import json
import random
import zlib

import pytest

from amla_sandbox import Sandbox

# jq reads records by its fast parser only once the input is longer than 4 KiB.
SHORT_INPUT = 4096
# The fast parser of Perl's patterns leaves a pattern with a comment to PCRE2.
FORCE_PCRE2 = "(?#)"

KEYS = ['"id"', '"ids"', '""', '"a long key, over 16 bytes"', '"é"', '"\\u0069d"', '"q\\""']
SCALARS = [
    *[
        "0",
        "-0",
        "7",
        "-12",
        "1.50",
        "1e3",
        "1E-2",
        "12345678901234567890",
        "0.1e400",
        "true",
        "false",
        "null",
        "nan",
    ],
    *['""', '"text"', '"é🙂"', '"\\n\\t\\\\"', '"\\ud83d\\ude42"', '"\\ud83d"', f'"{"x" * 40}"'],
]


@pytest.fixture
def sandbox():
    with Sandbox() as opened:
        yield opened


def json_text(rng, keys, depth=0):
    def space():
        return rng.choice(["", "", "", " ", "\n  ", "\r\n", "\t"])

    if depth > 2 or (depth and rng.random() < 0.6):
        return space() + rng.choice(SCALARS) + space()
    if rng.random() < 0.3:
        items = [json_text(rng, keys, depth + 1) for _ in range(rng.randrange(4))]
        return f"[{','.join(items)}{space()}]"
    # The fast parser expects the keys of the record before.
    names = keys if rng.random() < 0.7 else rng.choices(KEYS, k=rng.randrange(5))
    fields = [f"{space()}{name}{space()}:{json_text(rng, keys, depth + 1)}" for name in names]
    return f"{{{','.join(fields)}{space()}}}"


def damaged(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", *',:"[]{}\\x1 \n\x01']) + text[at + rng.randrange(2) :]


@pytest.mark.parametrize("seed", range(4))
def test_jq_reads_records_as_its_general_parser_does(sandbox, seed):
    rng = random.Random(seed)
    statuses = set()
    for _ in range(150):
        keys = rng.sample(KEYS, rng.randrange(1, 4))
        text = "\n".join(json_text(rng, keys) for _ in range(8))[: SHORT_INPUT // 2]
        if rng.random() < 0.5:
            text = damaged(rng, text)
        outcomes = []
        for padding in ("", " " * SHORT_INPUT):
            sandbox.fs.write("input", f"{padding}\n{text}")
            result = sandbox.run("jq -c '[., input_line_number]' input", "shell")
            outcomes.append((result.exit_code, result.stdout, result.stderr))
        assert outcomes[0] == outcomes[1], text
        statuses.add(result.exit_code)
    assert statuses == {0, 5}


ATOMS = [
    r"a",
    r"b",
    r"c",
    r"A",
    r"é",
    r"1",
    r"-",
    r".",
    r"\.",
    r"\d",
    r"\D",
    r"\w",
    r"\W",
    r"\s",
    r"\S",
    r"\t",
    r"\x61",
    r"[ab]",
    r"[^a]",
    r"[a-c1]",
    r"[\d\s]",
    r"[[:alpha:]]",
]
ANCHORS = [
    r"^",
    r"$",
    r"\b",
    r"\B",
    r"\A",
    r"\z",
    r"(?=a)",
    r"(?!b)",
    r"(?<=a)",
    r"(?<!b)",
    r"(?=\w\d)",
    r"(?<=ab)",
]
REPEATS = ["", "", "", "", *["*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}"]]


def perl_pattern(rng, depth=0):
    def piece():
        if rng.random() < 0.15:
            return rng.choice(ANCHORS)
        if depth < 2 and rng.random() < 0.25:
            return f"{rng.choice(['(', '(?:'])}{perl_pattern(rng, depth + 1)}){rng.choice(REPEATS)}"
        return rng.choice(ATOMS) + rng.choice(REPEATS)

    branches = range(rng.choice([1, 1, 2, 3]))
    return "|".join("".join(piece() for _ in range(rng.randrange(1, 4))) for _ in branches)


def subjects(rng):
    return ["".join(rng.choices("aaabbcAé1-. \t\n", k=rng.randrange(10))) for _ in range(12)]


def test_a_comment_really_forces_pcre2(sandbox):
    sandbox.fs.write("text", "a" * 200 + "!\n")
    assert sandbox.run("grep -P '^(a+)+$' text", "shell").exit_code == 1
    assert "limit" in sandbox.run(f"grep -P '{FORCE_PCRE2}^(a+)+$' text", "shell").stderr


@pytest.mark.parametrize("flags", ["g", "gi", "gp"])
def test_perl_patterns_capture_as_in_pcre2(sandbox, flags):
    rng = random.Random(flags)
    patterns = [perl_pattern(rng) for _ in range(600)]
    sandbox.fs.write("input", json.dumps({"patterns": patterns, "texts": subjects(rng)}))
    program = f'.patterns[] as $p | try [.texts[] | [match($start + $p; "{flags}")]] catch .'
    found = []
    for start in ("", FORCE_PCRE2):
        result = sandbox.run(f"jq -c --arg start '{start}' '{program}' input > found", "shell")
        assert result.exit_code == 0, result.stderr
        found.append(sandbox.fs.read("found").splitlines())
    # PCRE2 gives up on a few patterns that the automaton can match.
    rows = [row for row in zip(patterns, *found, strict=True) if b"limit" not in row[2]]
    assert len(rows) > 590
    assert [pattern for pattern, fast, general in rows if fast != general] == []


@pytest.mark.parametrize("options", ["-nob", "-ni", "-nx", "-now"])
def test_grep_finds_what_pcre2_finds(sandbox, options):
    rng = random.Random(options)
    patterns = [perl_pattern(rng) + rng.choice(["", "", r"\Ka"]) for _ in range(400)]
    sandbox.fs.write("patterns", "\n".join(patterns) + "\n")
    sandbox.fs.write("text", "\n".join(subjects(rng)))
    script = f"""while IFS= read -r p; do
      fast=$(grep -P {options} -e "$p" text 2>&1)
      [[ $fast == "$(grep -P {options} -e "{FORCE_PCRE2}$p" text 2>&1)" ]] || echo "$p"
    done < patterns; echo done"""
    assert sandbox.run(script, "shell").stdout == "done\n"


CHAIN_SETS = [*"aab ,1.", "[ab]", "[^a]", "[^,]", r"\w", r"\S", "[[:alpha:]]", "[0-9]"]
CHAIN_COUNTS = [
    "",
    "",
    "",
    "*",
    "*",
    "+",
    "+",
    "?",
    "{2}",
    "{1,3}",
    "{3,}",
    "{0,18}",
    "{17,}",
    "{40,}",
]


def random_chain(rng):
    parts = [rng.choice(CHAIN_SETS) + rng.choice(CHAIN_COUNTS) for _ in range(rng.randint(1, 4))]
    for _ in range(rng.choice([0, 0, 1, 2])):
        start, end = sorted(rng.choices(range(len(parts)), k=2))
        parts[start] = "(" + parts[start]
        parts[end] += ")"
    if rng.random() < 0.3:
        parts.insert(rng.randint(0, len(parts)), rng.choice([r"\b", r"\<", r"\>", r"\B"]))
    return rng.choice(["", "", "", "^"]) + "".join(parts) + rng.choice(["", "", "", "$"])


@pytest.mark.parametrize("seed", range(5))
def test_a_chain_matches_as_the_automaton_does(sandbox, seed):
    rng = random.Random(seed)
    pieces = [*"aaabb ,1A", "a" * 15, "ab" * 9, "é", "日"]
    lines = ["".join(rng.choices(pieces[: rng.choice([9, 13])], k=size)) for size in range(70)]
    sandbox.fs.write("text", "\n".join(lines).encode() + b"\na\xffb a\xc3\n")
    for _ in range(100):
        pattern = random_chain(rng)
        groups = "".join(f":\\{number + 1}" for number in range(pattern.count("(")))
        script = f"""
            sed -E 's/PATTERN/<&{groups}>/g' text; LC_ALL=C sed -E 's/PATTERN/<&>/2I' text
            grep -aoE 'PATTERN' text; grep -aonE 'PATTERN' text; grep -awcE 'PATTERN' text
            awk '{{print split($0, part, /PATTERN/), part[2], gsub(/PATTERN/, "<&>"), $0}}' text
        """
        # A choice is no chain, and the text has no tilde.
        chained, general = (
            sandbox.shell(f"{{ {script.replace('PATTERN', each)} }} 2>&1 | cksum")
            for each in (pattern, pattern + "|~")
        )
        assert chained == general, pattern


@pytest.mark.parametrize("size", [*range(22), 9599, 9600, 9617, 65_537, 200_003])
def test_codecs_agree_with_python_at_every_size(sandbox, size):
    data = random.Random(size).randbytes(size)
    sandbox.fs.write("data", data)
    sandbox.fs.write("made.gz", gzip.compress(data))
    sandbox.shell("""
        set -eo pipefail
        base32 -w0 data > 32; base64 -w0 data > 64; gzip < data > data.gz
        base32 data | base32 -d | cmp - data; zcat made.gz | cmp - data
    """)
    # cksum is zlib's CRC of the data and its size, with every bit in the other order.
    summed = data + size.to_bytes(4, "little").rstrip(b"\0")
    mirror = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
    crc = int(f"{zlib.crc32(summed.translate(mirror), 0xFFFFFFFF):032b}"[::-1], 2)
    assert sandbox.shell("cksum < data") == f"{crc} {size}\n"
    assert sandbox.fs.read("32") == base64.b32encode(data)
    assert sandbox.fs.read("64") == base64.b64encode(data)
    assert gzip.decompress(sandbox.fs.read("data.gz")) == data


@pytest.mark.parametrize("seed", range(2))
def test_grep_finds_the_same_in_a_block_as_line_by_line(sandbox, seed):
    rng = random.Random(seed)
    sandbox.fs.write("text", "".join(rng.choices("aaabb ,1é\n\n", k=600)))
    for _ in range(100):
        pattern = random_chain(rng) + rng.choice(["", "", "|,[^a]+", r"\s*b"])
        by_line = f"grep -onE '{pattern}' text | cut -d: -f2-; sed -nE '/{pattern}/p' text"
        by_block = f"grep -oE '{pattern}' text; grep -E '{pattern}' text"
        found, wanted = (sandbox.run(each, "shell").stdout for each in (by_block, by_line))
        assert found.rstrip("\n") == wanted.rstrip("\n"), pattern


def short_and_long_lines(rng):
    def line():
        letters = rng.choice(["ab1 ,"] * 6 + ["a", "aaaaaaaab", "aAb_1 ,é日"])
        size = 5000 if rng.random() < 0.002 else rng.choice([0, 1, 5, 20, 60, 150])
        return "".join(rng.choices(letters, k=rng.randint(size // 2, size)))

    return "\n".join(line() for _ in range(400)) + rng.choice(["", "\n"])


@pytest.mark.parametrize("seed", range(4))
def test_grep_finds_in_bit_streams_what_it_finds_line_by_line(sandbox, seed):
    rng = random.Random(seed)
    for _ in range(100):
        sandbox.fs.write("text", short_and_long_lines(rng))
        options = rng.choice(["", "-o", "-o", "-v", "-c", "-cv", "-w", "-ow", "-x", "-io"])
        grep = f"grep -E {options} '{random_chain(rng)}' text"
        # With a limit, grep takes one line at a time.
        quick, slow = (sandbox.run(grep + limit, "shell") for limit in ("", " -m 9999"))
        assert (quick.stdout, quick.exit_code) == (slow.stdout, slow.exit_code), grep


def nearly_ordered_lines(rng):
    lines, jitter = [], rng.choice([0, 0, 3, 30])
    for _ in range(rng.choice([1, 2, 5, 16, 20])):
        start, step = rng.randrange(500), rng.choice([0.3, 1, 7])
        numbers = (start + n * step + rng.randint(0, jitter) for n in range(rng.randrange(400)))
        lines += [f"{int(number):05}" + "x" * (int(number) % 30) for number in numbers]
    return lines[:: rng.choice([1, -1])]


def test_sort_merges_nearly_ordered_lines(sandbox):
    rng = random.Random(1)
    for _ in range(150):
        lines, options = nearly_ordered_lines(rng), rng.choice(["", "-r", "-u", "-ru", "-k1.1,1.2"])
        sandbox.fs.write("text", "".join(line + "\n" for line in lines))
        expected = sorted(set(lines) if "u" in options else lines, reverse="r" in options)
        assert sandbox.shell(f"sort {options} text").split() == expected


def bzip2_inputs(rng):
    """Of a few bytes, and of more than a block; with runs, with repeats and with neither."""
    for size in [*range(1, 40), 9_000, 30_000, 120_000] * 2:
        data = bytes(rng.choices(rng.choice([b"a", b"ab", b"ab\0\xff", range(256)]), k=size))
        yield data * rng.choice([1, 1, 2, 3]) + rng.choice([b"", b"a"])
    for lengths in [1, 1, 1, 2, 3], [1, 1, 3, 4, 5], [1, 4, 254, 255, 256, 259, 260, 1000]:
        count = 200_000 // max(lengths)
        yield b"".join(bytes([rng.randrange(40)]) * rng.choice(lengths) for _ in range(count * 2))


def test_bzip2_writes_and_reads_what_its_library_does(sandbox):
    for data in bzip2_inputs(random.Random(1)):
        sandbox.fs.write("data", data)
        sandbox.shell("bzip2 -1kf data && cat data.bz2 data.bz2 | bunzip2 > twice")
        assert sandbox.fs.read("data.bz2") == bz2.compress(data, 1)
        assert sandbox.fs.read("twice") == data * 2


def test_bunzip2_refuses_the_damage_that_its_library_does(sandbox):
    rng = random.Random(2)
    for data in bzip2_inputs(rng):
        packed = bytearray(bz2.compress(data, 1))
        packed[rng.randrange(4, len(packed))] ^= 1 << rng.randrange(8)
        sandbox.fs.write("data.bz2", bytes(packed))
        result = sandbox.run("bunzip2 < data.bz2 > data", "shell")
        try:
            expected = bz2.decompress(packed)
        except (OSError, ValueError):
            assert result.exit_code == 2
        else:
            assert (result.exit_code, sandbox.fs.read("data")) == (0, expected)
