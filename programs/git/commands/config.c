// init, config and remote
#include "commands/commands.h"

int command_init(char **argv) {
  bool is_quiet = false;
  const char *branch = config_text("init.defaultbranch", "master");
  Operands operands = parse_options(
      argv,
      (Option[]){OPT_FLAG("-q --quiet", &is_quiet), OPT_TEXT("-b --initial-branch", &branch), {0}});
  const char *folder = format("%s/.git", path_as_typed(operands.count ? operands.items[0] : "."));
  if (!branch_name_is_valid(branch)) die("invalid initial branch name: '%s'", branch);
  bool is_there = file_exists(format("%s/HEAD", folder));
  static const char *const parts[] = {"hooks",        "info",       "objects/info",
                                      "objects/pack", "refs/heads", "refs/tags"};
  for (size_t i = 0; i < COUNT_OF(parts); i++) make_parents(format("%s/%s/", folder, parts[i]));
  if (!is_there) {
    file_write(format("%s/config", folder),
               text_of("[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = "
                       "false\n\tlogallrefupdates = true\n"),
               0666);
    file_write(format("%s/HEAD", folder), text_of(format("ref: refs/heads/%s\n", branch)), 0666);
  }
  if (!is_quiet)
    printf("%s Git repository in %s/\n", is_there ? "Reinitialized existing" : "Initialized empty",
           realpath(folder, NULL));
  return 0;
}

enum { GET, GET_ALL, GET_MATCHING, LIST, ADD, UNSET };

static int print_entries(git_config *config, int action, const char *word) {
  git_config_iterator *entries;
  check(action == GET_ALL ? git_config_multivar_iterator_new(&entries, config, word, NULL)
                          : git_config_iterator_glob_new(&entries, config, word));
  bool is_found = action == LIST;
  for (git_config_entry *entry; !git_config_next(&entry, entries); is_found = true)
    printf("%s%s%s\n", action == GET_ALL ? "" : entry->name,
           action == GET_ALL || !entry->value ? ""
           : action == LIST                   ? "="
                                              : " ",
           entry->value ? entry->value : "");
  return !is_found;
}

int command_config(char **argv) {
  int action = GET;
  bool is_global = false, is_local = false, is_flag = false, only_reads = false;
  const char *file = NULL, *fallback = NULL;
  Operands operands =
      parse_options(argv, (Option[]){OPT_FLAG("--get", &only_reads),
                                     OPT_CHOICE("--get-all", &action, GET_ALL),
                                     OPT_CHOICE("--get-regexp", &action, GET_MATCHING),
                                     OPT_CHOICE("-l --list", &action, LIST),
                                     OPT_CHOICE("--add", &action, ADD),
                                     OPT_CHOICE("--unset", &action, UNSET),
                                     OPT_FLAG("--global", &is_global),
                                     OPT_FLAG("--local", &is_local),
                                     OPT_TEXT("-f --file", &file),
                                     OPT_TEXT("--default", &fallback),
                                     OPT_FLAG("--bool", &is_flag),
                                     {0}});
  const char *name = operands.items[0], *value = operands.items[1];
  size_t wanted = action == LIST                                             ? 0
                  : action == ADD || (action == GET && value && !only_reads) ? 2
                                                                             : 1;
  if (operands.count != wanted) die_usage("config [<options>] [<name> [<value>]]");
  if (is_global)
    file = getenv("GIT_CONFIG_GLOBAL") ? getenv("GIT_CONFIG_GLOBAL") : home_path(".gitconfig");
  git_config *config = repo.config;
  if (file) {
    check(git_config_open_ondisk(&config, path_as_typed(file)));
  } else if (is_local || value || action == UNSET) {
    if (!repo.git) die("not in a git directory");
    config = config_local();
  }
  if (action == UNSET) return git_config_delete_entry(config, name) ? 5 : 0;
  if (action == ADD) return check(git_config_set_multivar(config, name, "$^.", value));
  if (value) return check(git_config_set_string(config, name, value));
  if (action != GET) return print_entries(config, action, name);
  check(git_config_snapshot(&repo.config, config));
  if (!(value = config_text(name, NULL)) && !fallback) return 1;
  puts(!value ? fallback : !is_flag ? value : config_flag(name, false) ? "true" : "false");
  return 0;
}

int command_remote(char **argv) {
  bool is_verbose = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-v --verbose", &is_verbose), {0}});
  const char *verb = operands.items[0], *name = operands.items[1],
             *key = format("remote.%s.url", name ? name : "");
  if (equal(verb, "get-url") && operands.count == 2) {
    if (!config_text(key, NULL)) die_with(2, "error: No such remote '%s'", name);
    return puts(config_text(key, NULL)) < 0;
  }
  if (equal(verb, "add") && operands.count == 3) {
    if (config_text(key, NULL)) die_with(3, "error: remote %s already exists.", name);
    if (!ref_name_is_valid(format("refs/remotes/%s/HEAD", name)))
      die("'%s' is not a valid remote name", name);
    check(git_config_set_string(config_local(), key, operands.items[2]));
    return check(git_config_set_string(config_local(), format("remote.%s.fetch", name),
                                       format("+refs/heads/*:refs/remotes/%s/*", name)));
  }
  if (verb)
    die_unsupported(format("this form of git remote %s", verb),
                    "use `git config`, and see `tool --list` for what reaches a remote");
  git_config_iterator *entries;
  check(git_config_iterator_glob_new(&entries, repo.config, "^remote\\..*\\.url$"));
  for (git_config_entry *entry; !git_config_next(&entry, entries);) {
    name = copy_string(after(entry->name, "remote."), strlen(entry->name) - strlen("remote..url"));
    printf(is_verbose ? "%s\t%s (fetch)\n%s\t%s (push)\n" : "%s\n", name, entry->value, name,
           config_text(format("remote.%s.pushurl", name), entry->value));
  }
  return 0;
}
