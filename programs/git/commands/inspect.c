// The small subcommands that answer a question, such as rev-parse, cat-file and ls-files.
#include "commands/commands.h"

static const char *answer(const char *question) {
  const char *folder = realpath(git_repository_path(repo.git), NULL);
  if (equal(question, "--show-toplevel") && !repo.top)
    die("this operation must be run in a work tree");
  if (equal(question, "--show-toplevel")) return realpath(repo.top, NULL);
  if (equal(question, "--show-prefix")) return repo.prefix;
  if (equal(question, "--is-inside-work-tree")) return repo.top ? "true" : "false";
  return equal(question, "--git-dir") && !*repo.prefix && is_folder(".git") ? ".git" : folder;
}

int command_rev_parse(char **argv) {
  bool verifies = false, is_quiet = false, names = false, names_fully = false;
  int digits = GIT_OID_SHA1_HEXSIZE;
  Operands operands = parse_options(
      argv,
      (Option[]){
          OPT_FLAG("--verify", &verifies),
          OPT_FLAG("-q --quiet", &is_quiet),
          OPT_FLAG("--abbrev-ref", &names),
          OPT_FLAG("--symbolic-full-name", &names_fully),
          OPT_OPTIONAL_NUMBER("--short", &digits, "0"),
          OPT_OPERAND(
              "--show-toplevel --show-prefix --is-inside-work-tree --git-dir --absolute-git-dir"),
          {0}});
  VEC_EACH (word, operands) {
    git_oid id;
    if (after(*word, "--")) {
      puts(answer(*word));
    } else if (!resolve(*word, &id)) {
      if (verifies && is_quiet) return 1;
      if (verifies || digits < GIT_OID_SHA1_HEXSIZE) die("Needed a single revision");
      puts(*word);
      need_path(*word);
    } else if (names || names_fully) {
      const char *ref = ref_expand(*word);
      if (ref && ref_target(ref)) ref = ref_target(ref);
      if (ref) puts(names ? ref_shorten(ref) : ref);
    } else {
      puts(abbreviate(&id, digits));
    }
  }
  return 0;
}

int command_merge_base(char **argv) {
  bool tests = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--is-ancestor", &tests), {0}});
  if (operands.count != 2) die_usage("merge-base [--is-ancestor] <commit> <commit>");
  Commit *one = need_commit(operands.items[0]), *other = need_commit(operands.items[1]);
  if (tests) return !is_ancestor(one, other);
  Commit *base = merge_base(one, other);
  return !base || puts(hex(&base->id)) < 0;
}

static void print_entry(File file, bool only_name, bool has_size) {
  size_t size = 0;
  const char *type = S_ISDIR(file.mode) ? "tree" : file.mode == MODE_SUBMODULE ? "commit" : "blob";
  if (!only_name) printf("%06o %s %s", file.mode, type, hex(&file.id));
  if (has_size && *type == 'b') object_type(&file.id, &size);
  if (has_size) printf(" %7s", *type == 'b' ? format("%zu", size) : "-");
  printf("%s%s\n", only_name ? "" : "\t", path_shown(file.path));
}

// The entries that the paths name, or that lie just within one that ends in a slash.
static void list_level(const git_oid *id, const char *folder, Pathspec *paths, bool only_names,
                       bool has_sizes) {
  git_tree *tree;
  check(git_tree_lookup(&tree, repo.git, id));
  for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
    const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
    File file = {format("%s%s", folder, git_tree_entry_name(entry)), git_tree_entry_filemode(entry),
                 *git_tree_entry_id(entry)};
    if (pathspec_matches(paths, file.path))
      print_entry(file, only_names, has_sizes);
    else if (S_ISDIR(file.mode) && pathspec_enters(paths, file.path))
      list_level(&file.id, format("%s/", file.path), paths, only_names, has_sizes);
  }
}

int command_ls_tree(char **argv) {
  bool recurses = false, only_names = false, has_sizes = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-r", &recurses),
                                                     OPT_FLAG("--name-only", &only_names),
                                                     OPT_FLAG("-l --long", &has_sizes),
                                                     {0}});
  if (!operands.count) die_usage("ls-tree [<options>] <tree-ish> [<path>...]");
  git_oid tree = need_tree(operands.items[0]);
  Pathspec paths = pathspec_or_here(&operands, 1);
  if (!recurses) list_level(&tree, "", &paths, only_names, has_sizes);
  Files files = tree_files(recurses ? &tree : NULL, &paths);
  VEC_EACH (file, files) print_entry(*file, only_names, has_sizes);
  return 0;
}

int command_cat_file(char **argv) {
  int mode = 0;
  Operands operands = parse_options(argv, (Option[]){OPT_CHOICE("-p", &mode, 'p'),
                                                     OPT_CHOICE("-t", &mode, 't'),
                                                     OPT_CHOICE("-s", &mode, 's'),
                                                     OPT_CHOICE("-e", &mode, 'e'),
                                                     {0}});
  if (operands.count != (mode ? 1 : 2)) die_usage("cat-file (-p | -t | -s | -e | <type>) <object>");
  git_oid id;
  git_object_t type;
  const char *name = operands.items[!mode];
  if (!resolve(name, &id)) die("Not a valid object name %s", name);
  if (!mode && !object_peel(&id, git_object_string2type(operands.items[0])))
    die("git cat-file %s: bad file", name);
  Text content = object_read(&id, &type);
  repo.prefix = "";
  if (mode == 't')
    puts(git_object_type2string(type));
  else if (mode == 's')
    printf("%zu\n", content.size);
  else if (mode == 'p' && type == GIT_OBJECT_TREE)
    list_level(&id, "", NULL, false, false);
  else if (mode != 'e')
    print_text(&content);
  return 0;
}

static void print_path(const char *path, bool ends_with_nul) {
  printf("%s%c", ends_with_nul ? path_relative(path) : path_shown(path), ends_with_nul ? 0 : '\n');
}

int command_ls_files(char **argv) {
  bool cached = false, others = false, modified = false, deleted = false, stages = false,
       unmerged = false;
  bool excludes = false, ignored = false, ends_with_nul = false, is_strict = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-c --cached", &cached),
                                                     OPT_FLAG("-o --others", &others),
                                                     OPT_FLAG("-m --modified", &modified),
                                                     OPT_FLAG("-d --deleted", &deleted),
                                                     OPT_FLAG("-s --stage", &stages),
                                                     OPT_FLAG("-u --unmerged", &unmerged),
                                                     OPT_FLAG("--exclude-standard", &excludes),
                                                     OPT_FLAG("-i --ignored", &ignored),
                                                     OPT_FLAG("-z", &ends_with_nul),
                                                     OPT_FLAG("--error-unmatch", &is_strict),
                                                     {0}});
  if (ignored && !excludes) die("ls-files --ignored needs some exclude pattern");
  Pathspec paths = pathspec_or_here(&operands, 0);
  if (others) {
    Untracked found = untracked_find(&(UntrackedQuery){&paths, true, false, ignored, !excludes});
    Strings listed = ignored ? found.ignored : found.others;
    VEC_EACH (path, listed) print_path(*path, ends_with_nul);
  }
  cached |= stages || unmerged || (!others && !modified && !deleted);
  Files files = index_files(&paths);
  VEC_EACH (file, files) {
    if ((ignored && !is_ignored(file->path)) || (unmerged && !file->stage)) continue;
    File on_disk = modified || deleted ? disk_file(file->path) : *file;
    for (int times = cached + (deleted && !on_disk.mode) + (modified && !same_file(file, &on_disk));
         times--;) {
      if (stages || unmerged) printf("%06o %s %d\t", file->mode, hex(&file->id), file->stage);
      print_path(file->path, ends_with_nul);
    }
  }
  if (is_strict && pathspec_unmatched(&paths))
    die_with(1, "error: pathspec '%s' did not match any file(s) known to git",
             pathspec_unmatched(&paths));
  return 0;
}

int command_check_ignore(char **argv) {
  bool is_verbose = false, is_quiet = false, is_found = false;
  Operands operands = parse_options(
      argv,
      (Option[]){OPT_FLAG("-v --verbose", &is_verbose), OPT_FLAG("-q --quiet", &is_quiet), {0}});
  if (!operands.count) die("no path specified");
  VEC_EACH (typed, operands) {
    const char *path = path_from_top(*typed);
    const IgnoreRule *rule =
        index_has_path(path)
            ? NULL
            : ignore_rule_for(is_folder(path) || !*path_base(*typed) ? format("%s/", path) : path);
    if (!rule || (rule->negates && !is_verbose)) continue;
    is_found = true;
    if (is_verbose) printf("%s:%d:%s\t", rule->source, rule->line, rule->text);
    if (!is_quiet) puts(path_quoted(*typed));
  }
  return !is_found;
}

int command_symbolic_ref(char **argv) {
  bool is_short = false, is_quiet = false;
  Operands operands = parse_options(
      argv, (Option[]){OPT_FLAG("--short", &is_short), OPT_FLAG("-q --quiet", &is_quiet), {0}});
  if (operands.count != 1) die_unsupported("setting a symbolic ref", "use `git switch`");
  const char *target = ref_target(operands.items[0]);
  if (!target && !is_quiet) die("ref %s is not a symbolic ref", operands.items[0]);
  return !target || puts(is_short ? ref_shorten(target) : target) < 0;
}

int command_hash_object(char **argv) {
  bool reads_input = false, writes = false;
  Operands operands = parse_options(
      argv, (Option[]){OPT_FLAG("--stdin", &reads_input), OPT_FLAG("-w", &writes), {0}});
  if (writes && !repo.git) die("not a git repository (or any of the parent directories): .git");
  for (size_t i = !reads_input; i <= operands.count; i++) {
    Text content = i ? disk_content(path_as_typed(operands.items[i - 1])) : read_input();
    git_oid id;
    check(git_odb_hash(&id, content.data, content.size, GIT_OBJECT_BLOB));
    if (writes) object_write(content, GIT_OBJECT_BLOB);
    puts(hex(&id));
    text_free(&content);
  }
  return 0;
}
