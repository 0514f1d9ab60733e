#include "commands/commands.h"

typedef struct {
  bool all, amends, is_quiet, allows_empty, skips_hooks, signs_off, resets_author;
  const char *file, *author, *date;
  Strings paragraphs;
} Request;

void commit_announce(Commit *commit, bool is_first, bool shows_date) {
  Person author = person_parse(commit->author);
  printf("[%s%s %s] %s\n", head_branch() ? ref_shorten(head_branch()) : "detached HEAD",
         is_first ? " (root-commit)" : "", short_hex(&commit->id), commit_subject(commit));
  if (!equal(person_address(author), person_address(person_parse(commit->committer))))
    printf(" Author: %s\n", person_address(author));
  Text date = {0};
  date_write(&date, author.date, NULL);
  if (shows_date) printf(" Date: %s\n", date.data);
  if (commit->parents.count < 2)
    diff_print_summary(commit_tree(commit_first_parent(commit)), &commit->tree, DIFF_SHORTSTAT);
}

// With paths, only they are committed, as the working tree has them.
static git_oid stage(const Request *request, Pathspec *paths) {
  if (request->all || paths->count) {
    Changes changes = changes_unstaged(paths);
    VEC_EACH (change, changes) index_add(change->new.path);
  }
  Strings conflicts = index_conflicts(NULL);
  VEC_EACH (path, conflicts) printf("U\t%s\n", *path);
  need_no_conflicts("Committing");
  if (!paths->count) return index_tree();
  if (repo_has("MERGE_HEAD")) die("cannot do a partial commit during a merge.");
  Files files = index_files(paths), old = tree_files(commit_tree(head_commit()), NULL);
  VEC_EACH (file, old) {
    if (!pathspec_matches(paths, file->path)) PUSH(files, *file);
  }
  if (pathspec_unmatched(paths))
    die_with(1, "error: pathspec '%s' did not match any file(s) known to git",
             pathspec_unmatched(paths));
  return tree_write(&files);
}

static const char *choose_message(const Request *request, Commit *amended, bool edits) {
  const char *message = message_from_options(&request->paragraphs, request->file);
  bool is_given = message;
  if (!message)
    message =
        amended ? amended->message : repo_read(repo_has("SQUASH_MSG") ? "SQUASH_MSG" : "MERGE_MSG");
  if (!message)
    die_with(
        1,
        "error: there is no editor here\nPlease supply the message using either -m or -F option.");
  message = message_tidy(message, !is_given && edits);
  if (request->signs_off)
    message = message_add_trailer(
        message, format("Signed-off-by: %s", person_address(person_current("COMMITTER", true))));
  repo_write("COMMIT_EDITMSG", message);
  if (!request->skips_hooks && !run_hook("commit-msg", repo_path("COMMIT_EDITMSG"), NULL)) exit(1);
  message = message_tidy(repo_read("COMMIT_EDITMSG"), false);
  if (!*message) die_with(1, "Aborting commit due to empty commit message.");
  return message;
}

static Person choose_author(const Request *request, Commit *source) {
  Person author =
      source ? person_parse(source->author) : person_current("AUTHOR", !request->author);
  if (request->author && !strchr(request->author, '<'))
    die("--author '%s' is not 'Name <email>'", request->author);
  if (request->author)
    author = (Person){person_parse(request->author).name, person_parse(request->author).email,
                      author.date};
  if (request->date) author.date = date_parse(request->date);
  return author;
}

int command_commit(char **argv) {
  Request request = {0};
  bool skips_editor = false;
  Operands operands =
      parse_options(argv, (Option[]){OPT_FLAG("-a --all", &request.all),
                                     OPT_FLAG("--amend", &request.amends),
                                     OPT_FLAG("-q --quiet", &request.is_quiet),
                                     OPT_FLAG("--allow-empty", &request.allows_empty),
                                     OPT_FLAG("-n --no-verify", &request.skips_hooks),
                                     OPT_FLAG("-s --signoff", &request.signs_off),
                                     OPT_FLAG("--reset-author", &request.resets_author),
                                     OPT_FLAG("--no-edit", &skips_editor),
                                     OPT_LIST("-m --message", &request.paragraphs),
                                     OPT_TEXT("-F --file", &request.file),
                                     OPT_TEXT("--author", &request.author),
                                     OPT_TEXT("--date", &request.date),
                                     OPT_NO_EFFECT("--no-gpg-sign"),
                                     {0}});
  Commit *head = head_commit(), *amended = request.amends ? head : NULL;
  bool merges = repo_has("MERGE_HEAD"), picks = repo_has("CHERRY_PICK_HEAD");
  if (request.amends && (!head || merges || picks))
    die(head ? "You are in the middle of a merge or a cherry-pick -- cannot amend."
             : "You have nothing to amend.");
  if (!request.skips_hooks && !run_hook("pre-commit", NULL, NULL)) return 1;
  Pathspec paths = pathspec_parse(&operands, 0);
  git_oid tree = stage(&request, &paths);
  Commits parents = amended ? amended->parents : (Commits){0};
  if (head && !amended) PUSH(parents, head);
  if (merges) PUSH(parents, need_commit("MERGE_HEAD"));
  Commit *source = request.resets_author ? NULL : picks ? need_commit("CHERRY_PICK_HEAD") : amended;
  Person author = choose_author(&request, source);
  if (parents.count < 2 && !request.allows_empty &&
      !trees_differ(parents.count ? commit_tree(parents.items[0]) : NULL, &tree, NULL)) {
    status_print(true);
    return 1;
  }
  Commit *commit =
      commit_create(&tree, parents, &author, choose_message(&request, amended, !skips_editor));
  index_save();
  head_move(commit, format("commit%s: %s",
                           !head     ? " (initial)"
                           : amended ? " (amend)"
                           : merges  ? " (merge)"
                           : picks   ? " (cherry-pick)"
                                     : "",
                           commit_subject(commit)));
  end_operation();
  run_hook("post-commit", NULL, NULL);
  if (!request.is_quiet) commit_announce(commit, !head, source || request.date);
  return 0;
}
