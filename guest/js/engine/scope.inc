// The script scope. QuickJS keeps top-level `let` and `const` in
// `global_var_obj`; we keep a script's `var` and functions there too, as a module would, so that
// `function process() {}` hides nothing from the library.

JSValueConst engine_script_scope(JSContext *ctx) { return ctx->global_var_obj; }

void engine_allow_implicit_globals(JSContext *ctx, bool allow) { ctx->implicit_globals = allow; }

static void move_variable(JSContext *ctx, JSValueConst from, JSValueConst to, JSAtom name) {
  JSObject *source = JS_VALUE_GET_OBJ(from), *target = JS_VALUE_GET_OBJ(to);
  JSProperty *property;
  int flags = find_own_property(&property, source, name)->flags;
  delete_property(ctx, target, name);
  *add_property(ctx, target, name, flags) = *property;
  if (flags & JS_PROP_TMASK) {
    property->u.getset.getter = property->u.getset.setter = NULL;
  } else {
    property->u.value = JS_UNDEFINED;
  }
  delete_property(ctx, source, name);
}

static int declare_script_variable(JSContext *ctx, JSAtom name, int flags) {
  JSObject *scope = JS_VALUE_GET_OBJ(ctx->global_var_obj);
  bool is_lexical = flags & DEFINE_GLOBAL_LEX_VAR;
  JSShapeProperty *earlier = find_own_property1(scope, name);
  int plain = JS_PROP_WRITABLE | JS_PROP_ENUMERABLE;
  if (earlier && !is_lexical && (earlier->flags & plain) == plain) return 0;
  if (earlier && is_lexical) {
    if (JS_IsUndefined(ctx->earlier_values)) ctx->earlier_values = JS_NewObjectProto(ctx, JS_NULL);
    move_variable(ctx, ctx->global_var_obj, ctx->earlier_values, name);
  } else if (earlier) {
    delete_property(ctx, scope, name);
  }
  int writable = is_lexical ? flags & JS_PROP_WRITABLE : JS_PROP_WRITABLE;
  JSProperty *property =
      add_property(ctx, scope, name, JS_PROP_ENUMERABLE | JS_PROP_CONFIGURABLE | writable);
  if (!property) return -1;
  property->u.value = is_lexical ? JS_UNINITIALIZED : JS_UNDEFINED;
  ctx->unreached_declarations += is_lexical;
  return 0;
}

static void forget_earlier_value(JSContext *ctx, JSAtom name) {
  ctx->unreached_declarations--;
  if (JS_IsObject(ctx->earlier_values)) {
    delete_property(ctx, JS_VALUE_GET_OBJ(ctx->earlier_values), name);
  }
}

void engine_undo_declarations(JSContext *ctx) {
  if (ctx->unreached_declarations == 0) return;
  ctx->unreached_declarations = 0;
  JSObject *scope = JS_VALUE_GET_OBJ(ctx->global_var_obj);
  // Removing a property can renumber the rest, so list the names first.
  VEC(JSAtom) names = {0};
  for (int i = 0; i < scope->shape->prop_count; i++) {
    JSShapeProperty *entry = &get_shape_prop(scope->shape)[i];
    if (entry->atom == JS_ATOM_NULL || (entry->flags & JS_PROP_TMASK)) continue;
    if (JS_IsUninitialized(scope->prop[i].u.value)) {
      vec_push(&sandbox_heap, &names, JS_DupAtom(ctx, entry->atom));
    }
  }
  for (size_t i = 0; i < names.count; i++) {
    JSAtom name = names.items[i];
    delete_property(ctx, scope, name);
    if (JS_IsObject(ctx->earlier_values) &&
        find_own_property1(JS_VALUE_GET_OBJ(ctx->earlier_values), name)) {
      move_variable(ctx, ctx->earlier_values, ctx->global_var_obj, name);
    }
    JS_FreeAtom(ctx, name);
  }
  vec_free(&sandbox_heap, &names);
}

void engine_isolate(JSValueConst compiled, bool is_library) {
  if (JS_IsModule(compiled)) compiled = ((JSModuleDef *)JS_VALUE_GET_PTR(compiled))->func_obj;
  if (JS_VALUE_GET_TAG(compiled) != JS_TAG_FUNCTION_BYTECODE) return;
  JSFunctionBytecode *code = JS_VALUE_GET_PTR(compiled);
  code->is_isolated = true;
  code->is_library = is_library;
  for (int i = 0; i < code->cpool_count; i++) engine_isolate(code->cpool[i], is_library);
}
