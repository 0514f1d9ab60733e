"""Fails each allocation of the guest in turn: failing_host.py STEP

Tries the first and every STEP-th after it, and prints how many failed in each scenario.
native/failing_guest.c describes the countdown.
"""

import errno
import itertools
import sys

from runners import ROOT

from amla_sandbox import Limits, MethodCapability, Sandbox, _runtime, replay

BEFORE = """state=old; list=(a b); f() { echo "f $1"; }; mkdir -p d/e; seq 30 > d/n; ln -s n d/l
echo '{"rows": [{"id": 1, "tag": "é"}, {"id": 2, "tag": "b"}]}' > rows.json
tool note --text before > noted; echo $RANDOM > random"""
LOOK = """echo $state ${list[@]} $PWD; f 1; cat /workspace/{d/l,rows.json,noted,random}
find /workspace /tmp -printf '%p %s %m %T@\\n'"""
LOOK_JS = "console.log(kept, add(1), typeof fresh)"

# Each script first changes all that a roll-back must restore.
CHANGE = "state=new; list+=(c); f() { :; }; echo new >> noted; rm -r d/e; chmod 600 random; "
CHANGE_JS = "kept.set('k', 2); var fresh = 1; fs.appendFileSync('noted', 'new'); "
SHELL = {
    "shell": """declare -A m; for k in {a..e}; do m[$k]=${k^^}$((2 ** 9)); done
        trap 'echo end' EXIT
        g() { local x=$(echo "$@"); [[ $x =~ (b+) ]] && echo ${BASH_REMATCH[1]} ${x//a/é}; }
        g abb d/*
        while read -r a b; do printf '%q %5s\\n' "$a" $b; done <<< "${m[c]} x"
        cd d; eval 'cat <(pwd)'""",
    "pipelines": """seq 3000 | sort -r | uniq | cut -c1-2 | tr 1 x | tee copy | tail -n 2 &
        wait; yes | head -n 3 | xargs -n 1 echo | paste -s; timeout 9 wc copy""",
    "patterns": r"""grep -E '^(1|2)5$' d/n; grep -oP '(?<=2)\d' d/n; rg -n 29 d
        sed -Ei 'H; $!d; x; s/([0-9])\n/\1,/g' d/n; cat d/n""",
    "jq": """jq -c '.rows | map(.tag |= gsub("b"; "c")) | group_by(.id)
        | .[][] | tojson' rows.json""",
    "awk": """awk '{ sum[$1 % 3] += $1; print > "out" }
        END { for (k in sum) print k, sum[k] | "sort" }' d/n""",
    "files": """cp -r d c; mv c/n c/m; seq 2 31 > n; diff -u d/n n | patch d/n
        du -s c; ls c; rm -r c
        TZ=Europe/Oslo date -d '2020-05-01 +1 week'; echo 'scale=20; sqrt(2)' | bc""",
    "archives": """tar czf a.tgz d; tar xzf a.tgz -C /tmp; zip -qr a.zip d
        unzip -p a.zip d/n | sha256sum; md5sum d/n | base64""",
    "tools": """tool note --text a | jq .text; tool note --text b > b & tool note --text c > c; wait
        cat b c; tool secret || tool --list; cat /tools/*.ts | wc -l""",
    "node": """node -e 'console.log(fs.readFileSync(0, "utf8").split("\\n").length)' < d/n""",
    # The kernel's side of programs. test_runaway.py runs their own memories out.
    "programs": """sqlite3 db 'create table t(a)' '.import d/n t' 'select sum(a) from t'
        yq -P rows.json; xz < d/n | unxz | zstd | unzstd | sponge s; xmllint - <<< '<a/>'
        curl -s file://$PWD/s; git init -q r; cp s r; git -C r add s; git -C r status -s""",
}
PYTHON = """import asyncio, json, mmap, os, subprocess
open("noted", "a").write("new"); os.rmdir("d/e"); os.chmod("random", 0o600)
print(json.load(open("rows.json")), await asyncio.gather(note(text="a"), note(text="b")))
print(subprocess.check_output("seq 3 | tac", shell=True), sorted(os.listdir("d")))
with open("d/n", "r+b") as file, mmap.mmap(file.fileno(), 0) as view: view[:1] = b"1"
"""
JAVASCRIPT = {
    "javascript": """class A { #n = 2n ** 70n; get n() { return this.#n } }
        try { console.log(new A().n, 'ab'.repeat(999).replace(/(a)b/g, '$1').length) } catch {}
        const rows = Array.from({ length: 600 }, (_, id) => ({ id, text: `${id}`, f: () => id }))
        console.log(JSON.stringify(rows.toSorted((a, b) => b.id - a.id)).length, new Set(rows).size)
        console.log(structuredClone(JSON.parse(fs.readFileSync('rows.json'))))""",
    "library": """const zlib = require('zlib'), text: string = new URL('b', 'file:///a').href
        console.log(String(zlib.gunzipSync(zlib.gzipSync(text))), (1234.5).toLocaleString('de'))
        console.log(require('crypto').createHash('sha1').update(text).digest('hex'))""",
    "promises": """const all = await Promise.allSettled(['a', 'b'].map(text => note({ text })))
        console.log(all, (await shell('tool note --text c | jq .text')).stdout)""",
}


class Subject:
    """A sandbox with a past, and the calls that its tool has had."""

    def __init__(self, with_base=False, **options):
        self.calls = []
        self.sandbox = Sandbox(
            tools={"note": self.note, "secret": lambda: self.calls.append("secret")},
            capabilities=[MethodCapability("note")],
            **options,
        )
        self.sandbox.shell(BEFORE)
        if with_base:
            # An input that the journal has no room for.
            self.sandbox.run("true", stdin=bytes(self.sandbox.limits.recording))
        self.sandbox.execute("const kept = new Map([['k', Math.random()]]), add = n => n + 1")
        self.before = self.look()
        self.calls.clear()

    def note(self, text: str):
        self.calls.append(text)
        return {"text": text}

    def look(self):
        return self.sandbox.shell(LOOK) + self.sandbox.execute(LOOK_JS)

    def count_down(self, count):
        """Returns what was left of the countdown before."""
        return int.from_bytes(self.sandbox.fs.read(f"countdown:{count}"), "little")


# A scenario fails the allocation with that number and checks what follows. It returns False if
# there were not that many.


def run_script(script, language, **options):
    sample = Subject(**options)
    right = sample.sandbox.run(script, language)
    assert right.success, right.stderr

    def scenario(number):
        subject = Subject(**options)
        with subject.sandbox as sandbox:
            subject.count_down(number)
            result = sandbox.run(script, language)
            if subject.count_down(0) and result == right:
                return False
            assert (result.limit, result.rolled_back) == ("memory", True), result
            assert result.exit_code == 137 and "memory limit" in result.stderr, result
            assert right.stdout.startswith(result.stdout), result
            assert subject.look() == subject.before
            assert subject.calls == sample.calls[: len(subject.calls)]
            assert result.stderr.count("\n  note ") == len(subject.calls), result
            subject.calls.clear()
            assert (sandbox.run(script, language), subject.calls) == (right, sample.calls)
            if options.get("record"):
                replayed = replay(sandbox.recording())
                assert result in replayed and replayed[-1] == right
        return True

    return scenario


def write_file(number):
    subject, path = Subject(), "d/e/new/folders/file"
    with subject.sandbox as sandbox:
        subject.count_down(number)
        try:
            sandbox.fs.write(path, "x" * 100_000)
        except OSError as error:
            assert error.errno == errno.ENOMEM, error
        else:
            assert subject.count_down(0)
            return False
        subject.count_down(0)
        assert (subject.look(), subject.calls) == (subject.before, [])
        sandbox.fs.write(path, "again")
        assert sandbox.shell(f"cat {path}") == "again"
    return True


def save(number):
    subject = Subject()
    with subject.sandbox as sandbox:
        subject.count_down(number)
        try:
            saved = sandbox.save()
        except ValueError as error:
            assert "memory limit" in str(error), error
        else:
            # JavaScript's variables are then left to the memory image.
            if b"reading them failed" not in saved:
                return False
            subject.sandbox = Sandbox.load(saved)
        subject.count_down(0)
        assert (subject.look(), subject.calls) == (subject.before, [])
        subject.sandbox = Sandbox.load(subject.sandbox.save())
        assert subject.look() == subject.before
    return True


def load(number):
    with Sandbox() as sandbox:
        sandbox.shell(f"touch countdown:{number}; state=old; f() {{ echo $1; }}; seq 9 > n")
        sandbox.execute("const kept = new Map([['k', [1n, /a/, new Date(0)]]])")
        saved = sandbox.save()
    try:
        loaded = Sandbox.load(saved)
    except (ValueError, RuntimeError) as error:
        assert "memory limit" in str(error) or "do not fit" in str(error), error
        return True
    assert loaded.fs.read("countdown:0") != bytes(4)
    assert loaded.shell("f $state") + loaded.execute("return kept.size") == "old\n1\n"
    return False


def scenarios():
    for name, script in SHELL.items():
        yield name, run_script(CHANGE + script, "shell")
    for name, script in JAVASCRIPT.items():
        yield name, run_script(CHANGE_JS + script, "javascript")
    yield "python", run_script(PYTHON, "python")
    calling = CHANGE + SHELL["tools"]
    yield "recorded", run_script(calling, "shell", record=True)
    yield "base", run_script(calling, "shell", with_base=True, limits=Limits(recording=50_000))
    yield from {"write": write_file, "save": save, "load": load}.items()


def main():
    _runtime.MODULE_PATH = str(ROOT / "build/wasm/failing_guest.wasm")
    step = int(sys.argv[1])
    for name, scenario in scenarios():
        numbers = itertools.count(1, step)
        print(name, len(list(itertools.takewhile(scenario, numbers))), flush=True)


if __name__ == "__main__":
    main()
