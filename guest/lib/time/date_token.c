#include "lib/time/date_token.h"

#include <ctype.h>
#include <strings.h>

typedef struct {
  char text[10];
  int16_t value;
} Word;

static const Word universal_zones[] = {{"GMT", 0}, {"UT", 0}, {"UTC", 0}};
static const Word zones[] = {
    {"WET", 0},     {"ART", -180}, {"BRT", -180}, {"NST", -210}, {"AST", -240},  {"CLT", -240},
    {"EST", -300},  {"CST", -360}, {"MST", -420}, {"PST", -480}, {"AKST", -540}, {"HST", -600},
    {"HAST", -600}, {"SST", -720}, {"WAT", 60},   {"CET", 60},   {"MET", 60},    {"MEZ", 60},
    {"EET", 120},   {"CAT", 120},  {"SAST", 120}, {"EAT", 180},  {"MSK", 180},   {"IST", 330},
    {"SGT", 480},   {"KST", 540},  {"JST", 540},  {"GST", 600},  {"NZST", 720}};
static const Word summer_zones[] = {
    {"WEST", 60},  {"BST", 60},   {"BRST", -120}, {"NDT", -150}, {"ADT", -180},  {"CLST", -180},
    {"EDT", -240}, {"CDT", -300}, {"MDT", -360},  {"PDT", -420}, {"AKDT", -480}, {"HADT", -540},
    {"CEST", 120}, {"MEST", 120}, {"MESZ", 120},  {"EEST", 180}, {"MSD", 240},   {"NZDT", 780}};
static const Word meridians[] = {{"AM", 0}, {"A.M.", 0}, {"PM", 12}, {"P.M.", 12}};
static const Word odd_months[] = {{"SEPT", 9}};
static const Word odd_weekdays[] = {{"TUES", 2}, {"WEDNES", 3}, {"THUR", 4}, {"THURS", 4}};
static const Word month_units[] = {{"YEAR", 12}, {"MONTH", 1}};
static const Word day_units[] = {{"FORTNIGHT", 14}, {"WEEK", 7}, {"DAY", 1}};
static const Word second_units[] = {
    {"HOUR", 3600}, {"MINUTE", 60}, {"MIN", 60}, {"SECOND", 1}, {"SEC", 1}};
static const Word shifts[] = {{"TOMORROW", 1}, {"YESTERDAY", -1}, {"TODAY", 0}, {"NOW", 0}};
static const Word ordinals[] = {{"LAST", -1},     {"THIS", 0},    {"NEXT", 1},  {"FIRST", 1},
                                {"THIRD", 3},     {"FOURTH", 4},  {"FIFTH", 5}, {"SIXTH", 6},
                                {"SEVENTH", 7},   {"EIGHTH", 8},  {"NINTH", 9}, {"TENTH", 10},
                                {"ELEVENTH", 11}, {"TWELFTH", 12}};
static const Word directions[] = {{"AGO", -1}, {"HENCE", 1}};
static const Word dst[] = {{"DST", 0}};

static bool found(DateToken *token, DateTokenKind kind, int value) {
  *token = (DateToken){.kind = kind, .value = value};
  return true;
}

static bool find_in(const Word *table, size_t count, DateTokenKind kind, Str word,
                    DateToken *token) {
  for (size_t i = 0; i < count; i++) {
    if (word.len && word.data[0] == table[i].text[0] && str_is(word, table[i].text))
      return found(token, kind, table[i].value);
  }
  return false;
}
#define FIND(table, kind) find_in(table, COUNT_OF(table), kind, word, token)

static bool is_name(Str word, const char *name) {
  if (word.len < 3) return false;
  bool shortened = word.len == 3 || (word.len == 4 && word.data[3] == '.');
  if (shortened) return strncasecmp(word.data, name, 3) == 0;
  return word.len == strlen(name) && strncasecmp(word.data, name, word.len) == 0;
}

static bool find_name(Str word, DateToken *token) {
  for (int month = 1; month <= 12; month++) {
    if (is_name(word, calendar_month_name(month))) return found(token, DATE_MONTH, month);
  }
  for (int day = 0; day < 7; day++) {
    if (is_name(word, calendar_weekday_name(day))) return found(token, DATE_WEEKDAY, day);
  }
  return FIND(odd_months, DATE_MONTH) || FIND(odd_weekdays, DATE_WEEKDAY);
}

static bool find_zone(Str word, const Zone *zone, int64_t now, DateToken *token) {
  if (FIND(universal_zones, DATE_ZONE)) return true;
  for (int64_t quarter = 0; quarter < 4; quarter++) {
    ZoneState state = zone_state_at(zone, now + quarter * 90 * DAY_SECONDS);
    if (str_is(word, state.label)) return found(token, DATE_LOCAL_ZONE, state.is_dst);
  }
  return FIND(zones, DATE_ZONE) || FIND(summer_zones, DATE_SUMMER_ZONE);
}

static bool find_unit(Str word, DateToken *token) {
  if (str_ends(word, STR("S"))) word.len--;
  return FIND(month_units, DATE_MONTHS) || FIND(day_units, DATE_DAYS) ||
         FIND(second_units, DATE_SECONDS);
}

static bool find_military_zone(char letter, DateToken *token) {
  if (letter == 'J') return found(token, DATE_LOCAL_ZONE, -1);
  if (letter == 'T') return found(token, DATE_T, -7 * 60);
  int hours = letter <= 'M' ? letter - 'A' + (letter < 'J') : 'M' - letter;
  return found(token, DATE_ZONE, letter == 'Z' ? 0 : hours * 60);
}

static bool read_word(Str *text, const Zone *zone, int64_t now, DateToken *token) {
  char letters[20], undotted[sizeof letters];
  size_t len = 0, undotted_len = 0;
  for (; len < text->len && (ascii_is_alpha(text->data[len]) || text->data[len] == '.'); len++) {
    if (len == sizeof letters) return false;
    letters[len] = (char)toupper(text->data[len]);
    if (letters[len] != '.') undotted[undotted_len++] = letters[len];
  }
  *text = str_drop(*text, len);
  Str word = {letters, len};
  return FIND(meridians, DATE_MERIDIAN) || find_name(word, token) || FIND(dst, DATE_DST) ||
         find_unit(word, token) || FIND(shifts, DATE_SHIFT) || FIND(ordinals, DATE_ORDINAL) ||
         FIND(directions, DATE_AGO) || (len == 1 && find_military_zone(letters[0], token)) ||
         find_zone((Str){undotted, undotted_len}, zone, now, token);
}

static bool at_digit(Str text) { return text.len && ascii_is_digit(text.data[0]); }

static void read_fraction(Str *text, DateToken *token) {
  enum { BILLION = 1000000000 };
  token->kind = DATE_DECIMAL;
  bool inexact = false;
  for (int scale = BILLION / 10; at_digit(*text); scale /= 10, *text = str_drop(*text, 1)) {
    token->nanosecond += (text->data[0] - '0') * scale;
    inexact |= scale == 0 && text->data[0] != '0';
  }
  if (token->negative && (token->nanosecond || inexact)) {
    token->value--;
    token->nanosecond = BILLION - token->nanosecond - inexact;
  }
}

static DateToken read_number(Str *text, char sign) {
  DateToken token = {.kind = sign ? DATE_SIGNED : DATE_UNSIGNED, .negative = sign == '-'};
  for (; at_digit(*text); *text = str_drop(*text, 1), token.digits++) {
    token.value = token.value * 10 + (text->data[0] - '0');
    if (token.value > CALENDAR_SECONDS_MAX) return (DateToken){.kind = DATE_INVALID};
  }
  if (token.negative) token.value = -token.value;
  if (text->len && (text->data[0] == '.' || text->data[0] == ',') && at_digit(str_drop(*text, 1))) {
    *text = str_drop(*text, 1);
    read_fraction(text, &token);
  }
  return token;
}

static void skip_comment(Str *text) {
  for (size_t depth = 1; depth && text->len; *text = str_drop(*text, 1)) {
    if (text->data[0] == '(') depth++;
    if (text->data[0] == ')') depth--;
  }
}

DateToken date_next_token(Str *text, const Zone *zone, int64_t now) {
  DateToken token;
  for (char sign = 0; text->len;) {
    char c = text->data[0];
    if (ascii_is_digit(c)) return read_number(text, sign);
    if (ascii_is_alpha(c)) {
      return read_word(text, zone, now, &token) ? token : (DateToken){.kind = DATE_INVALID};
    }
    *text = str_drop(*text, 1);
    if (c == '+' || c == '-') {
      sign = c;
    } else if (c == '(') {
      skip_comment(text);
      sign = 0;
    } else if (!ascii_is_space(c)) {
      return (DateToken){.kind = DATE_MARK, .value = c};
    }
  }
  return (DateToken){.kind = DATE_END};
}
