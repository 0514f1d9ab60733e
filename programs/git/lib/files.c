// Trees and the index.
#include "lib/files.h"

enum { TREE_DEPTH_MAX = 512 };

bool same_file(const File *a, const File *b) {
  return a->mode == b->mode && (!a->mode || same_id(&a->id, &b->id));
}

Text file_content(const File *file) {
  if (!file->mode) return text_of("");
  if (file->mode == MODE_SUBMODULE)
    return text_of(format("Subproject commit %s\n", hex(&file->id)));
  return file->is_on_disk ? disk_content(file->path) : object_read(&file->id, NULL);
}

static int compare_files(const void *left, const void *right) {
  const File *a = left, *b = right;
  int order = strcmp(a->path, b->path);
  return order ? order : a->stage - b->stage;
}

void files_sort(Files *files) { SORT(*files, compare_files); }

File *files_find(const Files *files, const char *path) {
  size_t low = 0;
  for (size_t high = files->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (strcmp(files->items[middle].path, path) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low < files->count && equal(files->items[low].path, path) ? &files->items[low] : NULL;
}

static void add_tree(Files *files, const git_oid *id, Text *path, Pathspec *pathspec, int depth) {
  if (depth > TREE_DEPTH_MAX) die("folders are nested more than %d deep", TREE_DEPTH_MAX);
  git_tree *tree;
  check(git_tree_lookup(&tree, repo.git, id));
  for (size_t i = 0, start = path->size; i < git_tree_entrycount(tree); i++) {
    program_work(10);
    const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
    uint32_t mode = git_tree_entry_filemode(entry);
    text_cut(path, start);
    text_put(path, git_tree_entry_name(entry));
    if (S_ISDIR(mode) && pathspec_enters(pathspec, path->data)) {
      text_put(path, "/");
      add_tree(files, git_tree_entry_id(entry), path, pathspec, depth + 1);
    } else if (!S_ISDIR(mode) && pathspec_matches(pathspec, path->data)) {
      PUSH(*files, (File){copy_string(path->data, path->size), mode, *git_tree_entry_id(entry)});
    }
  }
  git_tree_free(tree);
}

Files tree_files(const git_oid *tree, Pathspec *pathspec) {
  Files files = {0};
  if (tree) add_tree(&files, tree, &(Text){0}, pathspec, 0);
  return files;
}

File tree_file(const git_oid *id, const char *path) {
  File file = {path};
  if (!id) return file;
  git_tree *tree;
  git_tree_entry *entry;
  check(git_tree_lookup(&tree, repo.git, id));
  if (!git_tree_entry_bypath(&entry, tree, path)) {
    if (git_tree_entry_type(entry) != GIT_OBJECT_TREE)
      file = (File){path, git_tree_entry_filemode(entry), *git_tree_entry_id(entry)};
    git_tree_entry_free(entry);
  }
  git_tree_free(tree);
  return file;
}

git_oid tree_write(const Files *files) {
  git_index *scratch;
  check(git_index_new(&scratch));
  VEC_EACH (file, *files) {
    git_index_entry entry = {.path = file->path, .mode = file->mode, .id = file->id};
    if (file->mode) check(git_index_add(scratch, &entry));
  }
  git_oid id;
  check(git_index_write_tree_to(&id, scratch, repo.git));
  git_index_free(scratch);
  return id;
}

git_index *index_get(void) {
  static git_index *index;
  if (index) return index;
  if (getenv("GIT_INDEX_FILE")) die_unsupported("GIT_INDEX_FILE", "unset it");
  check(git_repository_index(&index, repo.git));
  // The modes that we give it are final, and the sandbox's names are case-sensitive.
  check(git_index_set_caps(index, 0));
  return index;
}

void index_save(void) {
  int result = git_index_write(index_get());
  if (result == GIT_ELOCKED)
    die("Unable to create '%s': File exists.\n\nIf no other git process is running, remove the "
        "file to continue.",
        repo_path("index.lock"));
  check(result);
}

static File file_of(const git_index_entry *entry) {
  return (File){copy_string(entry->path, SIZE_MAX), entry->mode, entry->id,
                GIT_INDEX_ENTRY_STAGE(entry)};
}

Files index_files(Pathspec *pathspec) {
  Files files = {0};
  const git_index_entry *entry;
  for (size_t i = 0; (entry = git_index_get_byindex(index_get(), i)); i++)
    if (pathspec_matches(pathspec, entry->path)) PUSH(files, file_of(entry));
  return files;
}

File index_file(const char *path, int stage) {
  const git_index_entry *entry = git_index_get_bypath(index_get(), path, stage);
  return entry ? (File){path, entry->mode, entry->id, stage} : (File){path};
}

Strings index_conflicts(Pathspec *pathspec) {
  Strings paths = {0};
  const git_index_entry *entry;
  for (size_t i = 0; (entry = git_index_get_byindex(index_get(), i)); i++)
    if (GIT_INDEX_ENTRY_STAGE(entry) && pathspec_matches(pathspec, entry->path) &&
        (!paths.count || !equal(paths.items[paths.count - 1], entry->path)))
      PUSH(paths, file_of(entry).path);
  return paths;
}

bool index_is_intent(const char *path) {
  const git_index_entry *entry = git_index_get_bypath(index_get(), path, 0);
  return entry && entry->flags_extended & GIT_INDEX_ENTRY_INTENT_TO_ADD;
}

bool index_has_path(const char *path) {
  return git_index_get_bypath(index_get(), path, 0) || !git_index_find(NULL, index_get(), path);
}

bool index_has_folder(const char *path) {
  char *start = format("%s/", path);
  bool is_found = !git_index_find_prefix(NULL, index_get(), start);
  free(start);
  return is_found;
}

void index_put(const File *file, const struct stat *about) {
  program_work(100);
  if (!file->stage) git_index_conflict_remove(index_get(), file->path);
  if (file->stage || !file->mode) git_index_remove(index_get(), file->path, 0);
  if (!file->mode) return;
  git_index_entry entry = {.path = file->path, .mode = file->mode, .id = file->id};
  GIT_INDEX_ENTRY_STAGE_SET(&entry, file->stage);
  if (about) {
    entry.mtime = (git_index_time){(int32_t)about->st_mtim.tv_sec, about->st_mtim.tv_nsec};
    entry.ctime = (git_index_time){(int32_t)about->st_ctim.tv_sec, about->st_ctim.tv_nsec};
    entry.file_size = (uint32_t)about->st_size;
  }
  check(git_index_add(index_get(), &entry));
}

git_oid index_tree(void) {
  Files files = index_files(NULL);
  bool has_intents = false;
  VEC_EACH (file, files) {
    if (!index_is_intent(file->path)) continue;
    has_intents = true;
    file->mode = 0;
  }
  if (has_intents) return tree_write(&files);
  git_oid id;
  check(git_index_write_tree(&id, index_get()));
  return id;
}
