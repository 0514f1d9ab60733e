#include "commands/kit/scan.h"
#include "commands/text/sorted_pair.h"
#include "lib/base/for_size.h"

enum { BLANKS = -1, KEY_SIDE = -1 };

typedef struct {
  int64_t key_field; // from 1
  bool print_unpaired;

  SortedInput input;
  int64_t line_number;
  bool has_line, disordered;
  bool gathering;    // the current line belongs to the group
  Strs fields;       // of the line being printed
  size_t auto_count; // for -o auto
} Side;

typedef struct {
  int side;
  int64_t field;
} Column;

typedef struct {
  Side sides[2];
  VEC(Column) columns;
  const char *filler;
  int separator;
  bool only_unpaired, ignore_case, header, zero, automatic;
  OrderCheck check;

  char ending;
  bool begun, seen_unpaired, failed;
} State;

FOR_SIZE static bool read_field_number(Task *task, const char *text, int64_t *field) {
  const char *at = text;
  if (take_digits(&at, field) && !*at && *field > 0) return true;
  command_error(task, 1, "invalid field number: %s", quoted_value(task, text));
  return false;
}

FOR_SIZE static bool set_key(Task *task, int side, const char *value) {
  int64_t *field = &((State *)task->state)->sides[side].key_field, before = *field;
  if (!read_field_number(task, value, field)) return false;
  if (before == 0 || before == *field) return true;
  command_error(task, 1, "incompatible join fields %lld, %lld", (long long)before,
                (long long)*field);
  return false;
}

FOR_SIZE static bool set_first_key(Task *task, const char *value) {
  return set_key(task, 0, value);
}
FOR_SIZE static bool set_second_key(Task *task, const char *value) {
  return set_key(task, 1, value);
}
FOR_SIZE static bool set_both_keys(Task *task, const char *value) {
  return set_key(task, 0, value) && set_key(task, 1, value);
}

FOR_SIZE static bool set_also(Task *task, const char *value) {
  if (strcmp(value, "1") != 0 && strcmp(value, "2") != 0) {
    command_error(task, 1, "invalid file number: %s", quoted_value(task, value));
    return false;
  }
  ((State *)task->state)->sides[value[0] - '1'].print_unpaired = true;
  return true;
}

FOR_SIZE static bool set_only(Task *task, const char *value) {
  ((State *)task->state)->only_unpaired = true;
  return set_also(task, value);
}

FOR_SIZE static bool add_columns(Task *task, const char *value) {
  State *state = task->state;
  if (strcmp(value, "auto") == 0) {
    state->automatic = true;
    return true;
  }
  do {
    const char *text = str_copy(&task->heap, (Str){value, strcspn(value, ", \t")});
    value += strlen(text);
    Column column = {KEY_SIDE, 0};
    if ((text[0] == '1' || text[0] == '2') && text[1] == '.') {
      column.side = text[0] - '1';
      if (!read_field_number(task, text + 2, &column.field)) return false;
    } else if (strcmp(text, "0") != 0) {
      command_error(task, 1, "invalid field specifier: %s", quoted_value(task, text));
      return false;
    }
    vec_push(&task->heap, &state->columns, column);
  } while (*value++);
  return true;
}

FOR_SIZE static bool set_separator(Task *task, const char *value) {
  bool is_nul = strcmp(value, "\\0") == 0;
  if (strlen(value) > 1 && !is_nul) {
    command_error(task, 1, "multi-character tab %s", quoted_value(task, value));
    return false;
  }
  int byte = value[0] ? (unsigned char)value[0] : '\n';
  ((State *)task->state)->separator = is_nul ? 0 : byte;
  return true;
}

static const Option options[] = {
    OPT_CALL('a', NULL, "FILENUM", set_also, "also print the unpaired lines of file 1 or 2"),
    OPT_TEXT('e', NULL, "STRING", filler, "print STRING for a missing or empty field"),
    OPT_FLAG('i', "ignore-case", ignore_case, "ignore ASCII case in the keys"),
    OPT_CALL('j', NULL, "FIELD", set_both_keys, "the same as -1 FIELD -2 FIELD"),
    OPT_CALL('o', NULL, "FORMAT", add_columns, "print these fields, as in 0,1.2,2.3, or auto"),
    OPT_CALL('t', NULL, "CHAR", set_separator, "separate fields with CHAR instead of blanks"),
    OPT_CALL('v', NULL, "FILENUM", set_only, "like -a, but print no pairs"),
    OPT_CALL('1', NULL, "FIELD", set_first_key, "join on this field of file 1"),
    OPT_CALL('2', NULL, "FIELD", set_second_key, "join on this field of file 2"),
    ORDER_CHECK_OPTIONS(check),
    OPT_FLAG(0, "header", header, "pair the first lines as headers"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

static void init(Task *task) { ((State *)task->state)->separator = BLANKS; }

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  Side *sides = state->sides;
  for (int i = 0; i < 2; i++) sides[i].key_field = MAX(sides[i].key_field, 1);
  state->ending = task->feed->delimiter = state->zero ? '\0' : '\n';
  return sorted_pair_open(task, &sides[0].input, &sides[1].input) ? FLOW_ON : FLOW_EXIT;
}

// Leaves up to `limit` fields of `line` in `fields`.
static void split_fields(Task *task, Str line, int64_t limit, Strs *fields) {
  int separator = ((State *)task->state)->separator;
  const char *at = line.data, *end = at + line.len;
  fields->count = 0;
  while (separator == BLANKS && at < end && is_field_blank(*at)) at++;
  if (at == end) return;
  while ((int64_t)fields->count < limit) {
    const char *stop = separator == BLANKS ? at : scan_for(at, end, (char)separator);
    while (separator == BLANKS && stop < end && !is_field_blank(*stop)) stop++;
    vec_push(&task->heap, fields, str_span(at, stop));
    if (stop == end) return;
    at = stop + 1;
    while (separator == BLANKS && at < end && is_field_blank(*at)) at++;
  }
}

static Str field_of(const Side *side, int64_t field) {
  return field <= (int64_t)side->fields.count ? side->fields.items[field - 1] : STR("");
}

static int upper(char byte) { return ascii_is_alpha(byte) ? byte & ~32 : (unsigned char)byte; }

static int compare_keys(const State *state, Str a, Str b) {
  if (!state->ignore_case) return str_compare(a, b);
  for (size_t i = 0; i < MIN(a.len, b.len); i++) {
    if (upper(a.data[i]) != upper(b.data[i])) return upper(a.data[i]) - upper(b.data[i]);
  }
  return (a.len > b.len) - (a.len < b.len);
}

static void advance(Task *task, Side *side) {
  State *state = task->state;
  Str previous = side->input.key;
  side->has_line = !state->failed && scan_line(&side->input.rest, state->ending, &side->input.line);
  if (!side->has_line) return;
  side->line_number++;
  split_fields(task, side->input.line, side->key_field, &side->fields);
  side->input.key = field_of(side, side->key_field);
  if (side->disordered || !order_is_checked(state->check, state->seen_unpaired) ||
      compare_keys(state, previous, side->input.key) <= 0) {
    return;
  }
  side->disordered = true;
  state->failed = state->check == ORDER_CHECK_STRICT;
  command_error(task, 1, "%s:%lld: is not sorted: %.*s", side->input.path,
                (long long)side->line_number, STR_ARG(side->input.line));
}

static void print_field(Task *task, const Side *side, int64_t field) {
  State *state = task->state;
  Str text = field_of(side, field);
  if (text.len == 0 && state->filler) buf_text(&task->out, state->filler);
  scan_append_line(&task->out, text, (char)(state->separator == BLANKS ? ' ' : state->separator));
}

// Either line may be NULL.
static void print_joined(Task *task, const Str *first, const Str *second) {
  State *state = task->state;
  Side *sides = state->sides, *keyed = &sides[first ? 0 : 1];
  split_fields(task, first ? *first : STR(""), INT64_MAX, &sides[0].fields);
  split_fields(task, second ? *second : STR(""), INT64_MAX, &sides[1].fields);
  size_t before = task->out.len;
  for (size_t i = 0; i < state->columns.count; i++) {
    Column column = state->columns.items[i];
    if (column.side == KEY_SIDE) {
      print_field(task, keyed, keyed->key_field);
    } else {
      print_field(task, &sides[column.side], column.field);
    }
  }
  if (state->columns.count == 0) {
    print_field(task, keyed, keyed->key_field);
    for (const Side *side = sides; side < sides + 2; side++) {
      int64_t count = (int64_t)(state->automatic ? side->auto_count : side->fields.count);
      for (int64_t field = 1; field <= count; field++) {
        if (field != side->key_field) print_field(task, side, field);
      }
    }
  }
  task->out.data[task->out.len - 1] = state->ending;
  work_spend((uint32_t)(task->out.len - before) / 8);
  out_commit(task);
}

FOR_SIZE static void take_first_lines(Task *task) {
  State *state = task->state;
  for (Side *side = state->sides; side < state->sides + 2; side++) {
    advance(task, side);
    if (side->has_line) split_fields(task, side->input.line, INT64_MAX, &side->fields);
    side->auto_count = side->fields.count;
  }
  state->begun = true;
}

FOR_SIZE static void pair_headers(Task *task) {
  State *state = task->state;
  Side *left = &state->sides[0], *right = &state->sides[1];
  if (left->has_line || right->has_line) {
    print_joined(task, left->has_line ? &left->input.line : NULL,
                 right->has_line ? &right->input.line : NULL);
  }
  left->input.key.len = right->input.key.len = 0;
  advance(task, left);
  advance(task, right);
  state->header = false;
}

// Adds the current line to the group.
static void gather(Task *task, Side *side) {
  SortedInput *input = &side->input;
  Str key = input->key;
  input->group =
      str_span(input->group.len ? input->group.data : input->line.data, input->rest.data);
  input->cursor = input->group;
  advance(task, side);
  side->gathering = side->has_line && compare_keys(task->state, input->key, key) == 0;
}

static void print_next_pair(Task *task) {
  State *state = task->state;
  Side *left = &state->sides[0], *right = &state->sides[1];
  Str first, second, after = left->input.cursor;
  if (!scan_line(&after, state->ending, &first) ||
      !scan_line(&right->input.cursor, state->ending, &second)) {
    return;
  }
  print_joined(task, &first, &second);
  if (right->input.cursor.len > 0) return;
  right->input.cursor = right->input.group;
  left->input.cursor = after;
}

static Flow compare_next(Task *task) {
  State *state = task->state;
  Side *left = &state->sides[0], *right = &state->sides[1];
  left->input.group.len = left->input.cursor.len = right->input.group.len =
      right->input.cursor.len = 0;
  if (!left->has_line && !right->has_line) {
    return task->status ? command_error(task, 1, "input is not in sorted order") : FLOW_EXIT;
  }
  bool both = left->has_line && right->has_line;
  int order = both ? compare_keys(state, left->input.key, right->input.key)
                   : right->has_line - left->has_line;
  if (order == 0) {
    left->gathering = right->gathering = true;
    return FLOW_ON;
  }
  Side *side = order < 0 ? left : right;
  if (side->print_unpaired) {
    print_joined(task, order < 0 ? &left->input.line : NULL, order > 0 ? &right->input.line : NULL);
  }
  advance(task, side);
  state->seen_unpaired |= both;
  return FLOW_ON;
}

static Flow join_next(Task *task) {
  State *state = task->state;
  Side *left = &state->sides[0], *right = &state->sides[1];
  if (state->failed) return FLOW_EXIT;
  if (!state->begun)
    take_first_lines(task);
  else if (state->header)
    pair_headers(task);
  else if (left->gathering || right->gathering)
    gather(task, left->gathering ? left : right);
  else if (left->input.cursor.len > 0 && !state->only_unpaired)
    print_next_pair(task);
  else
    return compare_next(task);
  return FLOW_ON;
}

static Step step(Task *task) {
  Side *sides = ((State *)task->state)->sides;
  return sorted_pair_step(task, &sides[0].input, &sides[1].input, join_next);
}

const Command cmd_join = {
    .name = "join",
    .usage = "[OPTION]... FILE1 FILE2",
    .summary = "Join the lines of two files that have the same key, by which both are sorted.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .step = step,
};
