// Advice for the commands that people reach for and the sandbox lacks.
#include "shell/run/run.h"

static const struct {
  const char *names, *hint;
} hints[] = {
    {"python2 ipython py pypy jupyter", "use `python3`"},
    {"pytest", "use `python3 -m unittest`"},
    {"perl ruby php lua Rscript",
     "only shell, JavaScript and Python run here: use `python3` or `node`, or jq, awk and sed"},
    {"http https xh", "use `curl`"},
    {"rsync", "use `cp -a`"},
    {"ssh scp nc ping dig nslookup telnet ftp aws gcloud az kubectl gh",
     "this sandbox has no network: reach the outside through tools, which `tool --list` shows"},
    {"uv pipx conda apt apt-get apk yum dnf brew cargo gem",
     "packages cannot be installed here: `help` lists the commands, and `pip list` Python's"},
    {"npm npx yarn pnpm", "packages cannot be installed here: `node` imports those that the "
                          "operator has added, which are in /node_modules"},
    {"pdfinfo qpdf pdftk", "use `python3` with pypdf"},
    {"xlsx2csv in2csv ssconvert", "use `python3` with openpyxl"},
    {"pandoc lynx w3m html2text pup htmlq", "use `python3` with bs4 or markdown"},
    {"svn hg", "use `git`"},
    {"gcc g++ cc clang make cmake go rustc java javac",
     "there are no compilers here: write shell, Python or JavaScript"},
    {"deno bun ts-node tsx tsc", "use `node`"},
    {"sqlite psql mysql duckdb", "the database here is SQLite: use `sqlite3`"},
    {"vi vim nano emacs ed", "there is no editor here: use `sed -i`, or `cat > file <<'EOF'`"},
    {"sudo su doas", "there is only one user here: run the command by itself, and write under "
                     "/workspace or /tmp"},
    {"docker podman systemctl service crontab",
     "services and containers cannot run in this sandbox"},
    {"mknod", "use `mkfifo` for a named pipe"},
    {"top htop pstree pidof killall", "use `ps`, `pgrep` and `pkill`"},
    {"basenc", "use `base64`, `base32` or `xxd -p`"},
    {"pr", "use `paste` or `column`"},
    {"7z 7za rar unrar lz4 brotli", "the formats here are gzip, xz, bzip2, zstd, zip and tar"},
    {"xmlstarlet mlr datamash csvcut csvstat xsv",
     "use `yq` for XML and CSV, or `sqlite3` with `.import --csv`"},
    {"man info", "use `COMMAND --help`, or `help` for a list of commands"},
    {"zsh fish dash ksh", "use `bash`"},
};

const char *sh_hint(const char *name) {
  Str wanted = path_base(str_from(name));
  if (str_ends(wanted, STR("\r")))
    return "the script has Windows line endings (CRLF): remove them with `tr -d '\\r'`";
  if (str_starts(wanted, STR("python3.")) || str_ends(wanted, STR(".py"))) wanted = STR("py");
  for (size_t i = 0; i < COUNT_OF(hints); i++)
    for (Str rest = str_from(hints[i].names), known; str_split(&rest, ' ', &known);)
      if (str_equal(known, wanted)) return hints[i].hint;
  return NULL;
}
