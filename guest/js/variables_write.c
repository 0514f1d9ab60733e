// Writes variables in the format of library/internal/variables.js, straight to the host. Plain
// objects and arrays are dealt with here, and that module describes every other kind.
#include "js/realm.h"
#include "lib/codec/base64.h"
#include "lib/text/number.h"

enum { FLUSH_SIZE = 48 << 10 };

typedef struct {
  JSValue object;
  JSValue description; // [kind, head, values], or undefined if it is plain
} Entry;

// Only a copy of the sandbox is exported, once, so none of this is ever freed.
static VEC(Entry) entries;
static struct {
  uint32_t *slots; // an index in `entries` plus 1, found by the object's address
  size_t mask;
} indexes;
static Buf out = {.heap = &sandbox_heap};

static uint32_t *slot_for(JSValueConst object) {
  void *address = JS_VALUE_GET_PTR(object);
  for (size_t at = (uint32_t)((uintptr_t)address * 0x9E3779B1u) >> 4;; at++) {
    uint32_t *slot = &indexes.slots[at & indexes.mask];
    if (!*slot || JS_VALUE_GET_PTR(entries.items[*slot - 1].object) == address) return slot;
  }
}

static void reserve_slot(void) {
  if (2 * entries.count < indexes.mask) return;
  heap_free(&sandbox_heap, indexes.slots);
  indexes.mask = MAX(2 * indexes.mask + 1, 1023);
  indexes.slots = HEAP_ARRAY(&sandbox_heap, uint32_t, indexes.mask + 1);
  for (uint32_t i = 0; i < entries.count; i++) *slot_for(entries.items[i].object) = i + 1;
}

// Gets each value of an object, after its key if it has one. False ends the walk.
typedef bool Visitor(JSContext *ctx, JSValueConst value);

static bool visit_elements(JSContext *ctx, JSValueConst array, Visitor *visit) {
  int64_t length = 0;
  bool go_on = JS_GetLength(ctx, array, &length) == 0;
  for (uint32_t i = 0; go_on && i < length; i++) {
    JSValue value = JS_GetPropertyUint32(ctx, array, i);
    go_on = visit(ctx, value);
    JS_FreeValue(ctx, value);
  }
  return go_on;
}

// Also false at a property that a literal would not have made.
static bool visit_properties(JSContext *ctx, JSValueConst object, Visitor *visit) {
  JSPropertyEnum *keys;
  uint32_t count;
  if (JS_GetOwnPropertyNames(ctx, &keys, &count, object, JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK))
    return false;
  bool go_on = true;
  for (uint32_t i = 0; go_on && i < count; i++) {
    JSPropertyDescriptor found;
    go_on = JS_GetOwnProperty(ctx, &found, object, keys[i].atom) > 0;
    if (!go_on) break;
    JSValue key = JS_AtomToValue(ctx, keys[i].atom);
    go_on = (found.flags & (JS_PROP_TMASK | JS_PROP_ENUMERABLE)) == JS_PROP_ENUMERABLE &&
            visit(ctx, key) && visit(ctx, found.value);
    JSValue held[] = {key, found.value, found.getter, found.setter};
    for (size_t j = 0; j < COUNT_OF(held); j++) JS_FreeValue(ctx, held[j]);
  }
  JS_FreePropertyEnum(ctx, keys, count);
  return go_on;
}

static bool visit_plain(JSContext *ctx, JSValueConst object, Visitor *visit) {
  return (JS_IsArray(object) ? visit_elements : visit_properties)(ctx, object, visit);
}

static bool visit_described(JSContext *ctx, JSValueConst description, Visitor *visit) {
  JSValue values = JS_GetPropertyUint32(ctx, description, 2);
  bool done = visit_elements(ctx, values, visit);
  JS_FreeValue(ctx, values);
  return done;
}

static bool note(JSContext *ctx, JSValueConst value) {
  if (!JS_IsObject(value)) return !JS_IsSymbol(value);
  reserve_slot();
  uint32_t *slot = slot_for(value);
  if (*slot) return true;
  vec_push(&sandbox_heap, &entries, (Entry){JS_DupValue(ctx, value), JS_UNDEFINED});
  *slot = (uint32_t)entries.count;
  return true;
}

// Taking the latest out first leaves the table as it was.
static void forget_since(size_t count) {
  for (; entries.count > count; entries.count--) *slot_for(vec_last(&entries).object) = 0;
}

static bool note_members(JSContext *ctx, size_t index, JSValueConst describe) {
  JSValue object = entries.items[index].object;
  size_t count = entries.count;
  if (engine_plain_size(ctx, object) >= 0 && JS_IsExtensible(ctx, object) > 0 &&
      visit_plain(ctx, object, note))
    return true;
  forget_since(count);
  JSValue description = JS_Call(ctx, describe, JS_UNDEFINED, 1, &object);
  entries.items[index].description = description;
  return !JS_IsException(description) && visit_described(ctx, description, note);
}

// (value, describe): numbers all the objects that the value reaches, or none if `describe` throws.
JS_FUNCTION(add) {
  size_t first = entries.count;
  note(ctx, argv[0]);
  for (size_t i = first; i < entries.count; i++) {
    if (note_members(ctx, i, argv[1])) continue;
    forget_since(first);
    return JS_EXCEPTION;
  }
  return JS_UNDEFINED;
}

static void flush(size_t least) {
  if (out.len < least) return;
  amla_host_output(1, out.data, (uint32_t)out.len);
  out.len = 0;
}

static void write_string(JSContext *ctx, JSValueConst value) {
  size_t size = 0;
  const unsigned char *text = (const unsigned char *)JS_ToCStringLen(ctx, &size, value);
  if (!text) out_of_memory();
  buf_byte(&out, '"');
  for (size_t at = 0; at < size; at++) {
    unsigned char byte = text[at];
    if (byte == 0xED && text[at + 1] >= 0xA0) { // half of a surrogate pair
      buf_printf(&out, "\\u%04x", 0xD000 | (text[at + 1] & 63) << 6 | (text[at + 2] & 63));
      at += 2;
    } else if (byte == '"' || byte == '\\' || byte == '\n') {
      buf_str(&out, (Str){(char[]){'\\', (char)(byte == '\n' ? 'n' : byte)}, 2});
    } else if (byte < ' ') {
      buf_text(&out, byte < 16 ? "\\u000" : "\\u001");
      buf_byte(&out, "0123456789abcdef"[byte & 15]);
    } else {
      buf_byte(&out, (char)byte);
    }
    if (UNLIKELY(out.len >= FLUSH_SIZE)) flush(0);
  }
  buf_byte(&out, '"');
  JS_FreeCString(ctx, (const char *)text);
}

static void write_tagged(JSContext *ctx, const char *tag, JSValueConst value) {
  buf_printf(&out, "[\"%s\",", tag);
  write_string(ctx, value);
  buf_byte(&out, ']');
}

static void write_number(JSContext *ctx, JSValueConst value) {
  double number = 0;
  JS_ToFloat64(ctx, &number, value);
  if (number == 0 && __builtin_signbit(number))
    buf_text(&out, "[\"number\",\"-0\"]");
  else if (__builtin_isfinite(number))
    out.len += number_write(buf_reserve(&out, NUMBER_TEXT_MAX), number);
  else
    write_tagged(ctx, "number", value);
}

// After a comma, since something always comes before it.
static bool write_value(JSContext *ctx, JSValueConst value) {
  buf_byte(&out, ',');
  if (JS_IsObject(value)) {
    buf_byte(&out, '[');
    buf_int(&out, *slot_for(value) - 1);
    buf_byte(&out, ']');
  } else if (JS_IsString(value)) {
    write_string(ctx, value);
  } else if (JS_IsNumber(value)) {
    write_number(ctx, value);
  } else if (JS_IsBigInt(value)) {
    write_tagged(ctx, "bigint", value);
  } else {
    buf_text(&out, JS_IsUndefined(value)   ? "[\"undefined\"]"
                   : JS_IsNull(value)      ? "null"
                   : JS_ToBool(ctx, value) ? "true"
                                           : "false");
  }
  flush(FLUSH_SIZE);
  return true;
}

static void write_element_as_text(JSContext *ctx, JSValueConst array, uint32_t index) {
  JSValue element = JS_GetPropertyUint32(ctx, array, index);
  Str text;
  if (JS_IsArrayBuffer(element) && js_bytes(ctx, element, &text)) {
    buf_byte(&out, '"');
    for (size_t at = 0; at < text.len; at += FLUSH_SIZE, flush(0))
      base64_encode(&out, (Str){text.data + at, MIN(text.len - at, FLUSH_SIZE)}, 0);
    buf_byte(&out, '"');
  } else if (js_text(ctx, element, &text)) {
    buf_str(&out, text);
    js_text_free(ctx, text);
  }
  JS_FreeValue(ctx, element);
}

// `list` is two pieces of JSON, or bytes in place of the second, and an array of values.
static void write_list(JSContext *ctx, JSValueConst list) {
  buf_byte(&out, '[');
  write_element_as_text(ctx, list, 0);
  buf_byte(&out, ',');
  write_element_as_text(ctx, list, 1);
  visit_described(ctx, list, write_value);
  buf_byte(&out, ']');
}

// (variables): each is [name, kind, [value]], where the first two are JSON.
JS_FUNCTION(write_all) {
  int64_t count = 0;
  JS_GetLength(ctx, argv[0], &count);
  buf_text(&out, "{\"version\":1,\"variables\":[");
  for (uint32_t i = 0; i < count; i++) {
    if (i) buf_byte(&out, ',');
    write_list(ctx, JS_GetPropertyUint32(ctx, argv[0], i));
  }
  buf_text(&out, "],\"objects\":[");
  for (size_t i = 0; i < entries.count; i++) {
    const Entry *entry = &entries.items[i];
    if (i) buf_byte(&out, ',');
    if (!JS_IsUndefined(entry->description)) {
      write_list(ctx, entry->description);
      continue;
    }
    buf_text(&out, JS_IsArray(entry->object) ? "[\"array\",null" : "[\"object\",true");
    visit_plain(ctx, entry->object, write_value);
    buf_byte(&out, ']');
  }
  buf_text(&out, "]}");
  flush(0);
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("add", 2, add),
    JS_CFUNC_DEF("write", 1, write_all),
};

JS_NATIVES(variables, functions);
