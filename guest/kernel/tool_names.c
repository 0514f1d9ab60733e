#include "kernel/tool_names.h"

#include "lib/base/work.h"

enum { MATCH_TOOL = 1, MATCH_NAMESPACE = 2, PATH_SIZE_MAX = 256 };

static bool is_separator(char c) { return c == '/' || c == '.'; }
static char flatten(char c) { return is_separator(c) || c == '-' || c == ':' ? '_' : c; }

static bool stands_for(char in_path, char in_name) {
  if (in_path == '/') return is_separator(in_name);
  return in_path == in_name || in_path == flatten(in_name);
}

static Str without_prefix(Str name) {
  return str_starts(name, STR("mcp:")) ? str_drop(name, 4) : name;
}

static int match_name(Str name, Str path) {
  if (path.len > name.len) return 0;
  for (size_t i = 0; i < path.len; i++) {
    if (!stands_for(path.data[i], name.data[i])) return 0;
  }
  if (path.len == name.len) return MATCH_TOOL;
  return is_separator(name.data[path.len]) ? MATCH_NAMESPACE : 0;
}

// Each character of the path gives one of the method, which this writes to `method`.
static int match_pattern(Str pattern, Str path, char *method) {
  for (; pattern.len > 0 && pattern.data[0] != '*'; pattern = str_drop(pattern, 1)) {
    if (path.len == 0) return pattern.data[0] == '/' ? MATCH_NAMESPACE : 0;
    if (!stands_for(path.data[0], pattern.data[0])) return 0;
    *method++ = pattern.data[0];
    path = str_drop(path, 1);
  }
  if (pattern.len == 0) return path.len == 0 ? MATCH_TOOL : 0;
  if (work_interrupted(1)) return 0;

  bool any_depth = str_starts(pattern, STR("**"));
  Str rest = str_drop(pattern, any_depth ? 2 : 1);
  int found = any_depth && rest.len > 0 ? match_pattern(str_drop(rest, 1), path, method) : 0;
  for (size_t taken = 1; taken <= path.len && !(found & MATCH_TOOL); taken++) {
    if (path.data[taken - 1] == '/' && !any_depth) break;
    memcpy(method, path.data, taken);
    found |= match_pattern(rest, str_drop(path, taken), method + taken);
  }
  return found | (any_depth ? MATCH_NAMESPACE : 0);
}

static void match_patterns(Str tools, Str path, bool wildcards, ToolMatch *match, Buf *method) {
  char text[PATH_SIZE_MAX];
  Str line;
  while (path.len <= sizeof(text) && str_split(&tools, '\n', &line)) {
    if (line.len < 2 || line.data[0] != 'P' || (line.data[1] == '*') != wildcards) continue;
    int found = match_pattern(str_drop(line, 1), path, text);
    if (!found) continue;
    match->by_pattern = true;
    match->is_namespace |= (found & MATCH_NAMESPACE) != 0;
    if ((found & MATCH_TOOL) && !match->is_tool) buf_str(method, (Str){text, path.len});
    match->is_tool |= (found & MATCH_TOOL) != 0;
  }
}

ToolMatch tool_names_match(Str tools, Str path, Buf *method) {
  ToolMatch match = {0};
  Str rest = tools, line;
  while (str_split(&rest, '\n', &line)) {
    if (line.len < 2 || line.data[0] != 'T') continue;
    Str name = str_drop(line, 1);
    int found = match_name(without_prefix(name), path) | match_name(name, path);
    match.is_namespace |= (found & MATCH_NAMESPACE) != 0;
    if ((found & MATCH_TOOL) && !match.is_tool) buf_str(method, name);
    match.is_tool |= (found & MATCH_TOOL) != 0;
  }
  match_patterns(tools, path, false, &match, method);
  bool is_named = match.is_tool || match.is_namespace;
  match_patterns(tools, path, true, &match, method);
  match.by_wildcard = match.by_pattern && !is_named;
  return match;
}

void tool_names_global(Str line, Buf *out) {
  Str name = without_prefix(str_drop(line, 1));
  for (size_t i = 0; i < name.len && !is_separator(name.data[i]); i++) {
    buf_byte(out, flatten(name.data[i]));
  }
}
