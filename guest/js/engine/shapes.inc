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

// A chain can be of any length, so each link brings the next check for a stop nearer.
static ALWAYS_INLINE JSObject *next_prototype(JSContext *ctx, const JSObject *object) {
  ctx->interrupt_counter--;
  return object->shape->proto;
}
