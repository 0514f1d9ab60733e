// The working tree.
#include "lib/files.h"

#include <dirent.h>
#include <limits.h>
#include <unistd.h>

// Asking libgit2 about attributes costs several system calls a file, and few repositories have any.
static bool may_convert(void) {
  static int answer = -1;
  if (answer >= 0) return answer;
  answer = !equal(config_text("core.autocrlf", "false"), "false") || repo_has("info/attributes") ||
           file_exists(".gitattributes");
  const git_index_entry *entry;
  for (size_t i = 0; !answer && (entry = git_index_get_byindex(index_get(), i)); i++)
    answer = equal(path_base(entry->path), ".gitattributes");
  return answer;
}

static Text convert(const char *path, Text content, git_filter_mode_t direction) {
  if (!repo.git || !may_convert()) return content;
  const char *filter;
  check(git_attr_get(&filter, repo.git, 0, path, "filter"));
  if (git_attr_value(filter) == GIT_ATTR_VALUE_STRING &&
      config_text(format("filter.%s.clean", filter), NULL))
    die("'%s' needs the filter '%s', and filters are not supported here", path, filter);
  git_filter_list *filters;
  check(git_filter_list_load(&filters, repo.git, NULL, path, direction, GIT_FILTER_ALLOW_UNSAFE));
  if (!filters) return content;
  git_buf converted = {0};
  check(git_filter_list_apply_to_buffer(&converted, filters, content.data, content.size));
  text_cut(&content, 0);
  text_add(&content, converted.ptr, converted.size);
  git_buf_dispose(&converted);
  git_filter_list_free(filters);
  return content;
}

Text disk_content(const char *path) {
  char target[PATH_MAX];
  Text content = {0};
  ssize_t size = readlink(path, target, sizeof target);
  if (size >= 0) {
    text_add(&content, target, size);
    return content;
  }
  if (!file_read(path, &content)) die("cannot read '%s': %s", path, strerror(errno));
  return convert(path, content, GIT_FILTER_TO_ODB);
}

// A file that was written as late as the index may have changed since, with no sign in its time.
static bool is_vouched_for(const git_index_entry *entry, const struct stat *about) {
  static struct stat index;
  if (!index.st_mode) stat(git_index_path(index_get()), &index);
  struct timespec time = about->st_mtim, limit = index.st_mtim;
  return entry->file_size == (uint32_t)about->st_size && entry->file_size &&
         entry->mtime.seconds == (int32_t)time.tv_sec &&
         entry->mtime.nanoseconds == (uint32_t)time.tv_nsec &&
         (time.tv_sec != limit.tv_sec ? time.tv_sec < limit.tv_sec : time.tv_nsec < limit.tv_nsec);
}

static uint32_t mode_on_disk(const struct stat *about, const git_index_entry *entry) {
  static int trusts_modes = -1;
  if (trusts_modes < 0) trusts_modes = config_flag("core.filemode", true);
  if (S_ISLNK(about->st_mode)) return MODE_LINK;
  if (entry && entry->mode == MODE_LINK && !config_flag("core.symlinks", true)) return MODE_LINK;
  if (!trusts_modes) return entry && S_ISREG(entry->mode) ? entry->mode : MODE_FILE;
  return about->st_mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE;
}

// A folder counts as a file only if it is another repository, or is meant to hold one.
static File folder_as_file(const char *path, const git_index_entry *entry) {
  File file = {path};
  git_repository *inner;
  if (entry && entry->mode == MODE_SUBMODULE) file = (File){path, entry->mode, entry->id};
  if (!git_repository_open_ext(&inner, path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) &&
      !git_reference_name_to_id(&file.id, inner, "HEAD"))
    file.mode = MODE_SUBMODULE;
  return file;
}

// Whether a folder on the way has become a link. Paths come in order, so the last is remembered.
static bool lies_beyond_link(const char *path) {
  static Text known;
  size_t size = path_base(path) - path;
  if (size <= known.size && !memcmp(path, known.data, size)) return false;
  char *copy = copy_string(path, size);
  bool is_beyond = false;
  for (char *slash = copy; !is_beyond && (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = 0;
    is_beyond = !is_folder(copy);
  }
  free(copy);
  text_cut(&known, 0);
  if (!is_beyond) text_add(&known, path, size);
  return is_beyond;
}

static File inspect(const char *path, struct stat *about, bool stores) {
  const git_index_entry *entry = git_index_get_bypath(index_get(), path, 0);
  if (entry && (entry->flags & GIT_INDEX_ENTRY_VALID ||
                entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE))
    return (File){path, entry->mode, entry->id};
  if (lstat(path, about) || lies_beyond_link(path)) return (File){path};
  if (S_ISDIR(about->st_mode)) return folder_as_file(path, entry);
  File file = {path, mode_on_disk(about, entry), .is_on_disk = true};
  if (entry && is_vouched_for(entry, about)) {
    file.id = entry->id;
    return file;
  }
  Text content = disk_content(path);
  if (stores)
    file.id = object_write(content, GIT_OBJECT_BLOB);
  else
    check(git_odb_hash(&file.id, content.data, content.size, GIT_OBJECT_BLOB));
  program_work((int)(content.size >> 1));
  text_free(&content);
  return file;
}

File disk_file(const char *path) { return inspect(path, &(struct stat){0}, false); }

void index_add(const char *path) {
  struct stat about = {0};
  File file = inspect(path, &about, true);
  if (about.st_mode || !file.mode) index_put(&file, &about);
}

Strings disk_list(const char *folder) {
  Strings names = {0};
  DIR *listing = opendir(*folder ? folder : ".");
  if (!listing) return names;
  for (struct dirent *entry; (entry = readdir(listing));)
    if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
      PUSH(names, format("%s%s%s", folder, entry->d_name, entry->d_type == DT_DIR ? "/" : ""));
  closedir(listing);
  strings_sort(&names);
  return names;
}

void disk_remove_folder(const char *path) {
  Strings names = disk_list(*path_base(path) ? format("%s/", path) : path);
  VEC_EACH (name, names) {
    if (*path_base(*name))
      unlink(*name);
    else
      disk_remove_folder(*name);
  }
  rmdir(path);
}

void disk_remove(const char *path) {
  if (lies_beyond_link(path)) return;
  if (remove(path) && errno != ENOENT && errno != ENOTEMPTY)
    die("unable to remove '%s': %s", path, strerror(errno));
  char *folder = format("%s", path);
  for (char *slash; (slash = strrchr(folder, '/'));) {
    slash[1] = 0;
    if (equal(folder, repo.prefix) || rmdir(folder)) break;
    *slash = 0;
  }
  free(folder);
}

// A link in place of a folder goes too, so that nothing is written through one.
static void clear_way(const char *path) {
  char *copy = format("%s", path);
  for (char *slash = copy; (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = 0;
    if (is_folder(copy)) continue;
    unlink(copy);
    mkdir(copy, 0777);
  }
  free(copy);
  if (unlink(path) && errno != ENOENT) disk_remove_folder(path);
}

void disk_write_content(const char *path, Text content, uint32_t mode) {
  char *framed = format("/%s/", path);
  if (strcasestr(framed, "/.git/") || strstr(framed, "/../") || strstr(framed, "//"))
    die("invalid path '%s'", path);
  free(framed);
  if (mode == MODE_SUBMODULE && is_folder(path)) return;
  clear_way(path);
  if (mode == MODE_SUBMODULE) {
    mkdir(path, 0777);
  } else if (mode == MODE_LINK) {
    if (symlink(content.data, path)) die("unable to create symlink %s: %s", path, strerror(errno));
  } else {
    content = convert(path, content, GIT_FILTER_TO_WORKTREE);
    file_write(path, content, mode == MODE_PROGRAM ? 0777 : 0666);
  }
  text_free(&content);
}

struct stat disk_write(const File *file) {
  struct stat about = {0};
  disk_write_content(file->path, file_content(file), file->mode);
  lstat(file->path, &about);
  return about;
}

void checkout_file(const File *file) {
  struct stat about = {0};
  if (file->mode)
    about = disk_write(file);
  else
    disk_remove(file->path);
  index_put(file, &about);
}
