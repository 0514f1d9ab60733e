// Commits and their messages.
#pragma once

#include "lib/dates.h"
#include "lib/repo.h"

// There is one for each id, so pointers can be compared.
typedef struct Commit Commit;
typedef VEC(Commit *) Commits;
struct Commit {
  git_oid id;
  Commit *next_in_bucket;
  unsigned marks;    // of the history walk
  unsigned reach;    // of the search for merge bases
  int children;      // while sorting
  char *decorations; // the names of the refs that point here
  void *notes;       // a command's own
  // These are set by commit_load.
  git_oid tree;
  Commits parents;
  int64_t time;
  Text raw;
  const char *author, *committer, *message; // within `raw`
};

// It is not read until it is loaded.
Commit *commit_for(const git_oid *id);
Commit *commit_load(Commit *commit);
Commit *commit_first_parent(Commit *commit);
// NULL, which stands for an empty tree, if there is no commit.
const git_oid *commit_tree(Commit *commit);
char *commit_subject(Commit *commit);
// "1a2b3c4 The subject"
char *commit_oneline(Commit *commit);
// Without an author, that is whoever is set up.
Commit *commit_create(const git_oid *tree, Commits parents, const Person *author,
                      const char *message);

// Where a header of a commit or a tag has its value, or NULL.
const char *object_header(const char *raw, const char *name);
const char *object_message(const char *raw);
// The first paragraph as one line.
void message_subject(Text *out, const char *message);
const char *message_body(const char *message);
// Trims lines, and drops spare blank ones.
char *message_tidy(const char *message, bool drops_comments);
char *message_add_trailer(const char *message, const char *trailer);
// The text of some -m options or of a -F file, or NULL.
char *message_from_options(const Strings *paragraphs, const char *file);

// Newest first, and among equals in the order of arrival.
typedef struct {
  Commit *commit;
  size_t arrival;
} Queued;
typedef struct {
  VEC(Queued) heap;
  size_t arrivals;
} Queue;
void queue_push(Queue *queue, Commit *commit);
Commit *queue_pop(Queue *queue);

Commits merge_bases(Commit *one, Commits others);
Commit *merge_base(Commit *one, Commit *other);
bool is_ancestor(Commit *ancestor, Commit *descendant);
// How many commits only `one` has, and how many only `other`.
void count_apart(Commit *one, Commit *other, size_t *ahead, size_t *behind);
