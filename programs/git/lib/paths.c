#include "lib/paths.h"

#include "lib/refs.h"

static const char ESCAPED[] = "\a\b\t\n\v\f\r\"\\", ESCAPES[] = "abtnvfr\"\\";

static const char *normalize(const char *base, const char *typed) {
  const char *rest = typed;
  if (*typed == '/') {
    base = "";
    rest = repo.top ? after(format("%s/", typed), repo.top) : NULL;
  }
  Text path = {0};
  text_put(&path, base);
  for (size_t size; rest && *rest; rest += size + (rest[size] == '/')) {
    size = strcspn(rest, "/");
    if (size == 2 && after(rest, "..")) {
      if (!path.size) break;
      const char *slash = memrchr(path.data, '/', path.size - 1);
      text_cut(&path, slash ? slash + 1 - path.data : 0);
    } else if (size > 1 || (size && *rest != '.')) {
      text_printf(&path, "%.*s/", (int)size, rest);
    }
  }
  if (!rest || *rest) {
    const char *top = repo.top ? repo.top : git_repository_path(repo.git);
    die("%s: '%s' is outside repository at '%.*s'", typed, typed, (int)strlen(top) - 1, top);
  }
  bool names_folder = is_among(path_base(typed), ". ..") || !*path_base(typed);
  if (path.size && !names_folder) text_cut(&path, path.size - 1);
  return path.data;
}

const char *path_from_top(const char *typed) {
  char *path = (char *)normalize(repo.prefix, typed);
  if (*path && !*path_base(path)) path[strlen(path) - 1] = 0;
  return path;
}

const char *path_as_typed(const char *typed) {
  return *typed == '/' ? typed : format("%s%s", repo.prefix, typed);
}

const char *path_relative(const char *path) {
  const char *here = repo.prefix;
  if (!*here) return path;
  for (size_t size; *here && !strncmp(here, path, size = strcspn(here, "/") + 1); here += size)
    path += size;
  Text relative = {0};
  for (; *here; here++)
    if (*here == '/') text_put(&relative, "../");
  text_put(&relative, path);
  return relative.size ? relative.data : "./";
}

static bool needs_escape(unsigned char byte) {
  if (byte < 0x80) return byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7F;
  return config_flag("core.quotepath", true);
}

const char *path_quoted(const char *path) {
  const char *odd = path;
  while (*odd && !needs_escape(*odd)) odd++;
  if (!*odd) return path;
  Text quoted = text_of("\"");
  for (; *path; path++) {
    const char *known = strchr(ESCAPED, *path);
    if (known)
      text_printf(&quoted, "\\%c", ESCAPES[known - ESCAPED]);
    else
      text_printf(&quoted, needs_escape(*path) ? "\\%03o" : "%c", (unsigned char)*path);
  }
  text_put(&quoted, "\"");
  return quoted.data;
}

const char *path_shown(const char *path) { return path_quoted(path_relative(path)); }

char *path_unquote(const char **text) {
  Text path = {0};
  const char *at = *text + 1;
  for (; *at && *at != '"' && *at != '\n'; at++) {
    char byte = *at;
    if (byte == '\\' && strspn(at + 1, "01234567") >= 3) {
      byte = (char)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
      at += 3;
    } else if (byte == '\\' && at[1] && strchr(ESCAPES, at[1])) {
      byte = ESCAPED[strchr(ESCAPES, *++at) - ESCAPES];
    }
    text_add(&path, &byte, 1);
  }
  *text = at + (*at == '"');
  return text_string(&path);
}

const char *path_base(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool path_is_within(const char *path, const char *folder) {
  const char *rest = after(path, folder);
  return rest && *rest == '/';
}

static PathPattern parse_pattern(const char *typed) {
  PathPattern parsed = {typed};
  const char *rest = typed;
  bool is_from_top = false, is_literal = false;
  if (!*typed)
    die("empty string is not a valid pathspec. please use . instead if you meant to match all "
        "paths");
  if (skip(&rest, ":(")) {
    for (; !skip(&rest, ")"); skip(&rest, ",")) {
      if (skip(&rest, "top"))
        is_from_top = true;
      else if (skip(&rest, "exclude"))
        parsed.excludes = true;
      else if (skip(&rest, "literal"))
        is_literal = true;
      else if (skip(&rest, "glob"))
        parsed.wild_flags |= WILD_STOPS_AT_SLASH;
      else if (skip(&rest, "icase"))
        parsed.wild_flags |= WILD_ANY_CASE;
      else
        die("the pathspec magic in '%s' is invalid, or not supported here", typed);
    }
  } else if (skip(&rest, ":")) {
    for (; *rest && strchr("/!^", *rest); rest++)
      *(*rest == '/' ? &is_from_top : &parsed.excludes) = true;
    skip(&rest, ":");
  }
  parsed.pattern = normalize(is_from_top ? "" : repo.prefix, rest);
  parsed.plain_size = strcspn(parsed.pattern, is_literal ? "" : "*?[\\");
  return parsed;
}

Pathspec pathspec_parse(const Operands *operands, size_t first) {
  Pathspec pathspec = {0};
  bool includes = false;
  for (size_t i = first; i < operands->count; i++) {
    PUSH(pathspec, parse_pattern(operands->items[i]));
    includes |= !pathspec.items[pathspec.count - 1].excludes;
  }
  if (pathspec.count && !includes) PUSH(pathspec, parse_pattern("."));
  return pathspec;
}

Pathspec pathspec_or_here(const Operands *operands, size_t first) {
  Pathspec pathspec = pathspec_parse(operands, first);
  if (!pathspec.count) PUSH(pathspec, parse_pattern("."));
  return pathspec;
}

Pathspec pathspec_of(const char *path) {
  Pathspec pathspec = {0};
  PUSH(pathspec, (PathPattern){path, path, strlen(path)});
  return pathspec;
}

static bool starts_alike(const PathPattern *item, const char *path, size_t size) {
  return !(item->wild_flags & WILD_ANY_CASE ? strncasecmp : strncmp)(item->pattern, path, size);
}

static bool pattern_matches(const PathPattern *item, const char *path) {
  if (!starts_alike(item, path, item->plain_size)) return false;
  size_t size = item->plain_size + strlen(item->pattern + item->plain_size);
  if (!size) return true;
  if (starts_alike(item, path, size) && (!path[size] || path[size] == '/' || path[size - 1] == '/'))
    return true;
  return size > item->plain_size && !wildmatch(item->pattern, path, item->wild_flags);
}

bool pathspec_matches(Pathspec *pathspec, const char *path) {
  if (!pathspec || !pathspec->count) return true;
  program_work((int)pathspec->count * 4);
  bool is_included = false, is_excluded = false;
  VEC_EACH (item, *pathspec) {
    if (!pattern_matches(item, path)) continue;
    item->has_matched = true;
    *(item->excludes ? &is_excluded : &is_included) = true;
  }
  return is_included && !is_excluded;
}

bool pathspec_enters(const Pathspec *pathspec, const char *folder) {
  if (!pathspec || !pathspec->count) return true;
  size_t size = strlen(folder);
  VEC_EACH (item, *pathspec) {
    if (item->excludes || !starts_alike(item, folder, SMALLER(size, item->plain_size))) continue;
    if (size < item->plain_size ? item->pattern[size] == '/'
                                : item->pattern[item->plain_size] || pattern_matches(item, folder))
      return true;
  }
  return false;
}

const char *pathspec_unmatched(const Pathspec *pathspec) {
  VEC_EACH (item, *pathspec) {
    if (!item->has_matched && !item->excludes) return item->typed;
  }
  return NULL;
}

void need_path(const char *word) {
  bool is_pattern = strpbrk(word, "*?[") || (word[0] == ':' && word[1] && strchr("(/!^", word[1]));
  if (!is_pattern && !file_exists(path_as_typed(word))) die_ambiguous(word);
}
