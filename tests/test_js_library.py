"""What the JavaScript library and `date` refuse, where the real tools would answer."""

import pytest

from amla_sandbox import Sandbox


@pytest.mark.parametrize(
    ("code", "culprit"),
    [
        ("(1).toLocaleString('pl-PL')", "pl-PL"),
        ("(1).toLocaleString('de-CH')", "de-CH"),
        ("'a'.localeCompare('b', 'tr')", "tr"),
        ("'I'.toLocaleLowerCase('tr')", "tr"),
        ("'東'.localeCompare('西', 'zh')", "Chinese characters"),
        ("new Date().toLocaleDateString('en-US-u-ca-hebrew')", "u-ca-hebrew"),
        ("new Date().toLocaleDateString('en', {era: 'long'})", "era"),
        ("new Date().toLocaleString('de', {timeZone: 'Asia/Tokyo', timeStyle: 'full'})", "de"),
        ("(1).toLocaleString('fr', {style: 'unit', unit: 'hour', unitDisplay: 'long'})", "fr"),
        ("new Intl.RelativeTimeFormat('de', {style: 'short'})", "short"),
        ("new Intl.Segmenter('en', {granularity: 'word'})", "word"),
        ("new Intl.DisplayNames('de', {type: 'region'})", "DisplayNames"),
        ("new TextDecoder('shift_jis')", "shift_jis"),
        ("require('crypto').createHash('sha3-256')", "sha3-256"),
        ("require('crypto').createCipheriv('aes-256-cbc')", "createCipheriv"),
        ("require('zlib').brotliCompressSync('a')", "brotliCompressSync"),
        ("require('zlib').deflateSync('a', {dictionary: Buffer.from('a')})", "dictionary"),
        ("require('path').win32.join('a')", "win32"),
    ],
)
def test_what_is_missing_is_named(code, culprit):
    result = Sandbox().run(code, "javascript")
    assert result.exit_code == 1
    assert "not supported" in result.stderr
    assert culprit in result.stderr


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ("TZ=Mars/Base date", "shell"),
        ("process.env.TZ = 'Mars/Base'; console.log(new Date().getHours())", "javascript"),
    ],
)
def test_an_unknown_zone_is_an_error(code, language):
    result = Sandbox().run(code, language)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Mars/Base" in result.stderr


def test_a_group_ends_with_its_run():
    sandbox = Sandbox()
    sandbox.run("console.group(); console.group()", "javascript")
    assert sandbox.run("console.group(); console.log('a')", "javascript").stdout == "  a\n"


def test_printing_a_large_array_does_not_list_its_indexes():
    result = Sandbox().run("console.log(new Uint8Array(60e6))", "javascript")
    assert "... 59999900 more items" in result.stdout
