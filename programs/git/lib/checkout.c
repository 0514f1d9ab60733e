#include "lib/checkout.h"

#include "lib/untracked.h"

static void add_if_untracked(Strings *paths, const char *path) {
  if (!index_has_path(path) && !is_ignored(path) && !strings_has(paths, path)) PUSH(*paths, path);
}

// Finds the untracked files that writing a new one would destroy.
static void find_obstacles(Strings *paths, const char *path) {
  if (is_folder(path)) {
    Pathspec inside = pathspec_of(path);
    Strings others = untracked_find(&(UntrackedQuery){&inside, .lists_each_file = true}).others;
    VEC_EACH (other, others) PUSH(*paths, *other);
  } else if (file_exists(path)) {
    add_if_untracked(paths, path);
  }
  for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
    const char *folder = copy_string(path, slash - path);
    if (file_exists(folder) && !is_folder(folder)) add_if_untracked(paths, folder);
    if (!index_file(folder, 0).mode && index_has_path(folder)) PUSH(*paths, folder);
  }
}

static void complain(const Strings *paths, const char *problem, const char *advice,
                     const char *action) {
  if (!paths->count) return;
  report("error: %s by %s:", problem, action);
  VEC_EACH (path, *paths) report("\t%s", *path);
  report("Please %s before you %s.", advice, equal(action, "merge") ? action : "switch branches");
}

bool checkout_is_safe(const Changes *changes, const char *action) {
  Strings changed = {0}, overwritten = {0}, removed = {0};
  VEC_EACH (change, *changes) {
    const char *path = change->new.path;
    File staged = index_file(path, 0);
    if (!staged.mode && !change->new.mode && file_exists(path) && !is_folder(path))
      add_if_untracked(&removed, path);
    if (same_file(&staged, &change->new)) continue;
    File on_disk = staged.mode ? disk_file(path) : staged;
    if (!same_file(&staged, &change->old) ||
        (on_disk.mode && on_disk.mode != MODE_SUBMODULE && !same_file(&on_disk, &staged)))
      PUSH(changed, path);
    else if (!on_disk.mode && change->new.mode && change->new.mode != MODE_SUBMODULE)
      find_obstacles(&overwritten, path);
  }
  complain(&changed, "Your local changes to the following files would be overwritten",
           "commit your changes or stash them", action);
  complain(&overwritten, "The following untracked working tree files would be overwritten",
           "move or remove them", action);
  complain(&removed, "The following untracked working tree files would be removed",
           "move or remove them", action);
  bool is_safe = !changed.count && !overwritten.count && !removed.count;
  if (!is_safe) report("Aborting");
  return is_safe;
}

// Removals come first, since a file may take the place of a folder.
static void write_changes(const Changes *changes, bool keeps_staged) {
  for (int writes = 0; writes < 2; writes++)
    VEC_EACH (change, *changes) {
      if (!!change->new.mode != writes) continue;
      File staged = index_file(change->new.path, 0);
      if (!keeps_staged || !same_file(&staged, &change->new)) checkout_file(&change->new);
    }
}

void checkout_changes(const Changes *changes) { write_changes(changes, true); }

bool checkout_tree(const git_oid *from, const git_oid *to, const char *action) {
  Changes changes = changes_of_trees(from, to, NULL);
  if (!checkout_is_safe(&changes, action)) return false;
  checkout_changes(&changes);
  index_save();
  return true;
}

// What it takes to bring the index back to a tree.
static Changes changes_back_to(const git_oid *tree, Pathspec *pathspec) {
  Files old = tree_files(tree, pathspec), staged = index_files(pathspec);
  Changes changes = changes_between(&old, &staged);
  VEC_EACH (change, changes) *change = (Change){change->new, change->old, change->status};
  return changes;
}

void reset_index(const git_oid *tree, Pathspec *pathspec) {
  Changes changes = changes_back_to(tree, pathspec);
  VEC_EACH (change, changes) index_put(&change->new, NULL);
  index_save();
}

void reset_hard(const git_oid *tree) {
  Changes staged = changes_back_to(tree, NULL);
  write_changes(&staged, false);
  Changes unstaged = changes_unstaged(NULL);
  VEC_EACH (change, unstaged) checkout_file(&change->old);
  index_save();
}

void reset_merge(const git_oid *tree) {
  Changes changes = changes_back_to(tree, NULL);
  VEC_EACH (change, changes) {
    File on_disk = disk_file(change->old.path);
    if (change->status == 'U' || !on_disk.mode || same_file(&on_disk, &change->old)) continue;
    report("error: Entry '%s' not uptodate. Cannot merge.", change->old.path);
    die("Could not reset index file to revision 'HEAD'.");
  }
  write_changes(&changes, false);
  index_save();
}

void end_operation(void) {
  static const char *const names[] = {"MERGE_HEAD", "MERGE_MODE",       "MERGE_MSG",
                                      "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"};
  for (size_t i = 0; i < COUNT_OF(names); i++) repo_remove(names[i]);
}

bool list_conflicts(void) {
  Strings paths = index_conflicts(NULL);
  VEC_EACH (path, paths) printf("%s: needs merge\n", *path);
  return paths.count;
}

void need_no_conflicts(const char *doing) {
  if (!git_index_has_conflicts(index_get())) return;
  report("error: %s is not possible because you have unmerged files.\n"
         "hint: Fix them up in the work tree, and then use 'git add/rm <file>'\n"
         "hint: as appropriate to mark resolution and make a commit.",
         doing);
  die("Exiting because of an unresolved conflict.");
}
