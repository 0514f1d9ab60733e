// The commits are replayed in memory, so a rebase either succeeds whole or changes nothing.
#include "commands/commands.h"
#include "lib/history.h"

static Commit *replay(Commit *commit, Commit *onto, Merge merge) {
  Commit *parent = commit_first_parent(commit);
  if (parent == onto) return commit;
  merge.trees[BASE] = commit_tree(parent);
  merge.trees[OURS] = &onto->tree;
  merge.trees[THEIRS] = &commit->tree;
  merge_trees(&merge);
  if (merge.stages.count)
    die("%s conflicts in %s, and a rebase with conflicts is not supported here. Nothing was "
        "changed: "
        "use `git merge`, or `git cherry-pick` for each commit",
        commit_oneline(commit), merge.stages.items[0].path);
  git_oid tree = tree_write(&merge.files);
  if (same_id(&tree, &onto->tree) && trees_differ(merge.trees[BASE], &commit->tree, NULL))
    return onto;
  Person author = person_parse(commit->author);
  return commit_create(&tree, (Commits){&onto, 1}, &author, commit->message);
}

int command_rebase(char **argv) {
  bool is_quiet = false;
  const char *onto = NULL;
  Operands operands = parse_options(
      argv, (Option[]){OPT_FLAG("-q --quiet", &is_quiet), OPT_TEXT("--onto", &onto), {0}});
  if (operands.count != 1 || !head_branch())
    die_usage("rebase [--onto <base>] <upstream>, on the branch to be moved");
  Commit *head = need_commit("HEAD"), *tip = need_commit(onto ? onto : operands.items[0]);
  if (changes_unstaged(NULL).count || changes_staged(&head->tree, NULL).count)
    die_with(
        1,
        "error: cannot rebase: You have uncommitted changes.\nerror: Please commit or stash them.");
  history.is_reversed = true;
  history.order = ORDER_BY_LINE;
  history.max_parents = 1;
  history_add(format("%s..HEAD", hex(&need_commit(operands.items[0])->id)));
  const char *reason = format("rebase (finish): %s onto %s", head_branch(), hex(&tip->id));
  for (Commit *commit; (commit = history_next());)
    tip = replay(commit, tip, (Merge){.labels = {"base", "HEAD", "the commit"}});
  if (tip == head) {
    if (!is_quiet) printf("Current branch %s is up to date.\n", ref_shorten(head_branch()));
    return 0;
  }
  if (!checkout_tree(&head->tree, &tip->tree, "checkout")) return 1;
  repo_write("ORIG_HEAD", format("%s\n", hex(&head->id)));
  head_move(tip, reason);
  if (!is_quiet) report("Successfully rebased and updated %s.", head_branch());
  return 0;
}
