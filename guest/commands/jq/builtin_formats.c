// @csv, @sh, @base64 and the other formats. Each writes to `out`, or sets the error.
#include "commands/jq/builtins.h"

#include "commands/jq/writer.h"
#include "lib/codec/base64.h"
#include "lib/text/utf8.h"

#include <math.h>

// What stands for each ASCII character; NULL for itself.
typedef const char *Escapes(char c);

static const char *csv_escape(char c) { return c == '"' ? "\"\"" : NULL; }
static const char *shell_escape(char c) { return c == '\'' ? "'\\''" : NULL; }

static const char *tsv_escape(char c) {
  switch (c) {
  case '\t': return "\\t";
  case '\r': return "\\r";
  case '\n': return "\\n";
  case '\\': return "\\\\";
  default: return NULL;
  }
}

static const char *html_escape(char c) {
  switch (c) {
  case '&': return "&amp;";
  case '<': return "&lt;";
  case '>': return "&gt;";
  case '\'': return "&apos;";
  case '"': return "&quot;";
  default: return NULL;
  }
}

INLINE void write_escaped(Buf *out, Str text, Escapes *escapes, char quote) {
  if (quote) buf_byte(out, quote);
  size_t copied = 0;
  for (size_t i = 0; i < text.len; i++) {
    const char *escape = text.data[i] ? escapes(text.data[i]) : "\\0";
    if (!escape) continue;
    buf_str(out, (Str){text.data + copied, i - copied});
    buf_text(out, escape);
    copied = i + 1;
  }
  buf_str(out, str_drop(text, copied));
  if (quote) buf_byte(out, quote);
  work_spend((uint32_t)(text.len / 8));
}

static void write_row(Jq *jq, Buf *out, Value row, bool is_csv) {
  if (!is_array(row)) {
    jq_fail(jq, "%d cannot be %s-formatted, only array", row, is_csv ? "csv" : "tsv");
    return;
  }
  for (uint32_t i = 0; i < jq_count(row) && !jq_failed(jq) && !work_interrupted(2); i++) {
    Value cell = jq_items(row)[i];
    if (i > 0) buf_byte(out, is_csv ? ',' : '\t');
    if (is_container(cell))
      jq_fail(jq, "%d is not valid in a csv row", cell);
    else if (is_string(cell) && is_csv)
      write_escaped(out, as_str(cell), csv_escape, '"');
    else if (is_string(cell))
      write_escaped(out, as_str(cell), tsv_escape, '\0');
    else if (cell != JQ_NULL && cell != jq_number(NAN))
      jq_write_text(out, cell);
  }
}

static void write_csv(Jq *jq, Buf *out, Value row) { write_row(jq, out, row, true); }
static void write_tsv(Jq *jq, Buf *out, Value row) { write_row(jq, out, row, false); }

static void write_shell(Jq *jq, Buf *out, Value input) {
  const Value *words = is_array(input) ? jq_items(input) : &input;
  uint32_t count = is_array(input) ? jq_count(input) : 1;
  for (uint32_t i = 0; i < count && !jq_failed(jq) && !work_interrupted(2); i++) {
    if (i > 0) buf_byte(out, ' ');
    if (is_container(words[i]))
      jq_fail(jq, "%d can not be escaped for shell", words[i]);
    else if (is_string(words[i]))
      write_escaped(out, as_str(words[i]), shell_escape, '\'');
    else
      jq_write_text(out, words[i]);
  }
}

static void write_json(Jq *jq, Buf *out, Value input) {
  (void)jq;
  jq_write_compact(out, input);
}

static void write_text(Jq *jq, Buf *out, Value input) {
  (void)jq;
  buf_str(out, as_str(input));
}

static void write_html(Jq *jq, Buf *out, Value input) {
  (void)jq;
  write_escaped(out, as_str(input), html_escape, '\0');
}

static void write_uri(Jq *jq, Buf *out, Value input) {
  (void)jq;
  static const char digits[] = "0123456789ABCDEF";
  Str text = as_str(input);
  for (size_t i = 0; i < text.len; i++) {
    unsigned char c = (unsigned char)text.data[i];
    if (ascii_is_word(c) || c == '-' || c == '.' || c == '~')
      buf_byte(out, (char)c);
    else
      buf_str(out, (Str){(char[]){'%', digits[c >> 4], digits[c & 15]}, 3});
  }
}

static void read_uri(Jq *jq, Buf *out, Value input) {
  // The string's NUL ends a short escape.
  Str text = as_str(input);
  bool is_valid = true;
  for (size_t i = 0; i < text.len && is_valid; i++) {
    int byte = (unsigned char)text.data[i];
    if (byte == '%') {
      int high = ascii_hex_value(text.data[++i]);
      int low = high < 0 ? -1 : ascii_hex_value(text.data[++i]);
      is_valid = low >= 0;
      byte = high * 16 + low;
    }
    buf_byte(out, (char)byte);
  }
  if (!is_valid || utf8_valid_prefix(buf_view(out)) < out->len)
    jq_fail(jq, "%d is not a valid uri encoding", input);
}

static void write_base64(Jq *jq, Buf *out, Value input) {
  (void)jq;
  base64_encode(out, as_str(input), 0);
}

// As in jq, the first `=` ends the data.
static void read_base64(Jq *jq, Buf *out, Value input) {
  Str text = as_str(input);
  size_t size = 0;
  while (size < text.len && text.data[size] != '_' &&
         (ascii_is_word(text.data[size]) || text.data[size] == '+' || text.data[size] == '/'))
    size++;
  if (size < text.len && text.data[size] != '=')
    jq_fail(jq, "%d is not valid base64 data", input);
  else if (size % 4 == 1)
    jq_fail(jq, "%d trailing base64 byte found", input);
  else
    base64_decode(out, str_take(text, size), BASE64_FORGIVING);
}

typedef struct {
  const char *name;
  void (*write)(Jq *jq, Buf *out, Value input);
  bool takes_text;
} Format;

static const Format formats[] = {
    {"csv", write_csv, false},      {"tsv", write_tsv, false},  {"sh", write_shell, false},
    {"json", write_json, false},    {"text", write_text, true}, {"html", write_html, true},
    {"uri", write_uri, true},       {"urid", read_uri, true},   {"base64", write_base64, true},
    {"base64d", read_base64, true},
};

static Value apply_format(NativeCall *call) {
  Jq *jq = call->jq;
  Value name = call->args[0];
  if (!is_string(name)) return jq_fail(jq, "%d is not a valid format", name);
  const Format *format = formats;
  while (as_string(name)->data[0] != format->name[0] || !str_is(as_str(name), format->name))
    if (++format == formats + COUNT_OF(formats))
      return jq_fail(jq, "%r is not a valid format", name);
  if (format->takes_text && !is_string(call->input)) {
    jq_write_compact(jq_text_begin(jq), call->input);
    jq_store(jq->heap, &call->input, jq_text_end(jq));
  }
  format->write(jq, jq_text_begin(jq), call->input);
  work_spend((uint32_t)(jq->scratch.len / 8));
  return jq_string_repaired(jq->heap, buf_view(&jq->scratch));
}

const Native jq_format_natives[] = {NATIVE("format", 1, apply_format), {.name = ""}};
