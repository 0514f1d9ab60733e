#include "lib/untracked.h"

// Later rules win.
typedef VEC(IgnoreRule) Rules;

typedef struct {
  const UntrackedQuery *query;
  Rules rules, overrides;
  Untracked found;
} Scan;

static void add_rule(Rules *rules, Text line, const char *source, int number, size_t base_size) {
  line = text_chomp(line);
  line.size -= line.size && line.data[line.size - 1] == '\r';
  while (line.size && line.data[line.size - 1] == ' ' &&
         (line.size < 2 || line.data[line.size - 2] != '\\'))
    line.size--;
  if (!line.size || line.data[0] == '#') return;
  IgnoreRule rule = {source, copy_string(line.data, line.size), number, .base_size = base_size};
  rule.is_for_folders = line.data[line.size - 1] == '/';
  rule.pattern = copy_string(line.data, line.size - rule.is_for_folders);
  rule.negates = skip(&rule.pattern, "!");
  rule.is_anchored = strchr(rule.pattern, '/');
  skip(&rule.pattern, "/");
  PUSH(*rules, rule);
}

static void add_rules(Rules *rules, const char *source, size_t base_size) {
  Text content, line;
  if (!file_read(source, &content)) return;
  if (after(content.data, "\xEF\xBB\xBF")) content = (Text){content.data + 3, content.size - 3};
  if (after(source, repo.top)) source = after(source, repo.top);
  for (int number = 1; text_next_line(&content, &line); number++)
    add_rule(rules, line, source, number, base_size);
}

static void add_folder_rules(Rules *rules, const char *path, size_t size) {
  add_rules(rules, format("%.*s.gitignore", (int)size, path), size);
}

static Rules outer_rules(void) {
  Rules rules = {0};
  const char *global = config_text("core.excludesfile", "~/.config/git/ignore");
  add_rules(&rules, skip(&global, "~/") ? home_path(global) : global, 0);
  add_rules(&rules, format("%sinfo/exclude", git_repository_commondir(repo.git)), 0);
  return rules;
}

// The path is the first `size` bytes, and a folder's ends in a slash.
static const IgnoreRule *last_match(const Rules *rules, const char *path, size_t size) {
  bool is_of_folder = path[size - 1] == '/';
  char *name = copy_string(path, size - is_of_folder);
  const char *base = path_base(name);
  const IgnoreRule *found = NULL;
  program_work((int)rules->count * 4);
  for (size_t i = rules->count; !found && i--;) {
    const IgnoreRule *rule = &rules->items[i];
    const char *subject = rule->is_anchored ? name + rule->base_size : base;
    if ((is_of_folder || !rule->is_for_folders) &&
        !wildmatch(rule->pattern, subject, WILD_STOPS_AT_SLASH))
      found = rule;
  }
  free(name);
  return found;
}

const IgnoreRule *ignore_rule_for(const char *path) {
  Rules rules = outer_rules();
  const IgnoreRule *rule = NULL;
  for (size_t size = 0; path[size] && (!rule || rule->negates);) {
    add_folder_rules(&rules, path, size);
    size += strcspn(path + size, "/");
    size += path[size] == '/';
    rule = last_match(&rules, path, size);
  }
  return rule;
}

bool is_ignored(const char *path) {
  const IgnoreRule *rule = ignore_rule_for(path);
  return rule && !rule->negates;
}

static bool scan_ignores(const Scan *scan, const char *path) {
  const IgnoreRule *rule = last_match(&scan->overrides, path, strlen(path));
  if (!rule) rule = last_match(&scan->rules, path, strlen(path));
  return rule && !rule->negates;
}

static void scan_folder(Scan *scan, const char *folder, bool is_ignored_folder);

static void scan_subfolder(Scan *scan, const char *path, bool ignored) {
  const UntrackedQuery *query = scan->query;
  const char *name = copy_string(path, strlen(path) - 1);
  if (!pathspec_enters(query->pathspec, name) || index_file(name, 0).mode == MODE_SUBMODULE) return;
  if (ignored && !query->wants_ignored) return;
  Strings *others = &scan->found.others, *ignoreds = &scan->found.ignored;
  bool is_tracked = index_has_folder(name);
  bool is_whole = !is_tracked && pathspec_matches(query->pathspec, path);
  if (!is_tracked && file_exists(format("%s.git", path))) {
    if (is_whole) PUSH(*(ignored ? ignoreds : others), path);
    return;
  }
  size_t others_before = others->count, ignored_before = ignoreds->count;
  scan_folder(scan, path, ignored);
  if (!is_whole || query->lists_each_file) return;
  // The folder stands for the untracked files in it, or else for the ignored ones.
  bool has_others = others->count > others_before, has_ignored = ignoreds->count > ignored_before;
  if (!has_others && !has_ignored && !query->shows_empty_folders) return;
  if (index_has_path(name)) {
    others->count = others_before;
  } else if (has_others || (!has_ignored && !ignored)) {
    others->count = others_before;
    PUSH(*others, path);
  } else {
    ignoreds->count = ignored_before;
    PUSH(*ignoreds, path);
  }
}

static void scan_folder(Scan *scan, const char *folder, bool is_ignored_folder) {
  size_t rules_before = scan->rules.count;
  if (!scan->query->skips_standard_rules && !is_ignored_folder)
    add_folder_rules(&scan->rules, folder, strlen(folder));
  Strings paths = disk_list(folder);
  VEC_EACH (item, paths) {
    const char *path = *item;
    if (is_among(path + strlen(folder), ".git .git/")) continue;
    if (!*path_base(path)) {
      scan_subfolder(scan, path, is_ignored_folder || scan_ignores(scan, path));
    } else if (!index_has_path(path) && pathspec_matches(scan->query->pathspec, path)) {
      if (!is_ignored_folder && !scan_ignores(scan, path))
        PUSH(scan->found.others, path);
      else if (scan->query->wants_ignored)
        PUSH(scan->found.ignored, path);
    }
  }
  scan->rules.count = rules_before;
}

Untracked untracked_find(const UntrackedQuery *query) {
  Scan scan = {query, query->skips_standard_rules ? (Rules){0} : outer_rules()};
  VEC_EACH (pattern, query->patterns) add_rule(&scan.overrides, text_of(*pattern), "", 0, 0);
  scan_folder(&scan, "", false);
  return scan.found;
}
