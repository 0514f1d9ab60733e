"""Random changes to an input, for the fuzzing that libFuzzer does not guide."""

ODD_WORDS = [b"-1", b"0", b"2147483648", b"9223372036854775807", b"\xff\xff\xff\xff", b"\0", b"\\"]


def mutate(rng, pool, seed=None):
    """Changes the seed, or else one of the pool, with pieces of the pool."""
    data = bytearray(rng.choice(pool) if seed is None else seed)
    for _ in range(rng.randint(1, 3)):
        other = rng.choice(pool)
        start, source = rng.randint(0, len(data)), rng.randint(0, len(other))
        new = rng.choice(
            [other[source : source + 20], rng.randbytes(1), rng.choice(ODD_WORDS), b""]
        )
        data[start : start + rng.choice([0, 1, len(new), len(new), len(data)])] = new
    return bytes(data)
