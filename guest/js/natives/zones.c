// Time zones, for Intl.
#include "js/library.h"
#include "lib/calendar.h"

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
  if (!spelling || !calendar_in_range(seconds)) return JS_ThrowRangeError(ctx, "Invalid time value");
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
    JS_CFUNC_DEF("names", 0, names),
};
JS_NATIVES(zones, functions);
