// Time zones, for Date and Intl.
#include "js/realm.h"

static bool choose_local_zone(JSContext *ctx, const char *tz) {
  Zone zone;
  if (!zone_from_tz(tz, &zone)) {
    js_throw(ctx, "RangeError", NULL, ZONE_UNKNOWN, tz);
    return false;
  }
  JsRun *run = js_run(ctx);
  if (!run->zone) run->zone = HEAP_NEW(&run->task->heap, Zone);
  *run->zone = zone;
  return true;
}

const Zone *js_local_zone(JSContext *ctx) {
  JsRun *run = js_run(ctx);
  if (!run) return &zone_utc;
  return run->zone || choose_local_zone(ctx, env_get(run->task->env, "TZ")) ? run->zone : NULL;
}

JSValue js_local_zone_name(JSContext *ctx, JSValueConst date) {
  const Zone *zone = js_local_zone(ctx);
  if (!zone) return JS_EXCEPTION;
  if (zone->standard.offset == 0 && strcmp(zone->standard.label, "UTC") == 0) {
    return JS_NewString(ctx, "Coordinated Universal Time");
  }
  return js_library_call(ctx, "internal/intl_zone", "localZoneName", 1, &date);
}

// (tz), when a script changes process.env.TZ.
JS_FUNCTION(set_local) {
  Str tz;
  if (!js_text(ctx, argv[0], &tz)) return JS_EXCEPTION;
  bool is_known = choose_local_zone(ctx, tz.data);
  js_text_free(ctx, tz);
  return is_known ? JS_UNDEFINED : JS_EXCEPTION;
}

static bool read_zone(JSContext *ctx, JSValueConst value, Zone *zone, const char **spelling) {
  Str name;
  if (!js_text(ctx, value, &name)) return false;
  *spelling = zone_find(name, zone);
  js_text_free(ctx, name);
  return true;
}

// (name): the name as the database spells it, or undefined.
JS_FUNCTION(find) {
  Zone zone;
  const char *spelling;
  if (!read_zone(ctx, argv[0], &zone, &spelling)) return JS_EXCEPTION;
  return spelling ? JS_NewString(ctx, spelling) : JS_UNDEFINED;
}

// (name, seconds): seconds east of UTC.
JS_FUNCTION(offset_at) {
  Zone zone;
  const char *spelling;
  double seconds;
  if (!read_zone(ctx, argv[0], &zone, &spelling)) return JS_EXCEPTION;
  if (JS_ToFloat64(ctx, &seconds, argv[1]) < 0) return JS_EXCEPTION;
  if (!spelling || !calendar_in_range(seconds))
    return JS_ThrowRangeError(ctx, "Invalid time value");
  return JS_NewInt32(ctx, zone_state_at(&zone, (int64_t)seconds).offset);
}

JS_FUNCTION(names) {
  JSValue list = JS_NewArray(ctx);
  for (uint32_t i = 0; zone_name_at(i); i++) {
    JS_DefinePropertyValueUint32(ctx, list, i, JS_NewString(ctx, zone_name_at(i)), JS_PROP_C_W_E);
  }
  return list;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("find", 1, find),
    JS_CFUNC_DEF("offsetAt", 2, offset_at),
    JS_CFUNC_DEF("setLocal", 1, set_local),
    JS_CFUNC_DEF("names", 0, names),
};
JS_NATIVES(zones, functions);
