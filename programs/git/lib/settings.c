// Settings that would change git's results, and that no command here reads.
#include "lib/repo.h"

#include <strings.h>

#define DIFFS "diff log show stash"
#define LOGS "log show"

static const struct {
  const char *name, *usual, *commands;
} unread[] = {
    {"diff.algorithm", "myers", DIFFS},
    {"diff.context", "3", DIFFS},
    {"diff.external", "", "diff"},
    {"diff.interHunkContext", "0", DIFFS},
    {"diff.mnemonicPrefix", "false", "diff"},
    {"diff.noprefix", "false", DIFFS},
    {"diff.orderFile", "", DIFFS},
    {"diff.relative", "false", DIFFS},
    {"diff.renames", "true", DIFFS " status"},
    {"format.pretty", "medium", LOGS},
    {"log.abbrevCommit", "false", LOGS},
    {"log.date", "default", LOGS},
    {"log.decorate", "auto", LOGS},
    {"log.follow", "false", "log"},
    {"log.showRoot", "true", LOGS},
    {"merge.ff", "true", "merge"},
    {"merge.log", "false", "merge"},
    {"merge.renames", "true", "merge cherry-pick revert rebase"},
    {"status.branch", "false", "status"},
    {"status.relativePaths", "true", "status"},
    {"status.renames", "true", "status"},
    {"status.short", "false", "status"},
    {"branch.sort", "refname", "branch"},
    {"tag.sort", "refname", "tag"},
    {"grep.extendedRegexp", "false", "grep"},
    {"grep.lineNumber", "false", "grep"},
    {"grep.patternType", "default", "grep"},
    {"commit.cleanup", "default", "commit"},
    {"commit.gpgSign", "false", "commit merge cherry-pick revert rebase"},
    {"tag.gpgSign", "false", "tag"},
};

void refuse_unread_settings(const char *command) {
  for (size_t i = 0; i < COUNT_OF(unread); i++) {
    const char *name = unread[i].name, *usual = unread[i].usual;
    if (!is_among(command, unread[i].commands)) continue;
    if (strcasecmp(config_text(name, usual), usual) != 0)
      die("the setting %s is not supported here. Use `git -c %s=%s %s`, or unset it", name, name,
          usual, command);
  }
}
