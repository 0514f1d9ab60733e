// structuredClone, for plain objects and arrays.

// Whether each property is as a literal would make it, with a key that is a name.
static bool has_only_plain_members(JSContext *ctx, JSObject *object) {
  if (object->class_id != JS_CLASS_OBJECT) return false;
  for (int i = 0; i < object->shape->prop_count; i++) {
    const JSShapeProperty *entry = &get_shape_prop(object->shape)[i];
    if (entry->flags != JS_PROP_C_W_E || __JS_AtomIsTaggedInt(entry->atom)) return false;
    JSString *name = ctx->rt->atom_array[entry->atom];
    if (name->atom_type != JS_ATOM_TYPE_STRING) return false;
    // Ten digits can be an index too.
    if (name->len == 10 && is_digit(string_get(name, 0))) return false;
  }
  return true;
}

// False unless the copy can have the very same shape.
static bool copy_whole_shape(JSContext *ctx, JSObject *target, JSObject *source) {
  JSShape *shape = source->shape;
  if (!shape->is_hashed || target->shape->prop_count > 0 || target->shape->proto != shape->proto ||
      !has_only_plain_members(ctx, source)) {
    return false;
  }
  target->prop = js_realloc(ctx, target->prop, sizeof(JSProperty) * shape->prop_size);
  for (int i = 0; i < shape->prop_count; i++) {
    target->prop[i].u.value = js_dup(source->prop[i].u.value);
  }
  js_dup_shape(shape);
  js_free_shape(ctx->rt, target->shape);
  target->shape = shape;
  count_as_polls(ctx->rt, shape->prop_count >> 4);
  return true;
}

// Undefined unless the value is a plain array or object of `count` members.
static JSValue copy_plain(JSContext *ctx, JSValueConst value, int64_t *count) {
  if (!JS_IsObject(value) || (*count = engine_plain_size(ctx, value)) < 0) return JS_UNDEFINED;
  JSObject *source = JS_VALUE_GET_OBJ(value);
  if (source->fast_array) return js_create_array(ctx, *count, vc(source->u.array.u.values));
  JSValue copy = JS_NewObject(ctx);
  if (copy_whole_shape(ctx, JS_VALUE_GET_OBJ(copy), source)) return copy;
  return JS_FreeValue(ctx, copy), JS_UNDEFINED;
}

JSValue engine_clone(JSContext *ctx, JSValueConst value, JSValueConst copies,
                     JSValueConst fallback) {
  if (!JS_IsObject(value) && !JS_IsSymbol(value)) return js_dup(value);
  if (js_check_stack_overflow(ctx->rt, 0)) return JS_ThrowStackOverflow(ctx);
  JSValue copy = js_poll_interrupts(ctx) ? JS_EXCEPTION : js_map_get(ctx, copies, 1, &value, 0);
  if (!JS_IsUndefined(copy)) return copy;
  int64_t count;
  copy = copy_plain(ctx, value, &count);
  if (JS_IsUndefined(copy)) {
    return JS_Call(ctx, fallback, JS_UNDEFINED, 2, (JSValueConst[]){value, copies});
  }
  JS_FreeValue(ctx, js_map_set(ctx, copies, 2, (JSValueConst[]){value, copy}, 0));
  // A script can reach the copy meanwhile, through a method of Map that it has replaced.
  for (int i = 0; i < count && i < engine_plain_size(ctx, copy); i++) {
    JSObject *object = JS_VALUE_GET_OBJ(copy);
    JSAtom key = object->fast_array ? __JS_AtomFromUInt32(i)
                                    : JS_DupAtom(ctx, get_shape_prop(object->shape)[i].atom);
    JSValue member = JS_GetProperty(ctx, copy, key);
    JSValue cloned = engine_clone(ctx, member, copies, fallback);
    JS_FreeValue(ctx, member);
    bool failed = JS_IsException(cloned) || JS_SetProperty(ctx, copy, key, cloned) < 0;
    JS_FreeAtom(ctx, key);
    if (failed) return JS_FreeValue(ctx, copy), JS_EXCEPTION;
  }
  return copy;
}
