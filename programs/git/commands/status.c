#include "commands/commands.h"

typedef struct {
  Changes staged, unstaged;
  Untracked loose;
  bool skips_untracked;
} Status;

static Status gather(Pathspec *pathspec, const char *untracked, bool wants_ignored) {
  if (!untracked) untracked = config_text("status.showuntrackedfiles", "normal");
  if (!is_among(untracked, "no normal all")) die("Invalid untracked files mode '%s'", untracked);
  Status status = {changes_staged(commit_tree(head_commit()), pathspec), changes_unstaged(pathspec),
                   .skips_untracked = equal(untracked, "no")};
  find_renames(&status.staged, RENAME_SIMILARITY, false);
  if (!status.skips_untracked)
    status.loose = untracked_find(
        &(UntrackedQuery){pathspec, equal(untracked, "all"), .wants_ignored = wants_ignored});
  return status;
}

// Its two letters, and then its words.
static const char *conflict_kind(const char *path) {
  static const char *const kinds[] = {"",
                                      "DDboth deleted:",
                                      "AUadded by us:",
                                      "UDdeleted by them:",
                                      "UAadded by them:",
                                      "DUdeleted by us:",
                                      "AAboth added:",
                                      "UUboth modified:"};
  int stages = 0;
  for (int i = 0; i < 3; i++) stages |= !!index_file(path, i + 1).mode << i;
  return kinds[stages];
}

static size_t count_of(const Changes *changes, const char *statuses) {
  size_t count = 0;
  VEC_EACH (change, *changes) count += !!strchr(statuses, change->status);
  return count;
}

static void print_changes(const Changes *changes) {
  VEC_EACH (change, *changes) {
    char status = change->status;
    if (status == 'U') continue;
    printf("\t%-12s", status == 'A'   ? "new file:"
                      : status == 'D' ? "deleted:"
                      : status == 'R' ? "renamed:"
                      : status == 'T' ? "typechange:"
                                      : "modified:");
    if (status == 'R') printf("%s -> ", path_shown(change->old.path));
    puts(path_shown(change->new.path));
  }
  puts("");
}

static void print_paths(const Strings *paths, const char *kind, const char *command) {
  if (!paths->count) return;
  printf("%s files:\n  (use \"git %s <file>...\" to include in what will be committed)\n", kind,
         command);
  VEC_EACH (path, *paths) printf("\t%s\n", path_shown(*path));
  puts("");
}

static void print_tracking(const char *branch) {
  git_oid id;
  const char *upstream = ref_upstream(branch);
  if (!upstream || !head_commit()) return;
  const char *name = ref_shorten(upstream);
  if (!ref_read(upstream, &id)) {
    printf("Your branch is based on '%s', but the upstream is gone.\n  (use \"git branch "
           "--unset-upstream\" to fixup)\n\n",
           name);
    return;
  }
  size_t ahead, behind;
  count_apart(head_commit(), commit_for(&id), &ahead, &behind);
  if (ahead && behind)
    printf("Your branch and '%s' have diverged,\nand have %zu and %zu different commits each, "
           "respectively.\n  (use \"git pull\" to merge the remote branch into yours)\n\n",
           name, ahead, behind);
  else if (ahead)
    printf("Your branch is ahead of '%s' by %zu commit%s.\n  (use \"git push\" to publish your "
           "local commits)\n\n",
           name, ahead, plural(ahead));
  else if (behind)
    printf("Your branch is behind '%s' by %zu commit%s, and can be fast-forwarded.\n  (use \"git "
           "pull\" to update your local branch)\n\n",
           name, behind, plural(behind));
  else
    printf("Your branch is up to date with '%s'.\n\n", name);
}

// Returns whether the next commit concludes a merge or a cherry-pick.
static bool print_operation(bool has_conflicts) {
  if (repo_has("MERGE_HEAD")) {
    puts(has_conflicts ? "You have unmerged paths.\n  (fix conflicts and run \"git commit\")\n  "
                         "(use \"git merge --abort\" to abort the merge)\n"
                       : "All conflicts fixed but you are still merging.\n  (use \"git commit\" to "
                         "conclude merge)\n");
    return true;
  }
  bool picks = repo_has("CHERRY_PICK_HEAD");
  if (!picks && !repo_has("REVERT_HEAD")) return false;
  const char *verb = picks ? "cherry-pick" : "revert";
  printf("You are currently %sing commit %s.\n  (%s run \"git %s --continue\")\n  (use \"git %s "
         "--skip\" to skip this patch)\n  (use \"git %s --abort\" to cancel the %s operation)\n\n",
         verb, short_hex(&need_commit(picks ? "CHERRY_PICK_HEAD" : "REVERT_HEAD")->id),
         has_conflicts ? "fix conflicts and" : "all conflicts fixed:", verb, verb, verb, verb);
  return picks;
}

static void print_conflicts(const Changes *changes, const char *unstage_hint) {
  bool has_removal = false;
  VEC_EACH (change, *changes)
    has_removal |= change->status == 'U' && strstr(conflict_kind(change->new.path), "deleted");
  printf("Unmerged paths:\n%s  (use \"git %s to mark resolution)\n", unstage_hint,
         has_removal ? "add/rm <file>...\" as appropriate" : "add <file>...\"");
  VEC_EACH (change, *changes) {
    if (change->status == 'U')
      printf("\t%-17s%s\n", conflict_kind(change->new.path) + 2, path_shown(change->new.path));
  }
  puts("");
}

static void print_long(const Status *status, bool is_for_commit) {
  const char *branch = head_branch(),
             *place = branch ? format("On branch %s", ref_shorten(branch)) : head_detachment();
  bool is_first = !head_commit(), has_conflicts = count_of(&status->unstaged, "U");
  bool has_staged = count_of(&status->staged, "ADMRT");
  puts(place ? place : "Not currently on any branch.");
  print_tracking(branch);
  const char *hint = print_operation(has_conflicts) ? ""
                     : is_first ? "  (use \"git rm --cached <file>...\" to unstage)\n"
                                : "  (use \"git restore --staged <file>...\" to unstage)\n";
  if (is_first) printf("\n%s\n\n", is_for_commit ? "Initial commit" : "No commits yet");
  if (has_staged) {
    printf("Changes to be committed:\n%s", hint);
    print_changes(&status->staged);
  }
  if (has_conflicts) print_conflicts(&status->unstaged, hint);
  if (count_of(&status->unstaged, "ADMT")) {
    printf(
        "Changes not staged for commit:\n  (use \"git add%s <file>...\" to update what will be "
        "committed)\n  (use \"git restore <file>...\" to discard changes in working directory)\n",
        count_of(&status->unstaged, "D") ? "/rm" : "");
    print_changes(&status->unstaged);
  }
  print_paths(&status->loose.others, "Untracked", "add");
  print_paths(&status->loose.ignored, "Ignored", "add -f");
  if (has_staged && status->skips_untracked)
    puts("Untracked files not listed (use -u option to show untracked files)");
  if (has_staged || (repo_has("MERGE_HEAD") && !has_conflicts)) return;
  puts(status->unstaged.count
           ? "no changes added to commit (use \"git add\" and/or \"git commit -a\")"
       : status->loose.others.count
           ? "nothing added to commit but untracked files present (use \"git add\" to track)"
       : is_first ? "nothing to commit (create/copy files and use \"git add\" to track)"
       : status->skips_untracked ? "nothing to commit (use -u to show untracked files)"
                                 : "nothing to commit, working tree clean");
}

void status_print(bool is_for_commit) {
  Status status = gather(NULL, NULL, false);
  print_long(&status, is_for_commit);
}

static const char *short_path(const char *path) {
  const char *shown = path_shown(path);
  return strchr(shown, ' ') && *shown != '"' ? format("\"%s\"", shown) : shown;
}

static void print_row(const char *letters, const char *from, const char *path, bool ends_with_nul) {
  if (ends_with_nul)
    printf(from ? "%.2s %s%c%s%c" : "%.2s %s%c", letters, path, 0, from, 0);
  else
    printf("%.2s %s%s%s\n", letters, from ? short_path(from) : "", from ? " -> " : "",
           short_path(path));
}

static void print_short(const Status *status, bool ends_with_nul) {
  const Changes *staged = &status->staged, *unstaged = &status->unstaged;
  for (size_t i = 0, j = 0; i < staged->count || j < unstaged->count;) {
    int order = i == staged->count ? 1
                : j == unstaged->count
                    ? -1
                    : strcmp(staged->items[i].new.path, unstaged->items[j].new.path);
    Change left = order <= 0 ? staged->items[i++] : (Change){.status = ' '};
    Change right = order >= 0 ? unstaged->items[j++] : (Change){.status = ' '};
    const char *path = order <= 0 ? left.new.path : right.new.path;
    print_row(right.status == 'U' ? conflict_kind(path) : (char[]){left.status, right.status},
              left.status == 'R' ? left.old.path : NULL, path, ends_with_nul);
  }
  VEC_EACH (path, status->loose.others) print_row("??", NULL, *path, ends_with_nul);
  VEC_EACH (path, status->loose.ignored) print_row("!!", NULL, *path, ends_with_nul);
}

static void print_branch(char end) {
  const char *branch = head_branch(), *upstream = ref_upstream(branch);
  printf("## %s%s", head_commit() ? "" : "No commits yet on ",
         branch ? ref_shorten(branch) : "HEAD (no branch)");
  if (upstream)
    printf(*ref_tracking(branch) ? "...%s [%s]" : "...%s", ref_shorten(upstream),
           ref_tracking(branch));
  putchar(end);
}

int command_status(char **argv) {
  bool is_short = false, shows_branch = false, ends_with_nul = false, wants_ignored = false;
  const char *porcelain = NULL, *untracked = NULL;
  Operands operands =
      parse_options(argv, (Option[]){OPT_FLAG("-s --short", &is_short),
                                     OPT_FLAG("-b --branch", &shows_branch),
                                     OPT_FLAG("-z", &ends_with_nul),
                                     OPT_FLAG("--ignored", &wants_ignored),
                                     OPT_OPTIONAL("--porcelain", &porcelain, "v1"),
                                     OPT_OPTIONAL("-u --untracked-files", &untracked, "all"),
                                     {0}});
  if (porcelain && !is_among(porcelain, "v1 1"))
    die_unsupported("this version of --porcelain", "use v1");
  Pathspec pathspec = pathspec_parse(&operands, 0);
  Status status = gather(&pathspec, untracked, wants_ignored);
  if (porcelain) repo.prefix = "";
  if (!is_short && !porcelain && !ends_with_nul) {
    print_long(&status, false);
    return 0;
  }
  if (shows_branch) print_branch(ends_with_nul ? 0 : '\n');
  print_short(&status, ends_with_nul);
  return 0;
}
