"""Random sessions that use a secret and keep no copy of it. Their saves must hold no piece of it."""

import re

from amla_sandbox import PAUSE, Sandbox

# Nothing else in a save has six of these in a row, in one, two or four bytes each.
LETTERS = "JKQWXZ"
PIECE = re.compile("|".join(f"(?:[{LETTERS}]{gap}){{6,}}" for gap in ("", "\0", "\0\0\0")).encode())

# In each script, N becomes a random number and @ a random digit.
FILTERS = """cat|sort|sort -k1.2 -u|uniq -c|rev|tac|tr a b|cut -c2-|head -c N|tail -c N|sed 's/J/&/g'
sed 'h;G'|awk '{ a[$1] = $0; print a[$1] }'|jq -R .|jq -R '{(.): [.]}'|grep -o '[J-Z]*'|grep -P .+
grep -f - /dev/null|rg .|fold -w N|fmt|nl|paste - -|column -t|xargs echo|od -c|xxd|base64|gzip
sha256sum|wc|tee /dev/null|iconv -t UTF-16|strings|expand|diff - /dev/null|file -|bc|tsort|envsubst
date -f -|bash|node|yq .|sqlite3|zstd|python3 -c 'print(input())'|while read -r x; do :; done"""
SHELL_USES = """env|export -p|set|printenv KEY|echo $KEY; :|printf '%Ns' "$KEY"; :|v=$KEY; unset v
v=$KEY$KEY; v=abc|v=abc; v+=$KEY; v=N|a=($KEY $KEY); a=(1)|declare -A m=([$KEY]=1); unset "m[$KEY]"; :
[[ $KEY =~ ^(.*)$ ]]; [[ a =~ a ]]|[[ a =~ $KEY ]]|[[ a == $KEY ]]|echo ${KEY//J/Q} ${KEY:@}; :
v=$(echo $KEY); v=|read -r v <<< $KEY; read -r v <<< a|eval "echo $KEY"; :|$KEY; :|cat $KEY; :
eval "h() { echo $KEY; }"; unset -f h|alias h=$KEY; unalias h|echo $KEY > k; cat k; rm k
echo $KEY > k; echo a > k|echo $KEY > k; truncate -s 0 k|touch $KEY; rm $KEY; :|ln -s $KEY l; rm l
(seq N; echo $KEY) > k; head -n -1 k > part@; cp part@ twin@; rm k|TZ=$KEY date|date -d $KEY; :
(echo $KEY; seq N) > k; tail -n +2 k > part@; ln -f part@ hard@; cat part@ > twin@; rm k
(seq N; echo $KEY) > k; cp k j; truncate -s 2 k j|echo $KEY > k; tar czf t k; tar xf t; rm k t
tool echo --text $KEY; :|tool secret > /dev/null|trap "echo $KEY" USR1; trap - USR1|sleep 9 $KEY & :
readonly KEY|f() { local x=$KEY; }; f|set -- $KEY|exec 3<<< $KEY|mapfile a <<< $KEY; unset a"""
SHELL_KEEPS = """s@=$(seq N)|s@+=x|list@=($(seq @))|declare -A map@=([a]=N)|f@() { echo N; }|alias a@=ls
seq N > f@|echo a >> f@|mkdir -p d@/N|ln -sf N l@|touch fN|mkfifo pN|cd /tmp|export E@=N"""
JAVASCRIPT_USES = """console.log(KEY)|console.log({ [KEY]: [KEY] })|await echo({ text: KEY }); 0
await secret(); 0|JSON.parse(JSON.stringify({ [KEY]: KEY.repeat(@) })); 0|(KEY + 'é€').repeat(@).length
[...KEY].map((c, i) => KEY.slice(i)).length|Buffer.from(KEY.repeat(@)).length|KEY.split('J').length
new RegExp(KEY).test('a'); 0|/(.+)/.exec(KEY); 0|KEY.replace(/J/g, 'Q').length|throw new Error(KEY)
new URL('https://a.test/?k=' + KEY).href.length|new Map([[KEY, KEY]]).size|eval(`'${KEY}'`).length
fs.writeFileSync('k', KEY); take('k').length|fs.writeFileSync('k', KEY.repeat(N)); take('k').length
require('child_process').execSync('env').length|new TextEncoder().encode(KEY).length
require('crypto').createHmac('sha256', KEY).update(KEY).digest().length|Promise.reject(KEY); 0
structuredClone({ a: KEY }); 0|KEY.localeCompare(KEY + 'a')|new Date(KEY); 0|btoa(KEY).length
throw KEY|console.log(process.env)|await new Promise((done) => setTimeout(done, 0, KEY)); 0
globalThis.cut@ = ('a'.repeat(N) + KEY).replace(KEY, ''); 0|globalThis.cut@ = [1, KEY]; cut@.pop(); 0
globalThis.cut@ = ('a'.repeat(N) + KEY).slice(0, -KEY.length); 0
globalThis.cut@ = (KEY + ',' + 'a'.repeat(N)).split(',')[1]; 0
globalThis.cut@ = JSON.parse(JSON.stringify([KEY, 'a'.repeat(N)]))[1]; 0
fs.writeFileSync('k', KEY + 'a'.repeat(N * 99)); globalThis.cut@ = take('k').slice(-N); 0
fs.writeFileSync('k', KEY + '€'.repeat(N * 9)); globalThis.cut@ = take('k').slice(-N); 0"""
JAVASCRIPT_KEEPS = """var o@ = { a: N }|var a@ = Array.from({ length: N }, () => ({}))|var s@ = 'q'.repeat(N)
var m@ = new Map([[1, 2]])|function f@() { return N }|class C@ { x = N }|var b@ = Buffer.alloc(N)
var t@ = []; for (let i = 0; i < N; i++) t@.push('x' + i)|var r@ = /aN/g|var e@ = new Error('N')
var u@ = ''; for (let i = 0; i < N; i++) u@ += 'é'|var p@ = new Promise(() => {})|var n@ = 7n ** Nn
var g@ = (function* () { yield N })(); g@.next()|require('path'), require('events'), 0
fs.writeFileSync('k', 'a'.repeat(N * 99)); globalThis.text@ = take('k'); 0"""
PYTHON_USES = """print(KEY)|print(KEY, file=sys.stderr)|echo(KEY); 0|secret(); 0|len((KEY + 'é€😀') * @)
json.loads(json.dumps({KEY: KEY * @})); 0|len([KEY[i:] for i in range(N)])|len(KEY.encode() * N)
re.match('(.+)', KEY); 0|len(f'{KEY:>N}')|subprocess.run('env'); 0|raise ValueError(KEY)|int(KEY)
len(list(csv.DictReader([KEY, KEY])))|csv.writer(sys.stdout).writerow([KEY]); 0|open(KEY)
Path('k').write_text(KEY); Path('k').read_text(); os.remove('k')|len(io.StringIO(KEY).read())
hashlib.sha256(KEY.encode()); 0|len(bytearray(KEY.encode()))|logging.error(KEY)|len({KEY: 1})
cut@ = ('a' * N + KEY).replace(KEY, '')|cut@ = [1, KEY]; del cut@[1]|cut@ = (KEY + ' a').split()[1]
cut@ = json.loads(json.dumps([KEY, 'a' * N]))[1]|datetime.datetime.fromisoformat(KEY)
urllib.parse.urlparse('https://a.test/?k=' + KEY); 0|os.system('echo ' + KEY)|sys.exit(KEY)"""
PYTHON_KEEPS = """d@ = {'a': N}|l@ = [[i] for i in range(N)]|s@ = 'q' * N|b@ = bytearray(N)|n@ = 7**N
def f@(): return N|class C@: x = N|g@ = (i for i in range(N))|w@ = open('w@', 'w'); w@.write('a')
t@ = tempfile.TemporaryFile(); t@.write(b'a' * N); t@.flush()|p@ = os.pipe(); os.write(p@[1], b'a')
u@ = io.StringIO('a' * N)|z@ = zlib.compressobj(1, 8, 9, 1)|q@ = collections.deque(range(N))"""
OPENINGS = {
    "shell": ":",
    "javascript": """const fs = require('fs');
const take = (name) => [fs.readFileSync(name, 'utf8'), fs.rmSync(name)][0]""",
    "python": """import collections, csv, datetime, hashlib, io, json, logging, os, re, subprocess
import sys, tempfile, urllib.parse, zlib; from pathlib import Path""",
}

# The latest result is saved, with its output. Either of these also calls for a memory image.
ENDINGS = [("function kept() {}", "javascript"), ("tool wait", "shell")]
# What shares its memory with what is zeroed.
VIEWS = [
    ("find /workspace /tmp -type f -exec cksum {} + -o -type l -printf '%l\\n'", "shell"),
    (
        "for (const n of '1234') console.log(globalThis['cut' + n], globalThis['text' + n])",
        "javascript",
    ),
]


def scripts(text):
    return re.split(r"[|\n]", text)


# For each language: how it names the secret, the scripts that use it, and those that keep others.
LANGUAGES = {
    "shell": (
        "KEY",
        scripts(SHELL_USES) + [f"echo $KEY | {command}" for command in scripts(FILTERS)],
        scripts(SHELL_KEEPS),
    ),
    "javascript": ("process.env.KEY", scripts(JAVASCRIPT_USES), scripts(JAVASCRIPT_KEEPS)),
    "python": ("os.environ['KEY']", scripts(PYTHON_USES), scripts(PYTHON_KEEPS)),
}


def fill(rng, script, name):
    script = script.replace("@", str(rng.randint(1, 4)))
    script = re.sub(r"N(?![A-Z])(?<!JSON)", str(int(2 ** rng.uniform(0, 12))), script)
    return re.sub(r"\bKEY\b", name, script)


def generate(rng):
    languages = rng.sample(sorted(LANGUAGES), rng.randint(1, 3))
    session = [(OPENINGS[language], language) for language in languages]
    for _ in range(rng.randint(2, 10)):
        language = rng.choice(languages)
        name, *kinds = LANGUAGES[language]
        session.append((fill(rng, rng.choice(rng.choice(kinds)), name), language))
    return [*session, rng.choice(ENDINGS)]


def contents(sandbox):
    return [sandbox.run(script, language).stdout for script, language in VIEWS]


def pieces_saved(session, key):
    tools = {"echo": lambda text: text, "secret": lambda: key, "wait": lambda: None}
    with Sandbox(
        env={"KEY": key}, tools=tools, approve=lambda request: request.method != "wait" or PAUSE
    ) as sandbox:
        for script, language in session:
            sandbox.run(script, language)
        saved = sandbox.save()
        if not sandbox.result.pending:
            with Sandbox.load(saved) as loaded:
                assert contents(loaded) == contents(sandbox), session
    assert b"IMAG" in saved
    return PIECE.findall(saved)


def check(rng):
    session, key = generate(rng), "".join(rng.choices(LETTERS, k=rng.randint(12, 200)))
    assert pieces_saved(session, key) == [], (session, key)
    return 1
