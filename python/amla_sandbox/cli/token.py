"""amla token"""

import json
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from ..ledger import Ledger
from ..policy import Policy
from ..tokens import Authority, Token, is_revoked, revoke
from .credentials import open_ledger, read_authority, read_key, read_token
from .private import private
from .terminal import one_line
from .values import duration


def _create(path: str, secret: bytes) -> None:
    """Never over another file: that could be a key, or readable by others."""
    with open(path, "xb", opener=private) as file:
        file.write(secret)


def _emit(token: Token, path: str | None) -> None:
    if path is None:
        print(token.to_text())
    else:
        _create(path, f"{token.to_text()}\n".encode())


def _keygen(options: Namespace) -> None:
    authority = Authority.generate()
    _create(options.key, authority.to_bytes())
    print(authority.public_key.hex())


def _public(options: Namespace) -> None:
    print(read_authority(options.key).public_key.hex())


def _issue(options: Namespace) -> None:
    token = read_authority(options.key).issue(Policy.load(options.policy), options.expires_in)
    _emit(token, options.output)


def _attenuate(options: Namespace) -> None:
    token = read_token(options.token).attenuate(Policy.load(options.policy), options.expires_in)
    _emit(token, options.output)


def _expiry(when: datetime | None) -> str:
    if when is None:
        return "no expiry"
    return f"{'expired' if when <= datetime.now(UTC) else 'expires'} {when:%Y-%m-%d %H:%M:%SZ}"


def _rule(data: Mapping[str, Any]) -> str:
    for kind, word in (("all", " and "), ("any", " or ")):
        if kind in data:
            return f"({word.join(map(_rule, data[kind]))})"
    value = json.dumps(data["value"], ensure_ascii=False) if "value" in data else ""
    return f"{data['param']} {data['op']} {value}".rstrip()


def _restriction(data: Mapping[str, Any]) -> str:
    (kind, pattern), *fields = data.items()
    shown = (
        f"{name} {_rule(value) if name == 'unless' else json.dumps(value, ensure_ascii=False)}"
        for name, value in fields
    )
    return f"{kind} {pattern}  {', '.join(shown)}".rstrip()


def _show(options: Namespace) -> None:
    token = read_token(options.token)
    if options.json:
        links = [
            {
                "id": link.id,
                "expires_at": link.expires_at and link.expires_at.isoformat(),
                **{k: v for k, v in link.capabilities.to_data().items() if k != "version"},
            }
            for link in token.links
        ]
        print(json.dumps({"authority": token.authority.hex(), "links": links}))
        return
    print(f"authority {token.authority.hex()}, {_expiry(token.expires_at)}")
    for link in token.links:
        print(f"link {link.id}" + (f", {_expiry(link.expires_at)}" if link.expires_at else ""))
        for capability in link.capabilities.capabilities or ():
            rules = [_rule(constraint.data) for constraint in capability.constraints]
            if capability.max_calls is not None:
                rules.append(f"at most {capability.max_calls} calls")
            print(one_line(f"  {capability.method_pattern}  {', '.join(rules)}".rstrip()))
        for rule in link.rules:
            print(one_line(f"  {_restriction(rule.to_dict())}"))


def _existing_ledger(path: str | None) -> Ledger:
    if path is not None and "://" not in path:
        os.stat(path)  # A mistyped path would make a new ledger, which nobody else uses.
    return open_ledger(path)


def _verify(options: Namespace) -> int:
    keys = [read_key(key) for key in options.trust]
    token = read_token(options.token)
    if token.authority not in keys:
        print(f"not trusted: its authority is {token.authority.hex()}")
        return 1
    if is_revoked(token, _existing_ledger(options.ledger)):
        print("revoked")
        return 1
    print(f"signed by a trusted authority; {_expiry(token.expires_at)}")
    return int(token.expires_at is not None and token.expires_at <= datetime.now(UTC))


def _revoke(options: Namespace) -> None:
    is_id = re.fullmatch(r"[0-9a-f]{32}", options.token) and not os.path.exists(options.token)
    id = options.token if is_id else read_token(options.token).id
    revoke(id, _existing_ledger(options.ledger))
    print(f"revoked {id}")


def _lifetime(text: str) -> float | None:
    return None if text == "never" else duration(text)


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(function: Callable[[Namespace], int | None], summary: str) -> Callable[..., object]:
        name = function.__name__.removeprefix("_")
        inner = actions.add_parser(name, help=summary, description=summary)
        inner.set_defaults(action=function)
        return inner.add_argument

    def add_link_options(add: Callable[..., object], lifetime: str) -> None:
        add("-p", "--policy", required=True, metavar="FILE", help="what it allows")
        meaning = f"such as 10m, 2h, 7d or never ({lifetime})"
        add("--expires-in", type=_lifetime, default=lifetime, metavar="DURATION", help=meaning)
        add("-o", "--output", metavar="FILE", help="a new private file, in place of stdout")

    token = {"metavar": "TOKEN", "help": "a token's file, or - for stdin"}
    action(_keygen, "write a new private key, and print its public key")("key", metavar="FILE")
    action(_public, "print a private key's public key")("key", metavar="FILE")
    add = action(_issue, "sign a token")
    add("-k", "--key", required=True, metavar="FILE", help="the private key")
    add_link_options(add, "1h")
    add = action(_attenuate, "make a token that allows only what both it and a policy do")
    add("token", **token)
    add_link_options(add, "never")
    add = action(_show, "print what a token allows, and no secret")
    add("token", **token)
    add("--json", action="store_true")
    add = action(_verify, "check a token's signatures, authority, expiry and revocation")
    add("token", **token)
    add("--trust", action="append", required=True, metavar="KEY", help="a public key")
    add("--ledger", metavar="FILE")
    add = action(_revoke, "deny a token, and all that derive from it, wherever its ledger is used")
    add("token", metavar="TOKEN", help="a token's file, or a link's id")
    add("--ledger", metavar="FILE")


def main(options: Namespace) -> int:
    return options.action(options) or 0
