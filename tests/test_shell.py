"""What the shell does where bash gives no reference: state between runs, limits and messages."""

import re
import subprocess

import pytest
from runners import ROOT

from amla_sandbox import Limits, Sandbox


def run(script, **options):
    with Sandbox(**options) as sandbox:
        return sandbox.run(script, "shell")


def run_native(*arguments):
    command = [ROOT / "build/native/guest", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_variables_functions_and_the_folder_last():
    with Sandbox() as sandbox:
        first = "x=1; a=(p q); f() { echo f; }; mkdir d; cd d; umask 077; shopt -s nullglob; exit 3"
        assert sandbox.run(first, "shell").exit_code == 3
        result = sandbox.run("echo $? $x ${a[1]} $(f) $PWD $(umask) none*", "shell")
        assert result.stdout == "0 1 q f /workspace/d 0077\n"


def test_options_traps_arguments_and_descriptors_end_with_the_run():
    with Sandbox() as sandbox:
        sandbox.run("set -euf -- a; trap 'echo bye' EXIT; exec >f 3>g; sleep 9 &", "shell")
        result = sandbox.run(
            "false; echo $- $# $nothing; jobs; trap; echo 2>&- >&3; cat f", "shell"
        )
        assert result.stdout == "hB 0\nbye\n"


def test_a_stopped_run_leaves_no_locals_behind():
    with Sandbox(limits=Limits(timeout=0.1)) as sandbox:
        stopped = sandbox.run("x=1; f() { local x=2; y=3; while :; do :; done; }; z=4 f", "shell")
        assert stopped.exit_code != 0
        assert sandbox.run("echo $x $y ${z-none}; local w", "shell").stdout == "1 3 none\n"


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("\n\nfoo", 127, "bash: line 3: foo: command not found\n"),
        ("ssh example.com", 127, "tool --list"),
        ("svn status", 127, "git"),
        ("apt-get install x", 127, "packages cannot be installed"),
        ("true\r\n", 127, "CRLF"),
        ("if true; then\r\n:\r\nfi\r\n", 2, "CRLF"),
        (":\nif then", 2, "line 2: syntax error near unexpected token `then'\n"),
        (":\necho 'a\nb", 2, "line 2: unexpected EOF while looking for matching `''"),
        ("set -k", 2, "keyword: not supported"),
        ("shopt -s compat31", 1, "cannot be changed"),
        ("bash -i", 2, "-i: not supported"),
        ("kill -STOP $$", 1, "cannot be suspended"),
        ("ulimit -t 1", 1, "limits are set by the host"),
        ("x='a[$(sleep 0.01)]'; echo $((x))", 1, "cannot wait for a tool or a timer"),
        ("x=x; echo $((x))", 1, "expression recursion level exceeded"),
        ("declare -n r='a[$r]'; echo $r", 1, "expression recursion level exceeded"),
        ("p='${p@P}'; echo ${p@P}", 1, "expression recursion level exceeded"),
        ("echo {1..9999}{1..9999}{1..9999}", 1, "limit of 10,000,000 words"),
        ("{ " * 300 + ":" + "; }" * 300, 2, "nested deeper than the limit of 256"),
        ("echo " + "${a:-" * 300 + "}" * 300, 2, "nested deeper than the limit of 256"),
        ("echo $((" + "-(" * 600 + "1" + ")" * 600 + "))", 1, "recursion level exceeded"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_say_what_is_wrong(script, status, message):
    result = run(script)
    assert message in result.stderr
    assert result.exit_code == status


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("f() { f; }; f", "recursion limit of 10000"),
        ('x=\'eval "$x"\'; eval "$x"', "recursion limit of 10000"),
        ("echo '. ./s' > s; . ./s", "recursion limit of 10000"),
        ("f() { echo $(f); }; f", "tasks limit of 4096"),
        ("echo 'bash s' > s; bash s", "tasks limit of 4096"),
    ],
)
def test_endless_recursion_ends_the_run_and_cannot_be_trapped(script, message):
    result = run(f"trap 'echo caught' EXIT ERR; {script}; echo after")
    assert message in result.stderr
    assert result.stdout == ""


def test_long_chains_are_not_nesting():
    count = 20_000
    script = f"{'true && ' * count}echo $(({'1+' * count}1))\n"
    script += f"if false; then :; {'elif false; then :; ' * count}else echo end; fi"
    assert run(script).stdout == f"{count + 1}\nend\n"


def test_killing_a_job_ends_its_command():
    script = "sleep 9 & kill $!; sleep 9 & kill -9 $!; true | sleep 9 & kill $!; wait; sleep 0.01"
    assert run(script).stderr == ""


BUSY = """
f() { local -A m=([k]=$1); t=1 g "${m[@]}" {1..3} < <(echo a); }
g() { for w; do case $w in *) eval 'x=$(echo $w | cat)$((w + 1))' 2>&1;; esac; done; }
trap 'echo bye' EXIT; true & alias a=b; [[ ab =~ (a)b ]]
"""


@pytest.mark.parametrize(
    "ending", ["f 1", "f 1; echo ${u?}", "f 1; if", "f 1; while :; do f 1 | f 1; f 1; done"]
)
def test_runs_leak_nothing_however_they_end(ending):
    runs = ["-c", BUSY + ending + "\n"] * 10 + ["-c", "x= w=; (:)", "-m"]
    report = run_native("-t", "0.02", *runs * 3).stderr
    _, second, third = re.findall(r"allocated: (\d+)", report)
    assert second == third


def test_many_runs_fit_in_the_smallest_memory():
    with Sandbox(limits=Limits(memory=16 << 20)) as sandbox:
        for i in range(100_000):
            script = f"f() {{ local v{i}=$(echo {i:0200}); n=$((n + 1)); }}; f; echo $n"
            assert sandbox.run(script, "shell").stdout == f"{i + 1}\n"


STATE = r"""
declare -A m=([a]=1 ['b ]']=$'x\n' [zz]=3) none; a=([3]="it's" [9]=)
declare -i n=2; declare -n r=a; IFS=,; export -n PATH
declare -rx k='$v'; v=lower; declare -u v; declare unset_one; unset HOME RANDOM
shopt -s extglob expand_aliases; alias ll='ls -l' shopt=false; umask 027
mkdir -p d/e; pushd d; cd e
f() { case $1 in @(a|b)) cat <<E
$1
E
esac; }; export -f f; declare() { builtin declare "$@"; }; readonly -f declare; enable -n hash
"""
SHOW = r"""
declare -p m none a n r k v unset_one HOME IFS PATH PWD OLDPWD 2>/dev/null
echo "[$RANDOM]"; declare -f
f a; alias; \shopt -s; umask; dirs; pwd; enable -n
"""


def test_exported_state_makes_the_same_shell():
    exported = run_native("-c", f"exec >/dev/null{STATE}", "-e").stdout
    original = run_native("-c", f"exec >/dev/null{STATE}", "-c", SHOW)
    restored = run_native("-c", "mkdir -p d/e", "-c", exported, "-c", SHOW)
    assert "/workspace/d/e" in original.stdout
    assert restored.stdout == original.stdout
    assert restored.stderr == ""
