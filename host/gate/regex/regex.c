#include "gate/regex/regex.h"

#include "base/os.h"
#include "gate/regex/bytecode.h"

#include "libregexp.h"

enum {
  PATTERN_SIZE_MAX = 64 << 10,
  COMPILER_STACK = 96 << 10,
  // QuickJS's matcher compares back-references between its looks at the clock, so their length
  // must have a bound.
  BACKTRACKED_SIZE_MAX = 64 << 10,
  BYTECODE_SIZE_MAX = 1 << 20,
  BACKTRACKING_STACK = 32 << 20,
  STEPS_PER_MICROSECOND = REGEX_STEPS / (1000 * 1000)
};

struct Regex {
  uint8_t *bytecode;
  bool is_linear;
  Automaton automaton;
};

// What QuickJS passes to the three functions below.
typedef struct {
  size_t block_size;
  uintptr_t stack_start;
  int64_t deadline;
} Bounds;

bool lre_check_stack_overflow(void *bounds, size_t extra) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  return ((Bounds *)bounds)->stack_start - here + extra > COMPILER_STACK;
}

int lre_check_timeout(void *bounds) { return os_steady_clock() > ((Bounds *)bounds)->deadline; }

void *lre_realloc(void *bounds, void *block, size_t size) {
  if (size) return size <= ((Bounds *)bounds)->block_size ? realloc(block, size) : NULL;
  free(block);
  return NULL;
}

// Takes a leading "(?ims)" off the pattern.
static int read_flags(AmlaBytes *pattern) {
  if (!bytes_start(*pattern, BYTES("(?"))) return 0;
  int flags = 0;
  for (size_t at = 2; at < pattern->size; at++) {
    switch (pattern->data[at]) {
    case 'i': flags |= LRE_FLAG_IGNORECASE; break;
    case 'm': flags |= LRE_FLAG_MULTILINE; break;
    case 's': flags |= LRE_FLAG_DOTALL; break;
    default:
      if (pattern->data[at] != ')' || !flags) return 0;
      *pattern = bytes_drop(*pattern, at + 1);
      return flags;
    }
  }
  return 0;
}

static void write_as_javascript(Text *out, AmlaBytes pattern) {
  static const char *const spellings[][2] = {{"(?P<", "(?<"},
                                             {"(?P=", "(?:\\k<"},
                                             {"\\A", "(?-m:^)"},
                                             {"\\Z", "(?-m:$)"},
                                             {"\\z", "(?-m:$)"}};
  bool in_class = false, in_reference = false;
  while (pattern.size) {
    size_t i = in_class ? COUNT_OF(spellings) : 0;
    while (i < COUNT_OF(spellings) && !bytes_start(pattern, bytes_from(spellings[i][0]))) i++;
    char first = pattern.data[0];
    size_t size = first == '\\' && pattern.size > 1 ? 2 : 1;
    if (first == ')' && in_reference) text_char(out, '>');
    if (i < COUNT_OF(spellings)) {
      size = strlen(spellings[i][0]);
      text_put(out, spellings[i][1]);
    } else {
      text_add(out, pattern.data, size);
    }
    in_reference = bytes_start(pattern, BYTES("(?P=")) ? !in_class : in_reference && first != ')';
    in_class = first == '[' || (in_class && first != ']');
    pattern = bytes_drop(pattern, size);
  }
}

static uint8_t *compile(AmlaBytes pattern, AmlaError *error) {
  int flags = read_flags(&pattern) | LRE_FLAG_STICKY, size;
  Text source = {0};
  write_as_javascript(&source, pattern);
  Bounds bounds = {BYTECODE_SIZE_MAX, (uintptr_t)__builtin_frame_address(0)};
  char problem[100];
  const char *text = text_string(&source);
  uint8_t *bytecode = lre_compile(&size, problem, sizeof problem, text, source.size,
                                  flags | LRE_FLAG_UNICODE, &bounds);
  // Many patterns escape more characters than the Unicode mode lets them.
  if (!bytecode)
    bytecode = lre_compile(&size, problem, sizeof problem, text, source.size, flags, &bounds);
  text_free(&source);
  if (!bytecode) fail(error, AMLA_ERROR_INVALID, "it is not valid in JavaScript: %s", problem);
  return bytecode;
}

const Regex *regexes_find(const Regexes *set, AmlaBytes pattern) {
  const uint64_t *number = table_find(&set->numbers, pattern);
  return number ? ((Regex **)set->list.data)[*number] : NULL;
}

const Regex *regexes_add(Regexes *set, AmlaBytes pattern, AmlaError *error) {
  const Regex *known = regexes_find(set, pattern);
  if (known) return known;
  if (pattern.size > PATTERN_SIZE_MAX) {
    fail(error, AMLA_ERROR_INVALID, "it is longer than %d bytes", PATTERN_SIZE_MAX);
    return NULL;
  }
  uint8_t *bytecode = compile(pattern, error);
  if (!bytecode) return NULL;
  Regex *regex = NEW(Regex);
  regex->bytecode = bytecode;
  regex->is_linear = automaton_build(&regex->automaton, bytecode);
  if (!regex->is_linear) automaton_free(&regex->automaton);
  set->size += bytecode_size(bytecode) + regex->automaton.states.size + regex->automaton.edges.size;
  *table_put(&set->numbers, pattern) = set->list.size / sizeof(Regex *);
  text_add(&set->list, (void *)&regex, sizeof(Regex *));
  return regex;
}

void regexes_free(Regexes *set) {
  for (size_t i = 0; i < set->list.size / sizeof(Regex *); i++) {
    Regex *regex = ((Regex **)set->list.data)[i];
    automaton_free(&regex->automaton);
    free(regex->bytecode);
    free(regex);
  }
  text_free(&set->list);
  table_free(&set->numbers);
}

bool regex_is_linear(const Regex *regex) { return regex->is_linear; }

static int write_utf16(uint16_t *units, AmlaBytes text) {
  int count = 0;
  for (uint32_t code; text.size;) {
    text = bytes_drop(text, bytes_decode(text, &code));
    if (code > 0xFFFF) units[count++] = (uint16_t)(0xD7C0 + (code >> 10));
    units[count++] = (uint16_t)(code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
  }
  return count;
}

static Match backtrack(const Regex *regex, AmlaBytes text, int64_t *steps) {
  if (text.size > BACKTRACKED_SIZE_MAX) return MATCH_GAVE_UP;
  uint16_t *units = NEW_ARRAY(uint16_t, text.size);
  uint8_t **groups = NEW_ARRAY(uint8_t *, (size_t)lre_get_alloc_count(regex->bytecode));
  int count = write_utf16(units, text), result = 0;
  Bounds bounds = {BACKTRACKING_STACK,
                   .deadline = os_steady_clock() + *steps / STEPS_PER_MICROSECOND};
  for (int start = 0; start <= count && !result; start++)
    result = lre_check_timeout(&bounds)
                 ? LRE_RET_TIMEOUT
                 : lre_exec(groups, regex->bytecode, (uint8_t *)units, start, count, 1, &bounds);
  *steps = (bounds.deadline - os_steady_clock()) * STEPS_PER_MICROSECOND;
  free((void *)groups);
  free(units);
  return result < 0 ? MATCH_GAVE_UP : result ? MATCH_YES : MATCH_NO;
}

Match regex_search(const Regex *regex, AmlaBytes text, int64_t *steps) {
  return regex->is_linear ? automaton_run(&regex->automaton, text, false, steps)
                          : backtrack(regex, text, steps);
}

Match regex_match_whole(const Regex *regex, AmlaBytes text, int64_t *steps) {
  return automaton_run(&regex->automaton, text, true, steps);
}
