"""Cuts a saved sandbox so that the large files of an earlier one are not stored again."""

import uuid
from collections.abc import Iterator

SIZE = 256 << 10

# A block's id, or "" for a short stretch that is kept in the record itself, and the bytes.
Piece = tuple[str, bytes]


def _fresh(data: bytes, start: int, end: int) -> Iterator[Piece]:
    for at in range(start, end, SIZE):
        piece = data[at : min(at + SIZE, end)]
        yield uuid.uuid4().hex if len(piece) == SIZE else "", piece


def cut(data: bytes, earlier: list[Piece]) -> list[Piece]:
    """Pieces that add up to `data`: the earlier blocks that are still in it, and new ones."""
    # A block is looked for only near where it was, so that the time stays linear.
    growth = len(data) - sum(len(piece) for _, piece in earlier)
    pieces: list[Piece] = []
    done = offset = moved = 0
    for id, piece in earlier:
        for shift in (moved, 0, growth) if id else ():
            start = max(done, offset + shift - SIZE)
            at = data.find(piece, start, max(start, offset + shift + 2 * SIZE))
            if at >= 0:
                pieces += [*_fresh(data, done, at), (id, piece)]
                done, moved = at + SIZE, at - offset
                break
        offset += len(piece)
    return [*pieces, *_fresh(data, done, len(data))]
