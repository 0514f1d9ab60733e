#include "lib/merge.h"

#include "lib/lines.h"

enum { MARKER_SIZE = 7, DEPTH_MAX = 50 };

typedef struct {
  Merge *merge;
  Files sides[3];
  Changes renames[3]; // from the base to each side
} Inputs;

void merge_set_option(Merge *merge, const char *option) {
  if (is_among(option, "ours theirs"))
    merge->favor = equal(option, "ours") ? FAVOR_OURS : FAVOR_THEIRS;
  else if (equal(option, "ignore-all-space"))
    merge->line_flags |= LINES_IGNORE_SPACE;
  else if (equal(option, "ignore-space-change"))
    merge->line_flags |= LINES_IGNORE_SPACE_CHANGE;
  else if (equal(option, "ignore-space-at-eol"))
    merge->line_flags |= LINES_IGNORE_SPACE_AT_END;
  else
    die_unsupported(format("-X %s", option), "use ours, theirs or ignore-space-change");
}

static void note(Merge *merge, const char *path, char *text) {
  PUSH(merge->notes, (MergeNote){path, text, merge->notes.count});
}

// The attributes -merge and merge=union change how a file is merged.
static const char *merge_driver(const char *path) {
  const char *value = NULL;
  if (file_exists(".gitattributes")) git_attr_get(&value, repo.git, 0, path, "merge");
  if (git_attr_value(value) == GIT_ATTR_VALUE_FALSE) return "binary";
  if (git_attr_value(value) != GIT_ATTR_VALUE_STRING) return NULL;
  if (config_text(format("merge.%s.driver", value), NULL))
    die("'%s' needs the merge driver '%s', and drivers are not supported here", path, value);
  return value;
}

static bool merge_content(Merge *merge, const File versions[3], File *result) {
  Text texts[3], merged = {0};
  const char *labels[3], *driver = merge_driver(result->path);
  bool is_binary = equal(driver, "binary"), is_clean = merge->favor;
  bool is_moved = !equal(versions[BASE].path, versions[OURS].path) ||
                  !equal(versions[BASE].path, versions[THEIRS].path);
  for (int i = 0; i < 3; i++) {
    texts[i] = file_content(&versions[i]);
    is_binary |= text_is_binary(texts[i]);
    labels[i] = is_moved ? format("%s:%s", merge->labels[i], versions[i].path) : merge->labels[i];
  }
  if (is_binary) {
    result->id = versions[merge->favor == FAVOR_THEIRS ? THEIRS : OURS].id;
    if (!is_clean)
      note(merge, result->path,
           format("warning: Cannot merge binary files: %s (%s vs. %s)", result->path, labels[OURS],
                  labels[THEIRS]));
  } else {
    is_clean =
        !lines_merge(&merged, texts, labels, merge->line_flags | LINES_HISTOGRAM,
                     equal(driver, "union") ? FAVOR_BOTH : merge->favor,
                     config_text("merge.conflictstyle", NULL), MARKER_SIZE + 2 * merge->depth);
    result->id = object_write(merged, GIT_OBJECT_BLOB);
  }
  note(merge, result->path, format("Auto-merging %s", result->path));
  for (int i = 0; i < 3; i++) text_free(&texts[i]);
  text_free(&merged);
  return is_clean;
}

bool merge_file(Merge *merge, const File versions[3], File *result) {
  const File *base = &versions[BASE], *ours = &versions[OURS], *theirs = &versions[THEIRS];
  if ((ours->mode ^ theirs->mode) & S_IFMT)
    die("'%s' is of a different type on each side, and such a merge is not supported here",
        result->path);
  bool takes_their_mode = ours->mode == theirs->mode || ours->mode == base->mode;
  bool is_clean = takes_their_mode || theirs->mode == base->mode;
  result->mode = takes_their_mode ? theirs->mode : ours->mode;
  result->id = same_id(&ours->id, &base->id) ? theirs->id : ours->id;
  if (same_id(&ours->id, &theirs->id) || same_id(&ours->id, &base->id) ||
      same_id(&theirs->id, &base->id))
    return is_clean;
  if (S_ISREG(ours->mode)) return merge_content(merge, versions, result) && is_clean;
  if (merge->favor == FAVOR_THEIRS) result->id = theirs->id;
  return merge->favor;
}

static void add_stage(Merge *merge, const char *path, const File *version, int side) {
  if (version->mode) PUSH(merge->stages, (File){path, version->mode, version->id, side + 1});
}

static void merge_path(Merge *merge, const char *path, const File versions[3]) {
  const File *base = &versions[BASE], *ours = &versions[OURS], *theirs = &versions[THEIRS];
  File result = same_file(ours, base) ? *theirs : *ours;
  bool is_clean = same_file(ours, theirs) || same_file(ours, base) || same_file(theirs, base);
  if (!is_clean && ours->mode && theirs->mode) {
    result.path = path;
    is_clean = merge_file(merge, versions, &result);
    if (!is_clean)
      note(merge, path,
           format("CONFLICT (%s): Merge conflict in %s", base->mode ? "content" : "add/add", path));
  } else if (!is_clean) {
    int kept = ours->mode ? OURS : THEIRS;
    result = versions[merge->depth ? BASE : kept];
    note(merge, path,
         format("CONFLICT (modify/delete): %s deleted in %s and modified in %s.  Version %s of %s "
                "left in tree.",
                path, merge->labels[3 - kept], merge->labels[kept], merge->labels[kept], path));
  }
  result.path = path;
  if (result.mode) PUSH(merge->files, result);
  for (int side = 0; side < 3 && !is_clean; side++) add_stage(merge, path, &versions[side], side);
}

// Takes a side's file out of what is left to merge.
static File take(Inputs *inputs, int side, const char *path) {
  File *found = files_find(&inputs->sides[side], path), taken = found ? *found : (File){path};
  if (found) found->mode = 0;
  return taken;
}

static const Change *rename_of(const Changes *renames, const char *old_path) {
  program_work((int)renames->count);
  VEC_EACH (rename, *renames) {
    if (rename->status == 'R' && equal(rename->old.path, old_path)) return rename;
  }
  return NULL;
}

static void merge_renamed_apart(Merge *merge, const File versions[3]) {
  File result = {versions[BASE].path};
  merge->depth++;
  merge_file(merge, versions, &result);
  merge->depth--;
  add_stage(merge, versions[BASE].path, &versions[BASE], BASE);
  for (int side = OURS; side <= THEIRS; side++) {
    result.path = versions[side].path;
    PUSH(merge->files, result);
    add_stage(merge, result.path, &result, side);
  }
  note(merge, versions[BASE].path,
       format("CONFLICT (rename/rename): %s renamed to %s in %s and to %s in %s.",
              versions[BASE].path, versions[OURS].path, merge->labels[OURS], versions[THEIRS].path,
              merge->labels[THEIRS]));
}

static void merge_rename(Inputs *inputs, int side, const Change *rename) {
  Merge *merge = inputs->merge;
  int other = 3 - side;
  const char *from = rename->old.path, *to = rename->new.path;
  const Change *rival = rename_of(&inputs->renames[other], from);
  const char *their_path = rival ? rival->new.path : from;
  // Where the other side has put another file at the new path, the two meet as additions.
  if (!equal(their_path, to) && files_find(&inputs->sides[other], to)) return;
  File versions[3] = {take(inputs, BASE, from)};
  if (!versions[BASE].mode) return;
  versions[side] = take(inputs, side, to);
  versions[other] = take(inputs, other, their_path);
  if (rival && !equal(their_path, to)) {
    merge_renamed_apart(merge, versions);
    return;
  }
  if (!versions[other].mode)
    note(merge, to,
         format("CONFLICT (rename/delete): %s renamed to %s in %s, but deleted in %s.", from, to,
                merge->labels[side], merge->labels[other]));
  if (versions[other].mode || !same_file(&versions[BASE], &versions[side])) {
    merge_path(merge, to, versions);
    return;
  }
  PUSH(merge->files, versions[side]);
  add_stage(merge, to, &versions[BASE], BASE);
  add_stage(merge, to, &versions[side], side);
}

static bool has_folder(const Files *files, const char *folder) {
  program_work((int)files->count);
  VEC_EACH (file, *files) {
    if (path_is_within(file->path, folder)) return true;
  }
  return false;
}

// git stops to ask where a new file belongs when the other side has moved its whole folder.
static void refuse_moved_folders(const Inputs *inputs, int side) {
  const char *checked = "";
  VEC_EACH (rename, inputs->renames[side]) {
    const char *from = rename->old.path, *slash = strrchr(from, '/');
    const char *folder = rename->status == 'R' && slash ? copy_string(from, slash - from) : checked;
    if (equal(folder, checked) || has_folder(&inputs->sides[side], checked = folder)) continue;
    VEC_EACH (added, inputs->renames[3 - side]) {
      if (strchr("AR", added->status) && path_is_within(added->new.path, folder))
        die("%s was added in a folder that %s moved, and such a merge is not supported here: move "
            "the file first, or set merge.directoryRenames to false",
            added->new.path, inputs->merge->labels[side]);
    }
  }
}

static void refuse_files_as_folders(const Files *files) {
  VEC_EACH (file, *files) {
    for (const File *later = file + 1;
         later < files->items + files->count && after(later->path, file->path); later++)
      if (path_is_within(later->path, file->path))
        die("'%s' is a file on one side and a folder on the other, and such a merge is not "
            "supported here: rename one of them first",
            file->path);
  }
}

void merge_trees(Merge *merge) {
  Inputs inputs = {merge};
  for (int side = BASE; side <= THEIRS; side++) {
    inputs.sides[side] = tree_files(merge->trees[side], NULL);
    inputs.renames[side] = changes_between(&inputs.sides[BASE], &inputs.sides[side]);
    find_renames(&inputs.renames[side], RENAME_SIMILARITY, false);
  }
  for (int side = OURS; side <= THEIRS; side++) {
    if (!merge->depth && !equal(config_text("merge.directoryrenames", ""), "false"))
      refuse_moved_folders(&inputs, side);
    VEC_EACH (rename, inputs.renames[side]) {
      if (rename->status == 'R') merge_rename(&inputs, side, rename);
    }
  }
  for (int side = OURS; side <= THEIRS; side++)
    VEC_EACH (file, inputs.sides[side]) {
      program_work(40);
      if (file->mode)
        merge_path(merge, file->path,
                   (File[]){take(&inputs, BASE, file->path), take(&inputs, OURS, file->path),
                            take(&inputs, THEIRS, file->path)});
    }
  files_sort(&merge->files);
  files_sort(&merge->stages);
  refuse_files_as_folders(&merge->files);
}

void merge_find_base(Merge *merge, Commit *ours, Commit *theirs) {
  if (merge->depth > DEPTH_MAX) die("merge bases are nested more than %d deep", DEPTH_MAX);
  Commits bases = merge_bases(ours, (Commits){&theirs, 1});
  Commit *oldest = bases.count ? bases.items[bases.count - 1] : NULL;
  merge->trees[BASE] = commit_tree(oldest);
  merge->labels[BASE] = !oldest           ? "empty tree"
                        : bases.count > 1 ? "merged common ancestors"
                                          : format("%s", short_hex(&oldest->id));
  for (size_t i = LARGER(bases.count, 1) - 1; i--;) {
    Merge inner = {{NULL, merge->trees[BASE], commit_tree(bases.items[i])},
                   {NULL, "Temporary merge branch 1", "Temporary merge branch 2"},
                   .depth = merge->depth + 1};
    merge_find_base(&inner, oldest, bases.items[i]);
    merge_trees(&inner);
    git_oid *tree = allocate(sizeof *tree);
    *tree = tree_write(&inner.files);
    merge->trees[BASE] = tree;
  }
}

static int compare_notes(const void *left, const void *right) {
  const MergeNote *a = left, *b = right;
  int order = strcmp(a->path, b->path);
  return order ? order : (int)a->order - (int)b->order;
}

bool merge_check_out(Merge *merge) {
  Files ours = tree_files(merge->trees[OURS], NULL);
  Changes changes = changes_between(&ours, &merge->files);
  if (!checkout_is_safe(&changes, "merge")) return false;
  checkout_changes(&changes);
  VEC_EACH (stage, merge->stages) index_put(stage, NULL);
  index_save();
  SORT(merge->notes, compare_notes);
  if (!merge->is_quiet)
    VEC_EACH (item, merge->notes) puts(item->text);
  return true;
}

const char *merge_conflict_comment(const Merge *merge) {
  if (!merge->stages.count) return "";
  Text comment = text_of("\n# Conflicts:\n");
  Strings paths = index_conflicts(NULL);
  VEC_EACH (path, paths) text_printf(&comment, "#\t%s\n", *path);
  return comment.data;
}
