// The order of text in a language, after the Unicode collation algorithm: letters decide first,
// then accents, then case. Characters with no entry here go by their code points.
#include "js/realm.h"
#include "lib/text/utf8.h"
#include "libunicode.h"

#include <uchar.h>
#include <wctype.h>

// As in internal/intl_collator.js.
enum {
  IGNORE_ACCENTS = 1,
  IGNORE_CASE = 2,
  IGNORE_VARIANTS = 4,
  IGNORE_PUNCTUATION = 8,
  NUMERIC = 16,
  UPPER_FIRST = 32,
  SPANISH = 64,
  SWEDISH = 128,
  OWN_HAN_ORDER = 256,
  HANGUL_FIRST = 512
};

// Where each class of first-level weights starts. Latin letters leave room between them.
enum {
  PUNCTUATION = 1,
  SYMBOLS = 0x100,
  OTHER_SYMBOLS = 0x200,
  CURRENCIES = 0x120000,
  DIGITS = 0x120100,
  EARLY_LETTERS = 0x120200,
  LATIN = 0x130000,
  OTHER_LETTERS = 0x140000
};
#define LATIN_WEIGHT(letter) (LATIN + 4 * (uint32_t)((letter) - 'a'))

enum { PLAIN = 1, VARIANT = 2, UPPER = 4 };
enum { LIGATURE_MARK = 0x36F };

static const char32_t punctuation[] =
    U"\t\n\v\f\r _-‐‒–—―・,、;:!¡?¿.。·'‘’‚‛‹›\"“”„‟«»()[]{}「」‖§¶@*/\\&#%‰‱†‡•‣‧′‵‸";
static const char32_t symbols[] = U"`^°©®←→↑↓↔↕+±÷×<=>¬|¦~−";
static const char32_t currencies[] = U"¤¢$£¥₩€₹";
static const char32_t cyrillic[] = U"абвгдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя";
static const char32_t accents[] = {0x301, 0x300, 0x306, 0x302, 0x30C, 0x30A, 0x308, 0x30B,
                                   0x303, 0x307, 0x338, 0x327, 0x328, 0x304, 0x335, 0};
static const char32_t small_kana[] = U"ぁぃぅぇぉっゃゅょゎ";

// Letters that Unicode does not decompose, but that sort as if it did.
static const struct {
  char32_t letter, parts[4];
} expansions[] = {{U'ß', {'s', LIGATURE_MARK, 's'}},
                  {U'æ', {'a', LIGATURE_MARK, 'e'}},
                  {U'œ', {'o', LIGATURE_MARK, 'e'}},
                  {U'ð', {'d', LIGATURE_MARK}},
                  {U'ø', {'o', 0x338}},
                  {U'đ', {'d', 0x335}},
                  {U'ħ', {'h', 0x335}},
                  {U'ł', {'l', 0x335}},
                  {U'ґ', {U'г', LIGATURE_MARK}},
                  {U'ς', {U'σ'}}};

// Letters of their own, which come `step` places after a Latin one.
static const struct {
  char32_t letter;
  int language; // or 0 for all
  char after;
  uint8_t step;
  char32_t accent;
} insertions[] = {
    {U'ñ', SPANISH, 'n', 1, 0},     {U'å', SWEDISH, 'z', 2, 0}, {U'ä', SWEDISH, 'z', 3, 0},
    {U'æ', SWEDISH, 'z', 3, 0x301}, {U'ö', SWEDISH, 'z', 4, 0}, {U'ø', SWEDISH, 'z', 4, 0x301},
    {U'ü', SWEDISH, 'y', 0, 0x308}, {U'ı', 0, 'i', 1, 0},       {U'þ', 0, 'z', 1, 0}};

// A weight of 0 is passed over at its level.
enum { LETTER_LEVEL, ACCENT_LEVEL, CASE_LEVEL, LEVELS };
typedef struct {
  uint32_t weights[LEVELS];
} Element;

typedef struct {
  Heap *heap;
  int flags;
  VEC(Element) elements;
  bool has_han;
} Key;

// Counts from 1, and is 0 if `code` is not there.
static uint32_t rank_in(const char32_t *list, uint32_t code) {
  for (uint32_t i = 0; list[i]; i++) {
    if (list[i] == code) return i + 1;
  }
  return 0;
}

static uint32_t symbol_weight(uint32_t code) {
  uint32_t rank;
  if ((rank = rank_in(punctuation, code))) return PUNCTUATION + rank;
  if ((rank = rank_in(symbols, code))) return SYMBOLS + rank;
  if ((rank = rank_in(currencies, code))) return CURRENCIES + rank;
  bool is_invisible = code < 0xA0 || code == 0xAD || (code >= 0x200B && code <= 0x200F) ||
                      (code >= 0xFE00 && code <= 0xFE0F) || code == 0xFEFF;
  return is_invisible ? 0 : OTHER_SYMBOLS + code;
}

static uint32_t ascii_weight(uint32_t code) {
  if (ascii_is_alpha((int)code)) return LATIN_WEIGHT(code | 32);
  return ascii_is_digit((int)code) ? DIGITS + code - '0' : symbol_weight(code);
}

static uint32_t letter_weight(uint32_t code, int flags) {
  if (code < 0x80) return ascii_weight(code);
  if (!lre_is_id_start(code)) return symbol_weight(code);
  if ((flags & HANGUL_FIRST) && code >= 0x1100 && code <= 0x11FF) return EARLY_LETTERS + code;
  uint32_t rank = rank_in(cyrillic, code);
  return OTHER_LETTERS + (rank ? 0x400 + rank : code);
}

static void add_element(Key *key, uint32_t letter, uint32_t accent, uint32_t form) {
  if (key->flags & IGNORE_VARIANTS) form = letter ? (form & UPPER) | PLAIN : 0;
  if (form && (key->flags & UPPER_FIRST)) form ^= UPPER;
  vec_push(key->heap, &key->elements, (Element){{letter, accent, form}});
}

// For a character that has no parts.
static void add_simple(Key *key, uint32_t code, uint32_t form) {
  if ((code >= 0x300 && code <= 0x36F) || code == 0x3099 || code == 0x309A) {
    uint32_t rank = rank_in(accents, code);
    add_element(key, 0, PLAIN + (rank ? rank : code), form & ~(uint32_t)UPPER);
    return;
  }
  if ((uint32_t)towlower(code) != code) form |= UPPER;
  code = towlower(code);
  if (code >= U'ァ' && code <= U'ヶ') {
    code -= U'ァ' - U'ぁ';
    form |= VARIANT;
  }
  if (rank_in(small_kana, code))
    code++;
  else if (code >= U'ぁ' && code <= U'ゖ')
    form |= UPPER;
  key->has_han |= code >= 0x3400 && code <= 0x9FFF;
  uint32_t weight = letter_weight(code, key->flags);
  if (weight && !(weight < SYMBOLS && (key->flags & IGNORE_PUNCTUATION))) {
    add_element(key, weight, PLAIN, form);
  }
}

static bool add_listed(Key *key, uint32_t code) {
  uint32_t lower = towlower(code), form = lower == code ? PLAIN : PLAIN | UPPER;
  for (size_t i = 0; i < COUNT_OF(insertions); i++) {
    if (insertions[i].letter != lower || (insertions[i].language & ~key->flags)) continue;
    add_element(key, LATIN_WEIGHT(insertions[i].after) + insertions[i].step, PLAIN, form);
    if (insertions[i].accent) add_simple(key, insertions[i].accent, PLAIN);
    return true;
  }
  for (size_t i = 0; i < COUNT_OF(expansions); i++) {
    if (expansions[i].letter != lower) continue;
    for (const char32_t *part = expansions[i].parts; *part; part++) {
      add_simple(key, *part, form | VARIANT);
    }
    return true;
  }
  if (lower == U'й') add_simple(key, code, PLAIN);
  return lower == U'й';
}

static void *resize_parts(void *heap, void *block, size_t size) {
  if (size) return heap_resize(heap, block, size);
  heap_free(heap, block);
  return NULL;
}

static bool add_decomposed(Key *key, uint32_t code, UnicodeNormalizationEnum kind) {
  uint32_t *parts = NULL;
  int count = unicode_normalize(&parts, &code, 1, kind, key->heap, resize_parts);
  bool has_parts = count > 1 || (count == 1 && parts[0] != code);
  for (int i = 0; has_parts && i < count; i++) {
    if (parts[i] >= 0x80 && add_listed(key, parts[i])) continue;
    add_simple(key, parts[i], kind == UNICODE_NFD ? PLAIN : PLAIN | VARIANT);
  }
  heap_free(key->heap, parts);
  return has_parts;
}

static Str leading_digits(Str text) {
  size_t count = 0;
  while (count < text.len && ascii_is_digit(text.data[count])) count++;
  return str_take(text, count);
}

// A number sorts by its length and then by its digits. Returns the bytes used.
static size_t add_number(Key *key, Str text) {
  size_t start = 0, end = leading_digits(text).len;
  while (start < end && text.data[start] == '0') start++;
  add_element(key, DIGITS, PLAIN, PLAIN);
  add_element(key, (uint32_t)(end - start) + 1, 0, 0);
  for (size_t i = start; i < end; i++) add_element(key, (uint8_t)text.data[i], 0, 0);
  return end;
}

// Whether this byte starts a character from U+0300 on. None below that can combine or change.
static bool may_combine(Str text, size_t at) {
  return at < text.len && (uint8_t)text.data[at] >= 0xCC;
}

// All the ways to write a text have the same composed form. That may be kept in `out`.
static Str compose(Str text, Buf *out) {
  size_t plain = 0;
  while (plain < text.len && !may_combine(text, plain)) plain++;
  if (plain == text.len) return text;
  uint32_t *codes = HEAP_ARRAY(out->heap, uint32_t, text.len), *composed = NULL;
  int count = 0;
  while (text.len) text = str_drop(text, utf8_decode(text, &codes[count++]));
  count = unicode_normalize(&composed, codes, count, UNICODE_NFC, out->heap, resize_parts);
  for (int i = 0; i < count; i++) buf_utf8(out, composed[i]);
  heap_free(out->heap, codes);
  heap_free(out->heap, composed);
  return buf_view(out);
}

// False if the script is being stopped.
static bool build_key(JSContext *ctx, Key *key, Str text) {
  while (text.len) {
    if (js_interrupted(ctx, 8)) return false;
    uint32_t code;
    size_t size = utf8_decode(text, &code);
    if ((key->flags & NUMERIC) && ascii_is_digit((int)code)) {
      size = add_number(key, text);
    } else if (code < 0x80 || !(add_listed(key, code) || add_decomposed(key, code, UNICODE_NFD) ||
                                add_decomposed(key, code, UNICODE_NFKD))) {
      add_simple(key, code, PLAIN);
    }
    text = str_drop(text, size);
  }
  return true;
}

static uint32_t next_weight(const Key *key, size_t *index, int level) {
  while (*index < key->elements.count) {
    uint32_t weight = key->elements.items[(*index)++].weights[level];
    if (weight) return weight;
  }
  return 0;
}

static int compare_level(const Key *a, const Key *b, int level) {
  for (size_t i = 0, j = 0;;) {
    uint32_t left = next_weight(a, &i, level), right = next_weight(b, &j, level);
    if (left != right) return left < right ? -1 : 1;
    if (!left) return 0;
  }
}

static JSValue compare_by_keys(JSContext *ctx, Str a, Str b, int flags) {
  Key left = {.heap = &js_task(ctx)->heap, .flags = flags}, right = left;
  Buf first = {.heap = left.heap}, second = first;
  bool is_built =
      build_key(ctx, &left, compose(a, &first)) && build_key(ctx, &right, compose(b, &second));
  buf_free(&first);
  buf_free(&second);
  int order = compare_level(&left, &right, LETTER_LEVEL);
  if (!order && !(flags & IGNORE_ACCENTS)) order = compare_level(&left, &right, ACCENT_LEVEL);
  if (!order && !(flags & IGNORE_CASE)) order = compare_level(&left, &right, CASE_LEVEL);
  vec_free(left.heap, &left.elements);
  vec_free(right.heap, &right.elements);
  if (!is_built) return JS_EXCEPTION;
  if ((flags & OWN_HAN_ORDER) && (left.has_han || right.has_han)) {
    return js_throw(ctx, "Error", "ERR_NOT_SUPPORTED",
                    "This locale's order of Chinese characters is not supported in this sandbox; "
                    "'en' orders them by radical");
  }
  return JS_NewInt32(ctx, order);
}

static bool is_printable(char c) { return c >= ' ' && c <= '~'; }

// Most comparisons are decided by plain ASCII, where each byte is one element. False if this is
// not.
static bool compare_ascii(Str a, Str b, int flags, int *order) {
  if (flags & IGNORE_PUNCTUATION) return false;
  int case_order = 0;
  size_t i = 0;
  for (; i < a.len && i < b.len; i++) {
    char x = a.data[i], y = b.data[i];
    if (!is_printable(x) || !is_printable(y)) return false;
    if ((flags & NUMERIC) && ascii_is_digit(x) && ascii_is_digit(y)) {
      Str left = leading_digits(str_drop(a, i)), right = leading_digits(str_drop(b, i));
      if (!str_equal(left, right)) {
        bool is_less = left.len == right.len ? str_compare(left, right) < 0 : left.len < right.len;
        *order = is_less ? -1 : 1;
        return left.len == right.len || (x != '0' && y != '0');
      }
      i += left.len - 1;
    }
    if (x == y) continue;
    uint32_t left = ascii_weight((uint32_t)x), right = ascii_weight((uint32_t)y);
    *order = left < right ? -1 : 1;
    if (left != right) return !may_combine(a, i + 1) && !may_combine(b, i + 1);
    if (!case_order) case_order = (x > y) == !(flags & UPPER_FIRST) ? -1 : 1;
  }
  if (a.len == b.len)
    *order = flags & IGNORE_CASE ? 0 : case_order;
  else
    *order = a.len < b.len ? -1 : 1;
  return a.len == b.len || is_printable((a.len < b.len ? b : a).data[i]);
}

static JSValue compare_values(JSContext *ctx, JSValueConst first, JSValueConst second, int flags) {
  Str a, b;
  if (!js_text(ctx, first, &a)) return JS_EXCEPTION;
  JSValue result = JS_EXCEPTION;
  if (js_text(ctx, second, &b)) {
    int order;
    if (!js_interrupted(ctx, (uint32_t)((a.len + b.len) / 4))) {
      bool is_decided = compare_ascii(a, b, flags, &order);
      result = is_decided ? JS_NewInt32(ctx, order) : compare_by_keys(ctx, a, b, flags);
    }
    js_text_free(ctx, b);
  }
  js_text_free(ctx, a);
  return result;
}

// (flags, a, b)
JS_FUNCTION(compare) {
  int32_t flags;
  if (JS_ToInt32(ctx, &flags, argv[0]) < 0) return JS_EXCEPTION;
  return compare_values(ctx, argv[1], argv[2], flags);
}

JS_FUNCTION(locale_compare) {
  if (JS_IsUndefined(self) || JS_IsNull(self)) {
    return JS_ThrowTypeError(ctx, "String.prototype.localeCompare called on null or undefined");
  }
  int32_t flags = 0;
  if (argc > 1) {
    JSValue chosen = js_library_call(ctx, "internal/intl_collator", "flagsFor", argc - 1, argv + 1);
    if (JS_IsException(chosen)) return chosen;
    JS_ToInt32(ctx, &flags, chosen);
  }
  return compare_values(ctx, self, argv[0], flags);
}

void collation_install(JSContext *ctx) {
  JSValue text = JS_NewString(ctx, ""), prototype = JS_GetPrototype(ctx, text);
  JSValue method = JS_NewCFunction(ctx, locale_compare, "localeCompare", 1);
  JS_DefinePropertyValueStr(ctx, prototype, "localeCompare", method,
                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  JS_FreeValues(ctx, text, prototype);
}

static const JSCFunctionListEntry functions[] = {JS_CFUNC_DEF("compare", 3, compare)};
JS_NATIVES(collation, functions);
