// Errors in the words of V8, which models know, and naming the expression at fault.

COLD_CODE_BEGIN

static const char *v8_wording(const char *format) {
  static const char *const wordings[][2] = {
      {"cannot read property '%s' of null", "Cannot read properties of null (reading '%s')"},
      {"cannot read property '%s' of undefined",
       "Cannot read properties of undefined (reading '%s')"},
      {"cannot set property '%s' of null", "Cannot set properties of null (setting '%s')"},
      {"cannot set property '%s' of undefined",
       "Cannot set properties of undefined (setting '%s')"},
      {"%s is not initialized", "Cannot access '%s' before initialization"},
      {"'%s' is read-only", "Cannot assign to read only property '%s' of object '#<Object>'"},
      {"cannot convert to object", "Cannot convert undefined or null to object"},
      {"circular reference", "Converting circular structure to JSON"},
      {"BigInt are forbidden in JSON.stringify", "Do not know how to serialize a BigInt"},
      {"cannot convert BigInt to number",
       "Cannot mix BigInt and other types, use explicit conversions"},
      {"cannot convert symbol to number", "Cannot convert a Symbol value to a number"},
      {"cannot convert symbol to string", "Cannot convert a Symbol value to a string"},
      {"BigInt division by zero", "Division by zero"},
      {"invalid array length", "Invalid array length"},
      {"invalid string length", "Invalid string length"},
      {"empty array", "Reduce of empty array with no initial value"},
      {"Date value is NaN", "Invalid time value"},
      {"expecting hex digit", "URI malformed"},
      {"malformed UTF-8", "URI malformed"},
      {"unexpected token in expression: '%.*s'", "Unexpected token '%.*s'"},
      {"toPrimitive", "Cannot convert object to primitive value"},
      {"invalid 'in' operand", "Cannot use 'in' operator to search in a value that is no object"},
      {"invalid 'instanceof' right operand", "Right-hand side of 'instanceof' is not callable"},
      {"invalid value used as %s key", "Invalid value used as weak map key"},
      {"bad normalization form", "The normalization form should be one of NFC, NFD, NFKC, NFKD."},
      // Of regular expressions.
      {"expecting ')'", "Unterminated group"},
      {"nothing to repeat", "Nothing to repeat"},
      {"extraneous characters at the end", "Unmatched ')'"},
      {"duplicate group name", "Duplicate capture group name"},
      {"invalid class range", "Range out of order in character class"},
      {"invalid repetition count", "numbers out of order in {} quantifier"},
      {"invalid group", "Invalid group"},
  };
  for (size_t i = 0; i < countof(wordings); i++) {
    if (strcmp(format, wordings[i][0]) == 0) return wordings[i][1];
  }
  return format;
}

static int refuse_change(JSContext *ctx, int flags, const char *format, JSAtom key) {
  char name[ATOM_GET_STR_BUF_SIZE];
  return JS_ThrowTypeErrorOrFalse(ctx, flags, format, JS_AtomGetStr(ctx, name, sizeof(name), key));
}

// `value` is a string or a number.
static JSValue throw_showing(JSContext *ctx, int type, const char *format, JSValueConst value) {
  const char *text = JS_ToCString(ctx, value);
  if (text) (type == JS_SYNTAX_ERROR ? JS_ThrowSyntaxError : JS_ThrowRangeError)(ctx, format, text);
  JS_FreeCString(ctx, text);
  return JS_EXCEPTION;
}

static int fail_redeclared(JSParseState *state, JSAtom name) {
  char text[ATOM_GET_STR_BUF_SIZE];
  return js_parse_error(state, "Identifier '%s' has already been declared",
                        JS_AtomGetStr(state->ctx, text, sizeof(text), name));
}

static void throw_needs_new(JSContext *ctx, JSValueConst constructor) {
  const char *name = get_func_name(ctx, constructor);
  JS_ThrowTypeError(ctx, "Class constructor %s cannot be invoked without 'new'", name ? name : "");
  JS_FreeCString(ctx, name);
}

static JSValue throw_bad_regexp(JSContext *ctx, JSValueConst pattern, JSValueConst flags,
                                const char *problem) {
  const char *source = JS_ToCString(ctx, pattern);
  const char *letters = JS_IsString(flags) ? JS_ToCString(ctx, flags) : NULL;
  if (source) {
    const char *reason = v8_wording(problem);
    if (strcmp(problem, "unexpected end") == 0) {
      reason = strchr(source, '[') ? "Unterminated character class" : "\\ at end of pattern";
    }
    JS_ThrowSyntaxError(ctx, "Invalid regular expression: /%.150s/%s: %s", source,
                        letters ? letters : "", reason);
  }
  JS_FreeCString(ctx, source);
  JS_FreeCString(ctx, letters);
  return JS_EXCEPTION;
}

// Runs no getter, since a stack trace is also made when no code may run.
static const char *plain_string_property(JSContext *ctx, JSValueConst object, JSAtom name) {
  for (JSObject *p = JS_VALUE_GET_OBJ(object); p; p = p->shape->proto) {
    JSProperty *property;
    JSShapeProperty *entry = find_own_property(&property, p, name);
    if (!entry) continue;
    if ((entry->flags & JS_PROP_TMASK) == JS_PROP_AUTOINIT &&
        JS_AutoInitProperty(ctx, p, name, property, entry) == 0) {
      entry = find_own_property(&property, p, name);
    }
    if ((entry->flags & JS_PROP_TMASK) || !JS_IsString(property->u.value)) break;
    return JS_ToCString(ctx, property->u.value);
  }
  return NULL;
}

static void write_stack_header(JSContext *ctx, DynBuf *out, JSValueConst error) {
  if (!JS_IsObject(error)) return;
  const char *name = plain_string_property(ctx, error, JS_ATOM_name);
  const char *message = plain_string_property(ctx, error, JS_ATOM_message);
  dbuf_putstr(out, name ? name : "Error");
  if (message && *message) {
    dbuf_putstr(out, ": ");
    dbuf_putstr(out, message);
  }
  dbuf_putc(out, '\n');
  JS_FreeCString(ctx, name);
  JS_FreeCString(ctx, message);
}

// As in V8, the first line of `stack` is written when it is first read, so it has the name that a
// subclass's constructor set. Until then the frames wait in the error's own slot.
static bool can_defer_stack(JSValueConst error) {
  if (!JS_IsError(error) || !JS_VALUE_GET_OBJ(error)->extensible) return false;
  JSShapeProperty *entry = find_own_property1(JS_VALUE_GET_OBJ(error), JS_ATOM_stack);
  return !entry || (entry->flags & JS_PROP_CONFIGURABLE);
}

static void defer_stack(JSContext *ctx, JSValueConst error, JSValue frames) {
  JSObject *object = JS_VALUE_GET_OBJ(error);
  js_note_error(ctx);
  set_value(ctx, &object->u.object_data, frames);
  delete_property(ctx, object, JS_ATOM_stack);
  // There are only four ids, so the property's name tells this use of one from the usual.
  JS_DefineAutoInitProperty(ctx, error, JS_ATOM_stack, JS_AUTOINIT_ID_PROTOTYPE, NULL,
                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
}

static JSValue finish_stack(JSContext *ctx, JSObject *error) {
  DynBuf text;
  js_dbuf_init(ctx, &text);
  write_stack_header(ctx, &text, JS_MKPTR(JS_TAG_OBJECT, error));
  JSValue frames = error->u.object_data;
  bool has_frames = JS_IsString(frames) && JS_VALUE_GET_STRING(frames)->len > 0;
  JSValue header = JS_NewStringLen(ctx, (char *)text.buf, text.size - !has_frames);
  dbuf_free(&text);
  return has_frames ? JS_ConcatString(ctx, header, js_dup(frames)) : header;
}

EngineSite engine_site(JSContext *ctx) {
  for (JSStackFrame *frame = ctx->rt->current_stack_frame; frame; frame = frame->prev_frame) {
    JSFunctionBytecode *code = JS_GetFunctionBytecode(frame->cur_func);
    if (!code || code->is_library || !frame->cur_pc) continue;
    return (EngineSite){js_dup(frame->cur_func), frame->cur_pc - code->byte_code_buf - 1};
  }
  return (EngineSite){JS_UNDEFINED, 0};
}

static no_inline void note_throw(JSContext *ctx, JSValueConst value) {
  EngineSite site = engine_site(ctx);
  set_value(ctx, &ctx->thrown_value, js_dup(value));
  set_value(ctx, &ctx->throwing_function, site.function);
  ctx->throwing_offset = site.offset;
}

EngineSite engine_throw_site(JSContext *ctx, JSValueConst value) {
  bool is_latest = js_same_value(ctx, value, ctx->thrown_value);
  return (EngineSite){is_latest ? ctx->throwing_function : JS_UNDEFINED, ctx->throwing_offset};
}

void engine_blame(JSContext *ctx, JSValueConst error, EngineSite site) {
  JSFunctionBytecode *code = JS_GetFunctionBytecode(site.function);
  if (!code || !JS_IsError(error)) return;
  int column, line = find_line_num(ctx, code, site.offset, &column);
  const char *file = JS_AtomToCString(ctx, code->filename);
  DynBuf stack;
  js_dbuf_init(ctx, &stack);
  write_stack_header(ctx, &stack, error);
  dbuf_printf(&stack, "    at %s:%d:%d", file, line, column);
  JS_DefinePropertyValue(ctx, error, JS_ATOM_stack,
                         JS_NewStringLen(ctx, (char *)stack.buf, stack.size),
                         JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  dbuf_free(&stack);
  JS_FreeCString(ctx, file);
}

// The instructions of a function up to the one that failed, each with the stack slots that it
// writes. Reading them backwards finds where a value came from.
typedef struct {
  const uint8_t *code;
  int low, high;
} Instruction;

typedef struct {
  JSContext *ctx;
  JSFunctionBytecode *function;
  VEC(Instruction) instructions;
  Buf text;
} Trace;

static int jump_target(const uint8_t *code, int at) {
  switch (short_opcode_info(code[at]).fmt) {
  case OP_FMT_label8: return at + 1 + (int8_t)code[at + 1];
  case OP_FMT_label16: return at + 1 + (int16_t)get_u16(code + at + 1);
  case OP_FMT_label: return at + 1 + (int32_t)get_u32(code + at + 1);
  default: return -1;
  }
}

// Code that takes a value apart comes before the code that computes it, which jumps back. Gives
// the end of that jump, or `end` if there is none.
static int end_of_jump_back(const JSFunctionBytecode *function, int end) {
  const uint8_t *code = function->byte_code_buf;
  for (int at = end; at < function->byte_code_len; at += short_opcode_info(code[at]).size) {
    if (jump_target(code, at) == end - 1) return at + short_opcode_info(code[at]).size;
  }
  return end;
}

// False if the error was not raised by bytecode.
static bool trace_begin(JSContext *ctx, Trace *trace, bool destructuring) {
  *trace = (Trace){.ctx = ctx, .text = {.heap = &sandbox_heap}};
  JSStackFrame *frame = ctx->rt->current_stack_frame;
  if (!frame || !(trace->function = JS_GetFunctionBytecode(frame->cur_func))) return false;
  const uint8_t *code = trace->function->byte_code_buf;
  if (!frame->cur_pc || frame->cur_pc == code) return false;
  int end = frame->cur_pc - code;
  if (destructuring) end = end_of_jump_back(trace->function, end);
  // Only differences matter, and from here no depth is 0, which marks a place that no jump reaches.
  int depth = 1 << 24;
  int *depths = HEAP_ARRAY(&sandbox_heap, int, end);
  for (int at = 0; at < end; at += short_opcode_info(code[at]).size) {
    const JSOpCode *info = &short_opcode_info(code[at]);
    if (depths[at]) depth = depths[at];
    int low = depth - info->n_pop;
    if (info->fmt == OP_FMT_npop || info->fmt == OP_FMT_npop_u16) low -= get_u16(code + at + 1);
    if (info->fmt == OP_FMT_npopx) low -= code[at] - OP_call0;
    depth = low + info->n_push;
    vec_push(&sandbox_heap, &trace->instructions, (Instruction){code + at, low, depth});
    int target = jump_target(code, at);
    if (target > at && target < end) depths[target] = depth + (code[at] == OP_gosub);
  }
  heap_free(&sandbox_heap, depths);
  return true;
}

static void trace_end(Trace *trace) {
  vec_free(&sandbox_heap, &trace->instructions);
  buf_free(&trace->text);
}

// The variable that an instruction leaves in the `nth` of the slots that it writes.
static JSAtom variable_read(const JSFunctionBytecode *function, const uint8_t *code, int nth) {
  int op = code[0], local;
  if (op == OP_get_var) return get_u32(code + 1);
  if (op == OP_get_var_ref || op == OP_get_var_ref_check) {
    return function->closure_var[get_u16(code + 1)].var_name;
  }
  if (op >= OP_get_var_ref0 && op <= OP_get_var_ref3) {
    return function->closure_var[op - OP_get_var_ref0].var_name;
  }
  if (op == OP_get_arg)
    local = get_u16(code + 1);
  else if (op >= OP_get_arg0 && op <= OP_get_arg3)
    local = op - OP_get_arg0;
  else if (op == OP_get_loc || op == OP_get_loc_check)
    local = function->arg_count + get_u16(code + 1);
  else if (op == OP_get_loc8 || op == OP_set_loc8)
    local = function->arg_count + code[1];
  else if (op >= OP_get_loc0 && op <= OP_get_loc3)
    local = function->arg_count + op - OP_get_loc0;
  else if (op >= OP_set_loc0 && op <= OP_set_loc3)
    local = function->arg_count + op - OP_set_loc0;
  else if (op == OP_get_loc0_loc1)
    local = function->arg_count + nth;
  else
    return JS_ATOM_NULL;
  return function->vardefs ? function->vardefs[local].var_name : JS_ATOM_NULL;
}

static void trace_atom(Trace *trace, const char *before, JSAtom atom, const char *after) {
  char name[ATOM_GET_STR_BUF_SIZE];
  buf_printf(&trace->text, "%s%s%s", before, JS_AtomGetStr(trace->ctx, name, sizeof(name), atom),
             after);
}

// Writes the expression whose value was in `slot` before instruction `index`. False if it has no
// name.
static bool trace_describe(Trace *trace, size_t index, int slot, int levels) {
  while (index > 0 && levels > 0) {
    const Instruction *source = &trace->instructions.items[--index];
    if (slot < source->low || slot >= source->high) continue;
    int op = source->code[0], low = source->low;
    if (op == OP_dup) {
      slot = low;
      continue;
    }
    if (slot == low && (op == OP_get_field2 || op == OP_get_array_el2)) continue;
    JSAtom variable = variable_read(trace->function, source->code, slot - low);
    if (variable != JS_ATOM_NULL) {
      trace_atom(trace, "", variable, "");
      return true;
    }
    if (op == OP_push_atom_value) {
      trace_atom(trace, "\"", get_u32(source->code + 1), "\"");
      return true;
    }
    if (op >= OP_push_0 && op <= OP_push_7) {
      buf_int(&trace->text, op - OP_push_0);
      return true;
    }
    bool is_call = op == OP_call || op == OP_call_method || (op >= OP_call0 && op <= OP_call3);
    bool is_field = op == OP_get_field || op == OP_get_field2 || op == OP_get_length;
    if (!is_call && !is_field && op != OP_get_array_el && op != OP_get_array_el2) return false;
    if (!trace_describe(trace, index, low + (op == OP_call_method), levels - 1)) {
      buf_text(&trace->text, "(intermediate value)");
    }
    if (is_call) {
      buf_text(&trace->text, "(...)");
    } else if (is_field) {
      trace_atom(trace, ".", op == OP_get_length ? JS_ATOM_length : get_u32(source->code + 1), "");
    } else {
      buf_byte(&trace->text, '[');
      if (!trace_describe(trace, index, low + 1, levels - 1)) buf_text(&trace->text, "...");
      buf_byte(&trace->text, ']');
    }
    return true;
  }
  return false;
}

// Names what the failed instruction called, built, iterated or took apart.
static bool trace_operand(Trace *trace) {
  const Instruction *failed = &vec_last(&trace->instructions);
  int slot = failed->low;
  switch (failed->code[0]) {
  case OP_call_method:
  case OP_tail_call_method: slot += 1; break;
  case OP_append: slot += 2; break;
  case OP_goto:
  case OP_goto8:
  case OP_goto16: slot -= 1; break;
  case OP_call:
  case OP_call0:
  case OP_call1:
  case OP_call2:
  case OP_call3:
  case OP_tail_call:
  case OP_call_constructor:
  case OP_for_of_start:
  case OP_for_await_of_start:
  case OP_to_object: break;
  default: return false;
  }
  return trace_describe(trace, trace->instructions.count - 1, slot, 8);
}

static void trace_value(Trace *trace, JSValueConst value) {
  if (JS_IsObject(value)) {
    buf_text(&trace->text, JS_IsArray(value) ? "[object Array]" : "#<Object>");
  } else if (JS_IsSymbol(value)) {
    buf_text(&trace->text, "Symbol()");
  } else {
    const char *text = JS_ToCString(trace->ctx, value);
    if (text) buf_printf(&trace->text, JS_IsString(value) ? "\"%.40s\"" : "%s", text);
    JS_FreeCString(trace->ctx, text);
  }
}

static no_inline JSValue throw_about_operand(JSContext *ctx, JSValueConst value,
                                             const char *complaint) {
  Trace trace;
  if (!trace_begin(ctx, &trace, false) || !trace_operand(&trace)) trace_value(&trace, value);
  JS_ThrowTypeError(ctx, "%s %s", buf_cstr(&trace.text), complaint);
  trace_end(&trace);
  return JS_EXCEPTION;
}

static no_inline JSValue throw_cannot_destructure(JSContext *ctx, JSValueConst value) {
  Trace trace;
  bool in_bytecode = trace_begin(ctx, &trace, true);
  buf_text(&trace.text, "Cannot destructure ");
  const uint8_t *next = ctx->rt->current_stack_frame->cur_pc;
  if (*next == OP_get_field2) trace_atom(&trace, "property '", get_u32(next + 1), "' of ");
  buf_byte(&trace.text, '\'');
  if (!in_bytecode || !trace_operand(&trace)) trace_value(&trace, value);
  JS_ThrowTypeError(ctx, "%s' as it is %s.", buf_cstr(&trace.text),
                    JS_IsNull(value) ? "null" : "undefined");
  trace_end(&trace);
  return JS_EXCEPTION;
}

COLD_CODE_END
