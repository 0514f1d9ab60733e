#include "commands/commands.h"

static const char STASH[] = "refs/stash";

static Commit *snapshot(const git_oid *tree, Commits parents, const char *message) {
  // A stash needs nobody's name.
  static const char *const variables[] = {"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL",
                                          "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"};
  for (size_t i = 0; i < COUNT_OF(variables); i++)
    if (!config_text(i % 2 ? "user.email" : "user.name", NULL))
      setenv(variables[i], i % 2 ? "git@stash" : "git stash", false);
  return commit_create(tree, parents, NULL, message);
}

static int push(char **argv) {
  bool is_quiet = false, takes_untracked = false, keeps_index = false;
  const char *note = NULL;
  Operands operands =
      parse_options(argv, (Option[]){OPT_FLAG("-q --quiet", &is_quiet),
                                     OPT_FLAG("-u --include-untracked", &takes_untracked),
                                     OPT_FLAG("-k --keep-index", &keeps_index),
                                     OPT_TEXT("-m --message", &note),
                                     {0}});
  if (equal(argv[0], "save") && operands.count == 1) note = operands.items[--operands.count];
  Commit *head = head_commit();
  if (!head) die_with(1, "You do not have the initial commit yet");
  if (list_conflicts()) die_with(1, "Cannot save the current index state: it has conflicts");
  Pathspec paths = pathspec_parse(&operands, 0);
  Changes staged = changes_staged(&head->tree, &paths), unstaged = changes_unstaged(&paths);
  Strings others =
      takes_untracked ? untracked_find(&(UntrackedQuery){&paths, true}).others : (Strings){0};
  if (pathspec_unmatched(&paths))
    die_with(1, "error: pathspec '%s' did not match any file(s) known to git",
             pathspec_unmatched(&paths));
  Files loose = {0};
  VEC_EACH (path, others) {
    if (*path_base(*path)) PUSH(loose, disk_file(*path));
  }
  if (!staged.count && !unstaged.count && !loose.count)
    return !is_quiet && puts("No local changes to save") < 0;
  const char *branch = head_branch() ? ref_shorten(head_branch()) : "(no branch)",
             *place = format("%s: %s", branch, commit_oneline(head));
  git_oid index = index_tree();
  Commits parents = {0};
  PUSH(parents, head);
  Commit *of_index = snapshot(&index, parents, format("index on %s\n", place));
  PUSH(parents, of_index);
  VEC_EACH (file, loose) object_write(file_content(file), GIT_OBJECT_BLOB);
  git_oid tree = tree_write(&loose);
  if (takes_untracked)
    PUSH(parents, snapshot(&tree, (Commits){0}, format("untracked files on %s\n", place)));
  // A file that left the index may still be in the working tree, and the reset overwrites it.
  VEC_EACH (change, staged) {
    if (change->status == 'D') index_add(change->new.path);
  }
  VEC_EACH (change, unstaged) index_add(change->new.path);
  tree = index_tree();
  const char *message = note ? format("On %s: %s", branch, note) : format("WIP on %s", place);
  check(git_reference_ensure_log(repo.git, STASH));
  ref_set(STASH, &snapshot(&tree, parents, message)->id, message);
  VEC_EACH (file, loose) {
    if (!index_has_path(file->path)) disk_remove(file->path);
  }
  Changes back = changes_of_trees(&tree, keeps_index ? &index : &head->tree, &paths);
  checkout_changes(&back);
  index_save();
  if (!paths.count) head_move(head, "reset: moving to HEAD");
  if (!is_quiet) printf("Saved working directory and index state %s\n", message);
  return 0;
}

static size_t find_entry(const char *word, Commit **commit) {
  git_reflog *log = reflog_read(STASH);
  if (!log || !git_reflog_entrycount(log)) die_with(1, "No stash entries found.");
  const char *digits = word ? word : "0";
  skip(&digits, "stash@{");
  size_t number = to_number(copy_string(digits, strcspn(digits, "}")));
  if (number >= git_reflog_entrycount(log))
    die("log for 'stash' only has %zu entries", git_reflog_entrycount(log));
  *commit = commit_load(commit_for(git_reflog_entry_id_new(git_reflog_entry_byindex(log, number))));
  if ((*commit)->parents.count < 2) die("'stash@{%zu}' is not a stash-like commit", number);
  return number;
}

static void drop(size_t number) {
  git_reflog *log = reflog_read(STASH);
  check(git_reflog_drop(log, number, true));
  if (!git_reflog_entrycount(log)) {
    ref_delete(STASH);
    return;
  }
  ref_set(STASH, git_reflog_entry_id_new(git_reflog_entry_byindex(log, 0)), NULL);
  check(git_reflog_write(log));
}

static bool restore_untracked(Commit *stash) {
  Files files =
      tree_files(stash->parents.count > 2 ? commit_tree(stash->parents.items[2]) : NULL, NULL);
  bool is_whole = true;
  VEC_EACH (file, files) {
    if (file_exists(file->path)) {
      report("%s already exists, no checkout", file->path);
      is_whole = false;
    } else {
      disk_write(file);
    }
  }
  return is_whole;
}

static bool apply(Commit *stash, bool restores_index, bool is_quiet) {
  if (list_conflicts()) die_with(1, "error: cannot apply a stash in the middle of a merge");
  git_oid ours = index_tree();
  Merge merge = {{commit_tree(stash->parents.items[0]), &ours, &stash->tree},
                 {"Stash base", "Updated upstream", "Stashed changes"},
                 .is_quiet = is_quiet};
  Merge staged = merge;
  staged.trees[THEIRS] = commit_tree(stash->parents.items[1]);
  if (restores_index) merge_trees(&staged);
  if (staged.stages.count) die_with(1, "error: conflicts in index. Try without --index.");
  merge_trees(&merge);
  if (!is_quiet && same_id(merge.trees[BASE], &stash->tree)) puts("Already up to date.");
  bool is_clean = merge_check_out(&merge) && !merge.stages.count;
  if (is_clean && restores_index) {
    git_oid tree = tree_write(&staged.files);
    reset_index(&tree, NULL);
  } else if (is_clean) {
    // Only new files stay staged.
    Changes changes = changes_staged(&ours, NULL);
    VEC_EACH (change, changes) {
      if (change->old.mode) index_put(&change->old, NULL);
    }
    index_save();
  }
  is_clean &= restore_untracked(stash);
  if (!is_quiet) status_print(false);
  return is_clean;
}

static int show(char **argv) {
  Commit *stash;
  find_entry(parse_options(argv, diff_options).items[0], &stash);
  if (!diff_settings.formats) diff_settings.formats = DIFF_STAT;
  Changes changes = changes_of_trees(commit_tree(stash->parents.items[0]), &stash->tree, NULL);
  Text out = {0};
  diff_refine(&changes);
  diff_write(&out, &changes);
  print_text(&out);
  return 0;
}

int command_stash(char **argv) {
  const char *verb = argv[1];
  if (!verb || *verb == '-') return push(argv);
  if (is_among(verb, "push save")) return push(argv + 1);
  if (equal(verb, "show")) return show(argv + 1);
  if (is_among(verb, "list clear")) {
    const char *layout = "%gd: %gs";
    parse_options(argv + 1, (Option[]){OPT_TEXT("--format --pretty", &layout), {0}});
    if (!ref_exists(STASH)) return 0;
    if (*verb == 'l')
      return command_reflog((char *[]){"reflog", "--format", (char *)layout, "stash", NULL});
    ref_delete(STASH);
    return 0;
  }
  if (!is_among(verb, "apply pop drop"))
    die_unsupported(format("git stash %s", verb),
                    "use push, list, show, apply, pop, drop or clear");
  bool is_quiet = false, restores_index = false;
  const char *word = parse_options(argv + 1, (Option[]){OPT_FLAG("-q --quiet", &is_quiet),
                                                        OPT_FLAG("--index", &restores_index),
                                                        {0}})
                         .items[0];
  Commit *stash;
  size_t number = find_entry(word, &stash);
  if (*verb != 'd' && !apply(stash, restores_index, is_quiet)) {
    if (*verb == 'p') puts("The stash entry is kept in case you need it again.");
    return 1;
  }
  if (*verb == 'a') return 0;
  drop(number);
  if (!is_quiet)
    printf("Dropped %s (%s)\n", word && *word == 's' ? word : format("%s@{%zu}", STASH, number),
           hex(&stash->id));
  return 0;
}
