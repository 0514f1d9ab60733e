// The three places that hold files: trees, the index and the working tree.
#pragma once

#include "lib/paths.h"
#include "lib/repo.h"

#include <sys/stat.h>

enum { MODE_FILE = 0100644, MODE_PROGRAM = 0100755, MODE_LINK = 0120000, MODE_SUBMODULE = 0160000 };

typedef struct {
  const char *path;
  uint32_t mode; // 0 if there is no such file
  git_oid id;
  int stage;       // 1 to 3 for the base, ours and theirs of a conflict
  bool is_on_disk; // its content is in the working tree, and perhaps in no object
} File;
// In the order of their paths.
typedef VEC(File) Files;

bool same_file(const File *a, const File *b);
Text file_content(const File *file);
// The first with this path, or NULL.
File *files_find(const Files *files, const char *path);
void files_sort(Files *files);

// NULL stands for the empty tree.
Files tree_files(const git_oid *tree, Pathspec *pathspec);
File tree_file(const git_oid *tree, const char *path);
git_oid tree_write(const Files *files);

git_index *index_get(void);
void index_save(void);
Files index_files(Pathspec *pathspec);
File index_file(const char *path, int stage);
Strings index_conflicts(Pathspec *pathspec);
// Whether it was added with -N, so that only its name is there.
bool index_is_intent(const char *path);
bool index_has_path(const char *path);
bool index_has_folder(const char *path);
// Replaces what the index has for the path, conflicts too, unless the file has a stage. With no
// mode, it removes it. `about` describes the same content in the working tree, or is NULL.
void index_put(const File *file, const struct stat *about);
// Makes the index agree with the working tree on this path.
void index_add(const char *path);
git_oid index_tree(void);

// What the working tree has at the path. It is hashed only if the index cannot vouch for it.
File disk_file(const char *path);
// As it would be stored: a link's target, or text with its line endings converted.
Text disk_content(const char *path);
// Puts a file in the working tree, in place of whatever is there, and describes it.
struct stat disk_write(const File *file);
void disk_write_content(const char *path, Text content, uint32_t mode);
// Also removes the folders that this leaves empty.
void disk_remove(const char *path);
void disk_remove_folder(const char *path);
// Writes to both the working tree and the index, or removes from both.
void checkout_file(const File *file);
Strings disk_list(const char *folder);
