#include "commands/commands.h"
#include "lib/history.h"

// Takes up to two trees from the front of the operands, and returns how many operands that was.
static size_t take_trees(const Operands *operands, git_oid trees[2], int *count) {
  const char *left, *right;
  int dots = operands->before_dashes ? range_split(operands->items[0], &left, &right) : 0;
  if (dots) {
    Commit *base = dots == 3 ? merge_base(need_commit(left), need_commit(right)) : NULL;
    if (dots == 3 && !base) die("%s: no merge base", operands->items[0]);
    trees[0] = base ? *commit_tree(base) : need_tree(left);
    trees[1] = need_tree(right);
    *count = 2;
    return 1;
  }
  for (; *count < 2 && (size_t)*count < operands->before_dashes &&
         resolve(operands->items[*count], &trees[*count]);
       ++*count)
    trees[*count] = need_tree(operands->items[*count]);
  return *count;
}

// A patch shows each conflict against both sides. Other formats compare it with ours.
static Changes with_conflicts(Text *out, Changes changes) {
  Changes rest = {0};
  VEC_EACH (change, changes) {
    File sides[] = {index_file(change->new.path, 2), index_file(change->new.path, 3)};
    if (change->status == 'U' && diff_settings.formats == DIFF_PATCH && sides[0].mode &&
        sides[1].mode) {
      combined_write(out, sides, &change->new, true);
      continue;
    }
    PUSH(rest, *change);
    if (change->status == 'U' && sides[0].mode && !same_file(&sides[0], &change->new))
      PUSH(rest, (Change){sides[0], change->new, change->new.mode ? 'M' : 'D'});
  }
  return rest;
}

int command_diff(char **argv) {
  bool is_staged = false, is_quiet = false, sets_status = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--cached --staged", &is_staged),
                                                     OPT_FLAG("--quiet", &is_quiet),
                                                     OPT_FLAG("--exit-code", &sets_status),
                                                     OPT_TABLE(diff_options),
                                                     {0}});
  if (!diff_settings.formats) diff_settings.formats = DIFF_PATCH;
  git_oid trees[2];
  int count = 0;
  size_t taken = take_trees(&operands, trees, &count);
  for (size_t i = taken; i < operands.before_dashes; i++) need_path(operands.items[i]);
  if (count < 2 && !repo.top) die("this operation must be run in a work tree");
  Pathspec paths = pathspec_parse(&operands, taken);
  Text out = {0};
  Changes changes = count == 2  ? changes_of_trees(&trees[0], &trees[1], &paths)
                    : is_staged ? changes_staged(count ? trees : commit_tree(head_commit()), &paths)
                    : count     ? changes_since(trees, &paths)
                                : with_conflicts(&out, changes_unstaged(&paths));
  diff_refine(&changes);
  bool differs = (is_quiet || sets_status) && (out.size || diff_has_changes(&changes));
  if (is_quiet) return differs;
  diff_write(&out, &changes);
  print_text(&out);
  return differs | diff_settings.found_flaws << 1;
}
