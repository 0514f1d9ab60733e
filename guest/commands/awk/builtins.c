// The built-in functions, apart from those for patterns, splitting, sorting and streams.
#include "commands/awk/operations.h"
#include "lib/text/utf8.h"
#include "lib/time/calendar.h"

#include <math.h>
#include <stdlib.h>

enum { LONG_STRING = 128 };

const AwkSignature awk_signatures[BUILTIN_COUNT] = {
#define X(name, least, kinds) {#name, kinds, least},
    AWK_BUILTINS(X)
#undef X
};

static Value scratch_value(Awk *awk) {
  return awk_text_value(awk->heap, TAG_STRING, buf_view(&awk->scratch));
}

static inline bool is_ascii(AwkString *string) {
  if (string->ascii < string->len)
    string->ascii += (uint32_t)utf8_ascii_prefix(
        (Str){string->data + string->ascii, string->len - string->ascii});
  return string->ascii == string->len;
}

static AwkCursor *cursor_in(Awk *awk, Value string) {
  AwkCursor *cursor = &awk->cursor;
  if (cursor->string != string) {
    store(awk->heap, &cursor->string, retain(string));
    work_spend(as_text(string).len / 8);
    *cursor = (AwkCursor){string, utf8_length(as_text(string)), 0, 0};
  }
  return cursor;
}

static size_t length_of(Awk *awk, Value *value) {
  if (is_array(*value)) return as_array(*value)->count;
  Str text = to_text(awk, value);
  if (awk->bytes || is_ascii(as_string(*value))) return text.len;
  return text.len < LONG_STRING ? utf8_length(text) : cursor_in(awk, *value)->length;
}

static size_t last_character_size(Str text) {
  size_t size = 1;
  while (size < MIN(text.len, 4) && (text.data[text.len - size] & 0xC0) == 0x80) size++;
  uint32_t code;
  return utf8_decode(str_drop(text, text.len - size), &code) == size ? size : 1;
}

static size_t offset_of(Awk *awk, Value string, size_t character) {
  Str text = as_text(string);
  if (text.len < LONG_STRING) return utf8_offset(text, character);
  AwkCursor *cursor = cursor_in(awk, string);
  if (character < cursor->character / 2) cursor->character = cursor->offset = 0;
  for (; character < cursor->character; cursor->character--, work.left--)
    cursor->offset -= last_character_size(str_take(text, cursor->offset));
  work_spend((character - cursor->character) / 8);
  cursor->offset += utf8_offset(str_drop(text, cursor->offset), character - cursor->character);
  cursor->character = character;
  return cursor->offset;
}

static size_t clamped(double number, size_t most) {
  return number >= 1 ? (size_t)(int32_t)MIN(number, (double)most) : 0;
}

static Value substring(Awk *awk, Value *arguments, size_t count) {
  Str text = to_text(awk, &arguments[0]);
  size_t skipped = clamped(to_number(arguments[1]) - 1, text.len);
  size_t length = count > 2 ? clamped(to_number(arguments[2]), text.len) : text.len;
  if (awk->bytes || is_ascii(as_string(arguments[0]))) {
    Value part = awk_text_value(awk->heap, TAG_STRING, str_take(str_drop(text, skipped), length));
    as_string(part)->ascii = as_string(part)->len; // with `bytes`, nothing asks
    return part;
  }
  text = str_drop(text, offset_of(awk, arguments[0], skipped));
  if (length < text.len) text.len = utf8_offset(text, length);
  return awk_text_value(awk->heap, TAG_STRING, text);
}

static Value with_case(Awk *awk, Value *value, bool upper) {
  awk->scratch.len = 0;
  awk_write_case(awk, &awk->scratch, to_text(awk, value), upper);
  return scratch_value(awk);
}

static size_t position_of(Awk *awk, Value *arguments) {
  for (size_t i = 0; i < 2 && awk->ignore_case; i++)
    store(awk->heap, &arguments[i], with_case(awk, &arguments[i], false));
  Str text = to_text(awk, &arguments[0]), needle = to_text(awk, &arguments[1]);
  const char *found = needle.len ? str_find(text, needle) : text.data;
  work_spend((found ? (size_t)(found - text.data) : text.len) / 32);
  return found ? awk_character_count(awk, str_span(text.data, found)) + 1 : 0;
}

static double text_as_constant(Awk *awk, Value *value) {
  double number;
  if (is_number(*value)) return as_number(*value);
  Str text = to_text(awk, value);
  work_spend(text.len / 8);
  return awk_parse_constant(text, &number) ? number : awk_text_to_number(text);
}

static uint64_t bits_of(Awk *awk, Value value) {
  double number = to_number(value);
  if (number < 0) awk_fail(awk, "negative value %g is not allowed in a bit operation", number);
  return number >= 0 && number < 0x1p64 ? (uint64_t)number : 0;
}

static double bitwise(Awk *awk, AwkBuiltin builtin, const Value *arguments, size_t count) {
  uint64_t result = bits_of(awk, arguments[0]);
  if (builtin == BUILTIN_compl) result = ~result;
  for (size_t i = 1; i < count; i++) {
    uint64_t operand = bits_of(awk, arguments[i]);
    if (builtin == BUILTIN_and)
      result &= operand;
    else if (builtin == BUILTIN_or)
      result |= operand;
    else if (builtin == BUILTIN_xor)
      result ^= operand;
    else if (operand >= 64)
      result = 0;
    else
      result = builtin == BUILTIN_lshift ? result << operand : result >> operand;
  }
  // High bits that a double cannot hold beside the lowest are dropped, not rounded.
  int lowest = result ? __builtin_ctzll(result) : 0;
  return (double)(result & ((UINT64_C(1) << 53) - 1) << lowest);
}

static double checked(Awk *awk, const char *name, double argument, double result) {
  if (!(argument < 0)) return result;
  awk_warn(awk, "%s: received negative argument %g", name, argument);
  return *name == 'l' ? NAN : -NAN;
}

static Zone zone_for(Awk *awk, const Value *wants_utc) {
  Zone zone = zone_utc;
  const char *name = awk_setting(awk, VAR_ENVIRON, STR("TZ"));
  if (!(wants_utc && awk_is_true(*wants_utc)) && !zone_from_tz(name, &zone))
    awk_fail(awk, ZONE_UNKNOWN, name);
  return zone;
}

static double seconds_now(void) { return (double)floor_divide(clock_now(), TIME_SECOND); }

static Value format_time(Awk *awk, Value *arguments, size_t count) {
  const char *standard = count ? NULL : awk_setting(awk, VAR_PROCINFO, STR("strftime"));
  Str format = count ? to_text(awk, arguments) : str_from(standard ? standard : AWK_TIME_FORMAT);
  double seconds = count > 1 ? to_number(arguments[1]) : seconds_now();
  Zone zone = zone_for(awk, count > 2 ? &arguments[2] : NULL);
  awk->scratch.len = 0;
  if (calendar_in_range(seconds)) {
    Civil civil = civil_at(&zone, (int64_t)seconds);
    if (count > 2 && awk_is_true(arguments[2])) memcpy(civil.zone.label, "GMT", 4);
    work_spend(format.len);
    civil_format(&awk->scratch, format, &civil);
  }
  return scratch_value(awk);
}

// "YYYY MM DD HH MM SS [DST]"
static double make_time(Awk *awk, Value *arguments, size_t count) {
  const char *text = to_text(awk, arguments).data;
  work_spend(as_text(*arguments).len / 8);
  int fields[7] = {[6] = -1};
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    char *end;
    long long field = strtoll(text, &end, 10);
    if (end == text && i == 6) break;
    if (end == text || field < INT32_MIN || field > INT32_MAX) return -1;
    fields[i] = (int)field;
    text = end;
  }
  Civil civil = {.year = fields[0],
                 .month = fields[1],
                 .day = fields[2],
                 .hour = fields[3],
                 .minute = fields[4],
                 .second = fields[5]};
  int64_t local = civil_as_utc(&civil);
  if (!calendar_in_range((double)local)) return -1;
  Zone zone = zone_for(awk, count > 1 ? &arguments[1] : NULL);
  return (double)zone_instant_with_dst(&zone, local, fields[6]);
}

static const char *type_name(const Awk *awk, Value value) {
  double number;
  if (is_number(value)) return "number";
  if (is_array(value)) return is_undecided(value) ? "untyped" : "array";
  if (!is_text(value) || value == awk->missing_field) return "unassigned";
  if (tag_of(value) == TAG_REGEX) return "regexp";
  return awk_is_numeric(value, &number) ? "strnum" : "string";
}

static double reseed(Awk *awk, const Value *arguments, size_t count) {
  double old = awk->seed;
  awk->seed = count ? (double)awk_to_int(to_number(arguments[0])) : seconds_now();
  heap_free(awk->heap, awk->random);
  awk->random = NULL;
  return old;
}

static double numeric_builtin(Awk *awk, AwkBuiltin builtin, Value *arguments, size_t count) {
  double first =
      count && builtin >= BUILTIN_int && builtin <= BUILTIN_atan2 ? to_number(arguments[0]) : 0;
  switch (builtin) {
  case BUILTIN_length:
    return (double)(count ? length_of(awk, arguments)
                          : awk_character_count(awk, awk_record_text(awk)));
  case BUILTIN_index: return (double)position_of(awk, arguments);
  case BUILTIN_strtonum: return text_as_constant(awk, arguments);
  case BUILTIN_int: return trunc(first);
  case BUILTIN_sqrt: return checked(awk, "sqrt", first, sqrt(first));
  case BUILTIN_log: return checked(awk, "log", first, log(first));
  case BUILTIN_exp: return exp(first);
  case BUILTIN_sin: return sin(first);
  case BUILTIN_cos: return cos(first);
  case BUILTIN_atan2: return atan2(first, to_number(arguments[1]));
  case BUILTIN_rand: return awk_random(awk);
  case BUILTIN_srand: return reseed(awk, arguments, count);
  case BUILTIN_systime: return seconds_now();
  case BUILTIN_mktime: return make_time(awk, arguments, count);
  case BUILTIN_isarray: return is_true_array(arguments[0]);
  case BUILTIN_fflush: return awk_flush(awk, count ? to_text(awk, arguments) : STR(""));
  default: return bitwise(awk, builtin, arguments, count);
  }
}

AwkBuiltin awk_prepare_builtin(Awk *awk, Str name, Value *arguments, size_t count) {
  size_t index = 0;
  while (index < BUILTIN_COUNT && !str_is(name, awk_signatures[index].name)) index++;
  if (index == BUILTIN_COUNT) {
    awk_fail(awk, "`%s' is not a function, so it cannot be called indirectly", name.data);
    return BUILTIN_COUNT;
  }
  // These two can change only $0, since an argument is not a variable.
  bool substitutes = index == BUILTIN_sub || index == BUILTIN_gsub;
  if (!awk_takes_count(&awk_signatures[index], count) || (substitutes && count > 2))
    awk_fail(awk, "%s: called with %zu arguments", name.data, count);
  const char *kind = awk_signatures[index].kinds;
  for (size_t i = 0; i < count && !awk->failed; i++, kind += kind[1] != '+') {
    if (*kind == '*') continue;
    Value *argument = &arguments[i];
    store(awk->heap, argument,
          *kind == 'a' ? awk_share_array(awk, argument) : load_scalar(awk, *argument));
  }
  return awk->failed ? BUILTIN_COUNT : (AwkBuiltin)index;
}

static Value substitute_in_record(Awk *awk, Value *arguments, bool global) {
  Value record = awk_field(awk, 0);
  size_t count = awk_substitute(awk, arguments, &record, global);
  if (count)
    awk_set_field(awk, 0, record);
  else
    release(awk->heap, record);
  return from_number((double)count);
}

Value awk_builtin(Awk *awk, AwkBuiltin builtin, Value *arguments, size_t count) {
  int status;
  switch (builtin) {
  case BUILTIN_substr: return substring(awk, arguments, count);
  case BUILTIN_split:
  case BUILTIN_patsplit:
    return awk_split_builtin(awk, arguments, count, builtin == BUILTIN_patsplit);
  case BUILTIN_sub:
  case BUILTIN_gsub: return substitute_in_record(awk, arguments, builtin == BUILTIN_gsub);
  case BUILTIN_gensub: return awk_gensub(awk, arguments, count);
  case BUILTIN_match: return awk_match(awk, arguments, count);
  case BUILTIN_sprintf:
    awk->scratch.len = 0;
    awk_format(awk, &awk->scratch, to_text(awk, arguments), arguments + 1, count - 1);
    return scratch_value(awk);
  case BUILTIN_tolower:
  case BUILTIN_toupper: return with_case(awk, arguments, builtin == BUILTIN_toupper);
  case BUILTIN_strftime: return format_time(awk, arguments, count);
  case BUILTIN_asort:
  case BUILTIN_asorti: return awk_sort_builtin(awk, arguments, count, builtin == BUILTIN_asorti);
  case BUILTIN_typeof:
    return awk_text_value(awk->heap, TAG_STRING, str_from(type_name(awk, arguments[0])));
  case BUILTIN_close:
    return awk_close(awk, arguments, count, &status) ? from_number(status) : VALUE_NONE;
  case BUILTIN_system:
    return awk_system(awk, to_text(awk, arguments), &status) ? from_number(status) : VALUE_NONE;
  default: return from_number(numeric_builtin(awk, builtin, arguments, count));
  }
}
