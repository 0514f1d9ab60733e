// merge, cherry-pick and revert
#include "commands/commands.h"

static bool is_index_clean(Commit *head) {
  Changes staged = changes_staged(commit_tree(head), NULL);
  if (staged.count)
    report("error: Your local changes to the following files would be overwritten by merge:");
  VEC_EACH (change, staged) report("  %s", change->new.path);
  return !staged.count;
}

// --abort and --continue, for the operation that the file marks.
static int resume(const char *marker, bool aborts) {
  if (!repo_has(marker))
    die("There is no operation to %s (%s missing).", aborts ? "abort" : "continue", marker);
  if (!aborts) return command_commit((char *[]){"commit", NULL});
  return command_reset((char *[]){"reset", "--merge", NULL});
}

static const char *default_message(const char *word) {
  const char *ref = ref_expand(word), *into = head_branch() ? ref_shorten(head_branch()) : "HEAD";
  const char *kind = !ref                          ? "commit"
                     : after(ref, "refs/heads/")   ? "branch"
                     : after(ref, "refs/tags/")    ? "tag"
                     : after(ref, "refs/remotes/") ? "remote-tracking branch"
                                                   : "commit";
  return format(is_among(into, "main master") ? "Merge %s '%s'\n" : "Merge %s '%s' into %s\n", kind,
                ref ? ref_shorten(ref) : word, into);
}

typedef struct {
  const char *word, *message;
  bool is_quiet, squashes, stops, omits_stat;
} Request;

static void print_outcome(const Request *request, const git_oid *old, const git_oid *new) {
  if (request->squashes) puts("Squash commit -- not updating HEAD");
  if (!request->is_quiet && !request->omits_stat) diff_print_summary(old, new, DIFF_STAT);
}

static int fast_forward(const Request *request, Commit *head, Commit *other) {
  if (!request->is_quiet && head)
    printf("Updating %s..%s\n", short_hex(&head->id), short_hex(&other->id));
  if (!checkout_tree(commit_tree(head), &other->tree, "merge")) return 1;
  if (!request->is_quiet)
    puts(request->message && !request->squashes
             ? "Fast-forward (no commit created; -m option ignored)"
             : "Fast-forward");
  if (!request->squashes) head_move(other, format("merge %s: Fast-forward", request->word));
  print_outcome(request, commit_tree(head), &other->tree);
  return 0;
}

static int merge_commits(const Request *request, Merge *merge, Commit *head, Commit *other) {
  merge->trees[OURS] = &head->tree;
  merge->trees[THEIRS] = &other->tree;
  merge->labels[OURS] = "HEAD";
  merge->labels[THEIRS] = request->word;
  person_current("COMMITTER", true);
  merge_find_base(merge, head, other);
  merge_trees(merge);
  if (!is_index_clean(head) || !merge_check_out(merge))
    die_with(2, "Merge with strategy ort failed.");
  const char *message =
      message_tidy(request->message ? request->message : default_message(request->word), false);
  if (request->squashes) {
    puts("Squash commit -- not updating HEAD");
  } else if (merge->stages.count || request->stops) {
    repo_write("MERGE_HEAD", format("%s\n", hex(&other->id)));
    repo_write("MERGE_MSG", format("%s%s", message, merge_conflict_comment(merge)));
  }
  if (merge->stages.count) {
    puts("Automatic merge failed; fix conflicts and then commit the result.");
    return 1;
  }
  if (request->squashes || request->stops)
    die_with(0, "Automatic merge went well; stopped before committing as requested");
  git_oid tree = index_tree();
  Commit *commit = commit_create(&tree, (Commits){(Commit *[]){head, other}, 2}, NULL, message);
  head_move(commit, format("merge %s: Merge made by the 'ort' strategy.", request->word));
  if (!request->is_quiet) puts("Merge made by the 'ort' strategy.");
  print_outcome(request, &head->tree, &tree);
  return 0;
}

int command_merge(char **argv) {
  enum { MAY, NEVER, ONLY };
  int forwards = MAY;
  bool aborts = false, continues = false, allows_unrelated = false;
  Request request = {0};
  Strings paragraphs = {0}, strategy = {0};
  Operands operands =
      parse_options(argv, (Option[]){OPT_CHOICE("--ff", &forwards, MAY),
                                     OPT_CHOICE("--no-ff", &forwards, NEVER),
                                     OPT_CHOICE("--ff-only", &forwards, ONLY),
                                     OPT_FLAG("--abort", &aborts),
                                     OPT_FLAG("--continue", &continues),
                                     OPT_FLAG("--allow-unrelated-histories", &allows_unrelated),
                                     OPT_FLAG("-q --quiet", &request.is_quiet),
                                     OPT_FLAG("--squash", &request.squashes),
                                     OPT_FLAG("--no-commit", &request.stops),
                                     OPT_FLAG("-n --no-stat", &request.omits_stat),
                                     OPT_LIST("-m --message", &paragraphs),
                                     OPT_LIST("-X --strategy-option", &strategy),
                                     OPT_NO_EFFECT("--no-edit --stat"),
                                     {0}});
  if (aborts || continues) return resume("MERGE_HEAD", aborts);
  need_no_conflicts("Merging");
  if (repo_has("MERGE_HEAD")) die("You have not concluded your merge (MERGE_HEAD exists).");
  if (operands.count != 1) die_unsupported("a merge of none or several", "name one branch");
  Merge merge = {0};
  VEC_EACH (option, strategy) merge_set_option(&merge, *option);
  request.word = operands.items[0];
  request.message = message_from_options(&paragraphs, NULL);
  Commit *head = head_commit(), *other = resolve_commit(request.word);
  if (!other) die_with(1, "merge: %s - not something we can merge", request.word);
  if (!head) return fast_forward(&request, head, other);
  Commit *base = merge_base(head, other);
  if (!base && !allows_unrelated) die("refusing to merge unrelated histories");
  repo_write("ORIG_HEAD", format("%s\n", hex(&head->id)));
  if (base == other) {
    if (!request.is_quiet) puts("Already up to date.");
    return 0;
  }
  if (base == head && forwards != NEVER) return fast_forward(&request, head, other);
  if (forwards == ONLY) die("Not possible to fast-forward, aborting.");
  return merge_commits(&request, &merge, head, other);
}

int command_pick(char **argv) {
  bool reverts = equal(argv[0], "revert"), aborts = false, continues = false, stops = false,
       cites = false;
  const char *marker = reverts ? "REVERT_HEAD" : "CHERRY_PICK_HEAD";
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--abort --skip", &aborts),
                                                     OPT_FLAG("--continue", &continues),
                                                     OPT_FLAG("-n --no-commit", &stops),
                                                     OPT_FLAG("-x", &cites),
                                                     OPT_NO_EFFECT("--no-edit"),
                                                     {0}});
  if (aborts || continues) return resume(marker, aborts);
  if (operands.count != 1 || strstr(operands.items[0], ".."))
    die_unsupported("taking none or several commits", "name one at a time");
  need_no_conflicts(reverts ? "Reverting" : "Cherry-picking");
  Commit *head = need_commit("HEAD"), *commit = need_commit(operands.items[0]);
  if (commit->parents.count > 1)
    die_unsupported("taking a merge", "pipe `git diff` to `git apply`");
  git_oid ours = index_tree();
  Merge merge = {{NULL, &ours}, {NULL, "HEAD"}};
  int own = reverts ? BASE : THEIRS, parent = reverts ? THEIRS : BASE;
  merge.trees[own] = &commit->tree;
  merge.trees[parent] = commit_tree(commit_first_parent(commit));
  merge.labels[own] = format("%s (%s)", short_hex(&commit->id), commit_subject(commit));
  merge.labels[parent] = format("parent of %s", merge.labels[own]);
  merge_trees(&merge);
  if ((!stops && !is_index_clean(head)) || !merge_check_out(&merge)) die("%s failed", argv[0]);
  const char *message =
      reverts ? format("Revert \"%s\"\n\nThis reverts commit %s.\n", commit_subject(commit),
                       hex(&commit->id))
      : cites ? message_add_trailer(commit->message,
                                    format("(cherry picked from commit %s)", hex(&commit->id)))
              : commit->message;
  repo_write("MERGE_MSG", format("%s%s", message, merge_conflict_comment(&merge)));
  if (reverts || !stops) repo_write(marker, format("%s\n", hex(&commit->id)));
  if (merge.stages.count) {
    fflush(stdout);
    die_with(1, "error: could not %s %s... %s", reverts ? "revert" : "apply",
             short_hex(&commit->id), commit_subject(commit));
  }
  if (stops) return 0;
  git_oid tree = index_tree();
  if (same_id(&tree, &head->tree)) {
    status_print(true);
    return 1;
  }
  Person author = reverts ? person_current("AUTHOR", true) : person_parse(commit->author);
  commit = commit_create(&tree, (Commits){&head, 1}, &author, message);
  head_move(commit, format("%s: %s", argv[0], commit_subject(commit)));
  end_operation();
  commit_announce(commit, false, true);
  return 0;
}
