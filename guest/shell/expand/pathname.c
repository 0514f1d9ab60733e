// Matching a pattern against the file system, one component at a time.
#include "lib/base/sort.h"
#include "lib/text/glob.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

// Each path in a list ends in a "/" or is empty, until the last component is added.
typedef struct {
  Heap heap;
  const Place *place;
  unsigned flags;
  bool with_dots; // . and ..
  Buf path;
} Search;

static char *join(Search *search, const char *folder, Str name, Str slashes) {
  search->path.len = 0;
  buf_text(&search->path, folder);
  buf_str(&search->path, name);
  buf_str(&search->path, slashes);
  return str_copy(&search->heap, buf_view(&search->path));
}

static bool is_folder(const Search *search, const char *path, bool follow) {
  Stat stat;
  return (follow ? vfs_stat : vfs_lstat)(search->place, path, &stat) == ERR_NONE &&
         stat.type == NODE_FOLDER;
}

static void add_match(Search *search, const char *folder, Str name, Str pattern, Str slashes,
                      Words *found) {
  if (!glob_match(pattern, name, search->flags)) return;
  char *path = join(search, folder, name, slashes);
  if (!slashes.len || is_folder(search, path, true)) vec_push(&search->heap, found, path);
}

static void add_matches(Search *search, const char *folder, Str pattern, Str slashes,
                        Words *found) {
  for (size_t dots = 1; search->with_dots && pattern.data[0] == '.' && dots <= 2; dots++)
    add_match(search, folder, (Str){"..", dots}, pattern, slashes, found);
  const Map *entries;
  if (vfs_entries(search->place, folder[0] ? folder : ".", &entries)) return;
  MAP_EACH (entry, entries) {
    if (work_interrupted(4)) break;
    add_match(search, folder, map_key(entry), pattern, slashes, found);
  }
}

// For **, which does not go through links.
static void add_tree(Search *search, char *top, bool has_slash, bool is_last, Words *found) {
  Words folders = {0};
  vec_push(&search->heap, &folders, top);
  if (top[0] || !is_last) vec_push(&search->heap, found, top);
  while (folders.count && !work_interrupted(8)) {
    Words entries = {0};
    add_matches(search, vec_pop(&folders), STR("*"), STR(""), &entries);
    for (size_t i = 0; i < entries.count; i++) {
      char *entry = entries.items[i];
      bool descends = is_folder(search, entry, false);
      if (!has_slash) vec_push(&search->heap, found, entry);
      if (!descends && !(has_slash && is_last && is_folder(search, entry, true))) continue;
      char *inside = join(search, entry, STR(""), STR("/"));
      if (descends) vec_push(&search->heap, &folders, inside);
      if (has_slash) vec_push(&search->heap, found, inside);
    }
    vec_free(&search->heap, &entries);
  }
}

static void add_literal(Search *search, const char *folder, Str pattern, Str slashes,
                        Words *found) {
  Buf name = {.heap = &search->heap};
  glob_unescape(&name, pattern);
  char *path = join(search, folder, buf_view(&name), slashes);
  Stat stat;
  if (vfs_lstat(search->place, path, &stat) == ERR_NONE) vec_push(&search->heap, found, path);
  buf_free(&name);
}

// Takes the next component and the slashes after it.
static Str take_component(Str *rest, Str *slashes) {
  size_t len = 0;
  while (len < rest->len && rest->data[len] != '/') len++;
  Str component = str_take(*rest, len);
  size_t end = len, escapes = 0;
  while (end < rest->len && rest->data[end] == '/') end++;
  while (escapes < len && component.data[len - 1 - escapes] == '\\') escapes++;
  if (end > len) component.len -= escapes % 2;
  *slashes = (Str){rest->data + len, end - len};
  *rest = str_drop(*rest, end);
  return component;
}

static bool is_ignored(Str patterns, const char *path, unsigned flags) {
  Str base = path_base(str_from(path));
  if (str_is(base, ".") || str_is(base, "..")) return true;
  for (size_t start = 0, end = 0; start < patterns.len; start = ++end) {
    for (; end < patterns.len && patterns.data[end] != ':'; end++)
      if (patterns.data[end] == '[') end = MAX(end, sh_find_closing(patterns, end));
    Str pattern = {patterns.data + start, end - start};
    if (glob_match(pattern, str_from(path), flags | GLOB_PATHNAME)) return true;
  }
  return false;
}

bool sh_expand_pathname(Shell *sh, Str pattern) {
  Text ignore = sh_get_named(sh, "GLOBIGNORE");
  if (ignore && !ignore[0]) ignore = NULL;
  Search search = {.place = &sh->task->place, .with_dots = !shopt_on(sh, SHOPT_globskipdots)};
  search.path.heap = &search.heap;
  search.flags = (sh_match_flags(sh) & GLOB_EXTENDED) | (sh_counts_bytes(sh) ? GLOB_BYTES : 0) |
                 (shopt_on(sh, SHOPT_nocaseglob) ? GLOB_FOLD_CASE : 0) |
                 (shopt_on(sh, SHOPT_dotglob) || ignore ? 0 : GLOB_PERIOD);
  Words paths = {0};
  vec_push(&search.heap, &paths, str_copy(&search.heap, STR("")));
  while (pattern.len && paths.count) {
    Str slashes, component = take_component(&pattern, &slashes);
    bool is_tree = shopt_on(sh, SHOPT_globstar) && str_is(component, "**");
    if (is_tree && (str_is(pattern, "**") || str_starts(pattern, STR("**/")))) continue;
    Words found = {0};
    for (size_t i = 0; i < paths.count && !work_interrupted(8); i++) {
      if (is_tree) {
        add_tree(&search, paths.items[i], slashes.len, !pattern.len, &found);
      } else if (glob_is_pattern(component, search.flags)) {
        add_matches(&search, paths.items[i], component, str_take(slashes, 1), &found);
      } else {
        add_literal(&search, paths.items[i], component, slashes, &found);
      }
    }
    paths = found;
  }
  sort_words(&search.heap, paths.items, paths.count);
  size_t before = sh->values.count;
  for (size_t i = 0; i < paths.count; i++)
    if (!ignore || !is_ignored(text_view(ignore), paths.items[i], search.flags))
      push_value(sh, sh_text_from(paths.items[i]));
  heap_destroy(&search.heap);
  return sh->values.count > before;
}
