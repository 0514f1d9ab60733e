// The subcommands, and what they call of each other.
#pragma once

#include "lib/diff.h"
#include "lib/merge.h"
#include "lib/untracked.h"

#define GIT_COMMANDS(X)                                                                            \
  X("add", add, WORKING_TREE)                                                                      \
  X("apply", apply, NOTHING)                                                                       \
  X("blame", blame, REPOSITORY)                                                                    \
  X("branch", branch, REPOSITORY)                                                                  \
  X("cat-file", cat_file, REPOSITORY)                                                              \
  X("check-ignore", check_ignore, WORKING_TREE)                                                    \
  X("checkout", checkout, WORKING_TREE)                                                            \
  X("cherry-pick", pick, WORKING_TREE)                                                             \
  X("clean", clean, WORKING_TREE)                                                                  \
  X("commit", commit, WORKING_TREE)                                                                \
  X("config", config, NOTHING)                                                                     \
  X("describe", describe, REPOSITORY)                                                              \
  X("diff", diff, REPOSITORY)                                                                      \
  X("for-each-ref", for_each_ref, REPOSITORY)                                                      \
  X("grep", grep, WORKING_TREE)                                                                    \
  X("hash-object", hash_object, NOTHING)                                                           \
  X("init", init, NOTHING)                                                                         \
  X("log", log, REPOSITORY)                                                                        \
  X("ls-files", ls_files, WORKING_TREE)                                                            \
  X("ls-tree", ls_tree, REPOSITORY)                                                                \
  X("merge", merge, WORKING_TREE)                                                                  \
  X("merge-base", merge_base, REPOSITORY)                                                          \
  X("mv", mv, WORKING_TREE)                                                                        \
  X("rebase", rebase, WORKING_TREE)                                                                \
  X("reflog", reflog, REPOSITORY)                                                                  \
  X("remote", remote, REPOSITORY)                                                                  \
  X("reset", reset, WORKING_TREE)                                                                  \
  X("restore", restore, WORKING_TREE)                                                              \
  X("rev-list", rev_list, REPOSITORY)                                                              \
  X("rev-parse", rev_parse, REPOSITORY)                                                            \
  X("revert", pick, WORKING_TREE)                                                                  \
  X("rm", rm, WORKING_TREE)                                                                        \
  X("shortlog", shortlog, REPOSITORY)                                                              \
  X("show", show, REPOSITORY)                                                                      \
  X("stash", stash, WORKING_TREE)                                                                  \
  X("status", status, WORKING_TREE)                                                                \
  X("switch", checkout, WORKING_TREE)                                                              \
  X("symbolic-ref", symbolic_ref, REPOSITORY)                                                      \
  X("tag", tag, REPOSITORY)

// `argv` starts with the subcommand's name. Each returns the exit status.
#define X(name, function, needs) int command_##function(char **argv);
GIT_COMMANDS(X)
#undef X

// The long form of `git status`.
void status_print(bool is_for_commit);
// "[main 1a2b3c4] Subject", and what changed.
void commit_announce(Commit *commit, bool is_first, bool shows_date);
