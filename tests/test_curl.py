"""curl and wget, against the real ones. $U and $V are two servers."""
# ruff: noqa: E501

import os
import shutil
import subprocess

import pytest
from web_server import ALL_METHODS

from amla_sandbox import PAUSE, Budget, Sandbox
from amla_sandbox.tools import http_tool

FILES = r"printf 'one\r\ntwo & 3\n' > a.txt; printf '\0\377\1' > b.bin; "

CURL = r"""
curl -s $U/echo $U/text.txt
curl -s $U/binary.bin | cksum
curl -s ${U#http://}/a/../b/./c?d=e#f
curl -si "$U/text.txt?header=X-A:1&header=x-a:2"
curl -sI $U/binary.bin
curl -s -X OPTIONS -H 'X-A: 1' -H 'X-A: 2' -H 'Accept:' -H 'X-Empty;' -e here $U
printf 'X-A: 1\r\nX-B: 2\n' > h; curl -sH @h $U
curl -s -d a=1 -d @a.txt --data-raw @a.txt $U
curl -s -d '' $U
curl -s --data-binary @a.txt --data-binary @b.bin -H 'content-type: a/b' $U
echo '{"é": 1}' | curl -s --json @- $U
curl -s --data-urlencode 'q=a b&é~*' --data-urlencode f@a.txt --data-urlencode =x/y --data-urlencode z $U
curl -sG -d a=1 --data-urlencode 'q=a b' "$U/?x=1"
curl -s --url-query 'q=a b' --url-query +r=%20 -d a $U
curl -s -F a=1 -F f=@a.txt -F 'g=@b.bin;type=x/y;filename=c d.png' -F 't=<a.txt' -F h=@b.bin $U
curl -s --form-string 'a=@b;c' -F 'j={"a": 1};type=application/json' -F 'q="a;b"' $U
curl -s -F a=1 -H 'Content-Type: multipart/form-data' $U
curl -s -T b.bin $U/up/; curl -s -T a.txt -X POST $U/named
curl -s -u me:pw $U; curl -s --oauth2-bearer t $U; curl -s http://a%40:b@${U#http://}
curl -s "$U/redirect?to=/echo"; curl -sL "$U/a/b/redirect?to=../c%3Fd"
curl -siL "$U/redirect?to=text.txt"
for s in 301 302 303 307 308; do curl -sL -d a "$U/redirect?to=/e&status=$s"; done
curl -sL -X OPTIONS -d a "$U/redirect?to=/e"; curl -sL --post302 -d a "$U/redirect?to=/e"
for to in $U $V; do curl -sL -u a:b -H 'Cookie: c=d' -H 'X-A: 1' "$U/redirect?to=$to"; done
curl -s --location-trusted -u a:b "$U/redirect?to=$V"
curl -sSL --max-redirs 2 $U/loop 2>&1
curl -sL "$U/redirect?to=file:///dev/null"
curl -s $U/missing; echo $?; curl -fsS $U/missing 2>&1
curl -s --fail-with-body $U/missing
curl -fs -o out $U/missing; ls
curl -fs $U/missing $U/text.txt; echo $?; curl -fs --fail-early $U/missing $U/text.txt
curl -s -o x $U/text.txt -O "$U/data.json?a=b" $U/echo; cat x data.json
curl -s --create-dirs --output-dir d/e -O $U/text.txt; cat d/e/text.txt
curl -s -o no/such $U/text.txt
curl -sO $U/
curl -sOJ "$U/text.txt?header=Content-Disposition:attachment;filename=../n.txt"; cat n.txt
curl -s -D h -o /dev/null $U/data.json; cat h; curl -s -D - $U/text.txt
curl -so /dev/null -w '%{http_code} %{size_download} %{content_type} %% %header{x-a}\t\n' "$U/data.json?header=X-A:1"
curl -sL -w '%{url_effective} %{num_redirects} %{method} %{exitcode} %{size_upload}\n' "$U/redirect?to=text.txt"
curl -s -w '%{redirect_url}%{onerror}no' "$U/redirect?to=a"
curl -so /dev/null -w '%{json}' $U/missing | jq -c '[.http_code, .size_header, .errormsg]'
curl -so /dev/null -w '%{header_json}' "$U/text.txt?header=X-A:1&header=X-A:2" | jq -cS .
curl -s -w '%{http_code} %{exitcode}\n' $U/hangup
curl -s -m 0.1 $U/slow
curl -s --max-filesize 100 $U/binary.bin
curl -sf --retry 2 --retry-delay 1 $U/flaky?$$
curl -s --compressed $U/zipped; curl -s $U/zipped | gunzip
curl -s -b 'a=1; b=2' -r 0-9 $U
curl -sL -c jar "$U/redirect?to=/e&header=Set-Cookie:a=1%3BHttpOnly"; curl -sb jar $U; grep -a 127 jar
curl -sL -b none "$U/d/redirect?to=/e&header=Set-Cookie:a=1&header=Set-Cookie:b=2%3BPath=/&header=Set-Cookie:c=3%3BPath=/%3BExpires=Wed,%2001%20Jan%202020%2000:00:00%20GMT"
curl -s -C - -o a.txt "$U/text.txt?status=206&header=Content-Range:bytes%2013-19/20"; cat a.txt; curl -s -C - -o b.bin $U/echo
curl -s "$U/{a,b}/[08-12:2]" | jq -r .path; curl -s "$U/[a-b]" -o 'f#1'; ls
curl -s "$U/?a[b]=1"; echo $?; curl -sg "$U/?a[b]=1"; curl -s "$U/?a[]=1"
curl -s "$U/a b"
curl -sv $U/text.txt 2>&1 | grep -a '^<\|^> GET'
curl -s --nonsense $U; echo $?; curl -s; echo $?; curl -s $U -o; echo $?; curl -s -m x $U
curl -s -F a=@none $U
curl -s file://$PWD/a.txt; curl -s -r 1-2 file://$PWD/a.txt; curl -s file:///no/such
curl -s nonsense://a
"""

WGET = r"""
wget -qO- $U/echo $U/text.txt
wget -q $U/text.txt $U/text.txt "$U/a%20b?c=d/e" $U/; ls; cat text.txt.1
wget -q -P d/e $U/binary.bin; cksum d/e/*
wget -q -O out $U/text.txt $U/data.json; cat out
wget -q "$U/redirect?to=text.txt"; ls
wget -q $U/missing $U/text.txt; echo $?; ls
wget -q -O out $U/missing; echo $?; wc -c out
wget -qO- --content-on-error $U/missing
wget -q "$U/?status=401"
wget -q -t 1 $U/hangup
wget -q -t 1 -T 0.1 $U/slow
wget -q --spider $U/text.txt; echo $?; ls; wget -q --spider $U/missing
wget -qS -O /dev/null $U/text.txt 2>&1
wget -nv $U/text.txt 2>&1 | cut -d' ' -f3-
wget -qO- --header='X-A: 1' --header 'Accept: a/b' --referer=here $U
wget -qO- --post-data='a=1&b' $U; wget -qO- --post-file b.bin --header 'Content-Type: a/b' $U
wget -qO- --method=put --body-data=a $U
for s in 302 307; do wget -qO- --post-data=a "$U/redirect?to=/e&status=$s"; done
wget -qO- --auth-no-challenge --user me --password pw $U
wget -q --max-redirect=2 $U/loop
echo old > text.txt; wget -q -nc $U/text.txt; cat text.txt
printf hé > text.txt; wget -qc $U/text.txt; cat text.txt
printf '%s\n\n%s\r\n' $U/text.txt $U/data.json | wget -qi -; ls
wget -q --content-disposition "$U/text.txt?header=Content-Disposition:attachment;filename=n.txt"; ls
wget -qO- --save-cookies j --keep-session-cookies "$U/redirect?to=/e&header=Set-Cookie:a=1"; wget -qO- --load-cookies j $U
wget -qO- -t 2 --waitretry 0 --retry-on-http-error=503 $U/flaky?$$
wget -q --nonsense $U; echo $?; wget -q; echo $?; wget -q file:///dev/null
"""


@pytest.mark.parametrize("script", [*CURL.strip().splitlines(), *WGET.strip().splitlines()])
def test_as_the_real_one(script, server, other_server, tmp_path):
    if not all(map(shutil.which, ("bash", "jq", "wget" if "wget" in script else "curl"))):
        pytest.skip("needs the real one")
    env = {"U": server.url, "V": other_server.url}
    real = subprocess.run(
        ["bash", "-c", FILES + script],
        cwd=tmp_path,
        env=env | {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"},
        capture_output=True,
    )
    with Sandbox(tools=[http_tool(env.values(), ALL_METHODS)], env=env) as sandbox:
        result = sandbox.run(FILES + script, language="shell")
    assert (result.stdout, result.exit_code) == (real.stdout.decode(), real.returncode), (
        result.stderr
    )


@pytest.mark.parametrize(
    "script",
    [
        "curl -s $U/together & curl -s $U/together & wget -qO- $U/together; wait",
        "curl -sZ $U/together?[1-3]",
        "seq 3 | xargs -P3 -I{} curl -s $U/together",
    ],
)
@pytest.mark.parametrize("pauses", [{}, {"AMLA_FORCE_PAUSES": "3"}])
def test_requests_overlap(script, pauses, server):
    with Sandbox(tools=[http_tool(server.url)], env={"U": server.url, **pauses}) as sandbox:
        assert sandbox.shell(script) == "met\n" * 3


@pytest.mark.parametrize(("command", "status"), [("curl -sL", 7), ("wget -qO-", 4)])
def test_each_redirect_passes_the_gate(command, status, server, other_server):
    rules = [Budget("http", calls=4)]
    with Sandbox(tools=[http_tool(server.url)], rules=rules) as sandbox:
        elsewhere = sandbox.run(f"{command} {server.url}/redirect?to={other_server.url}")
        endless = sandbox.run(f"{command} {server.url}/loop")
    assert (elsewhere.exit_code, other_server.seen) == (status, [])
    assert "--allow-url" in elsewhere.stderr
    assert (endless.exit_code, len(server.seen)) == (status, 4)


def test_a_request_waits_for_approval_across_a_save(server):
    options = {"tools": [http_tool(server.url)], "approve": lambda request: PAUSE}
    with Sandbox(**options) as first:
        assert first.run(f"curl -sL {server.url}/redirect?to=text.txt").pending
        saved = first.save()
    with Sandbox.load(saved, **options) as second:
        (redirected,) = second.decide(second.pending[0], True).pending
        assert (redirected.params["url"], len(server.seen)) == (server.url + "/text.txt", 1)
        assert second.decide(redirected, True).stdout == "héllo\n"


def test_without_the_tool(sandbox):
    for command in ("curl -s", "wget -q"):
        result = sandbox.run(f"{command} https://example.test/")
        assert result.exit_code and "http_tool([URL]) or --allow-url" in result.stderr
    assert sandbox.shell("echo a > 'b c'; curl file:///workspace/b%20c") == "a\n"


def test_another_tool_of_that_name():
    with Sandbox(tools={"http": lambda **arguments: "page"}) as sandbox:
        assert "not the one that http_tool makes" in sandbox.run("curl example.test").stderr


def test_what_is_not_supported_says_so(sandbox):
    assert "the host makes the connection" in sandbox.run("curl -x proxy example.test").stderr
    assert "give them with -i" in sandbox.run("wget -r example.test").stderr
    assert "--data-urlencode" in sandbox.shell("curl --help")
