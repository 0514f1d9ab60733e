#include "lib/changes.h"

enum { TREE_DEPTH_MAX = 512 };

static void add_change(Changes *changes, File old, File new) {
  if (same_file(&old, &new)) return;
  char status = !old.mode ? 'A' : !new.mode ? 'D' : (old.mode ^ new.mode) & S_IFMT ? 'T' : 'M';
  PUSH(*changes, (Change){old, new, status});
}

Changes changes_between(const Files *old, const Files *new) {
  Changes changes = {0};
  for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
    program_work(4);
    int order = i == old->count   ? 1
                : j == new->count ? -1
                                  : strcmp(old->items[i].path, new->items[j].path);
    File before = order <= 0 ? old->items[i++] : (File){new->items[j].path};
    File now = order >= 0 ? new->items[j++] : (File){before.path};
    if (!now.stage) {
      add_change(&changes, before, now);
      continue;
    }
    while (j < new->count && equal(new->items[j].path, now.path)) j++;
    PUSH(changes, (Change){before, {now.path}, 'U'});
  }
  return changes;
}

typedef struct {
  Pathspec *pathspec;
  Text path;
  Changes changes;
  bool wants_one;
} TreeDiff;

static File file_at(const char *path, const git_tree_entry *entry) {
  if (!entry) return (File){path};
  return (File){path, git_tree_entry_filemode(entry), *git_tree_entry_id(entry)};
}

static void compare_trees(TreeDiff *diff, const git_oid *old_id, const git_oid *new_id, int depth);

// One of the entries may be missing. If both are there, they are of one name and kind.
static void compare_entries(TreeDiff *diff, const git_tree_entry *old, const git_tree_entry *new,
                            int depth) {
  File before = file_at(NULL, old), now = file_at(NULL, new);
  if (same_file(&before, &now)) return;
  size_t start = diff->path.size;
  text_put(&diff->path, git_tree_entry_name(old ? old : new));
  if (!S_ISDIR(old ? before.mode : now.mode)) {
    if (pathspec_matches(diff->pathspec, diff->path.data)) {
      before.path = now.path = copy_string(diff->path.data, diff->path.size);
      add_change(&diff->changes, before, now);
    }
  } else if (pathspec_enters(diff->pathspec, diff->path.data)) {
    text_put(&diff->path, "/");
    compare_trees(diff, old ? &before.id : NULL, new ? &now.id : NULL, depth + 1);
  }
  text_cut(&diff->path, start);
}

static void compare_trees(TreeDiff *diff, const git_oid *old_id, const git_oid *new_id, int depth) {
  if (depth > TREE_DEPTH_MAX) die("folders are nested more than %d deep", TREE_DEPTH_MAX);
  if (old_id && new_id && same_id(old_id, new_id)) return;
  git_tree *old = NULL, *new = NULL;
  if (old_id) check(git_tree_lookup(&old, repo.git, old_id));
  if (new_id) check(git_tree_lookup(&new, repo.git, new_id));
  for (size_t i = 0, j = 0; !diff->wants_one || !diff->changes.count;) {
    program_work(4);
    const git_tree_entry *a = old ? git_tree_entry_byindex(old, i) : NULL;
    const git_tree_entry *b = new ? git_tree_entry_byindex(new, j) : NULL;
    if (!a && !b) break;
    int order = !a ? 1 : !b ? -1 : git_tree_entry_cmp(a, b);
    compare_entries(diff, order <= 0 ? a : NULL, order >= 0 ? b : NULL, depth);
    i += order <= 0;
    j += order >= 0;
  }
  git_tree_free(old);
  git_tree_free(new);
}

static Changes diff_trees(const git_oid *old, const git_oid *new, TreeDiff diff) {
  compare_trees(&diff, old, new, 0);
  text_free(&diff.path);
  return diff.changes;
}

Changes changes_of_trees(const git_oid *old, const git_oid *new, Pathspec *pathspec) {
  return diff_trees(old, new, (TreeDiff){pathspec});
}

bool trees_differ(const git_oid *old, const git_oid *new, Pathspec *pathspec) {
  Changes changes = diff_trees(old, new, (TreeDiff){pathspec, .wants_one = true});
  bool differ = changes.count;
  changes_free(&changes);
  return differ;
}

void changes_free(Changes *changes) {
  VEC_EACH (change, *changes) free((char *)change->new.path);
  free(changes->items);
}

Changes changes_staged(const git_oid *tree, Pathspec *pathspec) {
  Files old = tree_files(tree, pathspec), new = index_files(pathspec);
  VEC_EACH (file, new) {
    if (index_is_intent(file->path)) file->mode = 0;
  }
  return changes_between(&old, &new);
}

Changes changes_unstaged(Pathspec *pathspec) {
  Changes changes = {0};
  Files files = index_files(pathspec);
  VEC_EACH (file, files) {
    if (file > files.items && equal(file[-1].path, file->path)) continue;
    File now = disk_file(file->path);
    if (file->stage)
      PUSH(changes, (Change){{file->path}, now, 'U'});
    else
      add_change(&changes, now.mode && index_is_intent(file->path) ? (File){file->path} : *file,
                 now);
  }
  return changes;
}

Changes changes_since(const git_oid *tree, Pathspec *pathspec) {
  Files old = tree_files(tree, pathspec), tracked = index_files(pathspec), new = {0};
  VEC_EACH (file, tracked) {
    if (file == tracked.items || !equal(file[-1].path, file->path))
      PUSH(new, disk_file(file->path));
  }
  return changes_between(&old, &new);
}
