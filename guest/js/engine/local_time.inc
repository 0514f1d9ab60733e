// Date's local time, in the zone that js_local_zone gives. These return -1 after an exception.

static int local_offset(JSContext *ctx, int64_t milliseconds, int64_t *seconds) {
  const Zone *zone = js_local_zone(ctx);
  if (!zone) return -1;
  *seconds = zone_state_at(zone, floor_divide(milliseconds, 1000)).offset;
  return 0;
}

static int date_from_fields(JSContext *ctx, double *fields, bool is_local, double *time) {
  *time = set_date_fields(fields, false);
  if (!is_local || isnan(*time)) return 0;
  const Zone *zone = js_local_zone(ctx);
  if (!zone) return -1;
  int64_t local = floor_divide((int64_t)*time, 1000);
  *time = time_clip(*time + (double)(zone_instant(zone, local) - local) * 1000);
  return 0;
}

static JSValue minutes_behind_utc(JSContext *ctx, double time) {
  int64_t offset;
  return local_offset(ctx, (int64_t)time, &offset) ? JS_EXCEPTION : js_number(-offset / 60.0);
}

// Appends " (Coordinated Universal Time)" or its like, and returns the number of bytes written.
static int write_zone_name(JSContext *ctx, JSValueConst date, char *out, size_t room) {
  JSValue name = js_local_zone_name(ctx, date);
  const char *text = JS_ToCString(ctx, name);
  int size = text ? snprintf(out, room, " (%.48s)", text) : -1;
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, name);
  return size;
}
