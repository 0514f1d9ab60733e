#include "lib/history.h"

#include "lib/changes.h"

// Clocks can be wrong, so a walk goes this far past the point where nothing seems to be left.
enum { SLACK = 5 };
enum { SIDE_LEFT = 1, SIDE_RIGHT };

HistorySettings history = {.max_count = -1, .max_parents = -1, .walks = true};

const Option history_options[] = {
    OPT_NUMBER("-n --max-count -#", &history.max_count),
    OPT_NUMBER("--skip", &history.skipped),
    OPT_TEXT("--since --after", &history.since),
    OPT_TEXT("--until --before", &history.until),
    OPT_LIST("--author", &history.authors),
    OPT_LIST("--committer", &history.committers),
    OPT_LIST("--grep", &history.words),
    OPT_FLAG("--all-match", &history.needs_all_words),
    OPT_FLAG("--invert-grep", &history.inverts_words),
    OPT_FLAG("-i --regexp-ignore-case", &history.ignores_case),
    OPT_CHOICE("--basic-regexp", &history.syntax, PATTERN_BASIC),
    OPT_CHOICE("-E --extended-regexp", &history.syntax, PATTERN_EXTENDED),
    OPT_CHOICE("-F --fixed-strings", &history.syntax, PATTERN_FIXED),
    OPT_CHOICE("-P --perl-regexp", &history.syntax, PATTERN_PERL),
    OPT_CHOICE("--merges", &history.min_parents, 2),
    OPT_CHOICE("--no-merges", &history.max_parents, 1),
    OPT_NUMBER("--min-parents", &history.min_parents),
    OPT_NUMBER("--max-parents", &history.max_parents),
    OPT_FLAG("--first-parent", &history.follows_first_parent),
    OPT_FLAG("--full-history", &history.is_full),
    OPT_FLAG("--ancestry-path", &history.is_on_ancestry_path),
    OPT_FLAG("--reverse", &history.is_reversed),
    OPT_CHOICE("--date-order", &history.order, ORDER_BY_DATE),
    OPT_CHOICE("--author-date-order", &history.order, ORDER_BY_AUTHOR_DATE),
    OPT_CHOICE("--topo-order", &history.order, ORDER_BY_LINE),
    OPT_CHOICE("--left-only", &history.side, SIDE_LEFT),
    OPT_CHOICE("--right-only", &history.side, SIDE_RIGHT),
    OPT_OPERAND("--all --branches --tags --remotes --not"),
    {0}};

static struct {
  bool is_negated, has_begun, has_hidden, is_listed;
  Queue queue;
  Commits listed; // the whole walk, where its order or its end cannot be known sooner
  size_t next;
  int64_t since, until;
  Patterns authors, committers, words;
} walk;

static void add_tip(Commit *commit, bool is_hidden, unsigned marks) {
  if (is_hidden != walk.is_negated) marks |= MARK_HIDDEN | MARK_BOUND;
  walk.has_hidden |= marks & MARK_HIDDEN;
  commit->marks |= marks;
  PUSH(history.tips, commit);
}

static void add_refs(const char *prefix) {
  Refs refs = refs_list(prefix);
  VEC_EACH (ref, refs) {
    if (object_peel(&ref->id, GIT_OBJECT_COMMIT)) add_tip(commit_for(&ref->id), false, 0);
  }
}

int range_split(const char *word, const char **left, const char **right) {
  const char *dots = strstr(word, "..");
  if (!dots || equal(word, "..")) return 0;
  int count = dots[2] == '.' ? 3 : 2;
  *left = dots > word ? copy_string(word, dots - word) : "HEAD";
  *right = dots[count] ? dots + count : "HEAD";
  return resolve(*left, &(git_oid){0}) && resolve(*right, &(git_oid){0}) ? count : 0;
}

static void add_range(Commit *left, Commit *right, bool is_symmetric) {
  Commits bases = is_symmetric ? merge_bases(left, (Commits){&right, 1}) : (Commits){0};
  VEC_EACH (base, bases) add_tip(*base, true, 0);
  add_tip(left, !is_symmetric, is_symmetric ? MARK_LEFT : 0);
  add_tip(right, false, 0);
}

static bool add_revision(const char *word) {
  const char *left, *right, *end = strrchr(word, '^');
  int dots = range_split(word, &left, &right);
  if (dots) {
    add_range(need_commit(left), need_commit(right), dots == 3);
    return true;
  }
  bool is_hidden = skip(&word, "^"), names_parents = end && is_among(end, "^! ^@");
  Commit *commit = resolve_commit(names_parents ? copy_string(word, end - word) : word);
  if (!commit) return false;
  if (names_parents)
    VEC_EACH (parent, commit->parents) add_tip(*parent, end[1] == '!', 0);
  if (!equal(end, "^@")) add_tip(commit, is_hidden, 0);
  return true;
}

bool history_add(const char *word) {
  if (equal(word, "--not")) {
    walk.is_negated = !walk.is_negated;
    return true;
  }
  if (equal(word, "--all")) {
    add_refs("refs/");
    if (head_commit()) add_tip(head_commit(), false, 0);
  } else if (is_among(word, "--branches --tags --remotes")) {
    add_refs(format("refs/%s/", word[2] == 'b' ? "heads" : word + 2));
  } else if (!add_revision(word)) {
    return false;
  }
  return history.has_revisions = true;
}

void history_parse(const Operands *operands) {
  Operands paths = {0};
  for (size_t i = 0; i < operands->count; i++) {
    const char *word = operands->items[i];
    bool may_be_revision = i < operands->before_dashes && (!paths.count || after(word, "--"));
    if (may_be_revision && history_add(word)) continue;
    if (may_be_revision && operands->has_dashes) die("bad revision '%s'", word);
    if (!operands->has_dashes) need_path(word);
    PUSH(paths, word);
  }
  history.pathspec = pathspec_parse(&paths, 0);
  if (history.follows_renames && paths.count != 1) die("--follow requires exactly one pathspec");
  if (!history.has_revisions && !history_add("HEAD"))
    die("your current branch '%s' does not have any commits yet", ref_shorten(head_branch()));
}

static bool is_pruned(void) { return history.pathspec.count && !history.follows_renames; }

static size_t parents_followed(const Commit *commit) {
  return history.follows_first_parent ? SMALLER(commit->parents.count, 1) : commit->parents.count;
}

// Where a commit has the paths just as a parent has, only that parent can explain them.
static void simplify(Commit *commit) {
  bool differs = !commit->parents.count && trees_differ(NULL, &commit->tree, &history.pathspec);
  bool differs_from_hidden = false, has_relevant = false;
  for (size_t i = 0; i < parents_followed(commit); i++) {
    Commit *parent = commit->parents.items[i];
    bool is_relevant = (parent->marks & (MARK_HIDDEN | MARK_BOUND)) != MARK_HIDDEN;
    has_relevant |= is_relevant;
    if (trees_differ(commit_tree(parent), &commit->tree, &history.pathspec)) {
      *(is_relevant ? &differs : &differs_from_hidden) = true;
    } else if (is_relevant && !history.is_full) {
      commit->parents.items[0] = parent;
      commit->parents.count = 1;
      differs = false;
    }
  }
  if (!differs && (has_relevant || !differs_from_hidden)) commit->marks |= MARK_UNCHANGED;
}

static void enqueue(Commit *commit) {
  if (!(commit->marks & MARK_QUEUED)) queue_push(&walk.queue, commit);
  commit->marks |= MARK_QUEUED;
}

// Also hides the ancestors that have been read already.
static void hide_parents(Commit *commit) {
  Commits pending = {0};
  for (PUSH(pending, commit); pending.count;) {
    Commit *child = pending.items[--pending.count];
    VEC_EACH (parent, child->parents) {
      if (!((*parent)->marks & MARK_HIDDEN)) PUSH(pending, *parent);
      (*parent)->marks |= MARK_HIDDEN;
    }
  }
  free(pending.items);
}

static Commit *step(void) {
  Commit *commit = queue_pop(&walk.queue);
  if (!commit) return NULL;
  if (history.since && commit->time < walk.since) commit->marks |= MARK_HIDDEN;
  bool is_hidden = commit->marks & MARK_HIDDEN;
  if (is_hidden && !walk.is_listed) return commit;
  if (is_hidden) hide_parents(commit);
  if (!is_hidden && is_pruned()) simplify(commit);
  for (size_t i = 0;
       history.walks && i < (is_hidden ? commit->parents.count : parents_followed(commit)); i++) {
    commit->parents.items[i]->marks |= commit->marks & MARK_LEFT;
    enqueue(commit->parents.items[i]);
  }
  return commit;
}

static bool may_find_more(int64_t last_time) {
  VEC_EACH (queued, walk.queue.heap) {
    if (!(queued->commit->marks & MARK_HIDDEN) || queued->commit->time >= last_time) return true;
  }
  return false;
}

static int64_t sort_time(const Commit *commit) {
  return history.order == ORDER_BY_DATE ? commit->time : person_parse(commit->author).date.seconds;
}

// `ready` is taken from its end.
static void make_ready(Commits *ready, Commit *commit, bool is_tip) {
  PUSH(*ready, commit);
  size_t at = ready->count - 1;
  for (; at &&
         (history.order == ORDER_BY_LINE ? is_tip
                                         : sort_time(ready->items[at - 1]) >= sort_time(commit));
       at--)
    ready->items[at] = ready->items[at - 1];
  ready->items[at] = commit;
  program_work((int)(ready->count - at));
}

// No commit comes before any of its children.
static void sort_listed(void) {
  Commits ready = {0};
  VEC_EACH (commit, walk.listed) (*commit)->children = 1;
  VEC_EACH (commit, walk.listed) {
    VEC_EACH (parent, (*commit)->parents) (*parent)->children += (*parent)->children > 0;
  }
  VEC_EACH (commit, walk.listed) {
    if ((*commit)->children == 1) make_ready(&ready, *commit, true);
  }
  for (walk.listed.count = 0; ready.count;) {
    Commit *commit = ready.items[--ready.count];
    PUSH(walk.listed, commit);
    VEC_EACH (parent, commit->parents) {
      if ((*parent)->children && --(*parent)->children == 1) make_ready(&ready, *parent, false);
    }
  }
}

static void hide_off_path(void) {
  if (!walk.has_hidden) die("--ancestry-path given but there are no bottom commits");
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (size_t i = walk.listed.count; i--;) {
      Commit *commit = walk.listed.items[i];
      program_work(4);
      VEC_EACH (parent, commit->parents) {
        if (commit->marks & MARK_ON_PATH || !((*parent)->marks & (MARK_BOUND | MARK_ON_PATH)))
          continue;
        commit->marks |= MARK_ON_PATH;
        has_grown = true;
      }
    }
  }
  VEC_EACH (commit, walk.listed) {
    if (!((*commit)->marks & MARK_ON_PATH)) (*commit)->marks |= MARK_HIDDEN;
  }
}

static void list_all(void) {
  int64_t last_time = INT64_MAX;
  int slack = SLACK;
  for (Commit *commit; slack && (commit = step());) {
    if (commit->marks & MARK_HIDDEN) {
      slack = may_find_more(last_time) ? SLACK : slack - 1;
    } else {
      last_time = commit->time;
      PUSH(walk.listed, commit);
    }
  }
  if (history.is_on_ancestry_path) hide_off_path();
  if (history.order) sort_listed();
}

static void begin(void) {
  walk.has_begun = true;
  if (history.since) walk.since = date_parse(history.since).seconds;
  if (history.until) walk.until = date_parse(history.until).seconds;
  walk.authors = patterns_compile(&history.authors, history.syntax, history.ignores_case);
  walk.committers = patterns_compile(&history.committers, history.syntax, history.ignores_case);
  walk.words = patterns_compile(&history.words, history.syntax, history.ignores_case);
  history.walks |= walk.has_hidden;
  walk.is_listed = walk.has_hidden || history.order || history.is_on_ancestry_path ||
                   (is_pruned() && history.rewrites_parents);
  VEC_EACH (tip, history.tips) {
    enqueue(*tip);
    if ((*tip)->marks & MARK_HIDDEN) hide_parents(*tip);
  }
  if (walk.is_listed) list_all();
}

static size_t count_matching(const Patterns *patterns, const char *text) {
  size_t count = 0;
  VEC_EACH (pattern, *patterns) count += pattern_is_in(pattern, text_chomp(text_of(text)));
  return count;
}

static bool person_matches(const Patterns *patterns, const char *line) {
  if (!patterns->count) return true;
  char *address = person_address(person_mapped(person_parse(line)));
  bool matches = count_matching(patterns, address);
  free(address);
  return matches;
}

bool history_shows(Commit *commit) {
  int parents = (int)commit_load(commit)->parents.count;
  if (commit->marks & MARK_HIDDEN || (history.until && commit->time > walk.until)) return false;
  if (history.side && (history.side == SIDE_LEFT) != !!(commit->marks & MARK_LEFT)) return false;
  if (parents < history.min_parents || (history.max_parents >= 0 && parents > history.max_parents))
    return false;
  if (commit->marks & MARK_UNCHANGED && (!history.rewrites_parents || parents_followed(commit) < 2))
    return false;
  size_t needed = history.needs_all_words ? walk.words.count : 1;
  return person_matches(&walk.authors, commit->author) &&
         person_matches(&walk.committers, commit->committer) &&
         (!walk.words.count ||
          (count_matching(&walk.words, commit->message) >= needed) != history.inverts_words);
}

Commits history_parents(Commit *commit) {
  if (!is_pruned() || !history.rewrites_parents) return commit->parents;
  Commits parents = {0};
  VEC_EACH (item, commit->parents) {
    Commit *parent = *item;
    while (parent && (parent->marks & (MARK_UNCHANGED | MARK_HIDDEN)) == MARK_UNCHANGED &&
           parents_followed(parent) < 2)
      parent = commit_first_parent(parent);
    VEC_EACH (earlier, parents) parent = *earlier == parent ? NULL : parent;
    if (parent) PUSH(parents, parent);
  }
  return parents;
}

static Commit *next_forwards(void) {
  while (history.max_count) {
    Commit *commit = !walk.is_listed                 ? step()
                     : walk.next < walk.listed.count ? walk.listed.items[walk.next++]
                                                     : NULL;
    if (!commit) break;
    if (!history_shows(commit) || (history.skipped > 0 && history.skipped--)) continue;
    history.max_count -= history.max_count > 0;
    return commit;
  }
  return NULL;
}

Commit *history_next(void) {
  static Commits backwards;
  if (!walk.has_begun) {
    begin();
    for (Commit *commit; history.is_reversed && (commit = next_forwards());)
      PUSH(backwards, commit);
  }
  if (!history.is_reversed) return next_forwards();
  return backwards.count ? backwards.items[--backwards.count] : NULL;
}
