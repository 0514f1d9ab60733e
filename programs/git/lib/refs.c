#include "lib/refs.h"

#include "lib/files.h"

#include <ctype.h>

static int compare_refs(const void *a, const void *b) {
  return strcmp(((const Ref *)a)->name, ((const Ref *)b)->name);
}

Refs refs_list(const char *prefix) {
  Refs refs = {0};
  git_reference_iterator *iterator;
  check(git_reference_iterator_glob_new(&iterator, repo.git, format("%s*", prefix)));
  for (git_reference *found; !git_reference_next(&found, iterator);) {
    Ref ref = {git_reference_name(found), git_reference_symbolic_target(found)};
    if (!ref.target) ref.id = *git_reference_target(found);
    if (!ref.target || ref_read(ref.name, &ref.id)) PUSH(refs, ref);
  }
  SORT(refs, compare_refs);
  return refs;
}

bool ref_read(const char *name, git_oid *id) {
  return !git_reference_name_to_id(id, repo.git, name);
}

bool ref_exists(const char *name) { return ref_read(name, &(git_oid){0}); }

const char *ref_target(const char *name) {
  git_reference *ref;
  return git_reference_lookup(&ref, repo.git, name) ? NULL : git_reference_symbolic_target(ref);
}

git_reflog *reflog_read(const char *name) {
  git_reflog *log = NULL;
  if (git_reference_has_log(repo.git, name) > 0) check(git_reflog_read(&log, repo.git, name));
  return log;
}

// The entry of HEAD's log for the last switch but `skipped`, and the two names in it.
static const git_reflog_entry *find_switch(int skipped, const char **from, const char **to) {
  git_reflog *log = reflog_read("HEAD");
  for (size_t i = 0; log && i < git_reflog_entrycount(log); i++) {
    const git_reflog_entry *entry = git_reflog_entry_byindex(log, i);
    const char *text = git_reflog_entry_message(entry), *gap;
    if (!text || !skip(&text, "checkout: moving from ") || !(gap = strstr(text, " to "))) continue;
    *from = copy_string(text, gap - text);
    *to = gap + strlen(" to ");
    if (!skipped--) return entry;
  }
  return NULL;
}

// Spells out "@" and "@{-1}" at the start of a revision.
static const char *spell_out(const char *word) {
  const char *from, *to, *digits = after(word, "@{-");
  char *end;
  if (word[0] == '@' && strchr("~^:", word[1])) return format("HEAD%s", word + 1);
  if (digits && find_switch((int)strtol(digits, &end, 10) - 1, &from, &to) && *end == '}')
    return format("%s%s", from, end + 1);
  return word;
}

const char *ref_expand(const char *word) {
  word = spell_out(word);
  const char *mark = strstr(word, "@{");
  if (mark && is_among(mark, "@{u} @{upstream}")) {
    const char *name = copy_string(word, mark - word);
    const char *branch = *name && !equal(name, "HEAD") ? ref_expand(name) : head_branch();
    if (!branch) die("HEAD does not point to a branch");
    if (!ref_upstream(branch)) die("no upstream configured for branch '%s'", ref_shorten(branch));
    return ref_upstream(branch);
  }
  static const char *const places[][2] = {{"", ""},
                                          {"refs/", ""},
                                          {"refs/tags/", ""},
                                          {"refs/heads/", ""},
                                          {"refs/remotes/", ""},
                                          {"refs/remotes/", "/HEAD"}};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    const char *name = format("%s%s%s", places[i][0], word, places[i][1]);
    if (ref_exists(name)) return name;
  }
  return NULL;
}

const char *ref_shorten(const char *name) {
  if (!skip(&name, "refs/heads/") && !skip(&name, "refs/tags/") && !skip(&name, "refs/remotes/"))
    skip(&name, "refs/");
  return name;
}

const char *ref_upstream(const char *branch) {
  if (!branch || !skip(&branch, "refs/heads/")) return NULL;
  const char *remote = config_text(format("branch.%s.remote", branch), NULL);
  const char *merged = config_text(format("branch.%s.merge", branch), NULL);
  if (!remote || !merged) return NULL;
  return equal(remote, ".") ? merged : format("refs/remotes/%s/%s", remote, ref_shorten(merged));
}

const char *ref_tracking(const char *branch) {
  git_oid ours, theirs;
  if (!ref_upstream(branch)) return "";
  if (!ref_read(branch, &ours) || !ref_read(ref_upstream(branch), &theirs)) return "gone";
  size_t ahead, behind;
  count_apart(commit_for(&ours), commit_for(&theirs), &ahead, &behind);
  if (ahead && behind) return format("ahead %zu, behind %zu", ahead, behind);
  return ahead ? format("ahead %zu", ahead) : behind ? format("behind %zu", behind) : "";
}

void ref_set_upstream(const char *branch, const char *upstream, bool is_quiet) {
  const char *name = ref_shorten(branch), *remote = ".", *merged = upstream;
  const char *far = after(upstream, "refs/remotes/");
  if (far && strchr(far, '/')) {
    remote = copy_string(far, strcspn(far, "/"));
    merged = format("refs/heads%s", strchr(far, '/'));
  }
  git_config *config = config_local();
  check(git_config_set_string(config, format("branch.%s.remote", name), remote));
  check(git_config_set_string(config, format("branch.%s.merge", name), merged));
  if (!is_quiet) printf("branch '%s' set up to track '%s'.\n", name, ref_shorten(upstream));
}

bool ref_name_is_valid(const char *name) {
  int is_valid;
  check(git_reference_name_is_valid(&is_valid, name));
  return is_valid && !strstr(name, "//") && !strchr(name, '\x7f');
}

bool branch_name_is_valid(const char *name) {
  return *name != '-' && !equal(name, "HEAD") && ref_name_is_valid(format("refs/heads/%s", name));
}

static void ref_update(const char *name, const git_oid *id, const char *target,
                       const char *reason) {
  // A transaction of libgit2's would write to any path at all.
  if (!ref_name_is_valid(name)) die("refusing to update ref with bad name '%s'", name);
  if (target && !ref_name_is_valid(target))
    die("Refusing to set '%s' to invalid ref '%s'", name, target);
  Person person = person_current("COMMITTER", false);
  git_signature who = {copy_string(person.name.data, person.name.size),
                       copy_string(text_string(&person.email), person.email.size),
                       {person.date.seconds, person.date.zone}};
  git_transaction *change;
  check(git_transaction_new(&change, repo.git));
  if (git_transaction_lock_ref(change, name))
    die("cannot lock ref '%s': %s", name, git_error_last()->message);
  int result = id ? git_transaction_set_target(change, name, id, &who, reason)
                  : git_transaction_set_symbolic_target(change, name, target, &who, reason);
  if (!result) result = git_transaction_commit(change);
  git_transaction_free(change);
  check(result);
}

// libgit2 logs nothing where nothing changes, but git does for HEAD.
static void log_standstill(const char *reason) {
  git_oid id;
  if (!reason || !ref_read("HEAD", &id) || !repo_has("logs/HEAD")) return;
  file_append(repo_path("logs/HEAD"),
              text_of(format("%s %s %s\t%s\n", hex(&id), hex(&id),
                             person_line(person_current("COMMITTER", false)), reason)));
}

void ref_set(const char *name, const git_oid *id, const char *reason) {
  git_oid old;
  if (ref_target(name) || !ref_read(name, &old) || !same_id(&old, id))
    ref_update(name, id, NULL, reason);
  else if (equal(name, head_branch()))
    log_standstill(reason);
}

void ref_link(const char *name, const char *target, const char *reason) {
  if (!equal(ref_target(name), target))
    ref_update(name, NULL, target, reason);
  else if (equal(name, "HEAD"))
    log_standstill(reason);
}

void ref_delete(const char *name) {
  check(git_reference_remove(repo.git, name));
  git_reflog_delete(repo.git, name);
}

const char *branch_new_name(const char *name, bool may_exist) {
  if (!branch_name_is_valid(name)) die("'%s' is not a valid branch name", name);
  const char *full = format("refs/heads/%s", name);
  if (!may_exist && ref_exists(full)) die("a branch named '%s' already exists", name);
  Refs branches = refs_list("refs/heads/");
  VEC_EACH (other, branches) {
    const char *rest =
        after(full, other->name) ? after(full, other->name) : after(other->name, full);
    if (rest && *rest == '/')
      die("cannot lock ref '%s': '%s' exists; cannot create '%s'", full, other->name, full);
  }
  return full;
}

Commit *head_commit(void) {
  git_oid id;
  int result = git_reference_name_to_id(&id, repo.git, "HEAD");
  if (result == GIT_ENOTFOUND) return NULL;
  check(result);
  return commit_load(commit_for(&id));
}

const char *head_branch(void) { return ref_target("HEAD"); }

void head_move(Commit *commit, const char *reason) {
  const char *branch = head_branch();
  ref_set(branch ? branch : "HEAD", &commit->id, reason);
}

const char *head_detachment(void) {
  const char *from, *to;
  const git_reflog_entry *entry = find_switch(0, &from, &to);
  if (!entry) return NULL;
  const git_oid *id = git_reflog_entry_id_new(entry);
  const char *ref = equal(to, "HEAD") ? NULL : ref_expand(to);
  bool is_named = ref && resolve_commit(ref) == commit_for(id);
  if (is_named && !skip(&ref, "refs/tags/")) skip(&ref, "refs/remotes/");
  return format("HEAD detached %s %s", same_id(id, &head_commit()->id) ? "at" : "from",
                is_named ? ref : short_hex(id));
}

// ":path" and ":2:path"
static bool resolve_staged(const char *path, git_oid *id) {
  int stage = isdigit(path[0]) && path[1] == ':' ? path[0] - '0' : -1;
  if (stage >= 0) path += 2;
  const git_index_entry *entry = git_index_get_bypath(
      index_get(), after(path, "./") || after(path, "../") ? path_from_top(path) : path,
      LARGER(stage, 0));
  if (entry) *id = entry->id;
  return entry;
}

bool resolve(const char *revision, git_oid *id) {
  if (revision[0] == ':' && revision[1] != '/') return resolve_staged(revision + 1, id);
  revision = spell_out(revision);
  const char *colon = strchr(revision, ':');
  if (colon && (after(colon, ":./") || after(colon, ":../")))
    revision = format("%.*s:%s", (int)(colon - revision), revision, path_from_top(colon + 1));
  if (strstr(revision, "@{u")) ref_expand(copy_string(revision, strcspn(revision, "}") + 1));
  git_object *object;
  int result = git_revparse_single(&object, repo.git, revision);
  if (result == GIT_EAMBIGUOUS) report("error: short object ID %s is ambiguous", revision);
  if (result) return false;
  *id = *git_object_id(object);
  git_object_free(object);
  return true;
}

Commit *resolve_commit(const char *revision) {
  git_oid id;
  if (!resolve(revision, &id) || !object_peel(&id, GIT_OBJECT_COMMIT)) return NULL;
  return commit_load(commit_for(&id));
}

void die_ambiguous(const char *word) {
  const char *colon = strchr(word, ':');
  if (colon && colon > word) {
    const char *revision = copy_string(word, colon - word);
    if (!resolve(revision, &(git_oid){0})) die("invalid object name '%s'.", revision);
    die(file_exists(colon + 1) ? "path '%s' exists on disk, but not in '%s'"
                               : "path '%s' does not exist in '%s'",
        colon + 1, revision);
  }
  die("ambiguous argument '%s': unknown revision or path not in the working tree.\n"
      "Use '--' to separate paths from revisions, like this:\n"
      "'git <command> [<revision>...] -- [<file>...]'",
      word);
}

Commit *need_commit(const char *revision) {
  Commit *commit = resolve_commit(revision);
  if (!commit) die("Not a valid object name %s", revision);
  return commit;
}

git_oid need_tree(const char *revision) {
  git_oid id;
  if (!resolve(revision, &id)) die("Not a valid object name %s", revision);
  if (!object_peel(&id, GIT_OBJECT_TREE)) die("not a tree object");
  return id;
}
