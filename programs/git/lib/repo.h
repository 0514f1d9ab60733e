// The repository that the command runs in: its settings, its own files and its objects.
#pragma once

#include "lib/base.h"

#include <git2.h>

typedef struct {
  git_repository *git;
  git_odb *objects;
  git_config *config; // as it was when the command began
  Strings settings;   // from -c, as "name=value"
  const char *top;    // the working tree, which is now the current folder. NULL if there is none
  const char *prefix; // the folder in which the command began, below the top: "" or "src/"
} Repo;

extern Repo repo;

// Returns false if there is none, and then only the settings work.
bool repo_open(void);
// The path of a file such as "MERGE_HEAD".
char *repo_path(const char *name);
bool repo_has(const char *name);
// Such a file's text without its last newline, or NULL.
char *repo_read(const char *name);
void repo_write(const char *name, const char *content);
void repo_remove(const char *name);

const char *config_text(const char *name, const char *fallback);
bool config_flag(const char *name, bool fallback);
void refuse_unread_settings(const char *command);
// The repository's own file, for writing.
git_config *config_local(void);
const char *home_path(const char *name);

// Runs a shell command with arguments, and returns its status.
int run_shell(const char *command, const char *const *arguments, bool output_to_stderr);
// Returns false if the hook is there and fails.
bool run_hook(const char *name, const char *first, const char *second);

// The last 8 results of these stay valid.
const char *hex(const git_oid *id);
// At least `digits` digits, and enough to be unique. 0 asks for the default.
const char *abbreviate(const git_oid *id, int digits);
const char *short_hex(const git_oid *id);
bool same_id(const git_oid *a, const git_oid *b);

Text object_read(const git_oid *id, git_object_t *type);
git_oid object_write(Text content, git_object_t type);
git_object_t object_type(const git_oid *id, size_t *size);
// Follows tags and commits to an object of that type. GIT_OBJECT_ANY only follows tags.
bool object_peel(git_oid *id, git_object_t type);
