"""The two functions that hashlib otherwise gets from OpenSSL."""

import _amla_native

SCRYPT_MEMORY = 32 << 20


def pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None
) -> bytes:
    """PBKDF2 of RFC 8018, with HMAC."""
    import hashlib

    password, salt = bytes(memoryview(password)), bytes(memoryview(salt))
    empty = hashlib.new(hash_name)
    size = empty.digest_size if dklen is None else dklen
    if iterations < 1:
        raise ValueError("iteration value must be greater than 0.")
    if size < 1:
        raise ValueError("key length must be greater than 0.")
    if len(password) > empty.block_size:
        password = hashlib.new(hash_name, password).digest()
    password = password.ljust(empty.block_size, b"\0")
    inner = hashlib.new(hash_name, bytes(byte ^ 0x36 for byte in password))
    outer = hashlib.new(hash_name, bytes(byte ^ 0x5C for byte in password))
    key = bytearray()
    while len(key) < size:
        link, total = salt + (len(key) // empty.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            first, second = inner.copy(), outer.copy()
            first.update(link)
            second.update(first.digest())
            link = second.digest()
            total ^= int.from_bytes(link)
        key += total.to_bytes(empty.digest_size)
    return bytes(key[:size])


def scrypt(
    password: bytes, *, salt: bytes, n: int, r: int, p: int, maxmem: int = 0, dklen: int = 64
) -> bytes:
    """scrypt password-based key derivation function."""
    if n < 2 or n & (n - 1):
        raise ValueError("n must be a power of 2.")
    size = 128 * r
    if r < 1 or p < 1 or maxmem < 0 or size * (n + 2 + p) > (maxmem or SCRYPT_MEMORY):
        raise ValueError("Invalid parameter combination for n, r, p, maxmem.")
    pieces = pbkdf2_hmac("sha256", password, salt, 1, p * size)
    mixed = [_amla_native.scrypt_mix(pieces[at : at + size], n) for at in range(0, p * size, size)]
    return pbkdf2_hmac("sha256", password, b"".join(mixed), 1, dklen)
