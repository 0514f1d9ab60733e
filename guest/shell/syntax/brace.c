// Brace expansion, which works on a word's source text.
#include "lib/base/work.h"
#include "shell/syntax/parser.h"

enum { RESULTS_MAX = 10 * 1000 * 1000 };

// What is left to expand after the current piece.
typedef struct Rest {
  Str text;
  const struct Rest *next;
} Rest;

typedef struct {
  Heap *heap;
  Texts *results;
  size_t count;
  uint64_t repeats; // how often the enclosing sequences will come to the current piece
  Buf prefix;
  int depth;
} Expansion;

typedef struct {
  int64_t first, last;
  uint64_t step;
  int width;
  bool letters;
} Sequence;

static bool expand(Expansion *expansion, Str text, const Rest *rest);

// The offset of the last byte of the quoted or substituted text that starts at `at`, if any.
static size_t skip_quoted(Str text, size_t at) {
  char c = text.data[at];
  if (c == '\\') return at + 1;
  if (c == '$' && at + 1 < text.len && is_one_of(text.data[at + 1], "{("))
    return MAX(at, sh_find_closing(text, at + 1));
  return is_one_of(c, "'\"`") ? MAX(at, sh_find_closing(text, at)) : at;
}

// The first `wanted` outside quotes and braces, at or after `at`; or the length.
static size_t find_outside(Str text, size_t at, char wanted) {
  size_t start = at;
  for (int level = 0; at < text.len; at = skip_quoted(text, at) + 1) {
    char c = text.data[at];
    if (c == wanted && level == 0) break;
    if (c == '{') level++;
    if (c == '}' && level > 0) level--;
  }
  work_spend((uint32_t)((at - start) / 4));
  return MIN(at, text.len);
}

static bool is_padded(Str number) {
  if (number.data[0] == '-') number = str_drop(number, 1);
  return number.len > 1 && number.data[0] == '0';
}

// first ".." last [".." step]
static bool parse_sequence(Str inside, Sequence *sequence) {
  const char *dots = str_find(inside, STR(".."));
  if (!dots) return false;
  Str first = str_span(inside.data, dots), last = str_drop(inside, first.len + 2);
  int64_t step = 1;
  if ((dots = str_find(last, STR("..")))) {
    if (!str_to_int(str_span(dots + 2, last.data + last.len), &step)) return false;
    last = str_span(last.data, dots);
  }
  *sequence = (Sequence){.step = step < 0 ? -(uint64_t)step : (uint64_t)MAX(step, 1)};
  if (first.len == 1 && last.len == 1 && ascii_is_alpha(first.data[0]) &&
      ascii_is_alpha(last.data[0])) {
    sequence->first = (unsigned char)first.data[0];
    sequence->last = (unsigned char)last.data[0];
    sequence->letters = true;
    return true;
  }
  if (!str_to_int(first, &sequence->first) || !str_to_int(last, &sequence->last)) return false;
  if (is_padded(first) || is_padded(last)) sequence->width = (int)MAX(first.len, last.len);
  return true;
}

static bool expand_sequence(Expansion *expansion, const Sequence *sequence, const Rest *rest) {
  bool rising = sequence->first <= sequence->last;
  uint64_t first = (uint64_t)sequence->first, last = (uint64_t)sequence->last;
  uint64_t steps = (rising ? last - first : first - last) / sequence->step;
  uint64_t repeats = expansion->repeats;
  if (steps >= RESULTS_MAX / repeats) return false;
  expansion->repeats *= steps + 1;
  Buf *prefix = &expansion->prefix;
  size_t mark = prefix->len;
  for (uint64_t i = 0; i <= steps; i++) {
    int64_t value = (int64_t)(rising ? first + i * sequence->step : first - i * sequence->step);
    prefix->len = mark;
    if (sequence->letters) {
      buf_byte(prefix, value == '\\' ? ' ' : (char)value);
    } else if (sequence->width) {
      buf_printf(prefix, "%0*lld", sequence->width, (long long)value);
    } else {
      buf_int(prefix, value);
    }
    if (!expand(expansion, rest->text, rest->next)) return false;
  }
  expansion->repeats = repeats;
  return true;
}

static bool expand_alternatives(Expansion *expansion, Str inside, const Rest *rest) {
  size_t mark = expansion->prefix.len;
  for (size_t start = 0, end; start <= inside.len; start = end + 1) {
    end = find_outside(inside, start, ',');
    expansion->prefix.len = mark;
    if (!expand(expansion, (Str){inside.data + start, end - start}, rest)) return false;
  }
  return true;
}

static bool expand_first_braces(Expansion *expansion, Str text, const Rest *rest) {
  const char *last_close = str_find_last(text, '}');
  size_t end = last_close ? (size_t)(last_close - text.data) : 0;
  for (size_t open = 0; end && (open = find_outside(text, open, '{')) < end; open++) {
    if (work_interrupted(1)) return false;
    size_t close = find_outside(text, open + 1, '}');
    if (close == text.len) continue;
    Str inside = {text.data + open + 1, close - open - 1};
    bool has_comma = find_outside(inside, 0, ',') < inside.len;
    Sequence sequence;
    if (!has_comma && !parse_sequence(inside, &sequence)) continue;
    buf_str(&expansion->prefix, str_take(text, open));
    Rest after = {str_drop(text, close + 1), rest};
    return has_comma ? expand_alternatives(expansion, inside, &after)
                     : expand_sequence(expansion, &sequence, &after);
  }
  buf_str(&expansion->prefix, text);
  if (rest) return expand(expansion, rest->text, rest->next);
  if (expansion->prefix.len)
    vec_push(expansion->heap, expansion->results, sh_text(buf_view(&expansion->prefix)));
  return ++expansion->count <= RESULTS_MAX && !work_interrupted(4);
}

static bool expand(Expansion *expansion, Str text, const Rest *rest) {
  bool done = ++expansion->depth <= 2 * NESTING_MAX && expand_first_braces(expansion, text, rest);
  expansion->depth--;
  return done;
}

bool sh_expand_braces(Heap *heap, Str word, Texts *results) {
  Expansion expansion = {heap, results, .repeats = 1, .prefix = {.heap = heap}};
  bool done = expand(&expansion, word, NULL);
  buf_free(&expansion.prefix);
  return done;
}
