// Giving objects their properties. QuickJS frees a shape that no object has, so each `{a, b, c}`
// would build the shapes of `{a}` and `{a, b}` again. The steps between shapes are kept instead,
// once they have been taken twice, until the next collection.

enum { SHAPE_STEP_BITS = 8, SHAPE_STEP_KEYS_MAX = 32 };

static void forget_shape_step(JSRuntime *rt, struct ShapeStep step) {
  js_free_shape_null(rt, step.from);
  js_free_shape_null(rt, step.to);
}

static void forget_shape_steps(JSRuntime *rt) {
  for (size_t i = 0; i < countof(rt->shape_steps); i++) {
    struct ShapeStep step = rt->shape_steps[i];
    rt->shape_steps[i] = (struct ShapeStep){0};
    forget_shape_step(rt, step);
  }
}

static no_inline JSShape *learn_shape_step(JSContext *ctx, JSShape *from, JSAtom key, int flags,
                                           uint32_t hash) {
  JSRuntime *rt = ctx->rt;
  struct ShapeStep *step = &rt->shape_steps[get_shape_hash(hash, SHAPE_STEP_BITS)], old = *step;
  JSShape *to = find_hashed_shape_prop(rt, from, key, flags);
  // A realm has no handler while it is made, which repeats many steps that no script takes.
  if (!rt->interrupt_handler) return to;
  step->hash = hash;
  if (old.hash != hash || from->prop_count >= SHAPE_STEP_KEYS_MAX) return to;
  if (to) {
    js_dup_shape(to);
  } else {
    to = js_clone_shape(ctx, from);
    to->is_hashed = true;
    js_shape_hash_link(rt, to);
    add_shape_property(ctx, &to, NULL, key, flags);
  }
  *step = (struct ShapeStep){0, js_dup_shape(from), to};
  forget_shape_step(rt, old);
  return to;
}

// As find_hashed_shape_prop.
static ALWAYS_INLINE JSShape *find_next_shape(JSContext *ctx, JSShape *from, JSAtom key,
                                              int flags) {
  uint32_t hash = shape_hash(shape_hash(from->hash, key), flags);
  const struct ShapeStep *step = &ctx->rt->shape_steps[get_shape_hash(hash, SHAPE_STEP_BITS)];
  if (step->from == from) {
    const JSShapeProperty *last = &get_shape_prop(step->to)[from->prop_count];
    if (last->atom == key && last->flags == flags) return step->to;
  }
  return learn_shape_step(ctx, from, key, flags, hash);
}

// The new property, if the target is an ordinary object that lacks it. Or NULL.
static ALWAYS_INLINE JSProperty *add_if_new(JSContext *ctx, JSValueConst target, JSAtom key,
                                            int flags) {
  if (!JS_IsObject(target)) return NULL;
  JSObject *object = JS_VALUE_GET_OBJ(target);
  if (object->is_exotic || !object->extensible || find_own_property1(object, key)) return NULL;
  return add_property(ctx, object, key, flags & JS_PROP_C_W_E);
}

static no_inline int define_field(JSContext *ctx, JSValueConst target, JSAtom key, JSValue value) {
  JSProperty *property = add_if_new(ctx, target, key, JS_PROP_C_W_E);
  if (!property)
    return JS_DefinePropertyValue(ctx, target, key, value, JS_PROP_C_W_E | JS_PROP_THROW);
  property->u.value = value;
  return true;
}

static JSValue length_of(JSContext *ctx, JSValueConst list) {
  bool is_array = JS_IsObject(list) && JS_VALUE_GET_OBJ(list)->class_id == JS_CLASS_ARRAY;
  if (is_array) return JS_VALUE_GET_OBJ(list)->prop[0].u.value;
  return JS_GetProperty(ctx, list, JS_ATOM_length);
}

// Whether defining this element only appends it.
static bool extends_array(JSValueConst target, int64_t index, int flags) {
  if (!JS_IsObject(target) || (flags & JS_PROP_C_W_E) != JS_PROP_C_W_E) return false;
  JSObject *array = JS_VALUE_GET_OBJ(target);
  return array->class_id == JS_CLASS_ARRAY && array->fast_array && array->extensible &&
         index == array->u.array.count;
}

// Copies elements of a plain array to the end of another, where `index` must be. Returns how many,
// which is none if either array is not plain.
static uint32_t append_elements(JSContext *ctx, JSValueConst target, int64_t index,
                                JSValueConst source, int64_t first, int64_t count) {
  JSValue *values;
  uint32_t available;
  if (count < 2 || !extends_array(target, index, JS_PROP_C_W_E) || index + count > INT32_MAX ||
      !js_get_fast_array(ctx, source, &values, &available) || first + count > available)
    return 0;
  JSObject *array = JS_VALUE_GET_OBJ(target);
  JSValue *length = &array->prop[0].u.value;
  uint32_t end = (uint32_t)(index + count);
  if (array == JS_VALUE_GET_OBJ(source) || JS_VALUE_GET_TAG(*length) != JS_TAG_INT ||
      !(get_shape_prop(array->shape)->flags & JS_PROP_WRITABLE))
    return 0;
  // Room for a few more, since `[...all, one]` usually follows.
  if (end > array->u.array.u1.size && expand_fast_array(ctx, array, end + (end > 64 ? 4 : 0)))
    return 0;
  JSValue *to = array->u.array.u.values + index;
  for (uint32_t i = 0; i < (uint32_t)count; i++) to[i] = js_dup(values[first + i]);
  array->u.array.count = end;
  *length = js_int32(max_int(JS_VALUE_GET_INT(*length), (int)end));
  work_note((uint32_t)count / 8);
  return (uint32_t)count;
}

// `loop` holds an iterator and its `next`. Puts an array's next element and `false` in `out`.
static inline bool take_next_element(const JSValue *loop, JSValue *out) {
  if (!JS_IsObject(loop[0]) || !JS_IsObject(loop[1])) return false;
  const JSObject *iterator = JS_VALUE_GET_OBJ(loop[0]);
  if (iterator->class_id != JS_CLASS_ARRAY_ITERATOR ||
      JS_VALUE_GET_OBJ(loop[1])->class_id != JS_CLASS_C_FUNCTION ||
      JS_VALUE_GET_OBJ(loop[1])->u.cfunc.c_function.iterator_next != js_array_iterator_next) {
    return false;
  }
  JSArrayIteratorData *state = iterator->u.array_iterator_data;
  if (state->kind != JS_ITERATOR_KIND_VALUE || !JS_IsObject(state->obj)) return false;
  const JSObject *array = JS_VALUE_GET_OBJ(state->obj);
  if (array->class_id != JS_CLASS_ARRAY || state->idx >= array->u.array.count) return false;
  out[0] = js_dup(array->u.array.u.values[state->idx++]);
  out[1] = JS_FALSE;
  return true;
}

// As Object.keys, values or entries.
static JSValue list_plain_members(JSContext *ctx, JSObject *object, int kind) {
  int count = object->shape->prop_count;
  JSValue list = JS_NewArray(ctx);
  if (count > 0) expand_fast_array(ctx, JS_VALUE_GET_OBJ(list), count);
  count_as_polls(ctx->rt, count >> 2);
  for (int i = 0; i < count; i++) {
    JSString *name = ctx->rt->atom_array[get_shape_prop(object->shape)[i].atom];
    JSValueConst pair[] = {JS_MKPTR(JS_TAG_STRING, name), object->prop[i].u.value};
    JSValue item = kind == JS_ITERATOR_KIND_KEY_AND_VALUE
                       ? js_create_array(ctx, 2, pair)
                       : js_dup(pair[kind == JS_ITERATOR_KIND_VALUE]);
    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(list), item, 0);
  }
  return list;
}
