#include "commands/commands.h"
#include "lib/pattern.h"

#include <ctype.h>

typedef struct {
  Patterns patterns;
  bool inverts, whole_words, numbers, lists, lists_others, counts, only_matches, omits_names,
      is_quiet, skips_binary, has_printed;
  int before, after;
} Search;

static bool is_word(Text line, const char *at) {
  return at >= line.data && at < line.data + line.size &&
         (isalnum((unsigned char)*at) || *at == '_');
}

static bool find(const Search *search, Text line, size_t from, Text *first) {
  bool is_found = false;
  VEC_EACH (pattern, search->patterns) {
    Text match;
    for (size_t at = from; at <= line.size && pattern_find(pattern, line, at, &match);
         at = match.data - line.data + 1) {
      if (search->whole_words &&
          (is_word(line, match.data - 1) || is_word(line, match.data + match.size)))
        continue;
      if (!is_found || match.data < first->data) *first = match;
      is_found = true;
      break;
    }
  }
  return is_found;
}

static void print_line(const Search *search, const char *name, long number, char mark, Text text) {
  if (!search->omits_names) printf("%s%c", name, mark);
  if (search->numbers) printf("%ld%c", number + 1, mark);
  print_text(&text);
  puts("");
}

static size_t search_lines(Search *search, const char *name, Text content, bool prints) {
  Texts lines = text_lines(content);
  size_t count = 0;
  for (long i = 0, next = 0, last_match = -1; i < (long)lines.count; i++) {
    Text line = text_chomp(lines.items[i]), match;
    program_work(4);
    bool matches = find(search, line, 0, &match) != search->inverts;
    count += matches;
    if (matches) last_match = i;
    if (!prints || last_match < 0 || i > last_match + search->after) continue;
    long start = matches ? LARGER(next, i - search->before) : i;
    if ((search->before || search->after) && search->has_printed && (!next || start > next))
      puts("--");
    for (; start < i; start++) print_line(search, name, start, '-', text_chomp(lines.items[start]));
    if (!search->only_matches) print_line(search, name, i, matches ? ':' : '-', line);
    for (size_t at = 0; search->only_matches && find(search, line, at, &match) && match.size;
         at = match.data + match.size - line.data)
      print_line(search, name, i, ':', match);
    search->has_printed = true;
    next = i + 1;
  }
  free(lines.items);
  return count;
}

static bool search_file(Search *search, const char *name, Text content) {
  bool is_binary = text_is_binary(content), may_match = search->inverts;
  bool shows_lines =
      !search->is_quiet && !search->lists && !search->lists_others && !search->counts;
  VEC_EACH (pattern, search->patterns) may_match |= !!pattern_find_needle(pattern, content);
  size_t count = may_match && !(is_binary && search->skips_binary)
                     ? search_lines(search, name, content, shows_lines && !is_binary)
                     : 0;
  text_free(&content);
  if (!count != search->lists_others) return false;
  if (search->is_quiet) exit(0);
  if (search->lists || search->lists_others)
    puts(name);
  else if (search->counts)
    printf("%s%zu\n", search->omits_names ? "" : format("%s:", name), count);
  else if (is_binary)
    printf("Binary file %s matches\n", name);
  return true;
}

int command_grep(char **argv) {
  Search search = {0};
  Strings sources = {0};
  int syntax = PATTERN_BASIC, context = 0;
  bool ignores_case = false, is_staged = false, is_found = false;
  Operands operands =
      parse_options(argv, (Option[]){OPT_LIST("-e", &sources),
                                     OPT_CHOICE("-E --extended-regexp", &syntax, PATTERN_EXTENDED),
                                     OPT_CHOICE("-F --fixed-strings", &syntax, PATTERN_FIXED),
                                     OPT_CHOICE("-P --perl-regexp", &syntax, PATTERN_PERL),
                                     OPT_FLAG("-i --ignore-case", &ignores_case),
                                     OPT_FLAG("--cached", &is_staged),
                                     OPT_FLAG("-v --invert-match", &search.inverts),
                                     OPT_FLAG("-w --word-regexp", &search.whole_words),
                                     OPT_FLAG("-n --line-number", &search.numbers),
                                     OPT_FLAG("-l --name-only --files-with-matches", &search.lists),
                                     OPT_FLAG("-L --files-without-match", &search.lists_others),
                                     OPT_FLAG("-c --count", &search.counts),
                                     OPT_FLAG("-o --only-matching", &search.only_matches),
                                     OPT_FLAG("-h", &search.omits_names),
                                     OPT_FLAG("-q --quiet", &search.is_quiet),
                                     OPT_FLAG("-I", &search.skips_binary),
                                     OPT_NUMBER("-A --after-context", &search.after),
                                     OPT_NUMBER("-B --before-context", &search.before),
                                     OPT_NUMBER("-C --context -#", &context),
                                     OPT_NO_EFFECT("-r --recursive"),
                                     OPT_TABLE(color_options),
                                     {0}});
  if (!search.before) search.before = context;
  if (!search.after) search.after = context;
  if (!sources.count && !operands.count) die("no pattern given");
  size_t first = !sources.count, end = first;
  if (first) PUSH(sources, operands.items[0]);
  search.patterns = patterns_compile(&sources, syntax, ignores_case);
  while (end < operands.before_dashes && resolve(operands.items[end], &(git_oid){0})) end++;
  for (size_t i = end; i < operands.before_dashes; i++) need_path(operands.items[i]);
  Pathspec paths = pathspec_or_here(&operands, end);
  for (size_t i = first; i < end || i == first; i++) {
    git_oid tree = i < end ? need_tree(operands.items[i]) : (git_oid){0};
    Files files = i < end ? tree_files(&tree, &paths) : index_files(&paths);
    VEC_EACH (file, files) {
      struct stat about;
      file->is_on_disk = i == end && !is_staged;
      if (!S_ISREG(file->mode) || (file > files.items && equal(file[-1].path, file->path)) ||
          (file->is_on_disk && (lstat(file->path, &about) || !S_ISREG(about.st_mode))))
        continue;
      const char *name = path_shown(file->path);
      is_found |= search_file(&search, i < end ? format("%s:%s", operands.items[i], name) : name,
                              file_content(file));
    }
  }
  return !is_found;
}
