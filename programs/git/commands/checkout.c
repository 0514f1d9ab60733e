// checkout, switch, restore and reset
#include "commands/commands.h"

static void print_local_changes(Changes changes) {
  VEC_EACH (change, changes) printf("%c\t%s\n", change->status, path_quoted(change->new.path));
}

typedef struct {
  const char *source; // NULL stands for the index
  bool to_index, to_disk, removes;
  int stage;
} Restore;

static size_t restore_paths(const Restore *restore, Pathspec paths) {
  git_oid tree = restore->source ? need_tree(restore->source) : (git_oid){0};
  Files files = restore->source ? tree_files(&tree, &paths) : index_files(&paths);
  Files tracked = restore->removes ? index_files(&paths) : (Files){0};
  if (pathspec_unmatched(&paths))
    die_with(1, "error: pathspec '%s' did not match any file(s) known to git",
             pathspec_unmatched(&paths));
  VEC_EACH (file, files) {
    if (file->stage && !restore->stage) die_with(1, "error: path '%s' is unmerged", file->path);
    if (file->stage && !index_file(file->path, restore->stage).mode)
      die_with(1, "error: path '%s' does not have %s version", file->path,
               restore->stage == 2 ? "our" : "their");
  }
  VEC_EACH (file, tracked) {
    if (files_find(&files, file->path)) continue;
    if (restore->to_disk) disk_remove(file->path);
    if (restore->to_index) index_put(&(File){file->path}, NULL);
  }
  size_t written = 0;
  VEC_EACH (file, files) {
    if (file->stage && file->stage != restore->stage) continue;
    File on_disk = restore->to_disk ? disk_file(file->path) : *file;
    written += !same_file(&on_disk, file);
    if (!same_file(&on_disk, file)) disk_write(file);
    if (restore->to_index) index_put(file, NULL);
  }
  index_save();
  return written;
}

int command_restore(char **argv) {
  Restore restore = {.removes = true};
  Operands operands = parse_options(argv, (Option[]){OPT_TEXT("-s --source", &restore.source),
                                                     OPT_FLAG("-S --staged", &restore.to_index),
                                                     OPT_FLAG("-W --worktree", &restore.to_disk),
                                                     OPT_CHOICE("--ours", &restore.stage, 2),
                                                     OPT_CHOICE("--theirs", &restore.stage, 3),
                                                     OPT_NO_EFFECT("-q --quiet"),
                                                     {0}});
  if (!operands.count) die("you must specify path(s) to restore");
  if (restore.to_index && !restore.source) restore.source = "HEAD";
  restore.to_disk |= !restore.to_index;
  restore_paths(&restore, pathspec_parse(&operands, 0));
  return 0;
}

typedef struct {
  const char *word, *created, *replaced;
  bool is_quiet, forces, detaches;
} Switch;

static void announce(const Switch *request, const char *old, const char *branch, bool is_new,
                     Commit *commit) {
  if (request->is_quiet) return;
  if (commit && !request->forces && (request->word || !is_new))
    print_local_changes(changes_since(&commit->tree, NULL));
  if (!branch)
    report("HEAD is now at %s", commit_oneline(commit));
  else
    report("%s '%s'",
           is_new               ? "Switched to a new branch"
           : equal(old, branch) ? "Already on"
                                : "Switched to branch",
           ref_shorten(branch));
}

static int switch_to(const Switch *request, bool may_detach) {
  const char *word = request->word, *name = request->created ? request->created : request->replaced;
  const char *old = head_branch(), *branch = name ? branch_new_name(name, request->replaced) : NULL;
  const char *start = word ? ref_expand(word) : NULL;
  Commit *head = head_commit(), *target = word ? resolve_commit(word) : head;
  if (!name && !request->detaches) {
    if (!word || equal(word, "HEAD")) branch = old;
    if (word && ref_exists(format("refs/heads/%s", word))) start = format("refs/heads/%s", word);
    if (start && after(start, "refs/heads/")) target = resolve_commit(branch = start);
    if (word && !target &&
        (target = resolve_commit(start = format("refs/remotes/origin/%s", word))))
      branch = branch_new_name(name = word, false);
    if (target && !branch && !may_detach) die("a branch is expected, got '%s'", word);
  }
  if (!target && (word || !branch)) die("invalid reference: %s", word ? word : "HEAD");
  bool is_new = branch && !ref_exists(branch), moves = word || !name;
  if (request->forces) {
    reset_hard(commit_tree(target));
  } else if (moves) {
    if (list_conflicts()) die_with(1, "error: you need to resolve your current index first");
    if (!checkout_tree(commit_tree(head), commit_tree(target), "checkout")) return 1;
  }
  const char *reason =
      head ? format("checkout: moving from %s to %s", old ? ref_shorten(old) : hex(&head->id),
                    branch ? ref_shorten(branch)
                    : word ? word
                           : "HEAD")
           : NULL;
  if (name && target)
    ref_set(branch, &target->id, format("branch: Created from %s", word ? word : "HEAD"));
  if (name && start && after(start, "refs/remotes/"))
    ref_set_upstream(branch, start, request->is_quiet);
  if (branch)
    ref_link("HEAD", branch, reason);
  else
    ref_set("HEAD", &target->id, reason);
  end_operation();
  announce(request, old, branch, is_new, target);
  return 0;
}

int command_checkout(char **argv) {
  bool is_switch = equal(argv[0], "switch");
  Switch request = {0};
  Restore restore = {.to_disk = true};
  Operands operands = parse_options(
      argv, (Option[]){OPT_TEXT(is_switch ? "-c --create" : "-b", &request.created),
                       OPT_TEXT(is_switch ? "-C --force-create" : "-B", &request.replaced),
                       OPT_FLAG("-q --quiet", &request.is_quiet),
                       OPT_FLAG("-f --force --discard-changes", &request.forces),
                       OPT_FLAG("-d --detach", &request.detaches),
                       OPT_CHOICE("--ours", &restore.stage, 2),
                       OPT_CHOICE("--theirs", &restore.stage, 3),
                       {0}});
  bool creates = request.created || request.replaced;
  const char *word = !operands.before_dashes         ? NULL
                     : equal(operands.items[0], "-") ? "@{-1}"
                                                     : operands.items[0];
  if (word && (is_switch || creates || operands.has_dashes || resolve(word, &(git_oid){0}) ||
               ref_exists(format("refs/remotes/origin/%s", word))))
    request.word = word;
  if (is_switch && !word && !creates && !request.detaches) die("missing branch or commit argument");
  if (is_switch &&
      (repo_has("MERGE_HEAD") || repo_has("CHERRY_PICK_HEAD") || repo_has("REVERT_HEAD")))
    die("cannot switch branch while merging, cherry-picking or reverting");
  if (operands.count == !!request.word) return switch_to(&request, !is_switch);
  if (is_switch || creates) die("only one reference expected");
  restore.to_index = (restore.source = request.word);
  size_t count = restore_paths(&restore, pathspec_parse(&operands, !!request.word));
  git_oid tree = request.word ? need_tree(word) : (git_oid){0};
  if (!request.is_quiet && !operands.has_dashes)
    report("Updated %zu path%s from %s", count, plural(count),
           request.word ? short_hex(&tree) : "the index");
  return 0;
}

int command_reset(char **argv) {
  enum { MIXED, SOFT, HARD, MERGE };
  int mode = MIXED;
  bool is_quiet = false;
  Operands operands = parse_options(argv, (Option[]){OPT_CHOICE("--mixed", &mode, MIXED),
                                                     OPT_CHOICE("--soft", &mode, SOFT),
                                                     OPT_CHOICE("--hard", &mode, HARD),
                                                     OPT_CHOICE("--merge", &mode, MERGE),
                                                     OPT_FLAG("-q --quiet", &is_quiet),
                                                     {0}});
  Commit *head = head_commit(),
         *named = operands.before_dashes ? resolve_commit(operands.items[0]) : NULL;
  Commit *target = named ? named : head;
  if (!named && operands.before_dashes) need_path(operands.items[0]);
  Pathspec paths = pathspec_parse(&operands, !!named);
  if (paths.count && mode != MIXED)
    die("Cannot do %s reset with paths.", mode == SOFT ? "soft" : mode == HARD ? "hard" : "merge");
  if (mode == SOFT && repo_has("MERGE_HEAD"))
    die("Cannot do a soft reset in the middle of a merge.");
  if (mode == MIXED) reset_index(commit_tree(target), &paths);
  if (mode == HARD) reset_hard(commit_tree(target));
  if (mode == MERGE) reset_merge(commit_tree(target));
  if (!paths.count && head) repo_write("ORIG_HEAD", format("%s\n", hex(&head->id)));
  if (!paths.count && target)
    head_move(target, format("reset: moving to %s", named ? operands.items[0] : "HEAD"));
  if (!paths.count) end_operation();
  if (mode == HARD && target && !is_quiet) printf("HEAD is now at %s\n", commit_oneline(target));
  Changes left = mode == MIXED && !is_quiet ? changes_unstaged(NULL) : (Changes){0};
  if (left.count) puts("Unstaged changes after reset:");
  VEC_EACH (change, left) printf("%c\t%s\n", change->status, change->new.path);
  return 0;
}
