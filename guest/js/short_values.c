// Prints small plain arrays and objects as internal/inspect does, so that most scripts never load
// it. Whatever could take several lines, run code or need an escape is left to that module.
#include "js/realm.h"

// Within these, the layout's rules always give one line.
enum { SHORT_TEXT_MAX = 71, SHORT_DEPTH_MAX = 3, SHORT_ARRAY_MAX = 6 };

typedef struct {
  JSContext *ctx;
  Buf *out;
  size_t limit;
} Printer;

static bool print_value(Printer *printer, JSValueConst value, int depth);

bool console_is_bare_key(Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (!ascii_is_word(text.data[i])) return false;
  }
  return text.len && !ascii_is_digit(text.data[0]);
}

static bool needs_no_escape(Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (text.data[i] < ' ' || strchr("'\\\x7F", text.data[i])) return false;
  }
  return true;
}

static bool print_scalar(Printer *printer, JSValueConst value, bool is_key) {
  Str text;
  if (JS_IsSymbol(value) || JS_IsBigInt(value) || !js_text(printer->ctx, value, &text)) {
    return false;
  }
  bool is_short = printer->out->len + text.len <= printer->limit && needs_no_escape(text) &&
                  !(is_key && str_is(text, "__proto__"));
  if (is_short) {
    bool is_quoted = JS_IsString(value) && !(is_key && console_is_bare_key(text));
    if (JS_IsNumber(value) &&
        JS_IsSameValue(printer->ctx, value, JS_NewFloat64(printer->ctx, -0.0))) {
      buf_byte(printer->out, '-');
    }
    if (is_quoted) buf_byte(printer->out, '\'');
    buf_str(printer->out, text);
    if (is_quoted) buf_byte(printer->out, '\'');
  }
  js_text_free(printer->ctx, text);
  return is_short;
}

// An array's key must be `index`.
static bool print_property(Printer *printer, JSValueConst owner, JSAtom key, uint32_t index,
                           int depth) {
  JSContext *ctx = printer->ctx;
  bool fits;
  if (JS_IsArray(owner)) {
    fits = key == JS_NewAtomUInt32(ctx, index);
  } else {
    JSValue name = JS_AtomToValue(ctx, key);
    fits = print_scalar(printer, name, true);
    buf_text(printer->out, ": ");
    JS_FreeValue(ctx, name);
  }
  JSPropertyDescriptor property;
  if (!fits || JS_GetOwnProperty(ctx, &property, owner, key) <= 0) return false;
  fits = !(property.flags & JS_PROP_GETSET) && print_value(printer, property.value, depth + 1);
  JS_FreeValue(ctx, property.value);
  JS_FreeValue(ctx, property.getter);
  JS_FreeValue(ctx, property.setter);
  return fits;
}

static bool print_value(Printer *printer, JSValueConst value, int depth) {
  if (!JS_IsObject(value)) return print_scalar(printer, value, false);
  JSContext *ctx = printer->ctx;
  int64_t count = engine_plain_size(ctx, value);
  bool is_array = JS_IsArray(value);
  if (count < 0 || count > (is_array ? SHORT_ARRAY_MAX : SHORT_TEXT_MAX)) return false;
  if (depth == SHORT_DEPTH_MAX) return false;

  JSPropertyEnum *keys;
  uint32_t key_count;
  int flags = JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK | JS_GPN_ENUM_ONLY;
  if (JS_GetOwnPropertyNames(ctx, &keys, &key_count, value, flags) < 0) return false;
  // They differ for hidden properties, such as a tag or a custom way to inspect.
  bool fits = key_count == count;
  buf_byte(printer->out, is_array ? '[' : '{');
  for (uint32_t i = 0; fits && i < key_count; i++) {
    buf_text(printer->out, i ? ", " : " ");
    fits = print_property(printer, value, keys[i].atom, i, depth);
  }
  if (key_count) buf_byte(printer->out, ' ');
  buf_byte(printer->out, is_array ? ']' : '}');
  JS_FreePropertyEnum(ctx, keys, key_count);
  return fits && printer->out->len <= printer->limit;
}

bool console_append_short(JSContext *ctx, Buf *line, JSValueConst value) {
  Printer printer = {ctx, line, line->len + SHORT_TEXT_MAX};
  return !js_realm(ctx)->has_inspect_options && print_value(&printer, value, 0);
}
