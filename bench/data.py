"""The workloads' input files, from a fixed seed: data.py FOLDER [SCALE]."""

import json
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from random import Random

AREAS = ("north", "south", "east", "west", "centre")
STATES = {"paid": 3, "open": 1, "refunded": 1, "disputed": 1}
LEVELS = {"INFO": 16, "DEBUG": 6, "WARN": 2, "ERROR": 1}
CODES = {"200": 12, "201": 1, "304": 1, "404": 1, "500": 1, "503": 1}
PAGES = ("users", "orders", "search", "cart", "login", "health")
SYLLABLES = [onset + vowel for onset in (*"bdfklmnprstv", "st", "th", "") for vowel in "aeiou"]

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


def write(folder: Path, scale: float) -> None:
    orders, places = rows(order, 20 * scale), rows(place, 4 * scale)
    files = {
        "sales.csv": ["id,date,region,product,qty,price", *rows(sale, 50 * scale)],
        "app.log": rows(request, 20 * scale),
        "orders.jsonl": orders,
        "orders.json": [f"[{','.join(orders)}]"],
        "day.log": rows(request, 5 * scale),
        "day.csv": rows(sale, 4 * scale),
        "places.jsonl": places,
        "places.json": ["[", ",\n".join(places), "]"],
        "prose.txt": rows(sentence, 4 * scale),
        "numbers.txt": rows(lambda random, _: str(int(1e10 ** random.random())), 2 * scale),
        "terms.txt": [word(rank) for rank in range(6000, 48_000, 42)],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1)
