"""The names of `ssl`, so that what imports it still loads. There is no network to use them on."""

import enum
from typing import NoReturn

from _amla.network import refuse

# urllib3 warns unless the text starts this way, and refuses an old version.
OPENSSL_VERSION = "OpenSSL is absent: the host makes the connections"
OPENSSL_VERSION_INFO, OPENSSL_VERSION_NUMBER = (3, 0, 0, 0, 0), 0x30000000
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = 0, 1, 2
PROTOCOL_TLS, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 2, 5, 16, 17
HAS_SNI = False

Purpose = enum.Enum("Purpose", "SERVER_AUTH CLIENT_AUTH")
TLSVersion = enum.IntEnum("TLSVersion", {"TLSv1_2": 771, "TLSv1_3": 772})


class SSLError(OSError): ...


class SSLCertVerificationError(SSLError, ValueError): ...


class SSLEOFError(SSLError): ...


class SSLSyscallError(SSLError): ...


class SSLWantReadError(SSLError): ...


class SSLWantWriteError(SSLError): ...


class SSLZeroReturnError(SSLError): ...


CertificateError = SSLCertVerificationError


class SSLSocket:
    def __init__(self, *arguments: object, **options: object) -> None:
        refuse()


SSLObject = MemoryBIO = SSLSocket


class SSLContext:
    """It takes settings, so that the failure comes where the connection would be made."""

    check_hostname = post_handshake_auth = True
    verify_mode = CERT_REQUIRED

    def __init__(self, *arguments: object, **options: object) -> None: ...

    def set_alpn_protocols(self, *arguments: object, **options: object) -> None: ...

    load_cert_chain = load_default_certs = load_verify_locations = set_alpn_protocols
    set_ciphers = set_alpn_protocols

    def wrap_socket(self, *arguments: object, **options: object) -> NoReturn:
        refuse()

    wrap_bio = wrap_socket


create_default_context = _create_default_https_context = SSLContext
_create_stdlib_context = _create_unverified_context = SSLContext
get_server_certificate = SSLSocket
