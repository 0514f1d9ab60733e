"""Signed authority, which a holder can narrow offline and nobody can widen."""

from __future__ import annotations

import base64
import json
import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from . import _native
from ._runtime import as_bytes
from .capabilities import Capabilities, Rule, encode_policy
from .ledger import Ledger
from .policy import Policy

_KEY_SIZE = 32
_KEY_HEADER = b"AMLK\1\0\0\0"
_LONGEST_LIFE = 1000 * 365 * 86400


def _expiry(expires_in: float | timedelta | None) -> int:
    if expires_in is None:
        return 0
    seconds = expires_in.total_seconds() if isinstance(expires_in, timedelta) else expires_in
    if not abs(seconds) < _LONGEST_LIFE:
        raise ValueError(f"expires_in is out of range: {expires_in}; None means never")
    return max(1, int((time.time() + seconds) * 1e6))


def _encode(capabilities: Capabilities | None, rules: Iterable[Rule]) -> bytes:
    rules = tuple(rules)
    if rules or capabilities is None:
        capabilities = Policy(capabilities, rules)
    return encode_policy(capabilities)


@dataclass(frozen=True)
class Link:
    """One step of a token's chain."""

    id: str
    capabilities: Policy
    expires_at: datetime | None

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.capabilities.rules


def _read_link(id: str, expires: int, policy: object) -> Link:
    seconds = min(expires / 1e6, datetime(9999, 1, 1, tzinfo=UTC).timestamp())
    return Link(
        id, Policy.from_checked(policy), datetime.fromtimestamp(seconds, UTC) if expires else None
    )


class Token:
    """A chain of signed policies. Its bytes hold a private key, so keep them secret."""

    def __init__(self, data: bytes) -> None:
        self._data = as_bytes(data, "a token")
        described = json.loads(_native.describe_token(self._data))
        self.authority = bytes.fromhex(described["root"])
        self.links = tuple(_read_link(**link) for link in described["links"])

    @classmethod
    def from_bytes(cls, data: bytes) -> Token:
        """Checks the signatures. Whether its authority is trusted is for a sandbox to decide."""
        return cls(data)

    def to_bytes(self) -> bytes:
        return self._data

    @classmethod
    def from_text(cls, text: str) -> Token:
        """White space does not count, so the text may have been wrapped."""
        try:
            data = base64.b64decode("".join(text.split()), b"-_", validate=True)
        except ValueError:
            raise ValueError("not a token's text, or only a part of one") from None
        return cls(data)

    def to_text(self) -> str:
        """The bytes in URL-safe base 64."""
        return base64.urlsafe_b64encode(self._data).decode()

    @property
    def id(self) -> str:
        """The last link's id, which is no secret."""
        return self.links[-1].id

    @property
    def expires_at(self) -> datetime | None:
        return min((link.expires_at for link in self.links if link.expires_at), default=None)

    def attenuate(
        self,
        capabilities: Capabilities | None = None,
        expires_in: float | timedelta | None = None,
        *,
        rules: Iterable[Rule] = (),
    ) -> Token:
        """A token that allows only what this one, any `capabilities` and the `rules` all do."""
        return Token(
            _native.attenuate_token(self._data, _encode(capabilities, rules), _expiry(expires_in))
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Token) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Token(id={self.id!r}, links={len(self.links)}, expires_at={self.expires_at})"


def is_revoked(token: Token, ledger: Ledger) -> bool:
    """Whether the ledger holds a revocation of this token, or of one that it derives from."""
    ledger.begin()
    try:
        return any(ledger.get(f"revoked:{link.id}") for link in token.links)
    finally:
        ledger.end(False)


def revoke(token: Token | str, ledger: Ledger | None = None) -> None:
    """Deny all further calls under a token, or the link with this id, and all that derive from it.

    It holds for this process, and with a shared ledger for every sandbox that uses that ledger.
    """
    id = token.id if isinstance(token, Token) else token
    # What was given is not shown, as it may be a token's secret text.
    if not isinstance(id, str) or not re.fullmatch("[0-9a-f]{32}", id := id.lower()):
        raise ValueError("revoke takes a Token, or a link's id of 32 hexadecimal digits")
    _native.set_count(f"revoked:{id}", 1)
    if ledger is not None:
        ledger.begin()
        try:
            ledger.set(f"revoked:{id}", 1)
        finally:
            ledger.end(True)


class Authority:
    """An Ed25519 key that issues tokens. Sandboxes trust it by its `public_key`."""

    def __init__(self, seed: bytes) -> None:
        self._seed = as_bytes(seed, "a seed")
        self.public_key = _native.public_key(self._seed)

    @classmethod
    def generate(cls) -> Authority:
        return cls(os.urandom(_KEY_SIZE))

    @classmethod
    def from_bytes(cls, data: bytes) -> Authority:
        seed = data[len(_KEY_HEADER) :][:_KEY_SIZE]
        if len(seed) != _KEY_SIZE or (authority := cls(seed)).to_bytes() != data:
            raise ValueError("not an authority's private key, or damaged, or from a newer release")
        return authority

    def to_bytes(self) -> bytes:
        """The private key. Keep it secret."""
        return _KEY_HEADER + self._seed + self.public_key

    def issue(
        self,
        capabilities: Capabilities,
        expires_in: float | timedelta | None = 3600,
        *,
        rules: Iterable[Rule] = (),
    ) -> Token:
        """`expires_in` is in seconds. With None it never expires."""
        return Token(
            _native.issue_token(self._seed, _encode(capabilities, rules), _expiry(expires_in))
        )

    revoke = staticmethod(revoke)

    def __repr__(self) -> str:
        return f"Authority(public_key={self.public_key.hex()})"


def read_public_key(key: bytes | str) -> bytes:
    """From its bytes, or their hexadecimal digits."""
    if isinstance(key, str) and re.fullmatch(r"\s*[0-9a-fA-F]{64}\s*", key):
        return bytes.fromhex(key)
    if not isinstance(key, bytes) or len(key) != _KEY_SIZE:
        raise ValueError("a trusted authority is a public key: 32 bytes, or 64 hexadecimal digits")
    return key


def verify(token: Token | bytes | str, trusted_authorities: Iterable[bytes | str]) -> _native.Grant:
    if isinstance(trusted_authorities, bytes | str):
        raise TypeError("trusted_authorities is a list of public keys")
    keys = [read_public_key(key) for key in trusted_authorities]
    if not keys:
        raise ValueError(
            "a token needs trusted_authorities, the public keys that may have issued it"
        )
    token = Token.from_text(token) if isinstance(token, str) else token
    data = token.to_bytes() if isinstance(token, Token) else as_bytes(token, "a token")
    return _native.verify_token(data, b"".join(keys))
