"""bzip2's inner loops are ours, so what it writes and what it accepts must be the library's."""

import bz2

from mutation import mutate

from amla_sandbox import Sandbox

CHANGES = 20


def any_data(rng):
    letters = rng.randbytes(rng.choice([1, 2, 5, 40, 999]))
    lengths = rng.choice([[1], [1, 1, 2, 3, 4, 5], [1, 4, 254, 255, 256, 259, 260]])
    count = int(2 ** rng.uniform(0, 13)) // max(lengths) + 1
    data = b"".join(bytes([byte]) * rng.choice(lengths) for byte in rng.choices(letters, k=count))
    return data * rng.choice([1] * 20 + [2, 3, 30])


def damage(rng, packed):
    if rng.random() < 0.3:
        return mutate(rng, [packed])
    changed = bytearray(packed)
    # A block's tables come first.
    for _ in range(rng.randint(1, 2)):
        reach = min(len(packed), rng.choice([40, 200, len(packed)]))
        changed[rng.randrange(reach)] ^= 1 << rng.randrange(8)
    return bytes(changed)


def check(rng):
    data = any_data(rng)
    packed = bz2.compress(data, 1)
    with Sandbox() as sandbox:
        sandbox.fs.write("data", data)
        sandbox.shell("bzip2 -1 data")
        assert sandbox.fs.read("data.bz2") == packed
        for stream in [packed, *(damage(rng, packed) for _ in range(CHANGES))]:
            sandbox.fs.write("data.bz2", stream)
            result = sandbox.run("bunzip2 < data.bz2 > data", "shell")
            assert not result.limit and result.exit_code in (0, 2), (stream, result)
            decoder = bz2.BZ2Decompressor()
            try:
                expected = decoder.decompress(stream)
            except OSError:
                expected = None
            if expected is None or not decoder.eof:
                assert result.exit_code == 2, stream
            elif not decoder.unused_data:
                assert (result.exit_code, sandbox.fs.read("data")) == (0, expected), stream
    return CHANGES + 2
