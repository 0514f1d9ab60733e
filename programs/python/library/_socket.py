"""What `socket` is built on. Addresses can be converted, but there is no network."""

import os
import sys
from typing import NoReturn

from _amla.network import refuse

error = OSError
timeout = TimeoutError
has_ipv6 = True

AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6 = 0, 1, 2, 10
SOCK_STREAM, SOCK_DGRAM, SOCK_RAW = 1, 2, 3
IPPROTO_IP, IPPROTO_ICMP, IPPROTO_TCP, IPPROTO_UDP, IPPROTO_IPV6 = 0, 1, 6, 17, 41
SOL_SOCKET, SO_REUSEADDR, SO_ERROR, SO_BROADCAST, SO_KEEPALIVE = 1, 2, 4, 6, 9
SOL_TCP, TCP_NODELAY, SOMAXCONN = 6, 1, 4096
SHUT_RD, SHUT_WR, SHUT_RDWR = 0, 1, 2
AI_PASSIVE, AI_CANONNAME, AI_NUMERICHOST, AI_ADDRCONFIG = 1, 2, 4, 32
MSG_OOB, MSG_PEEK = 1, 2

_default_timeout: float | None = None


class gaierror(OSError):
    __module__ = "socket"


class herror(OSError):
    __module__ = "socket"


class socket:
    __slots__ = ()

    def __init__(self, *arguments: object, **options: object) -> None:
        refuse()

    # There are no instances, but mocks copy these names.
    _accept = bind = close = connect = connect_ex = detach = fileno = listen = shutdown = __init__
    getpeername = getsockname = getsockopt = gettimeout = setblocking = setsockopt = __init__
    recv = recv_into = recvfrom = recvfrom_into = send = sendall = sendto = settimeout = __init__


SocketType = socket


def getaddrinfo(*arguments: object, **options: object) -> NoReturn:
    refuse(gaierror)


gethostbyname = gethostbyname_ex = gethostbyaddr = getnameinfo = getaddrinfo
getservbyname = getservbyport = getprotobyname = getaddrinfo


def gethostname() -> str:
    return os.uname().nodename


def getdefaulttimeout() -> float | None:
    return _default_timeout


def setdefaulttimeout(seconds: float | None, /) -> None:
    global _default_timeout
    _default_timeout = None if seconds is None else float(seconds)


def htons(number: int, /) -> int:
    return int.from_bytes(number.to_bytes(2), sys.byteorder)


def htonl(number: int, /) -> int:
    return int.from_bytes(number.to_bytes(4), sys.byteorder)


ntohs, ntohl = htons, htonl


def inet_pton(family: int, text: str, /) -> bytes:
    from ipaddress import IPv4Address, IPv6Address

    try:
        if "%" in text:
            raise ValueError
        return (IPv6Address if family == AF_INET6 else IPv4Address)(text).packed
    except ValueError:
        raise OSError("illegal IP address string passed to inet_pton") from None


def inet_ntop(family: int, packed: bytes, /) -> str:
    from ipaddress import IPv4Address, IPv6Address

    if len(packed) != (16 if family == AF_INET6 else 4):
        raise ValueError("invalid length of packed IP address string")
    return str((IPv6Address if family == AF_INET6 else IPv4Address)(bytes(packed)))


def inet_aton(text: str, /) -> bytes:
    """As in C, a part may be octal or hexadecimal, and the last fills the bytes that are left."""
    try:
        parts = text.split(" ")[0].split(".")
        if len(parts) > 4 or not all(part.isascii() and part.isalnum() for part in parts):
            raise ValueError
        *first, last = (
            int(p, 16 if p[:2] in ("0x", "0X") else 8 if p[0] == "0" else 10) for p in parts
        )
        return bytes(first) + last.to_bytes(4 - len(first))
    except (ValueError, OverflowError):
        raise OSError("illegal IP address string passed to inet_aton") from None


def inet_ntoa(packed: bytes, /) -> str:
    if len(packed) != 4:
        raise OSError("packed IP wrong length")
    return ".".join(map(str, packed))


__all__ = [
    name for name in dir() if name[0] != "_" and name not in ("os", "sys", "NoReturn", "refuse")
]
