"""The workloads' input files, from a fixed seed. INPUTS lists them."""

import json
import struct
from collections.abc import Callable
from itertools import count
from pathlib import Path
from random import Random

from pdf import write_pdf

AREAS = ("north", "south", "east", "west", "centre")
STATES = {"paid": 3, "open": 1, "refunded": 1, "disputed": 1}
LEVELS = {"INFO": 16, "DEBUG": 6, "WARN": 2, "ERROR": 1}
CODES = {"200": 12, "201": 1, "304": 1, "404": 1, "500": 1, "503": 1}
PAGES = ("users", "orders", "search", "cart", "login", "health")
SYLLABLES = [onset + vowel for onset in (*"bdfklmnprstv", "st", "th", "") for vowel in "aeiou"]
ALPHABETS = ("aeinorstéèüßñç", "аеиклнорстя", "αεικλνοστω", "日本語中文字東京都市", "🙂🚀✓→€")

Row = Callable[[Random, int], str]


def weighted(random: Random, weights: dict[str, int]) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


def sale(random: Random, number: int) -> str:
    fields = [
        str(number),
        f"2026-{random.randrange(1, 13):02}-{random.randrange(1, 29):02}",
        random.choice(AREAS),
        f"product-{int(random.random() ** -1.7) % 500:03}",
        str(random.randrange(1, 13)),
        f"{random.uniform(1, 500):.2f}",
    ]
    return ",".join(fields)


def request(random: Random, number: int) -> str:
    minutes, second = divmod(number % 86400, 60)
    fields = [
        f"2026-03-14T{minutes // 60:02}:{minutes % 60:02}:{second:02}Z",
        weighted(random, LEVELS),
        f"192.0.2.{random.randrange(1, 255)}",
        f"GET /api/{random.choice(PAGES)}/{random.randrange(100_000)}",
        f"status={weighted(random, CODES)}",
        f"took={random.expovariate(1 / 100):.0f}ms",
    ]
    return " ".join(fields)


def order(random: Random, number: int) -> str:
    def item() -> dict[str, object]:
        return {"sku": f"S{random.randrange(900)}", "qty": random.randrange(1, 6)}

    value = {
        "id": f"ord_{number}",
        "customer": {"id": random.randrange(5000), "region": random.choice(AREAS)},
        "status": weighted(random, STATES),
        "amount": random.randrange(100, 100_000),
        "items": [item(), item()],
    }
    return json.dumps(value, separators=(",", ":"))


def word(rank: int) -> str:
    rest, last = divmod(rank, len(SYLLABLES))
    return (word(rest) if rest else "") + SYLLABLES[last] + ("é" if rank % 97 == 96 else "")


def sentence(random: Random, _: int) -> str:
    words = [word(int(50_000 ** random.random())) for _ in range(random.randrange(4, 18))]
    return " ".join(words).capitalize() + "."


def place(random: Random, number: int) -> str:
    value = {
        "id": number,
        "name": sentence(random, number),
        "at": [round(random.uniform(-90, 90), 5), round(random.uniform(-180, 180), 5)],
        "open": random.random() < 0.7,
        "tags": random.sample(PAGES, random.randrange(4)),
    }
    return json.dumps(value, ensure_ascii=False)


def rows(row: Row, megabytes: float) -> list[str]:
    random, made, size = Random(1), [], 0
    for number in count(1):
        made.append(row(random, number))
        size += len(made[-1]) + 1
        if size >= megabytes * 1e6:
            break
    return made


def foreign_sentence(random: Random, _: int) -> str:
    (letters,) = random.choices(ALPHABETS, (8, 4, 2, 3, 1))
    words = ["".join(random.choices(letters, k=random.randrange(2, 8))) for _ in range(8)]
    return " ".join(words).capitalize() + "."


def sorted_keys(seed: int, scale: float) -> list[str]:
    """Lines of "KEY WORD". Two seeds share about 70% of their lines."""
    random = Random(seed)
    return [
        f"k{n:07} {word(n % 9973)}" for n in range(int(200_000 * scale)) if random.random() < 0.7
    ]


def binary(megabytes: float) -> bytes:
    """Like a program: noise, runs of zeros, tables and strings."""
    random, made = Random(1), bytearray()
    while len(made) < megabytes * 1e6:
        made += random.randbytes(random.randrange(200)) + bytes(random.randrange(48))
        made += struct.pack("<16I", *range(len(made), len(made) + 16))
        made += sentence(random, 0).encode()
    return bytes(made)


def project(files: int) -> dict[str, list[str]]:
    """Files of about 2 KB, three folders deep."""
    random, made = Random(1), {}
    for number in range(files):
        name = f"{word(number)}.{random.choice(('md', 'py', 'js', 'txt'))}"
        lines = [sentence(random, 0) for _ in range(random.randrange(5, 60))]
        lines += ["TODO: " + sentence(random, 0)] * (number % 7 == 0)
        made[f"part{number // 50}/{PAGES[number % 5]}/{name}"] = lines
    return made


def report(pages: int) -> bytes:
    """A PDF with 50 lines of text on each page."""
    random = Random(1)

    def page() -> str:
        lines = [*(sentence(random, 0) for _ in range(49)), "End of page"]
        return "BT /F 8 Tf 14 TL 40 750 Td " + "".join(f"({line}) Tj T* " for line in lines) + "ET"

    return write_pdf([page() for _ in range(pages)])


Content = bytes | list[str] | dict[str, list[str]]
INPUTS: dict[str, Callable[[float], Content]] = {
    "sales.csv": lambda scale: ["id,date,region,product,qty,price", *rows(sale, 50 * scale)],
    "app.log": lambda scale: rows(request, 20 * scale),
    "orders.jsonl": lambda scale: rows(order, 20 * scale),
    "orders.json": lambda scale: [f"[{','.join(rows(order, 20 * scale))}]"],
    "day.log": lambda scale: rows(request, 5 * scale),
    "day.csv": lambda scale: rows(sale, 4 * scale),
    "places.jsonl": lambda scale: rows(place, 4 * scale),
    "places.json": lambda scale: ["[", ",\n".join(rows(place, 4 * scale)), "]"],
    "prose.txt": lambda scale: rows(sentence, 4 * scale),
    "world.txt": lambda scale: rows(foreign_sentence, 2 * scale),
    "numbers.txt": lambda scale: rows(lambda rng, _: str(int(1e10 ** rng.random())), 2 * scale),
    "terms.txt": lambda _: [word(rank) for rank in range(6000, 48_000, 42)],
    "left.txt": lambda scale: sorted_keys(1, scale),
    "right.txt": lambda scale: sorted_keys(2, scale),
    "bytes.bin": lambda scale: binary(2 * scale),
    "report.pdf": lambda scale: report(round(100 * scale)),
    "project": lambda scale: project(int(1000 * scale)),
}


def save(path: Path, content: Content) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        for name, lines in content.items():
            save(path / name, lines)
    elif isinstance(content, list):
        path.write_text("\n".join(content) + "\n", encoding="utf-8")
    else:
        path.write_bytes(content)


def write(path: Path, scale: float) -> None:
    save(path, INPUTS[path.name](scale))
