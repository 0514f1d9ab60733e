// Text goes from its encoding to UTF-8, then to the other, through the C library's iconv. That is
// musl's in WebAssembly, whose differences from glibc's are evened out here.
#include "commands/text/arguments.h"
#include "commands/text/carry.h"
#include "commands/text/iconv/transliterate.h"
#include "lib/utf8.h"

#include <errno.h>
#include <iconv.h>

#define NO_CONVERTER ((iconv_t)(intptr_t)-1)
#define FAILED ((size_t)-1)
enum { GROWTH_MAX = 8, PART_SIZE = 32 };

typedef struct {
  const char *name;  // without "//" and what follows
  size_t mark_size;  // 2 for UTF-16 and 4 for UTF-32, which start with a byte order mark
  iconv_t converter; // NULL for UTF-8
  bool keeps_ascii;
} Encoding;

typedef struct {
  const char *from_text, *to_text, *output_path;
  bool omit, list;

  Encoding from, to;
  bool ignore, transliterate;
  bool order_known, marked, dropped;
  Buf carry, text, result;
  uint64_t position;
} State;

static const Option options[] = {
    OPT_TEXT('f', "from-code", "NAME", from_text, "the input's encoding, UTF-8 by default"),
    OPT_TEXT('t', "to-code", "NAME", to_text, "the output's; may end in //TRANSLIT or //IGNORE"),
    OPT_FLAG('l', "list", list, "list the encodings"),
    OPT_FLAG('c', NULL, omit, "leave out what cannot be converted"),
    OPT_TEXT('o', "output", "FILE", output_path, "write to FILE"),
    OPT_NO_EFFECT('s', "silent", NULL, "ignored"),
    {0}};

static const char known_names[] =
    "ASCII UTF-8 UTF-16 UTF-16BE UTF-16LE UTF-32 UTF-32BE UTF-32LE UCS-2BE UCS-2LE ISO-8859-1 "
    "ISO-8859-2 ISO-8859-3 ISO-8859-4 ISO-8859-5 ISO-8859-6 ISO-8859-7 ISO-8859-8 ISO-8859-9 "
    "ISO-8859-10 ISO-8859-11 ISO-8859-13 ISO-8859-14 ISO-8859-15 ISO-8859-16 CP1250 CP1251 CP1252 "
    "CP1253 CP1254 CP1255 CP1256 CP1257 CP1258 CP437 CP850 CP866 KOI8-R KOI8-U SHIFT_JIS EUC-JP "
    "GB2312 GBK GB18030 BIG5 EUC-KR";

static void destroy(Task *task) {
  State *state = task->state;
  if (state->from.converter) iconv_close(state->from.converter);
  if (state->to.converter) iconv_close(state->to.converter);
}

// In upper case, with only letters, digits and "/".
static const char *simplify(Heap *heap, const char *name) {
  Buf simple = {.heap = heap};
  for (; name && *name; name++) {
    if (ascii_is_alpha(*name)) buf_byte(&simple, (char)(*name & ~32));
    if (ascii_is_digit(*name) || *name == '/') buf_byte(&simple, *name);
  }
  return buf_cstr(&simple);
}

// Appends to `out` what it converts, and moves `text` past that. Returns as iconv does.
static size_t call_iconv(iconv_t converter, Str *text, Buf *out) {
  char *from = (char *)text->data;
  size_t room = size_mul(text->len + 1, GROWTH_MAX);
  char *to = buf_reserve(out, room);
  size_t result = iconv(converter, &from, &text->len, &to, &room);
  text->data = from;
  out->len = (size_t)(to - out->data);
  return result;
}

static bool keeps_ascii(Heap *heap, const char *name, iconv_t converter) {
  // ISO-2022 and UTF-7 give some ASCII a meaning of their own.
  if (strstr(name, "2022") || strncmp(name, "U", 1) == 0) return strcmp(name, "USASCII") == 0;
  Str probe = STR("Aa0 \\~\n"), rest = probe;
  Buf result = {.heap = heap};
  return call_iconv(converter, &rest, &result) == 0 && str_equal(buf_view(&result), probe);
}

static bool open_encoding(Task *task, Encoding *encoding, const char *text, bool is_input) {
  encoding->name = str_copy(&task->heap, (Str){text, strcspn(text, "/")});
  const char *simple = simplify(&task->heap, encoding->name), *name = encoding->name;
  if (!simple[0] || strcmp(simple, "UTF8") == 0) return true;
  static const struct {
    const char *simple, *name;
    size_t mark_size;
  } little_endian[] = {{"UTF16", "UTF-16LE", 2}, {"UTF32", "UTF-32LE", 4}, {"UCS2", "UCS-2LE", 0}};
  for (size_t i = 0; i < COUNT_OF(little_endian); i++) {
    if (strcmp(simple, little_endian[i].simple) != 0) continue;
    name = little_endian[i].name;
    encoding->mark_size = little_endian[i].mark_size;
  }
  iconv_t converter = is_input ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
  if (converter != NO_CONVERTER) {
    encoding->converter = converter;
    encoding->keeps_ascii = keeps_ascii(&task->heap, simple, converter);
    return true;
  }
  command_usage_error(task, "conversion %s `%s' is not supported; see -l and --help",
                      is_input ? "from" : "to", text);
  return false;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->list) {
    for (Str name, rest = str_from(known_names); str_split(&rest, ' ', &name);) {
      out_printf(task, "%.*s//\n", STR_ARG(name));
    }
    return FLOW_EXIT;
  }
  if (!open_encoding(task, &state->from, state->from_text ? state->from_text : "", true) ||
      !open_encoding(task, &state->to, state->to_text ? state->to_text : "", false)) {
    return FLOW_EXIT;
  }
  const char *target = simplify(&task->heap, state->to_text);
  state->ignore = strstr(target, "IGNORE") != NULL;
  state->transliterate = strstr(target, "TRANSLIT") != NULL;
  state->carry.heap = state->text.heap = state->result.heap = &task->heap;
  return FLOW_ON;
}

// As call_iconv, but copies runs of ASCII where the encoding allows.
static size_t convert(const Encoding *encoding, bool from_utf8, Str *text, Buf *out) {
  if (!encoding->keeps_ascii) return call_iconv(encoding->converter, text, out);
  for (;;) {
    Str plain = str_take(*text, utf8_ascii_prefix(*text));
    buf_str(out, plain);
    *text = str_drop(*text, plain.len);
    if (text->len == 0) return 0;
    Str part = str_take(*text, PART_SIZE);
    // Cut between characters, as musl gives no count of what it replaced once it fails.
    if (from_utf8) part.len = whole_characters(part);
    bool is_last = part.len == text->len;
    size_t result = call_iconv(encoding->converter, &part, out);
    *text = str_drop(*text, (size_t)(part.data - text->data));
    // A character that the part cuts in two starts the next.
    if (result == FAILED && errno == EINVAL && !is_last) continue;
    if (result) return result;
  }
}

// All of it, or nothing. musl puts "*" for what the encoding lacks, and returns how many.
static bool encode_exactly(State *state, Str text, Buf *out) {
  size_t before = out->len;
  if (convert(&state->to, true, &text, out) == 0) return true;
  out->len = before;
  return false;
}

// Returns how much of `text` came before a character that the encoding lacks.
static size_t encode(State *state, Str text, Buf *out) {
  if (text.len > 0 && state->to.mark_size && !state->marked) {
    state->marked = encode_exactly(state, STR("\uFEFF"), out);
  }
  if (!state->to.converter) buf_str(out, text);
  if (!state->to.converter || encode_exactly(state, text, out)) return text.len;
  for (size_t at = 0, size; at < text.len; at += size) {
    Str rest = str_drop(text, at);
    uint32_t code;
    size = MAX(utf8_ascii_prefix(rest), 1);
    if (size > 1 && encode_exactly(state, str_take(rest, size), out)) continue;
    size = utf8_decode(rest, &code);
    if (work_interrupted(10) || encode_exactly(state, str_take(rest, size), out)) continue;
    if (state->transliterate && encode_exactly(state, transliterate(str_take(rest, size)), out))
      continue;
    if (!state->omit && !state->ignore) return at;
    state->dropped = true;
  }
  return text.len;
}

static void read_byte_order(State *state, Str *data) {
  size_t size = state->from.mark_size;
  if (!size || state->order_known || data->len < size) return;
  state->order_known = true;
  bool big = str_starts(*data, str_drop(STR("\0\0\xFE\xFF"), 4 - size));
  if (big || str_starts(*data, str_take(STR("\xFF\xFE\0\0"), size))) *data = str_drop(*data, size);
  static const char *const names[2][2] = {{"UTF-16LE", "UTF-16BE"}, {"UTF-32LE", "UTF-32BE"}};
  iconv_close(state->from.converter);
  state->from.converter = iconv_open("UTF-8", names[size == 4][big]);
}

// Decodes as far as it can, and says whether it stopped at bytes that are not valid.
static bool decode(State *state, Str *data, Str *text) {
  if (!state->from.converter) {
    Str whole = str_take(*data, whole_characters(*data));
    *text = str_take(whole, utf8_valid_prefix(whole));
    *data = str_drop(*data, text->len);
    return text->len < whole.len;
  }
  state->text.len = 0;
  bool invalid = convert(&state->from, false, data, &state->text) == FAILED && errno == EILSEQ;
  *text = buf_view(&state->text);
  return invalid;
}

// How many bytes to pass over at a fault.
static size_t unit_size(const Encoding *encoding) {
  const char *name = encoding->name;
  if ((name[0] | 32) != 'u' || (name[1] | 32) == 's' || !encoding->converter) return 1;
  return strstr(name, "32") || strchr(name, '4') ? 4 : 2;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  Buf *out = state->output_path ? &state->result : &task->out;
  data = carry_join(&state->carry, data);
  const char *first = data.data;
  read_byte_order(state, &data);
  for (bool invalid = true; invalid && !work_interrupted(10);) {
    Str text, before = data;
    invalid = decode(state, &data, &text);
    size_t encoded = encode(state, text, out);
    if (encoded < text.len) {
      size_t size = state->from.converter
                        ? utf8_length(str_take(text, encoded)) * unit_size(&state->from)
                        : encoded;
      data = str_drop(before, MIN(size, before.len));
    }
    if (encoded < text.len || (invalid && !state->omit && !state->ignore)) {
      command_error(task, 1, "illegal input sequence at position %llu",
                    (unsigned long long)state->position + (size_t)(data.data - first));
      return FLOW_FINISH;
    }
    if (invalid) data = str_drop(data, MIN(unit_size(&state->from), data.len));
    state->dropped |= invalid;
  }
  state->position += (size_t)(data.data - first);
  carry_keep(&state->carry, data);
  out_commit(task);
  return FLOW_ON;
}

static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->carry.len > 0 && !task->status) {
    command_error(task, 1, "incomplete character or shift sequence at end of buffer");
    return FLOW_FINISH;
  }
  if (state->dropped && !state->omit) {
    command_error(task, 1, "illegal input sequence at position %llu",
                  (unsigned long long)state->position);
  }
  state->position = state->carry.len = 0;
  state->order_known = state->dropped = false;
  return FLOW_ON;
}

static bool output_is_input(Task *task) {
  Stat output, input;
  if (vfs_stat(&task->place, ((State *)task->state)->output_path, &output)) return false;
  for (int i = 0; i < task->argc; i++) {
    if (!vfs_stat(&task->place, task->argv[i], &input) && input.inode == output.inode) return true;
  }
  if (!task_fd(task, 0)) return false;
  file_stat(task_fd(task, 0), &input);
  return input.type == NODE_FILE && input.inode == output.inode;
}

// The output is written last, since it may be an input.
static Flow finish(Task *task) {
  State *state = task->state;
  if (!state->output_path) return FLOW_EXIT;
  if (task->status && !state->ignore && output_is_input(task)) return FLOW_EXIT;
  Err err =
      strcmp(state->output_path, "-") == 0 ? ERR_NONE : redirect_output(task, state->output_path);
  if (err) return command_error(task, 1, "cannot open output file: %s", err_text(err));
  out_str(task, buf_view(&state->result));
  return FLOW_EXIT;
}

const Command cmd_iconv = {
    .name = "iconv",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Convert text from one encoding to another.\n"
               "The Chinese and Korean encodings can be read, but not written.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .block = block,
    .close = close_input,
    .finish = finish,
    .destroy = destroy,
};
