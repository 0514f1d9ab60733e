// Takes git's own options, and runs a subcommand.
#include "commands/commands.h"

#include <unistd.h>

static const struct {
  const char *name;
  int (*run)(char **argv);
  enum { NOTHING, REPOSITORY, WORKING_TREE } needs;
} commands[] = {
#define X(name, function, needs) {name, command_##function, needs},
    GIT_COMMANDS(X)
#undef X
};

static char **take_options(char **argv) {
  for (const char *word; (word = *argv) && *word == '-'; argv++) {
    if (equal(word, "-C") && argv[1]) {
      if (**++argv && chdir(*argv)) die("cannot change to '%s': %s", *argv, strerror(errno));
    } else if (equal(word, "-c") && argv[1]) {
      word = *++argv;
      PUSH(repo.settings, strchr(word, '=') ? word : format("%s=true", word));
    } else if (skip(&word, "--git-dir=")) {
      setenv("GIT_DIR", word, true);
    } else if (skip(&word, "--work-tree=")) {
      setenv("GIT_WORK_TREE", word, true);
    } else if (is_among(word, "-v --version -h --help")) {
      break;
    } else if (!is_among(word, "-P --no-pager --no-optional-locks")) {
      die_with(STATUS_USAGE, "error: the option `%s' is unknown, or not supported here", word);
    }
  }
  return argv;
}

static int run(char **argv) {
  bool is_open = repo_open();
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (!equal(commands[i].name, *argv)) continue;
    if (commands[i].needs && !is_open)
      die("not a git repository (or any of the parent directories): .git");
    if (commands[i].needs == WORKING_TREE && !repo.top)
      die("this operation must be run in a work tree");
    if (is_open) refuse_unread_settings(*argv);
    return commands[i].run(argv);
  }
  if (is_among(*argv, "clone fetch pull push ls-remote submodule"))
    die("git %s is not supported here: git works only on local repositories. Reach a remote "
        "through the tools that `tool --list` shows, or copy a repository with `cp -r`",
        *argv);
  die_with(1, "git: '%s' is not a git command, or not supported here. See 'git --help'.", *argv);
}

int main(int argc, char **argv) {
  static char buffer[1 << 15];
  (void)argc;
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  argv = take_options(argv + 1);
  if (*argv && is_among(*argv, "-v --version version"))
    return puts("git version 2.39.0 (libgit2)") < 0;
  if (!*argv || is_among(*argv, "-h --help help")) {
    printf("usage: git [-C <path>] [-c <name>=<value>] <command> [<args>]\nThe commands are:");
    for (size_t i = 0; i < COUNT_OF(commands); i++) printf(" %s", commands[i].name);
    puts("\n`git <command> -h` lists a command's options.");
    return !*argv;
  }
  int status = run(argv);
  if (fflush(stdout)) die("write failure on standard output: %s", strerror(errno));
  return status;
}
