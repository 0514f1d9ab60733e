// Looking into objects without changing them, for console.log.

JSValue engine_named_keys(JSContext *ctx, JSValueConst object, bool with_hidden) {
  if (!JS_IsObject(object)) return JS_ThrowTypeErrorNotAnObject(ctx);
  JSObject *owner = JS_VALUE_GET_OBJ(object);
  JSValue keys = JS_NewArray(ctx);
  uint32_t count = 0, index;
  for (JSAtomKindEnum kind = JS_ATOM_KIND_STRING; kind <= JS_ATOM_KIND_SYMBOL; kind++) {
    for (int i = 0; i < owner->shape->prop_count; i++) {
      const JSShapeProperty *property = &get_shape_prop(owner->shape)[i];
      if (property->atom == JS_ATOM_NULL || JS_AtomGetKind(ctx, property->atom) != kind) continue;
      if (!with_hidden && !(property->flags & JS_PROP_ENUMERABLE)) continue;
      if (JS_AtomIsArrayIndex(ctx, &index, property->atom)) continue;
      JS_DefinePropertyValueUint32(ctx, keys, count++, JS_AtomToValue(ctx, property->atom),
                                   JS_PROP_C_W_E);
    }
  }
  return keys;
}

COLD_CODE_BEGIN

JSValue engine_remaining_items(JSContext *ctx, JSValueConst iterator, bool *are_pairs) {
  bool is_set = JS_GetClassID(iterator) == JS_CLASS_SET_ITERATOR;
  const JSMapIteratorData *state =
      JS_GetOpaque2(ctx, iterator, is_set ? JS_CLASS_SET_ITERATOR : JS_CLASS_MAP_ITERATOR);
  if (!state) return JS_EXCEPTION;
  *are_pairs = state->kind == JS_ITERATOR_KIND_KEY_AND_VALUE;
  JSValue items = JS_NewArray(ctx);
  if (JS_IsUndefined(state->obj)) return items;
  JSMapState *map = JS_GetOpaque(state->obj, is_set ? JS_CLASS_SET : JS_CLASS_MAP);
  struct list_head *link = state->cur_record ? state->cur_record->link.next : map->records.next;
  for (uint32_t count = 0; link != &map->records; link = link->next) {
    const JSMapRecord *record = list_entry(link, JSMapRecord, link);
    if (record->empty) continue;
    JSValueConst pair[] = {record->key, is_set ? record->key : record->value};
    JSValue item = *are_pairs ? js_create_array(ctx, 2, pair)
                              : js_dup(pair[state->kind == JS_ITERATOR_KIND_VALUE]);
    JS_DefinePropertyValueUint32(ctx, items, count++, item, JS_PROP_C_W_E);
  }
  return items;
}

COLD_CODE_END

int64_t engine_plain_size(JSContext *ctx, JSValueConst object) {
  const JSObject *owner = JS_VALUE_GET_OBJ(object);
  bool is_array = owner->class_id == JS_CLASS_ARRAY;
  if (!is_array && owner->class_id != JS_CLASS_OBJECT) return -1;
  if (owner->shape->proto != JS_VALUE_GET_OBJ(ctx->class_proto[owner->class_id])) return -1;
  if (!is_array) return owner->shape->prop_count;
  JSValueConst length = owner->prop[0].u.value;
  bool is_dense = owner->fast_array && JS_VALUE_GET_TAG(length) == JS_TAG_INT &&
                  JS_VALUE_GET_INT(length) == owner->u.array.count;
  return is_dense && owner->shape->prop_count == 1 ? (int64_t)owner->u.array.count : -1;
}

static bool is_script_function(const JSObject *object) {
  if (!object || object->class_id == JS_CLASS_BOUND_FUNCTION) return object != NULL;
  return js_class_has_bytecode(object->class_id) && !object->u.func.function_bytecode->is_library;
}

JSValue engine_script_members(JSContext *ctx, JSValueConst object) {
  JSValue keys = JS_NewArray(ctx);
  const JSObject *owner = JS_VALUE_GET_OBJ(object);
  for (int i = 0; JS_IsObject(object) && i < owner->shape->prop_count; i++) {
    const JSShapeProperty *entry = &get_shape_prop(owner->shape)[i];
    const JSProperty *property = &owner->prop[i];
    int kind = entry->flags & JS_PROP_TMASK;
    bool found = kind == JS_PROP_GETSET && (is_script_function(property->u.getset.getter) ||
                                            is_script_function(property->u.getset.setter));
    found |= kind == JS_PROP_NORMAL && JS_IsObject(property->u.value) &&
             is_script_function(JS_VALUE_GET_OBJ(property->u.value));
    if (!found || entry->atom == JS_ATOM_NULL) continue;
    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(keys), JS_AtomToValue(ctx, entry->atom), 0);
  }
  return keys;
}
