// What the patched parts of quickjs.c call. The definitions follow at its end.
#include "js/engine/engine.h"
#include "js/engine/hints.h"
#include "lib/base/simd.h"
#include "lib/base/sort.h"
#include "lib/base/work.h"
#include "lib/text/number.h"
#include "lib/time/clock.h"

// QuickJS has its own utf8_ functions, so lib/text/utf8.h cannot be included.
enum { UTF8_REPLACEMENT = 0xFFFD };
void buf_utf8(Buf *buf, uint32_t code);
size_t utf8_ascii_prefix(Str s);

// Beside DEFINE_GLOBAL_LEX_VAR and DEFINE_GLOBAL_FUNC_VAR.
#define DEFINE_SCRIPT_VAR (1 << 5)

static int declare_script_variable(JSContext *ctx, JSAtom name, int flags);
static void forget_earlier_value(JSContext *ctx, JSAtom name);
static inline struct KnownVariable *known_variable(JSContext *ctx, JSAtom name);
static void note_variable(JSContext *ctx, JSAtom name);
static void forget_variables(JSContext *ctx, const JSObject *changed);
static void count_as_polls(JSRuntime *rt, size_t count);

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
static bool may_read_argument(JSValueConst function, int index);
static bool replace_plain_member(JSContext *ctx, JSValueConst object, JSAtom key, JSValue value);
static JSValue revive_without_source(JSContext *ctx, JSValue value, JSValueConst reviver);
static JSValue stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap);
static bool needs_only_quotes(JSString *text);
static bool closes_cycle(JSObject *stack, JSObject *object);
static double remainder_of(double dividend, double divisor);
static inline bool read_bit_operands(const JSValue *sp, uint32_t *left, uint32_t *right);
static bool read_plain_decimal(JSString *text, JSValue *number);
static JSValue new_number_text(JSContext *ctx, double number);
static JSValue new_fixed_text(JSContext *ctx, double number, int decimals);
static JSValue split_at_byte(JSContext *ctx, JSString *text, uint8_t separator);
static JSValue split_at_matches(JSContext *ctx, JSValueConst pattern, JSValueConst text);
static JSValue typed_length_value(JSValueConst object, const JSShapeProperty *field,
                                  const JSProperty *property);
struct StringBuffer;
static int change_ascii_case(struct StringBuffer *out, JSString *text, int from, bool to_lower);
static JSValue new_iso_date(JSContext *ctx, const int fields[7]);
static JSValue length_of(JSContext *ctx, JSValueConst list);
static bool extends_array(JSValueConst target, int64_t index, int flags);
static void copy_values(JSContext *ctx, JSValue *values, uint32_t to, uint32_t from,
                        uint32_t count);

static void release_characters(JSRuntime *rt, JSString *string);
static JSValue ascii_string(JSContext *ctx, char character);
static bool append_in_place(JSContext *ctx, JSValue *variable, JSValue tail);
static bool add_in_place(JSContext *ctx, const JSStackFrame *frame, JSValue *sp);
static JSValue concat_short(JSContext *ctx, JSValueConst first, int count, JSValueConst *rest);
static void repeat_characters(struct StringBuffer *out, JSString *text, int count);
static int string_indexof(JSString *text, JSString *needle, int from);
static bool has_standard_flags(JSContext *ctx, JSObject *regexp);
static void note_last_match(JSContext *ctx, JSString *text, const uint8_t *code, uint8_t **capture,
                            int start);
static JSValue new_flags_text(JSContext *ctx, JSObject *regexp);

static void forget_shape_steps(JSRuntime *rt);
static inline JSShape *find_next_shape(JSContext *ctx, JSShape *from, JSAtom key, int flags);
static inline JSProperty *add_if_new(JSContext *ctx, JSValueConst target, JSAtom key, int flags);
static int define_field(JSContext *ctx, JSValueConst target, JSAtom key, JSValue value);
static bool has_only_plain_members(JSContext *ctx, JSObject *object);
static JSValue list_plain_members(JSContext *ctx, JSObject *object, int kind);
static bool copy_whole_shape(JSContext *ctx, JSObject *target, JSObject *source);
static inline JSObject *next_prototype(JSContext *ctx, const JSObject *object);

static inline bool is_c_function(JSValueConst value);
static JSValue call_c_function(JSContext *ctx, JSValueConst self, int argc, JSValue *argv);
static inline bool take_next_element(const JSValue *loop, JSValue *out);
static inline void load_local_at_once(uint8_t **pc, JSValue **sp, const JSValue *locals);
static inline void store_integer_at_once(uint8_t **pc, JSValue **sp, JSValue *locals);
static bool await_settled(JSContext *ctx, JSAsyncFunctionData *function, JSValue awaited);

static int local_offset(JSContext *ctx, int64_t milliseconds, int64_t *seconds);
static int date_from_fields(JSContext *ctx, double *fields, bool is_local, double *time);
static JSValue minutes_behind_utc(JSContext *ctx, double time);
static int write_zone_name(JSContext *ctx, JSValueConst date, char *out, size_t room);
