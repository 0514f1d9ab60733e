// Reads variables in the format of library/internal/variables.js. It goes through the text twice,
// to make the objects and then to fill them, and never holds more of it than one string. So loading
// takes little more memory than the variables themselves.
#include "js/js.h"
#include "js/realm.h"
#include "lib/codec/base64.h"
#include "lib/text/number.h"
#include "lib/text/utf8.h"
#include "vfs/transfer.h"

#include <stdlib.h>

enum { PIECE_SIZE = 64 << 10, BATCH_SIZE = 1024 };

typedef struct {
  JSContext *ctx;
  Heap heap;
  Str whole;       // all of the text, if it came at once
  Str rest;        // of the latest piece
  uint64_t offset; // of the next piece
  char *piece;
  Buf word;  // the latest string or number
  Buf *copy; // gets every byte that is taken, if set
  bool is_filling, is_broken;
  VEC(JSValue) objects;
  size_t filled;
  JSValue views, variables;
} Reader;

// 0 at the end, and once anything has gone wrong.
static char peek_byte(Reader *reader) {
  if (reader->is_broken) return 0;
  if (UNLIKELY(reader->rest.len == 0) && !reader->whole.len) {
    reader->rest = (Str){reader->piece, saved_read(reader->offset, reader->piece, PIECE_SIZE)};
    reader->offset += reader->rest.len;
  }
  return reader->rest.len ? reader->rest.data[0] : 0;
}

static char take_byte(Reader *reader) {
  char byte = peek_byte(reader);
  reader->is_broken = !byte;
  if (byte) reader->rest = str_drop(reader->rest, 1);
  if (reader->copy) buf_byte(reader->copy, byte);
  return byte;
}

static char peek(Reader *reader) {
  char byte;
  while ((byte = peek_byte(reader)) && (unsigned char)byte <= ' ') take_byte(reader);
  return byte;
}

static bool accept(Reader *reader, char wanted) {
  return peek(reader) == wanted && take_byte(reader);
}

static void require(Reader *reader, bool condition) { reader->is_broken |= !condition; }

static void expect(Reader *reader, char wanted) { require(reader, accept(reader, wanted)); }

static JSValue checked(Reader *reader, JSValue value) {
  require(reader, !JS_IsException(value));
  return value;
}

// Takes over the arguments.
static JSValue call(Reader *reader, const char *function, int argc, JSValue *argv) {
  JSValue result = reader->is_broken
                       ? JS_UNDEFINED
                       : js_library_call(reader->ctx, "internal/variables", function, argc, argv);
  for (int i = 0; i < argc; i++) JS_FreeValue(reader->ctx, argv[i]);
  return checked(reader, result);
}

static void read_escape(Reader *reader) {
  static const char letters[] = "b\bf\fn\nr\rt\t";
  char byte = take_byte(reader);
  const char *letter = byte > ' ' ? strchr(letters, byte) : NULL;
  if (byte != 'u') {
    buf_byte(&reader->word, letter ? letter[1] : byte);
    return;
  }
  char digits[5] = {0}, *end;
  for (int i = 0; i < 4; i++) digits[i] = take_byte(reader);
  unsigned code = (unsigned)strtoul(digits, &end, 16);
  require(reader, !*end);
  // The engine reads half of a surrogate pair from three bytes, as it does any such character.
  if (code >= 0x800)
    buf_str(&reader->word,
            (Str){(char[]){(char)(0xE0 | code >> 12), (char)(0x80 | (code >> 6 & 63)),
                           (char)(0x80 | (code & 63))},
                  3});
  else
    buf_utf8(&reader->word, code);
}

// Reads on in a string, into `word`, until that has `most` bytes or more. False at its end.
static bool read_part(Reader *reader, size_t most) {
  for (reader->word.len = 0; reader->word.len < most && peek_byte(reader);) {
    Str rest = reader->rest;
    size_t plain = 0, room = MIN(rest.len, most - reader->word.len);
    while (plain < room && rest.data[plain] != '"' && rest.data[plain] != '\\') plain++;
    buf_str(&reader->word, (Str){rest.data, plain});
    if (reader->copy) buf_str(reader->copy, (Str){rest.data, plain});
    reader->rest = str_drop(rest, plain);
    if (plain == room) continue;
    if (take_byte(reader) == '"') return false;
    read_escape(reader);
  }
  require(reader, reader->word.len >= most);
  return !reader->is_broken;
}

// A string, a number, or one of true, false and null.
static Str read_word(Reader *reader) {
  reader->word.len = 0;
  if (accept(reader, '"')) {
    read_part(reader, SIZE_MAX);
    return buf_view(&reader->word);
  }
  for (char byte; (byte = peek_byte(reader)) > ' ' && !strchr(",:[]{}\"", byte);)
    buf_byte(&reader->word, take_byte(reader));
  require(reader, reader->word.len);
  return buf_view(&reader->word);
}

static void skip(Reader *reader) {
  size_t depth = 0;
  do {
    if (accept(reader, '"'))
      while (read_part(reader, PIECE_SIZE)) continue;
    else if (accept(reader, '['))
      depth++;
    else if (depth && accept(reader, ']'))
      depth--;
    else if (!(depth && accept(reader, ',')))
      read_word(reader);
  } while (depth && !reader->is_broken);
}

static JSValue read_json(Reader *reader) {
  Buf text = {.heap = &reader->heap};
  reader->copy = &text;
  skip(reader);
  reader->copy = NULL;
  JSValue value = JS_ParseJSON(reader->ctx, buf_cstr(&text), text.len, "");
  buf_free(&text);
  return checked(reader, value);
}

static JSAtom read_atom(Reader *reader) {
  require(reader, peek(reader) == '"');
  Str text = read_word(reader);
  JSValue string = checked(reader, JS_NewStringLen(reader->ctx, text.data, text.len));
  JSAtom atom = reader->is_broken ? JS_ATOM_NULL : JS_ValueToAtom(reader->ctx, string);
  JS_FreeValue(reader->ctx, string);
  if (reader->word.cap > 2 * (size_t)PIECE_SIZE) buf_free(&reader->word);
  return atom;
}

// Equal strings become one, as they may well have been.
static JSValue read_string(Reader *reader) {
  JSAtom atom = read_atom(reader);
  JSValue string = atom ? JS_AtomToString(reader->ctx, atom) : JS_UNDEFINED;
  JS_FreeAtom(reader->ctx, atom);
  return checked(reader, string);
}

static double as_number(Reader *reader, Str word) {
  double number;
  require(reader, number_parse(word, &number) == word.len);
  return number;
}

// [index], or [type, text].
static JSValue read_tagged(Reader *reader) {
  JSValue value = JS_UNDEFINED;
  if (peek(reader) == '"') {
    JSValue type = read_string(reader);
    value = call(reader, "decodePrimitive", 2,
                 (JSValue[]){type, accept(reader, ',') ? read_string(reader) : JS_UNDEFINED});
  } else {
    double index = as_number(reader, read_word(reader));
    require(reader, index >= 0 && index < (double)reader->objects.count);
    if (!reader->is_broken) value = JS_DupValue(reader->ctx, reader->objects.items[(size_t)index]);
  }
  expect(reader, ']');
  return value;
}

static JSValue read_value(Reader *reader) {
  if (peek(reader) == '"') return read_string(reader);
  if (accept(reader, '[')) return read_tagged(reader);
  Str word = read_word(reader);
  if (str_is(word, "null")) return JS_NULL;
  if (str_is(word, "true") || str_is(word, "false")) return JS_NewBool(reader->ctx, word.len == 4);
  return JS_NewNumber(reader->ctx, as_number(reader, word));
}

// With a buffer, it decodes them into that. Returns their size.
static size_t read_bytes(Reader *reader, JSValueConst buffer) {
  Str room = {0};
  if (JS_IsObject(buffer)) require(reader, js_bytes(reader->ctx, buffer, &room));
  Buf bytes = {.heap = &reader->heap};
  size_t size = 0;
  expect(reader, '"');
  for (bool has_more = true; has_more && !reader->is_broken; size = size_add(size, bytes.len)) {
    has_more = read_part(reader, PIECE_SIZE);
    bytes.len = 0;
    require(reader, base64_decode(&bytes, buf_view(&reader->word), 0));
    if (size + bytes.len <= room.len && bytes.len)
      memcpy((char *)room.data + size, bytes.data, bytes.len);
  }
  buf_free(&bytes);
  return size;
}

static void append(Reader *reader, JSValueConst array, JSValue value) {
  int64_t length = 0;
  JS_GetLength(reader->ctx, array, &length);
  require(reader, JS_DefinePropertyValueUint32(reader->ctx, array, (uint32_t)length, value,
                                               JS_PROP_C_W_E) > 0);
}

typedef enum { KIND_OTHER, KIND_OBJECT, KIND_ARRAY, KIND_BYTES, KIND_VIEW } Kind;

static Kind read_kind(Reader *reader, char name[8]) {
  static const char *const names[] = {"", "object", "array", "bytes", "view"};
  expect(reader, '[');
  Str word = read_word(reader);
  snprintf(name, 8, "%.*s", (int)MIN(word.len, 7), word.data);
  expect(reader, ',');
  Kind kind = KIND_VIEW;
  while (kind && strcmp(name, names[kind]) != 0) kind--;
  return kind;
}

static void make_object(Reader *reader) {
  JSContext *ctx = reader->ctx;
  char name[8];
  Kind kind = read_kind(reader, name);
  JSValue object = JS_UNDEFINED;
  if (kind == KIND_ARRAY || (kind == KIND_OBJECT && peek(reader) == 't')) {
    skip(reader);
    object = checked(reader, kind == KIND_ARRAY ? JS_NewArray(ctx) : JS_NewObject(ctx));
  } else if (kind == KIND_VIEW) {
    // Its bytes may come later.
    append(reader, reader->views, JS_NewUint32(ctx, (uint32_t)reader->objects.count));
    append(reader, reader->views, read_json(reader));
    expect(reader, ',');
    expect(reader, '[');
    append(reader, reader->views, read_json(reader));
    expect(reader, ']');
  } else {
    JSValue head = kind == KIND_BYTES ? JS_NewNumber(ctx, (double)read_bytes(reader, JS_NULL))
                                      : read_json(reader);
    object = call(reader, "create", 2, (JSValue[]){JS_NewString(ctx, name), head});
  }
  vec_push(&reader->heap, &reader->objects, object);
  while (accept(reader, ',')) skip(reader);
  expect(reader, ']');
}

static JSValue *object_at(Reader *reader, JSValueConst list, uint32_t at) {
  uint32_t index = UINT32_MAX;
  JSValue element = JS_GetPropertyUint32(reader->ctx, list, at);
  if (JS_IsNumber(element)) JS_ToUint32(reader->ctx, &index, element);
  JS_FreeValue(reader->ctx, element);
  require(reader, index < reader->objects.count);
  return &reader->objects.items[reader->is_broken ? 0 : index];
}

static void make_views(Reader *reader) {
  JSContext *ctx = reader->ctx;
  int64_t length = 0;
  JS_GetLength(ctx, reader->views, &length);
  for (uint32_t i = 0; i < length && !reader->is_broken; i += 3) {
    JSValue args[] = {JS_NewString(ctx, "view"), JS_GetPropertyUint32(ctx, reader->views, i + 1),
                      JS_DupValue(ctx, *object_at(reader, reader->views, i + 2))};
    JSValue *view = object_at(reader, reader->views, i);
    if (!reader->is_broken) *view = call(reader, "create", 3, args);
  }
}

static void fill_in_batches(Reader *reader, const char *name, JSValueConst object) {
  JSContext *ctx = reader->ctx;
  while (peek(reader) == ',') {
    JSValue list = checked(reader, JS_NewArray(ctx));
    for (int i = 0; i < BATCH_SIZE && accept(reader, ','); i++)
      append(reader, list, read_value(reader));
    JS_FreeValue(ctx, call(reader, "fill", 3,
                           (JSValue[]){JS_NewString(ctx, name), JS_DupValue(ctx, object), list}));
  }
}

static void fill_object(Reader *reader) {
  JSContext *ctx = reader->ctx;
  char name[8];
  Kind kind = read_kind(reader, name);
  require(reader, reader->filled < reader->objects.count);
  if (reader->is_broken) return;
  JSValue object = reader->objects.items[reader->filled++];
  if (kind == KIND_BYTES)
    read_bytes(reader, object);
  else
    skip(reader);
  while (kind == KIND_ARRAY && accept(reader, ',')) append(reader, object, read_value(reader));
  while (kind == KIND_OBJECT && accept(reader, ',')) {
    JSAtom key = read_atom(reader);
    expect(reader, ',');
    if (key)
      require(reader,
              JS_DefinePropertyValue(ctx, object, key, read_value(reader), JS_PROP_C_W_E) > 0);
    JS_FreeAtom(ctx, key);
  }
  fill_in_batches(reader, name, object);
  expect(reader, ']');
}

static void read_variable(Reader *reader) {
  expect(reader, '[');
  for (int i = 0; i < 3; i++) {
    append(reader, reader->variables, read_value(reader));
    expect(reader, i < 2 ? ',' : ']');
  }
}

static void read_list(Reader *reader, void (*read_item)(Reader *)) {
  expect(reader, '[');
  if (accept(reader, ']')) return;
  do read_item(reader);
  while (accept(reader, ','));
  expect(reader, ']');
}

static void read_document(Reader *reader) {
  unsigned seen = 0;
  reader->rest = reader->whole;
  reader->offset = 0;
  expect(reader, '{');
  do {
    Str key = read_word(reader);
    unsigned member =
        str_is(key, "version") | str_is(key, "variables") << 1 | str_is(key, "objects") << 2;
    expect(reader, ':');
    require(reader, member && !(seen & member));
    seen |= member;
    if (member == 1)
      require(reader, str_is(read_word(reader), "1"));
    else if (member == 2)
      read_list(reader, reader->is_filling ? read_variable : skip);
    else
      read_list(reader, reader->is_filling ? fill_object : make_object);
  } while (accept(reader, ','));
  expect(reader, '}');
  require(reader, seen == 7 && !peek(reader));
}

bool variables_read(JSContext *ctx, Str whole) {
  Reader reader = {ctx, .whole = whole, .word = {.heap = &reader.heap}, .views = JS_NewArray(ctx),
                   .variables = JS_NewArray(ctx)};
  reader.piece = heap_alloc(&reader.heap, PIECE_SIZE);
  read_document(&reader);
  make_views(&reader);
  reader.is_filling = true;
  read_document(&reader);
  JS_FreeValue(ctx, call(&reader, "declare", 1, &reader.variables));
  JS_FreeValue(ctx, reader.views);
  for (size_t i = 0; i < reader.objects.count; i++) JS_FreeValue(ctx, reader.objects.items[i]);
  heap_destroy(&reader.heap);
  return !reader.is_broken;
}
