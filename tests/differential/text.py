"""The text filters, with random options on small, untidy inputs."""

import random
import re

from harness import main

# {a|b} is one of its alternatives, {a|} is optional, N is a small number and Z may also be zero.
# Groups nest, and ¦ is a pipe.
LIST = "{N|N,N|N-|-N|1-N,N|N-N|N,N-}"
COUNT = "{-n Z|-n -Z|-c Z|-c -Z|-n +Z|-c +Z|-n 1K|}"
INPUTS = "{a|a|a b|- b < a|< a|<(cat a)|a missing b}"
SET = (
    r"{a-c|abc|'\n'|' '|'[:lower:]'|'[:upper:]'|'[:space:]'|'[:punct:]x'|'\054\t'|a-zA-Z|é|'[=a=]'}"
)
TARGET = r"{x|A-Z|'[x*]y'|'[x*2]yz'|'[:upper:]'|'[:lower:]'|'\n'|n-za-mN-ZA-M|''}"
NUMBER = "{N|-N|0|N.N|-0.N|0.0N|NN|1e1|N.50|.5|00N|2.5e-1|+N}"
AMOUNT = "{N|NNN|NNNN|-NNNN|NNNNNNN|N.NN|NNNN.N|999|999999|1024|NK|N.NM|NKi|0|x|NNNNNNNNNNNN}"
TABS = "{|-t N|-t 2,5,9|-t 3,+4|-t 3,/4|-4}"
CUT = "{N|'/a/'|/b/+1|/c/-1|%b%|%a%+1|'/^$/'}"
VALUE = "{N|-N|N.NN5|abc|''|0xN|0N|\"'é\"|'a b'|'a\\tb\\0101'|\"it's\"|1eN|Nx|99999999999999999999}"
FORMAT = "%{|-|+|0|#|' '}{|N|NN}{|.Z}{s|d|i|u|x|o|f|e|g|G|a|c|b|q}"
PIECES = "; echo $?; for f in x*; do echo $f; cat $f; done; rm -f x*"
TEMPLATES = [
    f"cut {{-d,|-d' '|}} -f {LIST} {{-s|}} {{--complement||}} {{--output-delimiter=::||}} {INPUTS}",
    f"cut {{-b|-c}} {LIST} {{--complement||}} {{--output-delimiter=:||}} {INPUTS}",
    f"cut -d $'\\n' -f {LIST} a",
    f"head {COUNT} {{-q|-v||}} {{-z|||}} {{a|a b|- b < a|a missing}}",
    f"tail {COUNT} {{-q|-v||}} {{-z|||}} {{a|a b|- b < a|a missing}}",
    f"cat a ¦ {{head|tail}} {COUNT}",
    "{cat|sort} a ¦ uniq {-c|-d|-u|-D|-cd|-Du|--group=both|--group|--all-repeated=prepend|"
    "--all-repeated=separate|} {-i|} {-f N||} {-s N||} {-w Z||}",
    "wc {-l|} {-w|} {-m|} {-c|} {-L|} {a|a b|< a|- b < a|a missing|a .}",
    f"tr {{-c||}} {{-s|}} {{-t||}} {SET} {TARGET} < a",
    f"tr {{-c|}} {{-d|-s}} {SET} < a; tr -ds {SET} {SET} < a",
    f"seq {{-w|-s,|-f %.2f|-f 'x%05g%%'||}} {{{NUMBER}|}} {{{NUMBER}|}} {NUMBER} ¦ head -300",
    r"paste {-s|} {-d,|-d ',;'|-d '\0\n'|-d ''|} {a|a b|b a b|- - < a|- b - < a}",
    "comm {-1|} {-2|} {-3|} {--total|} {--output-delimiter=,||} {--check-order|--nocheck-order||} "
    "{a b|<(sort a) <(sort b)}",
    "join {-t,|} {-a1|-a2|-v1|-v2|-a1 -a2|} {-e X|} {-o auto|-o 0,1.2,2.N||} {-i||} {--header||} "
    "{-1 2|-j 2|||} {--check-order|--nocheck-order||} {a b|<(sort a) <(sort b)}",
    "nl {-ba|-bn|-bp^a|} {-n ln|-n rz|} {-w N|} {-s:|} {-v Z|} {-i N|} {-l 2|} {-d ab|} "
    "{-ha|} {-p|} a b",
    "tac {-b|} {-s,|-s ab|-r -s '[, ]'|-r -s 'a+'|} {a|a b}",
    "rev {a|a b}",
    "fold {-s|} {-b||} -w {N|NN} {a|a b}",
    "fmt {-c|-t|-s||} {-u|} {-w NN|-w 30 -g 20|-g 25|} {-p a|-p '# '|||} {a|prose|prose a}",
    f"expand {{-i|}} {TABS} {{a|a b}}",
    f"expand a ¦ unexpand {{-a|--first-only|}} {TABS}; unexpand -a {TABS} a",
    "column -t {-s,|-s ', '|} {-o:|} {-L||} "
    "{-N p,q|-R 2|-R 1,3|-H 1|-N p,q -O q|-s, -l 2|-dN p||} a z",
    "column -t {-s,|-s.|-l 3 -s ,|} {-c NN|-N p,q,r||} prose",
    "column {-c NN|-x -c 1NN|-x|} {-L||} a z",
    "shuf --random-source=prose {-n Z|-rn N|} {a|-i N-NN|-e p q r s|<(cat a)}",
    "sort -R --random-source=prose {-r|} {-u|} a",
    "numfmt {--from=auto|--from=si|--from=iec|--from=iec-i|} {--to=si|--to=iec|--to=iec-i|} "
    "{--round={up|down|nearest|towards-zero}|} {--padding={-|}NN||} {--suffix=B||} "
    "{--format=%{|NN|0NN|-NN}{|.Z}f|} {--to-unit=K|--from-unit=NN|||} -- " + f"{AMOUNT} {AMOUNT}",
    "numfmt --to=si --invalid={ignore|fail} {-d,|} --field={N|-|2-} {--header|} < a",
    "split {-l N|-b NN|-C NN|-C N|-n N|-n l/N|-n r/N|-n l/2/3|-n 2/3|-n r/2/3} {-d|-x|} {-a 3|} "
    "{-e|} a" + PIECES,
    f"echo >> a; csplit {{-k|}} {{-z|}} {{--suppress-matched||}} a {CUT} "
    f"{{$'\\173'{{1|'*'}}$'\\175'|}} {{{CUT}|}}" + PIECES,
    "strings {-n N|} {-t x|-o|} {-w|} {-f|} {-e S|} a",
    "tsort {a|<(tr -cs a-c '\\n' < a ¦ head -NN)}",
    "iconv {-c|} -t {ascii|latin1|utf-16|UTF-16BE|utf-32|cp1252|cp437}{|//TRANSLIT|//IGNORE} a ¦ "
    "iconv -f latin1; echo $PIPESTATUS",
    "iconv -t utf-16 a ¦ iconv -f {utf-16|utf-16le} -t {utf8|ascii//TRANSLIT}",
    "a=1 ab='$b' envsubst {|'$a'|'$ab $c'} < a",
    f"env printf '%{{s|q|b|5d|.1f}}\\n' {VALUE} {VALUE}",
    f"printf {FORMAT}:{FORMAT}'\\n' {VALUE} {VALUE} {{{VALUE}|}}",
    r"{env |}echo {-e|-n|-ne|-E|-x|} '{a\tb|\0101|\101|\x41|\xg|a\cb|\\|\q|\e}' c",
]
WORDS = r"a a b c ab abc A B é € “x” 中 1 22 3000 1.5 $a ${ab} $c end. (so) \:\: abab"
TOKENS = [*WORDS.split(), *",,,,    \t\t", "   "]
PROSE = "a the quick word, longer sentence. Ends.  (aside) Mr. extraordinarily so? it's"


def pick(rng: random.Random, template: str) -> str:
    while group := re.search(r"\{([^{}]*)\}", template):
        choice = rng.choice(group[1].split("|"))
        template = template[: group.start()] + choice + template[group.end() :]

    def digits(found: re.Match) -> str:
        highest = 5 if len(found[0]) == 1 else 9
        return "".join(str(rng.randint(int(letter == "N"), highest)) for letter in found[0])

    # Not the letters of -N p, A-Z or TRANSLIT.
    numbers = r"(?<![A-Z])(?<![a-zA-Z]-)[NZ]+(?=[KM]?(?![A-Z]))(?! p)"
    return re.sub(numbers, digits, template).replace("¦", "|")


def text(rng: random.Random) -> str:
    lines = ["".join(rng.choices(TOKENS, k=rng.randint(0, 7))) for _ in range(8)]
    ending = rng.choice(["\n", "\n", "\n", "\r\n"])
    chosen = rng.choices(lines, k=rng.choice([0, 1, 4, 9, 20]))
    return ending.join(chosen) + rng.choice([ending, ending, ""])


def prose(rng: random.Random) -> str:
    indents = rng.choice([[""], ["", "", "", "  ", "\t", "# "]])
    return "".join(
        rng.choice(indents)
        + " ".join(rng.choices(PROSE.split(" "), k=rng.randint(len(indents) == 1, 14)))
        + "\n"
        for _ in range(rng.choice([12, 12, 200]))
    )


def generate(rng: random.Random) -> dict:
    template = rng.choice(TEMPLATES)
    script = "\n".join(f"{pick(rng, template)}; echo $?" for _ in range(6))
    return {
        "script": script,
        "files": {"a": text(rng), "b": text(rng), "prose": prose(rng), "z": "z\n"},
    }


if __name__ == "__main__":
    main(generate)
