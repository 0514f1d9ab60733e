// What inspection needs to know about a value and JavaScript cannot tell, or only slowly.
#include "js/realm.h"
#include "lib/text/utf8.h"

// The engine's class, which no prototype or tag can disguise: "Object", "Map Iterator", "Date".
JS_FUNCTION(class_of) {
  if (!JS_IsObject(argv[0])) return JS_NewString(ctx, "");
  if (JS_IsProxy(argv[0])) return JS_NewString(ctx, "Proxy");
  JSAtom name = JS_GetClassName(JS_GetRuntime(ctx), JS_GetClassID(argv[0]));
  JSValue text = JS_AtomToString(ctx, name);
  JS_FreeAtom(ctx, name);
  return text;
}

// The object behind any proxies.
JS_FUNCTION(proxy_target) {
  JSValue value = JS_DupValue(ctx, argv[0]);
  while (JS_IsProxy(value)) {
    JSValue target = JS_GetProxyTarget(ctx, value);
    JS_FreeValue(ctx, value);
    value = target;
  }
  return value;
}

// [target, handler], or undefined if the value is no proxy.
JS_FUNCTION(proxy_parts) {
  if (!JS_IsProxy(argv[0])) return JS_UNDEFINED;
  JSValue target = JS_GetProxyTarget(ctx, argv[0]);
  if (JS_IsException(target)) return target;
  return JS_NewArrayFrom(ctx, 2, (JSValue[]){target, JS_GetProxyHandler(ctx, argv[0])});
}

JS_FUNCTION(promise_state) {
  static const char *const names[] = {"pending", "fulfilled", "rejected"};
  if (!JS_IsPromise(argv[0])) return JS_ThrowTypeError(ctx, "not a promise");
  JSValue pair[] = {JS_NewString(ctx, names[JS_PromiseState(ctx, argv[0])]),
                    JS_PromiseResult(ctx, argv[0])};
  return JS_NewArrayFrom(ctx, COUNT_OF(pair), pair);
}

// (list, withHidden)
JS_FUNCTION(named_keys) { return engine_named_keys(ctx, argv[0], JS_ToBool(ctx, argv[1])); }

// (value, copies, fallback)
JS_FUNCTION(clone_plain) { return engine_clone(ctx, argv[0], argv[1], argv[2]); }

JS_FUNCTION(script_members) { return engine_script_members(ctx, argv[0]); }

JS_FUNCTION(remaining_items) {
  bool are_pairs;
  JSValue items = engine_remaining_items(ctx, argv[0], &are_pairs);
  if (JS_IsException(items)) return items;
  JSValue result = JS_NewObject(ctx);
  JS_SetPropertyStr(ctx, result, "items", items);
  JS_SetPropertyStr(ctx, result, "arePairs", JS_NewBool(ctx, are_pairs));
  return result;
}

JS_FUNCTION(text_width) {
  Str text;
  if (!js_text(ctx, argv[0], &text)) return JS_EXCEPTION;
  int width = 0;
  for (Str rest = text; rest.len;) {
    uint32_t code;
    rest = str_drop(rest, utf8_decode(rest, &code));
    width += MAX(utf8_width(code), 0);
  }
  js_text_free(ctx, text);
  return JS_NewInt32(ctx, width);
}

JS_FUNCTION(is_plain_key) {
  Str key;
  if (!js_text(ctx, argv[0], &key)) return JS_EXCEPTION;
  bool plain = console_is_bare_key(key);
  js_text_free(ctx, key);
  return JS_NewBool(ctx, plain);
}

static char choose_quote(Str text) {
  if (!str_find(text, STR("'"))) return '\'';
  if (!str_find(text, STR("\""))) return '"';
  return str_find(text, STR("`")) || str_find(text, STR("${")) ? '\'' : '`';
}

static void escape(Buf *out, Str text, char mark) {
  for (size_t i = 0; i < text.len; i++) {
    const uint8_t *at = (const uint8_t *)text.data + i;
    if (*at == '\\' || *at == (uint8_t)mark) {
      buf_byte(out, '\\');
      buf_byte(out, (char)*at);
    } else if (*at >= '\b' && *at <= '\r' && *at != '\v') {
      buf_byte(out, '\\');
      buf_byte(out, "btn fr"[*at - '\b']);
    } else if (*at < ' ' || *at == 0x7F) {
      buf_printf(out, "\\x%02X", *at);
    } else if (*at == 0xC2 && at[1] < 0xA0) { // the second range of control characters
      buf_printf(out, "\\x%02X", at[1]);
      i++;
    } else if (*at == 0xED && at[1] >= 0xA0) { // a lone surrogate
      buf_printf(out, "\\u%04x", 0xD000 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F));
      i += 2;
    } else {
      buf_byte(out, (char)*at);
    }
  }
}

// A string as a literal, in the quotes that need the fewest escapes.
JS_FUNCTION(quote) {
  Str text;
  text.data = JS_ToCStringLen(ctx, &text.len, argv[0]);
  if (!text.data) return JS_EXCEPTION;
  Buf out = {.heap = &js_task(ctx)->heap};
  char mark = choose_quote(text);
  buf_byte(&out, mark);
  escape(&out, text, mark);
  buf_byte(&out, mark);
  JS_FreeCString(ctx, text.data);
  JSValue literal = JS_NewStringLen(ctx, out.data, out.len);
  buf_free(&out);
  return literal;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("classOf", 1, class_of),
    JS_CFUNC_DEF("proxyTarget", 1, proxy_target),
    JS_CFUNC_DEF("proxyParts", 1, proxy_parts),
    JS_CFUNC_DEF("promiseState", 1, promise_state),
    JS_CFUNC_DEF("namedKeys", 2, named_keys),
    JS_CFUNC_DEF("clonePlain", 3, clone_plain),
    JS_CFUNC_DEF("scriptMembers", 1, script_members),
    JS_CFUNC_DEF("remainingItems", 1, remaining_items),
    JS_CFUNC_DEF("textWidth", 1, text_width),
    JS_CFUNC_DEF("isPlainKey", 1, is_plain_key),
    JS_CFUNC_DEF("quote", 1, quote),
};
JS_NATIVES(values, functions);
