#include "commands/jq/writer.h"

#include "kernel/out.h"
#include "lib/base/simd.h"
#include "lib/text/utf8.h"

static void write_unit(Buf *out, uint32_t unit) {
  buf_text(out, "\\u");
  for (int shift = 12; shift >= 0; shift -= 4)
    buf_byte(out, "0123456789abcdef"[unit >> shift & 15]);
}

static void write_escape(Buf *out, uint32_t code) {
  static const char special[] = "\"\\\b\f\n\r\t";
  const char *found = code > 0 && code < 0x80 ? strchr(special, (int)code) : NULL;
  if (found) {
    buf_byte(out, '\\');
    buf_byte(out, "\"\\bfnrt"[found - special]);
  } else if (code < 0x10000) {
    write_unit(out, code);
  } else {
    write_unit(out, 0xD800 + ((code - 0x10000) >> 10));
    write_unit(out, 0xDC00 + (code & 0x3FF));
  }
}

// Bit i is set if byte i needs an escape.
INLINE uint32_t special_bytes(Bytes16 bytes, bool ascii) {
  Test16 special = (Test16)((bytes < 0x20) | (bytes == '"') | (bytes == '\\') | (bytes == 0x7F));
  return simd_mask(ascii ? special | (Test16)bytes : special);
}

// Copies whole words from `start`, a multiple of eight, and returns the first byte that needs an
// escape. The NUL at the end is one.
INLINE size_t copy_plain(char *to, const char *from, size_t start, bool ascii) {
  typedef uint64_t Words2 __attribute__((vector_size(16)));
  for (size_t i = start;; i += 8, to += 8) {
    uint64_t word;
    memcpy(&word, from + i, sizeof word);
    memcpy(to, &word, sizeof word);
    uint32_t special = special_bytes((Bytes16)(Words2){word, word}, ascii);
    if (special) return i + (size_t)__builtin_ctz(special);
  }
}

static void write_escaped(Writer *w, Str s, size_t at) {
  Buf *out = w->out;
  bool ascii = w->style->ascii;
  while (at < s.len && out->len < w->limit) {
    unsigned char c = (unsigned char)s.data[at];
    if (c < 0x20 || c == '"' || c == '\\' || c == 0x7F || (ascii && c > 0x7F)) {
      uint32_t code;
      at += utf8_decode(str_drop(s, at), &code);
      write_escape(out, code);
    } else if (at % 8 > 0) {
      buf_byte(out, s.data[at++]);
    } else {
      size_t end = copy_plain(buf_reserve(out, s.len - at + 8), s.data, at, ascii);
      out->len += end - at;
      at = end;
    }
  }
}

// `s` is all of a String.
INLINE void write_string(Writer *w, Str s) {
  Buf *out = w->out;
  if (UNLIKELY(s.len > 64)) work_spend((uint32_t)(s.len / 32));
  char *to = buf_reserve(out, s.len + 9);
  *to = '"';
  size_t plain = copy_plain(to + 1, s.data, 0, w->style->ascii);
  out->len += 1 + plain;
  if (UNLIKELY(plain < s.len)) write_escaped(w, s, plain);
  buf_byte(out, '"');
}

INLINE void color_on(Writer *w, int color) {
  if (UNLIKELY(w->style->colors))
    buf_printf(w->out, "\033[%.*sm", STR_ARG(w->style->colors[color]));
}

INLINE void color_off(Writer *w) {
  if (UNLIKELY(w->style->colors)) buf_text(w->out, "\033[0m");
}

INLINE void write_mark(Writer *w, Value container, char mark) {
  color_on(w, (int)jq_kind(container));
  buf_byte(w->out, mark);
  color_off(w);
}

INLINE void write_break(Writer *w) {
  const Style *style = w->style;
  if (!style->pretty) return;
  size_t width = w->open.count * (size_t)(style->tabs ? 1 : style->indent);
  char *line = buf_reserve(w->out, width + 17);
  line[0] = '\n';
  for (size_t i = 0; i < width; i += 16)
    simd_store(line + 1 + i, simd_splat(style->tabs ? '\t' : ' '));
  w->out->len += 1 + width;
}

INLINE void write_leaf(Writer *w, Value v) {
  Kind kind = jq_kind(v);
  color_on(w, (int)kind);
  switch (kind) {
  case KIND_NULL: buf_str(w->out, STR("null")); break;
  case KIND_FALSE: buf_str(w->out, STR("false")); break;
  case KIND_TRUE: buf_str(w->out, STR("true")); break;
  case KIND_NUMBER: jq_number_write(w->out, v); break;
  case KIND_STRING: write_string(w, as_str(v)); break;
  case KIND_ARRAY: buf_str(w->out, STR("[]")); break;
  case KIND_OBJECT: buf_str(w->out, STR("{}")); break;
  }
  color_off(w);
}

INLINE void begin_value(Writer *w, Value v) {
  if (w->open.count > JQ_DEPTH_MAX) {
    buf_text(w->out, "<skipped: too deep>");
  } else if (!is_container(v) || jq_count(v) == 0) {
    write_leaf(w, v);
  } else {
    Open open = {.container = v};
    if (is_object(v) && w->style->sort_keys) open.order = jq_object_order(w->out->heap, v);
    vec_push(w->out->heap, &w->open, open);
    write_mark(w, v, is_array(v) ? '[' : '{');
  }
}

// Writes up to the next value of the innermost container, and returns it; or closes the container.
static Value advance(Writer *w) {
  Open *open = &vec_last(&w->open);
  Value container = open->container;
  if (open->next == jq_count(container)) {
    heap_free(w->out->heap, open->order);
    w->open.count--;
    write_break(w);
    write_mark(w, container, is_array(container) ? ']' : '}');
    return JQ_NONE;
  }
  if (open->next > 0) write_mark(w, container, ',');
  write_break(w);
  uint32_t position = open->order ? open->order[open->next] : open->next;
  open->next++;
  if (is_object(container)) {
    color_on(w, COLOR_KEY);
    write_string(w, as_str(jq_key_at(container, position)));
    color_off(w);
    write_mark(w, container, ':');
    if (w->style->pretty) buf_byte(w->out, ' ');
  }
  return jq_items(container)[position];
}

// Goes on from `next`, until all is written or it has to stop.
static void write_some(Writer *w) {
  Value v = w->next;
  do {
    if (v != JQ_NONE) begin_value(w, v);
    if (w->open.count == 0) break;
    if (w->task) out_commit(w->task);
    v = advance(w);
  } while (w->out->len < w->limit && !(w->task ? work_should_yield(2) : work_interrupted(2)));
  w->next = v;
}

static void write_up_to(Buf *out, Value v, const Style *style, size_t limit) {
  Writer writer = {.out = out, .style = style, .limit = limit, .next = v};
  write_some(&writer);
  vec_free(out->heap, &writer.open);
}

static const Style compact = {0};

void jq_write(Buf *out, Value v, const Style *style) { write_up_to(out, v, style, SIZE_MAX); }

void jq_printer_init(Writer *printer, Task *task, const Style *style) {
  *printer = (Writer){.out = &task->out, .style = style, .task = task, .limit = SIZE_MAX};
}

bool jq_print(Writer *printer, Value v) {
  if (printer->open.count == 0) printer->next = v;
  write_some(printer);
  return printer->open.count == 0;
}

void jq_write_compact(Buf *out, Value v) { jq_write(out, v, &compact); }

void jq_write_text(Buf *out, Value v) {
  if (is_string(v))
    buf_str(out, as_str(v));
  else if (is_number(v))
    jq_number_write(out, v);
  else
    jq_write_compact(out, v);
}

void jq_write_brief(Buf *out, Value v, size_t size) {
  size_t start = out->len;
  write_up_to(out, v, &compact, start + size);
  if (out->len - start < size) return;
  static const char *const endings[] = {[KIND_NUMBER] = "...",
                                        [KIND_STRING] = "...\"",
                                        [KIND_ARRAY] = "...]",
                                        [KIND_OBJECT] = "...}"};
  const char *ending = endings[MAX(jq_kind(v), KIND_NUMBER)];
  out->len = start + size - 1 - strlen(ending);
  while ((out->data[out->len] & 0xC0) == 0x80) out->len--;
  buf_text(out, ending);
}
