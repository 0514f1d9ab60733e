"""Random sessions of edits and git commands, to run both in the sandbox and with the real git."""

SETUP = """
export GIT_AUTHOR_NAME=Author GIT_AUTHOR_EMAIL=a@example.com
export GIT_COMMITTER_NAME=Committer GIT_COMMITTER_EMAIL=c@example.com
clock=1700000000
g() {
  clock=$((clock + 60)); export GIT_AUTHOR_DATE="$clock +0100" GIT_COMMITTER_DATE="$clock -0500"
  echo "$ git $*"; git "$@" 2>/dev/null; echo "status $?"
}
mkdir -p repo/src; cd repo; seq 20 > a.txt; seq 30 50 > src/b.c; echo '*.log' > .gitignore
g init -q -b main; g add .; g commit -m first; g branch topic; g tag -a v1 -m one
"""
FILES = ["a.txt", "src/b.c", "src/c.c", "'d é.txt'"]
VIEWS = """status|status -sb|status --porcelain -uall --ignored|diff|diff --stat|diff --cached
diff HEAD --name-status|diff main topic --numstat --summary|diff main...topic -U1|diff --word-diff
log --oneline --decorate --all --graph|log --stat -2|log -p -1|log --format='%h %an %cI %s%d'
log --graph --all -4|log --oneline main..topic|log --oneline -- src|log --oneline -S line|show
show --stat --format=fuller|show v1 -s|show HEAD:a.txt|blame HEAD -- a.txt|grep -n -C1 line
grep -c '^1[0-9]'|ls-files -s|ls-tree -r HEAD|cat-file -p HEAD|branch -v|branch --merged|tag -n
describe --always|rev-parse --abbrev-ref HEAD|rev-list --count --left-right main...topic|reflog -3
shortlog -sn HEAD|stash list|stash show -p|clean -nd|merge-base main topic"""
ACTIONS = """add -A|add -u|commit -m staged|commit -am all|switch main|checkout topic|merge topic
merge --no-ff main|merge --abort|stash|stash -u|stash pop|reset|reset --hard|reset --soft HEAD~1
restore .|restore --staged a.txt|checkout HEAD -- src|mv a.txt moved.txt|rm --cached src/c.c
commit --amend --no-edit|cherry-pick topic|revert --no-edit HEAD"""


def pick(rng, choices):
    return "g " + rng.choice(choices.replace("\n", "|").split("|"))


def edit(rng):
    name, number = rng.choice(FILES), rng.randrange(1, 20)
    change = rng.choice([f"{number}d", f"{number}s/$/ line {rng.randrange(99)}/"])
    return f"mkdir -p src; [ -e {name} ] || seq {number} 3 70 > {name}; sed -i '{change}' {name}"


def generate(rng):
    lines = [SETUP]
    for _ in range(10):
        lines += [edit(rng) for _ in range(rng.randrange(3))]
        if rng.random() < 0.5:
            lines.append(f"g add .; g commit -m work; {pick(rng, 'switch main|switch topic')}")
        lines += [pick(rng, ACTIONS), pick(rng, VIEWS), pick(rng, VIEWS)]
    return {"script": "\n".join(lines)}
