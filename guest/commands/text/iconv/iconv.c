// Text goes from its encoding to UTF-8, then to the other.
#include "commands/kit/arguments.h"
#include "commands/kit/carry.h"
#include "commands/kit/paths.h"
#include "commands/text/iconv/encoding.h"
#include "commands/text/iconv/transliterate.h"
#include "lib/text/utf8.h"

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

static void init(Task *task) {
  State *state = task->state;
  state->from_text = state->to_text = "";
}

static void destroy(Task *task) {
  State *state = task->state;
  encoding_close(&state->from);
  encoding_close(&state->to);
}

static bool open_encoding(Task *task, Encoding *encoding, const char *text, bool is_input) {
  const char *name = str_copy(&task->heap, (Str){text, strcspn(text, "/")});
  if (encoding_open(&task->heap, encoding, name, is_input)) return true;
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
  if (!open_encoding(task, &state->from, state->from_text, true) ||
      !open_encoding(task, &state->to, state->to_text, false)) {
    return FLOW_EXIT;
  }
  const char *target = encoding_simple_name(&task->heap, state->to_text);
  state->ignore = strstr(target, "IGNORE") != NULL;
  state->transliterate = strstr(target, "TRANSLIT") != NULL;
  state->carry.heap = state->text.heap = state->result.heap = &task->heap;
  return FLOW_ON;
}

// Returns how much of `text` came before a character that the encoding lacks.
static size_t encode(State *state, Str text, Buf *out) {
  if (text.len > 0 && state->to.has_mark && !state->marked) {
    encoding_write(&state->to, &STR("\uFEFF"), out);
    state->marked = true;
  }
  for (Str rest = text;;) {
    encoding_write(&state->to, &rest, out);
    if (rest.len == 0 || work_interrupted(10)) return text.len;
    uint32_t code;
    Str lacking = str_take(rest, utf8_decode(rest, &code));
    if (state->transliterate) {
      Str stand_in = transliterate(lacking);
      encoding_write(&state->to, &stand_in, out);
    } else if (state->omit || state->ignore) {
      state->dropped = true;
    } else {
      return text.len - rest.len;
    }
    rest = str_drop(rest, lacking.len);
  }
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  Encoding *from = &state->from;
  size_t unit = MAX(from->unit, 1);
  Buf *out = state->output_path ? &state->result : &task->out;
  data = carry_join(&state->carry, data);
  const char *first = data.data;
  if (from->has_mark && !state->order_known && data.len >= unit) {
    data = str_drop(data, encoding_read_mark(from, data));
    state->order_known = true;
  }
  for (bool invalid = true; invalid && !work_interrupted(10);) {
    Str before = data;
    state->text.len = 0;
    invalid = encoding_read(from, &data, &state->text);
    Str text = buf_view(&state->text);
    size_t encoded = encode(state, text, out);
    if (encoded < text.len) {
      bool is_utf8 = !from->unit && !from->converter;
      size_t size = is_utf8 ? encoded : utf8_length(str_take(text, encoded)) * unit;
      data = str_drop(before, MIN(size, before.len));
    }
    if (encoded < text.len || (invalid && !state->omit && !state->ignore)) {
      command_error(task, 1, "illegal input sequence at position %llu",
                    (unsigned long long)state->position + (size_t)(data.data - first));
      return FLOW_FINISH;
    }
    if (invalid) data = str_drop(data, MIN(unit, data.len));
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
    .init = init,
    .start = start,
    .block = block,
    .close = close_input,
    .finish = finish,
    .destroy = destroy,
};
