// add, rm, mv and clean
#include "commands/commands.h"

int command_add(char **argv) {
  bool all = false, updates = false, forces = false, is_dry = false, is_verbose = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-A --all", &all),
                                                     OPT_FLAG("-u --update", &updates),
                                                     OPT_FLAG("-f --force", &forces),
                                                     OPT_FLAG("-n --dry-run", &is_dry),
                                                     OPT_FLAG("-v --verbose", &is_verbose),
                                                     {0}});
  if (!operands.count && !all && !updates) die_with(0, "Nothing specified, nothing added.");
  Pathspec pathspec = pathspec_parse(&operands, 0);
  Changes changes = changes_unstaged(&pathspec);
  Strings paths = {0}, ignored = {0};
  VEC_EACH (change, changes) PUSH(paths, change->new.path);
  Untracked found =
      updates ? (Untracked){0}
              : untracked_find(&(UntrackedQuery){&pathspec, true, .skips_standard_rules = forces});
  VEC_EACH (path, found.others) PUSH(paths, copy_string(*path, strlen(*path) - !*path_base(*path)));
  VEC_EACH (item, pathspec) {
    if (item->excludes || !*item->pattern || (item->has_matched && !file_exists(item->pattern)))
      continue;
    if (!file_exists(item->pattern)) die("pathspec '%s' did not match any files", item->typed);
    const char *path = path_from_top(item->typed);
    if (!forces && *path && !index_has_path(path) && !index_has_folder(path) &&
        is_ignored(is_folder(path) ? format("%s/", path) : path))
      PUSH(ignored, path);
  }
  VEC_EACH (path, paths) {
    if (is_dry || is_verbose) printf("%s '%s'\n", file_exists(*path) ? "add" : "remove", *path);
    if (!is_dry) index_add(*path);
  }
  if (!is_dry) index_save();
  if (!ignored.count) return 0;
  report("The following paths are ignored by one of your .gitignore files:");
  VEC_EACH (path, ignored) report("%s", *path);
  die_with(1, "hint: Use -f if you really want to add them.");
}

static void need_nothing_lost(const File *file, bool keeps_file) {
  File committed = tree_file(commit_tree(head_commit()), file->path),
       on_disk = disk_file(file->path);
  bool is_staged = !same_file(&committed, file), is_edited = !same_file(&on_disk, file);
  if (file->stage || !on_disk.mode ||
      (keeps_file ? !is_staged || !is_edited : !is_staged && !is_edited))
    return;
  die_with(1, "error: the following file has %s:\n    %s\n(use %s-f to force removal)",
           !is_staged  ? "local modifications"
           : is_edited ? "staged content different from both the\nfile and the HEAD"
                       : "changes staged in the index",
           file->path, is_staged && is_edited ? "" : "--cached to keep the file, or ");
}

int command_rm(char **argv) {
  bool keeps_files = false, recurses = false, forces = false, is_quiet = false, is_dry = false,
       is_lenient = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--cached", &keeps_files),
                                                     OPT_FLAG("-r", &recurses),
                                                     OPT_FLAG("-f --force", &forces),
                                                     OPT_FLAG("-q --quiet", &is_quiet),
                                                     OPT_FLAG("-n --dry-run", &is_dry),
                                                     OPT_FLAG("--ignore-unmatch", &is_lenient),
                                                     {0}});
  if (!operands.count) die("No pathspec was given. Which files should I remove?");
  Pathspec pathspec = pathspec_parse(&operands, 0);
  Files files = index_files(&pathspec);
  if (!is_lenient && pathspec_unmatched(&pathspec))
    die("pathspec '%s' did not match any files", pathspec_unmatched(&pathspec));
  VEC_EACH (item, pathspec) {
    if (!recurses && (!*path_base(item->pattern) || index_has_folder(item->pattern)))
      die("not removing '%s' recursively without -r", item->typed);
  }
  if (!forces)
    VEC_EACH (file, files) need_nothing_lost(file, keeps_files);
  VEC_EACH (file, files) {
    if (file > files.items && equal(file[-1].path, file->path)) continue;
    if (!is_quiet) printf("rm '%s'\n", file->path);
    if (!is_dry && !keeps_files) disk_remove(file->path);
    index_put(&(File){file->path}, NULL);
  }
  if (!is_dry) index_save();
  return 0;
}

static const char *move_problem(const char *from, const char *to, bool forces) {
  if (!file_exists(from)) return "bad source";
  if (equal(from, to) || path_is_within(to, from)) return "can not move directory into itself";
  if (!index_has_path(from) && !index_has_folder(from)) return "not under version control";
  if (index_has_path(from) && !index_file(from, 0).mode) return "conflicted";
  return file_exists(to) && (!forces || is_folder(to)) ? "destination exists" : NULL;
}

int command_mv(char **argv) {
  bool forces = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-f --force", &forces), {0}});
  if (operands.count < 2) die_usage("mv [-f] <source>... <destination>");
  const char *typed = operands.items[--operands.count], *target = path_from_top(typed);
  bool goes_inside = !*target || is_folder(target);
  if (!goes_inside &&
      (operands.count > 1 || (!*path_base(typed) && !is_folder(path_from_top(operands.items[0])))))
    die("destination '%s' is not a directory", target);
  for (int moves = 0; moves < 2; moves++)
    VEC_EACH (source, operands) {
      const char *from = path_from_top(*source);
      const char *to =
          goes_inside ? format("%s%s%s", target, *target ? "/" : "", path_base(from)) : target;
      if (move_problem(from, to, forces))
        die("%s, source=%s, destination=%s", move_problem(from, to, forces), from, to);
      if (!moves) continue;
      if (rename(from, to)) die("renaming '%s' failed: %s", from, strerror(errno));
      Pathspec moved = pathspec_of(from);
      Files files = index_files(&moved);
      VEC_EACH (file, files) {
        index_put(&(File){file->path}, NULL);
        file->path = format("%s%s", to, after(file->path, from));
        index_put(file, NULL);
      }
      index_save();
    }
  return 0;
}

// Removes what was listed, but not the ignored files or other repositories in a folder.
static void clean_path(const char *path, const Strings *kept, bool is_dry, bool is_quiet) {
  bool is_of_folder = !*path_base(path), holds_kept = false;
  if (strings_has(kept, path) || (is_of_folder && file_exists(format("%s.git", path)))) return;
  VEC_EACH (other, *kept) holds_kept |= is_of_folder && after(*other, path);
  if (holds_kept) {
    Strings inside = disk_list(path);
    VEC_EACH (child, inside) clean_path(*child, kept, is_dry, is_quiet);
    return;
  }
  if (!is_quiet) printf("%s %s\n", is_dry ? "Would remove" : "Removing", path_shown(path));
  if (!is_dry && is_of_folder) disk_remove_folder(path);
  if (!is_dry && !is_of_folder) remove(path);
}

int command_clean(char **argv) {
  bool forces = false, is_dry = false, is_quiet = false, takes_folders = false,
       only_ignored = false;
  UntrackedQuery query = {.shows_empty_folders = true, .wants_ignored = true};
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-f --force", &forces),
                                                     OPT_FLAG("-n --dry-run", &is_dry),
                                                     OPT_FLAG("-q --quiet", &is_quiet),
                                                     OPT_FLAG("-d", &takes_folders),
                                                     OPT_FLAG("-x", &query.skips_standard_rules),
                                                     OPT_FLAG("-X", &only_ignored),
                                                     OPT_LIST("-e --exclude", &query.patterns),
                                                     {0}});
  if (!forces && !is_dry)
    die("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean");
  Pathspec pathspec = pathspec_or_here(&operands, 0);
  query.pathspec = &pathspec;
  Untracked found = untracked_find(&query);
  Strings listed = only_ignored ? found.ignored : found.others,
          kept = only_ignored ? (Strings){0} : found.ignored;
  query.lists_each_file = true;
  Strings each = untracked_find(&query).others;
  VEC_EACH (path, each) {
    if (!*path_base(*path)) PUSH(kept, *path);
  }
  VEC_EACH (path, listed) {
    if (takes_folders || operands.count || *path_base(*path))
      clean_path(*path, &kept, is_dry, is_quiet);
  }
  return 0;
}
