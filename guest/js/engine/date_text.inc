// Date.parse, accepting and refusing what V8 does: ISO 8601 as far as it goes, then loose parts.

typedef enum { PART_END, PART_NUMBER, PART_WORD, PART_SPACE, PART_MARK } DatePartKind;

typedef struct {
  DatePartKind kind;
  const uint8_t *text;
  int size;
  int value; // a number, or a mark's byte
} DatePart;

enum { DATE_UNSET = -1, DATE_DAY_FIELDS = 3, DATE_TIME_FIELDS = 4 };

typedef struct {
  const uint8_t *at;
  DatePart next;
  int day[DATE_DAY_FIELDS], day_count, named_month;
  int time[DATE_TIME_FIELDS], time_count, half_day;
  int zone_sign, zone_hour, zone_minute;
  bool is_iso, seen_number;
} DateReader;

static DatePart date_take(DateReader *reader) {
  DatePart taken = reader->next, part = {PART_MARK, reader->at, 0, *reader->at};
  const uint8_t *at = reader->at;
  if (!*at) {
    part.kind = PART_END;
  } else if (is_digit(*at)) {
    part.kind = PART_NUMBER;
    for (part.value = 0; is_digit(*at); at++) {
      if (part.value < 100000000) part.value = part.value * 10 + *at - '0';
    }
  } else if (*at >= 'A') {
    part.kind = PART_WORD;
    while (*at >= 'A') at++;
  } else if (*at == '(') {
    int depth = 0;
    do depth += (*at == '(') - (*at == ')');
    while (*++at && depth > 0);
  } else if (*at++ == ' ') {
    part.kind = PART_SPACE;
  }
  part.size = (int)(at - reader->at);
  reader->at = at;
  reader->next = part;
  return taken;
}

static bool date_is_mark(DatePart part, int mark) {
  return part.kind == PART_MARK && part.value == mark;
}

static bool date_is_sign(DatePart part) {
  return date_is_mark(part, '+') || date_is_mark(part, '-');
}

static bool date_word_starts(DatePart part, const char *prefix, int size) {
  if (part.kind != PART_WORD || part.size < size) return false;
  for (int i = 0; i < size; i++) {
    if ((part.text[i] | 32) != prefix[i]) return false;
  }
  return true;
}

static bool date_is_word(DatePart part, const char *word) {
  return part.size == (int)strlen(word) && date_word_starts(part, word, part.size);
}

static bool date_skip(DateReader *reader, int mark) {
  if (!date_is_mark(reader->next, mark)) return false;
  date_take(reader);
  return true;
}

static bool date_take_digits(DateReader *reader, int size, int low, int high, int *value) {
  DatePart part = reader->next;
  if (part.kind != PART_NUMBER || part.size != size || part.value < low || part.value > high)
    return false;
  *value = date_take(reader).value;
  return true;
}

static bool date_take_fraction(DateReader *reader, int *milliseconds) {
  DatePart part = date_take(reader);
  if (part.kind != PART_NUMBER) return false;
  *milliseconds = 0;
  for (int i = 0; i < 3; i++)
    *milliseconds = *milliseconds * 10 + (i < part.size ? part.text[i] - '0' : 0);
  return true;
}

static void date_set_zone(DateReader *reader, int hours) {
  reader->zone_sign = hours < 0 ? -1 : 1;
  reader->zone_hour = abs(hours);
  reader->zone_minute = 0;
}

// day: (yyyy | sign yyyyyy) ['-' mm ['-' dd]]. False where the text leaves that form.
static bool date_read_iso_day(DateReader *reader) {
  DateReader before = *reader;
  int sign = date_is_sign(reader->next) ? date_take(reader).value : 0;
  int *day = reader->day;
  if (!date_take_digits(reader, sign ? 6 : 4, 0, INT_MAX, day)) {
    *reader = before;
    return false;
  }
  if (sign == '-') day[0] = -day[0];
  for (reader->day_count = 1; reader->day_count < 3 && date_skip(reader, '-');
       reader->day_count++) {
    int count = reader->day_count;
    if (!date_take_digits(reader, 2, 1, count == 1 ? 12 : 31, &day[count])) return false;
  }
  return true;
}

// time: hh ':' mm [':' ss ['.' fraction]] ['Z' | sign hh [':'] mm]
static bool date_read_iso_time(DateReader *reader) {
  int *time = reader->time;
  reader->time_count = DATE_TIME_FIELDS;
  if (!date_take_digits(reader, 2, 0, 24, &time[0]) || !date_skip(reader, ':') ||
      !date_take_digits(reader, 2, 0, 59, &time[1]))
    return false;
  if (date_skip(reader, ':')) {
    if (!date_take_digits(reader, 2, 0, 59, &time[2])) return false;
    if (date_skip(reader, '.') && !date_take_fraction(reader, &time[3])) return false;
  }
  if (date_is_word(reader->next, "z")) {
    date_take(reader);
    date_set_zone(reader, 0);
  } else if (date_is_sign(reader->next)) {
    reader->zone_sign = date_take(reader).value == '-' ? -1 : 1;
    int both;
    if (date_take_digits(reader, 4, 0, 2359, &both)) {
      reader->zone_hour = both / 100;
      reader->zone_minute = both % 100;
      if (reader->zone_minute > 59) return false;
    } else if (!date_take_digits(reader, 2, 0, 23, &reader->zone_hour) || !date_skip(reader, ':') ||
               !date_take_digits(reader, 2, 0, 59, &reader->zone_minute)) {
      return false;
    }
  }
  return reader->next.kind == PART_END;
}

static bool date_add_time(DateReader *reader, int value) {
  if (reader->time_count == DATE_TIME_FIELDS) return false;
  reader->time[reader->time_count++] = value;
  return true;
}

static bool date_read_number(DateReader *reader, int value) {
  int count = reader->time_count;
  bool fits_time = count > 0 && count < DATE_TIME_FIELDS && value < (count == 3 ? 1000 : 60);
  reader->seen_number = true;
  if (date_skip(reader, ':')) {
    if (date_skip(reader, ':'))
      return !count && date_add_time(reader, value) && date_add_time(reader, 0);
    date_skip(reader, '.');
    return date_add_time(reader, value);
  }
  if (date_skip(reader, '.') && fits_time) {
    date_add_time(reader, value);
    if (!date_take_fraction(reader, &value)) return false;
    date_add_time(reader, value);
    reader->time_count = DATE_TIME_FIELDS;
  } else if (reader->zone_hour != DATE_UNSET && reader->zone_minute == DATE_UNSET && value < 60) {
    reader->zone_minute = value;
  } else if (fits_time) {
    date_add_time(reader, value);
    reader->time_count = DATE_TIME_FIELDS;
    DatePart next = reader->next;
    return next.kind == PART_END || next.kind == PART_SPACE || date_is_word(next, "z") ||
           date_is_sign(next);
  } else {
    if (reader->day_count == DATE_DAY_FIELDS) return false;
    reader->day[reader->day_count++] = value;
    date_skip(reader, '-');
  }
  return true;
}

static bool date_read_word(DateReader *reader, DatePart word) {
  static const struct {
    char name[4];
    int8_t hours;
  } zones[] = {{"z", 0},    {"ut", 0},   {"utc", 0},  {"gmt", 0},  {"edt", -4}, {"est", -5},
               {"cdt", -5}, {"cst", -6}, {"mdt", -6}, {"mst", -7}, {"pdt", -7}, {"pst", -8}};
  if (reader->time_count && (date_is_word(word, "am") || date_is_word(word, "pm"))) {
    reader->half_day = date_is_word(word, "pm");
    return true;
  }
  for (int month = 0; month < 12; month++) {
    if (!date_word_starts(word, &"janfebmaraprmayjunjulaugsepoctnovdec"[3 * month], 3)) continue;
    reader->named_month = month + 1;
    date_skip(reader, '-');
    return true;
  }
  for (size_t i = 0; reader->seen_number && i < countof(zones); i++) {
    if (!date_is_word(word, zones[i].name)) continue;
    date_set_zone(reader, zones[i].hours);
    return true;
  }
  // Any other word, such as a weekday, may only come before the numbers and apart from them.
  return !reader->seen_number && reader->next.kind != PART_NUMBER;
}

static bool date_read_offset(DateReader *reader, DatePart sign) {
  DatePart number = reader->next.kind == PART_NUMBER ? date_take(reader) : (DatePart){0};
  bool has_colon = date_is_mark(reader->next, ':'), has_minutes = !has_colon && number.size > 2;
  reader->seen_number = true;
  reader->zone_sign = sign.value == '-' ? -1 : 1;
  reader->zone_hour = has_minutes ? number.value / 100 : number.value;
  reader->zone_minute = has_minutes ? number.value % 100 : 0;
  if (has_colon) reader->zone_minute = DATE_UNSET;
  return has_colon || (number.size >= 1 && number.size <= 4);
}

static bool date_read_part(DateReader *reader) {
  DatePart part = date_take(reader);
  if (part.kind == PART_NUMBER) return date_read_number(reader, part.value);
  if (part.kind == PART_WORD) return date_read_word(reader, part);
  bool in_utc = reader->zone_hour == 0 && reader->zone_minute == 0;
  if (date_is_sign(part) && (in_utc || reader->time_count)) return date_read_offset(reader, part);
  return !reader->seen_number || !(date_is_sign(part) || date_is_mark(part, ')'));
}

static bool date_read_all(DateReader *reader) {
  if (strncmp((const char *)reader->at, "-000000", 7) == 0) return false;
  date_take(reader);
  if (date_read_iso_day(reader)) {
    reader->is_iso = reader->next.kind == PART_END || date_is_word(reader->next, "t");
    if (reader->next.kind == PART_END) date_set_zone(reader, 0);
    if (reader->is_iso) return date_take(reader).kind == PART_END || date_read_iso_time(reader);
  }
  reader->seen_number = reader->day_count > 0;
  while (reader->next.kind != PART_END) {
    if (!date_read_part(reader)) return false;
  }
  return reader->day_count > 0;
}

static bool date_settle_day(const DateReader *reader, int *fields) {
  const int *given = reader->day;
  bool year_first = reader->is_iso || given[0] < 1 || given[0] > 31;
  int year = given[year_first ? 0 : 2], month = given[year_first], day = given[year_first + 1];
  if (reader->named_month) {
    year = given[!year_first];
    month = reader->named_month;
    day = given[year_first];
  }
  if (!reader->is_iso && year >= 0 && year < 100) year += year < 50 ? 2000 : 1900;
  fields[0] = year;
  fields[1] = month - 1;
  fields[2] = day;
  return month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static bool date_settle_time(const DateReader *reader, int *time) {
  memcpy(time, reader->time, sizeof reader->time);
  if (reader->half_day != DATE_UNSET) {
    if (time[0] > 12) return false;
    time[0] = time[0] % 12 + 12 * reader->half_day;
  }
  if (time[0] == 24) return !time[1] && !time[2] && !time[3];
  return time[0] < 24 && time[1] < 60 && time[2] < 60 && time[3] < 1000;
}

// Fills in the year to the millisecond, and as the ninth field the minutes ahead of UTC.
static bool read_date_text(const uint8_t *text, int *fields, bool *is_local) {
  enum { ZONE_HOURS_MAX = 500 }; // the offset in milliseconds must fit an int
  DateReader reader = {.at = text,
                       .day = {1, 1, 1},
                       .half_day = DATE_UNSET,
                       .zone_hour = DATE_UNSET,
                       .zone_minute = DATE_UNSET};
  if (!date_read_all(&reader) || reader.zone_hour > ZONE_HOURS_MAX) return false;
  *is_local = !reader.zone_sign;
  fields[8] = reader.zone_sign * (reader.zone_hour * 60 + max_int(reader.zone_minute, 0));
  return date_settle_day(&reader, fields) && date_settle_time(&reader, fields + 3);
}
