// Builtins for strings, and conversions to and from them.
#include "commands/jq/builtins.h"

#include "commands/jq/reader.h"
#include "commands/jq/writer.h"
#include "lib/text/utf8.h"

#include <math.h>

enum { SIDE_LEFT = 1, SIDE_RIGHT = 2 };

static Value to_json(NativeCall *call) {
  jq_write_compact(jq_text_begin(call->jq), call->input);
  return jq_text_end(call->jq);
}

static Value to_string(NativeCall *call) {
  return is_string(call->input) ? jq_move(&call->input) : to_json(call);
}

static Value from_json(NativeCall *call) {
  if (!is_string(call->input))
    return jq_fail(call->jq, "%d only strings can be parsed", call->input);
  Value value;
  return jq_parse_one(call->jq->heap, as_str(call->input), &value) ? value
                                                                   : jq_raise(call->jq, value);
}

static Value to_number(NativeCall *call) {
  Value input = call->input;
  if (is_number(input)) return jq_retain(input);
  Value number = is_string(input) ? jq_number_parse(call->jq->heap, as_str(input)) : JQ_NONE;
  return number != JQ_NONE ? number : jq_fail(call->jq, "%d cannot be parsed as a number", input);
}

static Value to_boolean(NativeCall *call) {
  Value input = call->input;
  if (input == JQ_TRUE || input == JQ_FALSE) return input;
  if (is_string(input) && str_is(as_str(input), "true")) return JQ_TRUE;
  if (is_string(input) && str_is(as_str(input), "false")) return JQ_FALSE;
  return jq_fail(call->jq, "%d cannot be parsed as a boolean", input);
}

static Value byte_length(NativeCall *call) {
  if (is_string(call->input)) return jq_number(as_string(call->input)->len);
  return jq_fail(call->jq, "%d only strings have UTF-8 byte length", call->input);
}

static Value has_edge(NativeCall *call) {
  bool is_left = call->native->variant == SIDE_LEFT;
  if (!is_string(call->input) || !is_string(call->args[0]))
    return jq_fail(call->jq, "%s() requires string inputs", is_left ? "startswith" : "endswith");
  work_spend(as_string(call->args[0])->len / 64);
  return jq_bool((is_left ? str_starts : str_ends)(as_str(call->input), as_str(call->args[0])));
}

static Value drop_edge(NativeCall *call) {
  if (has_edge(call) != JQ_TRUE) return jq_move(&call->input);
  Str text = as_str(call->input);
  size_t size = as_string(call->args[0])->len;
  bool is_left = call->native->variant == SIDE_LEFT;
  return jq_string(call->jq->heap,
                   is_left ? str_drop(text, size) : str_take(text, text.len - size));
}

// Unicode's White_Space property.
static bool is_white_space(uint32_t code) {
  return ascii_is_space((int)code) || code == 0x85 || code == 0xA0 || code == 0x1680 ||
         (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 || code == 0x202F ||
         code == 0x205F || code == 0x3000;
}

static Value trim(NativeCall *call) {
  if (!is_string(call->input)) return jq_fail(call->jq, "trim input must be a string");
  Str text = as_str(call->input);
  work_spend((uint32_t)(text.len / 8));
  uint32_t code;
  while ((call->native->variant & SIDE_LEFT) && text.len > 0) {
    size_t size = utf8_decode(text, &code);
    if (!is_white_space(code)) break;
    text = str_drop(text, size);
  }
  while ((call->native->variant & SIDE_RIGHT) && text.len > 0) {
    size_t start = text.len - 1;
    while (start > 0 && (text.data[start] & 0xC0) == 0x80) start--;
    utf8_decode(str_drop(text, start), &code);
    if (!is_white_space(code)) break;
    text.len = start;
  }
  if (text.len == as_string(call->input)->len) return jq_move(&call->input);
  return jq_string(call->jq->heap, text);
}

static Value explode(NativeCall *call) {
  if (!is_string(call->input)) return jq_fail(call->jq, "explode input must be a string");
  Str text = as_str(call->input);
  Value codes = jq_array(call->jq->heap, jq_string_length(call->input));
  while (text.len > 0 && !work_interrupted(1)) {
    uint32_t code;
    text = str_drop(text, utf8_decode(text, &code));
    jq_array_push(call->jq->heap, &codes, jq_number(code));
  }
  return codes;
}

static Value implode(NativeCall *call) {
  Jq *jq = call->jq;
  if (!is_array(call->input)) return jq_fail(jq, "implode input must be an array");
  Buf *text = jq_text_begin(jq);
  for (uint32_t i = 0; i < jq_count(call->input) && !work_interrupted(1); i++) {
    Value item = jq_items(call->input)[i];
    if (!is_number(item) || isnan(as_number(item)))
      return jq_fail(jq, "%d can't be imploded, unicode codepoint needs to be numeric", item);
    double code = trunc(as_number(item));
    bool is_valid = code >= 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    buf_utf8(text, is_valid ? (uint32_t)code : UTF8_REPLACEMENT);
  }
  return jq_text_end(jq);
}

// The variant is the first of the letters that change.
static Value change_case(NativeCall *call) {
  if (!is_string(call->input)) return explode(call);
  Value result = jq_string(call->jq->heap, as_str(call->input));
  // A string can be read, and so changed, in whole words.
  char *end = as_string(result)->data + as_string(result)->len;
  const uint64_t ones = UINT64_MAX / 255, first = call->native->variant;
  for (char *at = as_string(result)->data; at < end; at += 8) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    uint64_t low = word & 0x7F * ones;
    uint64_t from_first = low + (0x80 - first) * ones, past_last = low + (0x80 - first - 26) * ones;
    word ^= (from_first & ~past_last & ~word & 0x80 * ones) >> 2;
    memcpy(at, &word, sizeof word);
  }
  return result;
}

static Value split(NativeCall *call) {
  if (!is_string(call->input) || !is_string(call->args[0]))
    return jq_fail(call->jq, "split input and separator must be strings");
  return jq_split(call->jq, as_str(call->input), as_str(call->args[0]));
}

// Fails as `+` would, on the text so far.
static Value refuse_joining(Jq *jq, Value item) {
  return jq_binary(jq, BINARY_ADD, jq_text_end(jq), item);
}

static Value join(NativeCall *call) {
  Jq *jq = call->jq;
  Value separator = call->args[0];
  if (!check_iterable(jq, call->input)) return JQ_NONE;
  Buf *text = jq_text_begin(jq);
  for (uint32_t i = 0; i < jq_count(call->input); i++) {
    Value item = jq_items(call->input)[i];
    size_t before = text->len;
    if (i > 0 && separator != JQ_NULL) {
      if (!is_string(separator)) return refuse_joining(jq, separator);
      buf_str(text, as_str(separator));
    }
    if (is_container(item)) return refuse_joining(jq, item);
    if (item != JQ_NULL) jq_write_text(text, item);
    if (work_interrupted(1 + (uint32_t)(text->len - before) / 64)) break;
  }
  return jq_text_end(jq);
}

// In characters. Matches may overlap.
static Value string_positions(NativeCall *call) {
  Jq *jq = call->jq;
  if (!is_string(call->input))
    return jq_fail(jq, "%d cannot be searched, as it is not a string", call->input);
  if (!is_string(call->args[0])) return jq_fail(jq, "%d is not a string", call->args[0]);
  Str rest = as_str(call->input), part = as_str(call->args[0]);
  Value positions = jq_array(jq->heap, 0);
  work_spend((uint32_t)(rest.len / 32));
  size_t position = 0;
  const char *found;
  while (part.len > 0 && !work_interrupted(1 + (uint32_t)part.len / 32) &&
         (found = str_find(rest, part))) {
    position += utf8_length(str_span(rest.data, found));
    jq_array_push(jq->heap, &positions, jq_number((double)position++));
    rest = str_span(found + utf8_offset(part, 1), rest.data + rest.len);
  }
  return positions;
}

static Value indices(NativeCall *call) {
  Value *part = &call->args[0];
  if (is_string(call->input) && is_string(*part)) return string_positions(call);
  if (is_array(call->input) && !is_array(*part)) *part = jq_array_of(call->jq->heap, part, 1);
  return jq_index(call->jq, call->input, *part);
}

const Native jq_string_natives[] = {
    NATIVE("tojson", 0, to_json),
    NATIVE("tostring", 0, to_string),
    NATIVE("fromjson", 0, from_json),
    NATIVE("tonumber", 0, to_number),
    NATIVE("toboolean", 0, to_boolean),
    NATIVE("utf8bytelength", 0, byte_length),
    NATIVE_VARIANT("startswith", 1, has_edge, SIDE_LEFT),
    NATIVE_VARIANT("endswith", 1, has_edge, SIDE_RIGHT),
    NATIVE_VARIANT("ltrimstr", 1, drop_edge, SIDE_LEFT),
    NATIVE_VARIANT("rtrimstr", 1, drop_edge, SIDE_RIGHT),
    NATIVE_VARIANT("ltrim", 0, trim, SIDE_LEFT),
    NATIVE_VARIANT("rtrim", 0, trim, SIDE_RIGHT),
    NATIVE_VARIANT("trim", 0, trim, SIDE_LEFT | SIDE_RIGHT),
    NATIVE("explode", 0, explode),
    NATIVE("implode", 0, implode),
    NATIVE_VARIANT("ascii_downcase", 0, change_case, 'A'),
    NATIVE_VARIANT("ascii_upcase", 0, change_case, 'a'),
    NATIVE("split", 1, split),
    NATIVE("join", 1, join),
    NATIVE("indices", 1, indices),
    NATIVE("_strindices", 1, string_positions),
    {.name = ""},
};
