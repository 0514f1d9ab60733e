"""The constraints on lists, addresses, URLs, paths and patterns."""

import ntpath
import posixpath
import random
import re
from decimal import Decimal
from email.utils import getaddresses
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

import pytest

from amla_sandbox import MethodCapability, Param, Policy, Sandbox, Tool

A, EACH = Param("a"), Param("a/*")


def judge(constraint):
    policy = Policy.from_toml(Policy([MethodCapability("f", constraint)]).to_toml())
    sandbox = Sandbox(tools=[Tool("f")], capabilities=policy)
    return lambda value, **others: sandbox.can_call("f", {"a": value, **others})


@pytest.mark.parametrize(
    ("constraint", "allowed", "denied"),
    [
        (A.between(0, Decimal("9.5")), [0, 9.5], [-1, 9.51, "5", True, None, [5]]),
        (A.max_length(2), ["", "😀😀", [1, 2]], ["abc", [1, 2, 3], {}, 1]),
        (A.matches(r"[a-z]+|\d"), ["ab", "1"], ["ab1", "1a", "ab\n", "", ["a"], 1]),
        (A.matches("(a|aa)*b|a*"), ["a" * 100_000], ["a" * 100_000 + "!"]),
        (EACH > 0, [[], [1, 2]], [[1, 0], [1, "2"], 1, {"*": 1}, None]),
        (Param("a/*/n/*") == 1, [[{"n": [1]}, {"n": []}]], [[{"n": [1]}, {}], [{"n": [1, 2]}]]),
        (Param("a/*/n").not_exists(), [[{}]], [[{}, {"n": 1}], {}]),
        ((EACH == 1) | (EACH == 2), [[1, 2, 1]], [[1, 2, 3], 1]),
        (A.not_exists() | (EACH == 1) | (EACH == 2), [None, [2, 1]], [[3], 1]),
        (((EACH == 1) & Param("b").exists()) | ((EACH == 2) & Param("c").exists()), [], [[], [1]]),
        (
            ((Param("a/*/to") == "me") & (Param("a/*/n") <= 9)) | (Param("a/*/n") <= 1),
            [[{"to": "me", "n": 9}, {"to": "you", "n": 1}]],
            [[{"to": "me", "n": 1}, {"to": "you", "n": 9}]],
        ),
        (
            A.email_at("example.com", "B.test"),
            ["a@example.com", "o'b.c+d@EXAMPLE.com", "a@b.test"],
            [
                *["x@other.test,a@example.com", "x@other.test@example.com", "a@example.com\n"],
                *["Ada <a@example.com>", '"x@y"@example.com', "x%y.test@example.com"],
                *["y.test!x@example.com", "a@sub.example.com", "a@example.com.", "@example.com"],
                *["a@example.com.other.test", "-oX@example.com", "é@example.com", "example.com"],
                ["a@example.com"],
            ],
        ),
        (
            A.url_under("https://a.test/v1", "http://[::1]:81", "s3://b/in/"),
            [
                *["https://a.test/v1", "HTTPS://A.test:443/v1/x?q=a b/../..#/.."],
                *["https://a.test/v1/x/../y", "https://a.test/v1/a%2Fb", "http://[::1]:81?x"],
                "s3://b/in/x",
            ],
            [
                *["https://a.test/v10", "https://a.test/v1/../x", "https://a.test//v1/x"],
                *["http://a.test/v1/", "https://a.test:444/v1/", "https://a.test.other.test/v1/"],
                *["https://a.test@other.test/v1/", "https://u@a.test/v1/", "https://a.test/V1"],
                *["https://other.test\\@a.test/v1/", "https://other.test#a.test/v1/", "/v1/x"],
                *["https://a.test/v1/%2e%2E/x", "https://a.test/v1/.\t./x", " https://a.test/v1"],
                *["https://a.test/v1/..;/x", "https://a.test/v1/%2e/../x", "s3://b/out/../in/x"],
                *["https://a.test/v1//../x", "https://a.test/v1/x%2f..%2f..%2fy", "http://[::1]"],
            ],
        ),
        (
            A.path_under(PurePosixPath("/data"), "reports/", "C:\\in", "../up", "//host/share"),
            [
                *["/data", "/data/a/../b", "/x/../data/a", "./reports//q", "reports\\q", "../up/a"],
                *["C:/in/a", "C:\\in\\a\\..\\b", "\\\\host\\share\\a", "/data/a..b"],
            ],
            [
                *["/database", "/data/../etc", "/data\\..\\etc", "data/a", "/reports/q", ""],
                *["reports/../../reports/q", "/data/a\\b/../../x", "/data/.. /x", "/data/a\0"],
                *["C:\\..\\reports", "~/../reports", "//data/a", "/../data", "../up/../../x"],
                *["//other/share/../../host/share", "D:\\in\\a", "/data/%2e%2e/x"],
            ],
        ),
        (A.path_under("."), ["a", "./a/..", "."], ["..", "a/../..", "/a", "\\a", "C:a", "~/a"]),
    ],
)
def test_constraints(constraint, allowed, denied):
    allows = judge(constraint)
    assert [value for value in allowed + denied if allows(value)] == allowed
    assert not Policy([MethodCapability("f", constraint & A.exists())]).can_call("f")


@pytest.mark.parametrize(
    ("constraint", "value", "said"),
    [
        (A.between(1, 5), 6, "a between 1 and 5, but a is 6"),
        (EACH.max_length(1), ["x"] * 99 + ["yz"], 'at most 1, but a/99 is "yz"'),
        (Param("a/*/n") < 2, [{"n": 1}, {}], "a/*/n < 2, but a/1/n is missing"),
        (EACH.email_at("x.test"), "a@x.test", 'at "x.test", but a is "a@x.test", not a list'),
        (A.path_under("/a", "/b"), "/c", 'a is a path under "/a" or "/b", but a is "/c"'),
    ],
)
def test_a_refusal_says_what_would_pass_and_what_did_not(constraint, value, said):
    assert judge(constraint)(value).reason.endswith(said)


@pytest.mark.parametrize(
    "constraint",
    [
        *[A.between(2, 1), A.between("a", "b"), A.max_length(-1), A.max_length(1.5)],
        *[A.email_at(), A.email_at("@x.test"), A.email_at("*.x.test"), A.email_at(["x.test"])],
        *[A.url_under("x.test"), A.url_under("https://*.x.test"), A.url_under("https://x.test?a")],
        *[A.url_under("https://u@x.test"), A.path_under(""), A.path_under("/a/*")],
        *[A.matches("("), A.matches(r"(a)\1"), A.matches("(a{999}){999}"), A.matches(1)],
    ],
)
def test_a_constraint_that_cannot_mean_what_was_written_raises(constraint):
    with pytest.raises(ValueError, match="'a'"):
        MethodCapability("f", constraint)


def test_the_defaults_of_each_item_are_checked():
    schema = {"properties": {"a": {"items": {"properties": {"n": {"default": 9}}}}}}
    limit = MethodCapability("f", Param("a/*/n").not_exists() | (Param("a/*/n") <= 5))
    sandbox = Sandbox(tools=[Tool("f", parameters=schema)], capabilities=[limit])
    assert "a/1/n is 9" in sandbox.can_call("f", {"a": [{"n": 1}, {}]}).reason


@pytest.mark.parametrize(
    ("first", "second", "is_legal"),
    [
        ([A.between(0, 50)], [A.between(0, 500)], True),
        ([A.between(0, 50)], [A <= 500], False),
        ([A.between(0, 50), Param("b") == 1], [A.between(51, 500)], True),
        ([A.between(0, 500)], [A.between(0, 50)], False),
        ([A.email_at("a.test"), Param("b") <= 1], [A.email_at("b.test")], True),
        ([A.path_under("/a")], [A.path_under("/a/b")], False),
        ([A.not_exists()], [EACH.email_at("a.test")], True),
    ],
)
def test_beside_a_second_capability_with_a_budget(first, second, is_legal):
    pair = MethodCapability("f", first), MethodCapability("f", second, max_calls=2)
    if is_legal:
        assert len(Policy(pair)) == 2
    else:
        with pytest.raises(ValueError, match="no effect"):
            Policy(pair)


def allowed_among(constraint, start, pieces):
    """Of many random strings. Enough must pass for the test to mean something."""
    rng, allows = random.Random(1), judge(constraint)
    texts = {
        rng.choice(start) + "".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(2**14)
    }
    allowed = list(filter(allows, texts))
    assert len(allowed) > 20
    return allowed


def test_an_allowed_path_lies_inside_on_every_system():
    pieces = ["/", "/", "\\", "..", "/..", ".", "in", "/in/", "x", "C:", " "]
    for path in allowed_among(A.path_under("/in/"), ["/in/", "/"], pieces):
        for normal in ntpath.normpath(path), posixpath.normpath(path):
            assert re.match(r"[/\\]+in([/\\]|$)", ntpath.normpath(re.sub(r"[/\\]+", "/", normal)))


def test_an_allowed_url_lies_under_its_prefix_however_it_is_decoded():
    pieces = ["/", "/", "/..", ".", "%2e", "%2f", "%252e", "\\", ";", "v1", "/v1/", *"@:?#x\t"]
    starts = ["https://a.test", "https://a.test/v1/"]
    for url in allowed_among(A.url_under("https://a.test/v1/"), starts, pieces):
        parts = urlsplit(url)
        assert (parts.scheme, parts.netloc) == ("https", "a.test")
        readings = [parts.path, parts.path.replace("%2e", "."), unquote(unquote(parts.path))]
        for path in readings + [re.sub(";[^/]*", "", path) for path in readings]:
            for resolved in posixpath.normpath(path), urlsplit(urljoin(starts[0], path)).path:
                assert f"{resolved}/".startswith("/v1/"), url


def test_an_allowed_address_is_one_address_to_a_mail_parser():
    pieces = ["@a.test", "@a.test", "x", "y", "@b.test", *",;<>()\" \n.+'"]
    for text in allowed_among(A.email_at("a.test"), ["", "x", "z"], pieces):
        assert getaddresses([text]) == [("", text)] and text.split("@")[1:] == ["a.test"]


def test_matches_agrees_with_fullmatch():
    rng = random.Random(1)
    atoms = ["a", "b", ".", "[ab]", "(a|bb)", "(a*b?)", "(?:a|)"]
    for _ in range(150):
        terms = (rng.choice(atoms) + rng.choice(["", "*", "+", "?", "{1,2}"]) for _ in range(4))
        pattern = rng.choice(["", "|", "(?!a)"]).join(terms)
        allows = judge(A.matches(pattern))
        for text in ("".join(rng.choices("abc", k=rng.randrange(6))) for _ in range(30)):
            assert bool(allows(text)) == bool(re.fullmatch(pattern, text)), (pattern, text)
