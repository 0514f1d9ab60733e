"""Reading tokens, keys and ledgers from files."""

import os
import sys
from pathlib import Path

from ..ledger import Ledger, SQLiteLedger, state_folder
from ..tokens import Authority, Token, read_public_key


def read_token(path: str) -> Token:
    """From a token's text or its bytes."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        return (
            Token(data) if data.startswith(b"AMLT") else Token.from_text(data.decode("utf-8-sig"))
        )
    except ValueError as error:
        raise ValueError(f"{path} is not a valid token: {error}") from None


def read_key(text: str) -> bytes:
    """A public key, from its digits or a file that holds them."""
    try:
        return read_public_key(Path(text).read_text("utf-8-sig") if os.path.isfile(text) else text)
    except ValueError as error:
        raise ValueError(f"{text} is not a public key, or a file of one: {error}") from None


def read_authority(path: str) -> Authority:
    try:
        return Authority.from_bytes(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def open_ledger(path: str | None) -> Ledger:
    """A file, or a server's URL. By default the user's own, so that budgets outlast a command."""
    if path and path.startswith(("postgresql://", "postgres://")):
        from ..integrations.postgres import PostgresLedger

        return PostgresLedger(path)
    if path and path.startswith(("redis://", "rediss://")):
        from ..integrations.redis import RedisLedger

        return RedisLedger(path)
    if path is None:
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        path = os.path.join(state_folder(), "ledger.sqlite")
    return SQLiteLedger(path)
