// What the optional patches call. Without a patch, its declarations are unused.

// interpreter.inc
static inline bool is_c_function(JSValueConst value);
static JSValue call_c_function(JSContext *ctx, JSValueConst self, int argc, JSValue *argv);
static JSValue typed_length_value(JSValueConst object, const JSShapeProperty *field,
                                  const JSProperty *property);
static inline struct KnownVariable *known_variable(JSContext *ctx, JSAtom name);
static void note_variable(JSContext *ctx, JSAtom name);
static void forget_variables(JSContext *ctx, const JSObject *changed);
static bool await_settled(JSContext *ctx, JSAsyncFunctionData *function, JSValue awaited);

// objects.inc, and two of clone.inc
static bool has_only_plain_members(JSContext *ctx, JSObject *object);
static bool copy_whole_shape(JSContext *ctx, JSObject *target, JSObject *source);
static JSValue list_plain_members(JSContext *ctx, JSObject *object, int kind);
static void forget_shape_steps(JSRuntime *rt);
static inline JSShape *find_next_shape(JSContext *ctx, JSShape *from, JSAtom key, int flags);
static inline JSProperty *add_if_new(JSContext *ctx, JSValueConst target, JSAtom key, int flags);
static int define_field(JSContext *ctx, JSValueConst target, JSAtom key, JSValue value);
static JSValue length_of(JSContext *ctx, JSValueConst list);
static bool extends_array(JSValueConst target, int64_t index, int flags);
static uint32_t append_elements(JSContext *ctx, JSValueConst target, int64_t index,
                                JSValueConst source, int64_t first, int64_t count);
static inline bool take_next_element(const JSValue *loop, JSValue *out);

// strings.inc and numbers.inc
struct StringBuffer;
static void release_characters(JSRuntime *rt, JSString *string);
static JSValue ascii_string(JSContext *ctx, char character);
static bool append_in_place(JSContext *ctx, JSValue *variable, JSValue tail);
static bool add_in_place(JSContext *ctx, const JSStackFrame *frame, JSValue *sp);
static void repeat_characters(struct StringBuffer *out, JSString *text, int count);
static JSValue split_at_byte(JSContext *ctx, JSString *text, uint8_t separator);
static int change_ascii_case(struct StringBuffer *out, JSString *text, int from, bool to_lower);
static bool read_plain_decimal(JSString *text, JSValue *number);
static JSValue new_number_text(JSContext *ctx, double number);
static JSValue new_fixed_text(JSContext *ctx, double number, int decimals);
static JSValue new_iso_date(JSContext *ctx, const int fields[7]);

// regexps.inc
static JSValue new_flags_text(JSContext *ctx, JSObject *regexp);
static JSValue split_at_matches(JSContext *ctx, JSValueConst pattern, JSValueConst text);

// json.inc
static JSValue stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap);
static bool needs_only_quotes(JSString *text);
static bool may_read_argument(JSValueConst function, int index);
static bool replace_plain_member(JSContext *ctx, JSValueConst object, JSAtom key, JSValue value);
static JSValue revive_without_source(JSContext *ctx, JSValue value, JSValueConst reviver);
