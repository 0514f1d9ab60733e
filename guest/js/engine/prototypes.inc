// What the patched parts of quickjs.c call. The definitions follow at its end.
#include "js/engine/engine.h"
#include "js/engine/hints.h"
#include "lib/base/simd.h"
#include "lib/base/sort.h"
#include "lib/base/work.h"
#include "lib/base/zero.h"
#include "lib/text/number.h"
#include "lib/time/clock.h"

// QuickJS has its own utf8_ functions, so lib/text/utf8.h cannot be included.
enum { UTF8_REPLACEMENT = 0xFFFD };
void buf_utf8(Buf *buf, uint32_t code);
size_t utf8_ascii_prefix(Str s);

// In the header of a string whose characters lie elsewhere, where an object has its type.
enum { BORROWING_STRING = 127 };

// Beside DEFINE_GLOBAL_LEX_VAR and DEFINE_GLOBAL_FUNC_VAR.
#define DEFINE_SCRIPT_VAR (1 << 5)

static int declare_script_variable(JSContext *ctx, JSAtom name, int flags);
static void forget_earlier_value(JSContext *ctx, JSAtom name);

static const char *v8_wording(const char *format);
static void write_stack_header(JSContext *ctx, DynBuf *out, JSValueConst error);
static bool can_defer_stack(JSValueConst error);
static void defer_stack(JSContext *ctx, JSValueConst error, JSValue frames);
static JSValue finish_stack(JSContext *ctx, JSObject *error);
static bool read_date_text(const uint8_t *text, int *fields, bool *is_local);
struct ValueSlot;
static void sort_as_v8(struct ValueSlot *slots, size_t count, void *context);
enum { CALL_ARGUMENTS_MAX = 1 << 20 };
#define CANNOT_ADD "Cannot add property %s, object is not extensible"
#define NOT_AN_INTEGER "The number %s cannot be converted to a BigInt because it is not an integer"
static int refuse_change(JSContext *ctx, int flags, const char *format, JSAtom key);
static JSValue throw_showing(JSContext *ctx, int type, const char *format, JSValueConst value);
static void throw_needs_new(JSContext *ctx, JSValueConst constructor);
static JSValue throw_bad_regexp(JSContext *ctx, JSValueConst pattern, JSValueConst flags,
                                const char *problem);
struct JSParseState;
static int fail_redeclared(struct JSParseState *state, JSAtom name);
static void note_throw(JSContext *ctx, JSValueConst value);
static JSValue throw_about_operand(JSContext *ctx, JSValueConst value, const char *complaint);
static JSValue throw_cannot_destructure(JSContext *ctx, JSValueConst value);

static JSValue parse_json_string(JSContext *ctx, JSValueConst text);

static int local_offset(JSContext *ctx, int64_t milliseconds, int64_t *seconds);
static int date_from_fields(JSContext *ctx, double *fields, bool is_local, double *time);
static JSValue minutes_behind_utc(JSContext *ctx, double time);
static int write_zone_name(JSContext *ctx, JSValueConst date, char *out, size_t room);

static void count_as_polls(JSRuntime *rt, size_t count);
static inline JSObject *next_prototype(JSContext *ctx, const JSObject *object);
static int string_indexof(JSString *text, JSString *needle, int from);
static void copy_values(JSContext *ctx, JSValue *values, uint32_t to, uint32_t from,
                        uint32_t count);
static bool closes_cycle(JSObject *stack, JSObject *object);
static inline bool stack_is_full(JSContext *ctx);
static void free_weak_map_value(JSRuntime *rt, JSValue value);

static bool has_standard_flags(JSContext *ctx, JSObject *regexp);
static void note_match(JSContext *ctx, const JSRegExp *regexp, JSString *text, int start);
static JSValue get_last_match(JSContext *ctx, JSValueConst self, int part);
enum { MATCH_INPUT = -4, MATCH_BEFORE, MATCH_AFTER, MATCH_LAST_GROUP };
#define MATCH_GETTER(name, part) JS_CGETSET_MAGIC_DEF(name, get_last_match, NULL, part),
// clang-format off
#define LAST_MATCH_GETTERS \
  MATCH_GETTER("input", MATCH_INPUT) MATCH_GETTER("$_", MATCH_INPUT) \
  MATCH_GETTER("lastMatch", 0) MATCH_GETTER("$&", 0) \
  MATCH_GETTER("lastParen", MATCH_LAST_GROUP) MATCH_GETTER("$+", MATCH_LAST_GROUP) \
  MATCH_GETTER("leftContext", MATCH_BEFORE) MATCH_GETTER("$`", MATCH_BEFORE) \
  MATCH_GETTER("rightContext", MATCH_AFTER) MATCH_GETTER("$'", MATCH_AFTER) \
  MATCH_GETTER("$1", 1) MATCH_GETTER("$2", 2) MATCH_GETTER("$3", 3) \
  MATCH_GETTER("$4", 4) MATCH_GETTER("$5", 5) MATCH_GETTER("$6", 6) \
  MATCH_GETTER("$7", 7) MATCH_GETTER("$8", 8) MATCH_GETTER("$9", 9)
// clang-format on

#include "js/engine/quick/prototypes.inc"
