#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"
#include "commands/kit/scan.h"
#include "commands/text/sort/order.h"
#include "commands/text/sort/tally.h"
#include "lib/base/for_size.h"

typedef enum { CHECK_NONE, CHECK_DIAGNOSE, CHECK_QUIET } Check;
enum { TROUBLE = 2, SEED_SIZE = 16, LINES_AHEAD = 32, SHORT_LINE = 256 };

typedef struct {
  bool letters[sizeof KEY_LETTERS - 1];
  bool blanks, merge, stable, unique, zero;
  Check check;
  int separator;
  const char *output_path, *list_path, *random_path;
  Ordering ordering;

  char seed[SEED_SIZE];
  File *random_source;
  bool reading_list;
  Buf held;            // the list of files, or the latest line for -c
  int64_t line_number; // for -c
  Tally tally;
  VEC(size_t) input_ends;
  SortKey *places;
  size_t printed;
  uint64_t copies_left; // of the latest line printed
} State;

FOR_SIZE static bool add_key(Task *task, const char *value) {
  State *state = task->state;
  if (state->ordering.keys.count == KEYS_MAX) {
    command_error(task, TROUBLE, "too many keys: the limit is %d", KEYS_MAX);
    return false;
  }
  Key key;
  if (!key_parse(task, value, &key)) return false;
  vec_push(&task->heap, &state->ordering.keys, key);
  return true;
}

FOR_SIZE static bool set_separator(Task *task, const char *value) {
  State *state = task->state;
  int separator = strcmp(value, "\\0") == 0 ? 0 : (unsigned char)value[0];
  if (!value[0]) {
    command_error(task, TROUBLE, "empty tab");
  } else if (separator && value[1]) {
    command_error(task, TROUBLE, "multi-character tab %s", quoted_value(task, value));
  } else if (state->separator != NO_SEPARATOR && state->separator != separator) {
    command_error(task, TROUBLE, "incompatible tabs");
  } else {
    state->separator = separator;
    return true;
  }
  return false;
}

#define LETTER(flag) letters[__builtin_ctz(flag)]

FOR_SIZE static bool set_kind(Task *task, const char *value) {
  static const unsigned kinds[] = {KEY_GENERAL, KEY_HUMAN,  KEY_MONTH,
                                   KEY_NUMERIC, KEY_RANDOM, KEY_VERSION};
  int choice = argument_choice(task, "--sort", value,
                               "general-numeric human-numeric month numeric random version");
  if (choice < 0) return false;
  ((State *)task->state)->LETTER(kinds[choice]) = true;
  return true;
}

FOR_SIZE static bool set_check(Task *task, const char *value) {
  int choice = value ? argument_choice(task, "--check", value, "diagnose-first quiet silent") : 0;
  if (choice < 0) return false;
  ((State *)task->state)->check = choice ? CHECK_QUIET : CHECK_DIAGNOSE;
  return true;
}

static const Option options[] = {
    OPT_FLAG('b', "ignore-leading-blanks", blanks, "ignore leading blanks"),
    OPT_FLAG('d', "dictionary-order", LETTER(KEY_DICTIONARY),
             "use only blanks, letters and digits"),
    OPT_FLAG('f', "ignore-case", LETTER(KEY_FOLD), "ignore ASCII case"),
    OPT_FLAG('g', "general-numeric-sort", LETTER(KEY_GENERAL), "compare floating-point numbers"),
    OPT_FLAG('i', "ignore-nonprinting", LETTER(KEY_PRINTABLE), "use only printable ASCII"),
    OPT_FLAG('M', "month-sort", LETTER(KEY_MONTH), "compare months: JAN to DEC"),
    OPT_FLAG('h', "human-numeric-sort", LETTER(KEY_HUMAN), "compare sizes such as 2K and 1G"),
    OPT_FLAG('n', "numeric-sort", LETTER(KEY_NUMERIC), "compare decimal numbers"),
    OPT_FLAG('R', "random-sort", LETTER(KEY_RANDOM), "shuffle, keeping equal keys together"),
    OPT_TEXT(0, "random-source", "FILE", random_path, "seed -R from FILE"),
    OPT_FLAG('r', "reverse", LETTER(KEY_REVERSE), "reverse the order"),
    OPT_CALL(0, "sort", "WORD", set_kind,
             "general-numeric, human-numeric, month, numeric, random or version"),
    OPT_FLAG('V', "version-sort", LETTER(KEY_VERSION), "compare numbers within text by value"),
    OPT_CHOICE('c', NULL, check, CHECK_DIAGNOSE, "only check that the input is sorted"),
    OPT_CHOICE('C', NULL, check, CHECK_QUIET, "like -c, without a message"),
    OPT_CALL(0, "check", "[HOW]", set_check, "diagnose-first as -c, or quiet as -C"),
    OPT_TEXT(0, "files0-from", "F", list_path, "read the files whose NUL-ended names are in F"),
    OPT_CALL('k', "key", "KEYDEF", add_key, "sort by this key"),
    OPT_FLAG('m', "merge", merge, "merge files that are already sorted"),
    OPT_TEXT('o', "output", "FILE", output_path, "write to FILE, which may be an input"),
    OPT_FLAG('s', "stable", stable, "keep lines with equal keys in their order"),
    OPT_CALL('t', "field-separator", "SEP", set_separator, "split fields at SEP, not at blanks"),
    OPT_FLAG('u', "unique", unique, "print only the first of lines with equal keys"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    OPT_NO_EFFECT('S', "buffer-size", "SIZE", "ignored: sorting is in memory"),
    OPT_NO_EFFECT('T', "temporary-directory", "DIR", "ignored"),
    OPT_NO_EFFECT(0, "batch-size", "N", "ignored"),
    OPT_NO_EFFECT(0, "compress-program", "PROG", "ignored"),
    OPT_NO_EFFECT(0, "parallel", "N", "ignored"),
    {0}};

FOR_SIZE static void init(Task *task) {
  State *state = task->state;
  state->separator = NO_SEPARATOR;
  state->ordering.heap = state->held.heap = &task->heap;
  state->ordering.stores[0].heap = state->ordering.stores[1].heap = &task->heap;
}

FOR_SIZE static bool complete_keys(Task *task) {
  State *state = task->state;
  Ordering *ordering = &state->ordering;
  unsigned defaults = state->blanks ? KEY_START_BLANKS | KEY_END_BLANKS : 0;
  for (size_t i = 0; i < COUNT_OF(state->letters); i++)
    defaults |= (unsigned)state->letters[i] << i;
  Key line = {.first_field = 1, .first_byte = 1};
  bool by_bytes = ordering->keys.count == 0 && !(defaults & ~KEY_REVERSE);
  if (ordering->keys.count == 0) vec_push(&task->heap, &ordering->keys, line);
  for (size_t i = 0; i < ordering->keys.count; i++) {
    Key *key = &ordering->keys.items[i];
    if (!key->flags) key->flags = defaults;
    if (!key_check(task, key)) return false;
    if (key->flags & KEY_RANDOM) random_bytes(state->seed, SEED_SIZE);
    key->separator = state->separator;
    key->seed = (Str){state->seed, SEED_SIZE};
  }
  line.flags = defaults & KEY_REVERSE;
  if (!by_bytes && !state->stable && !state->unique) vec_push(&task->heap, &ordering->keys, line);
  ordering->marks_ties = state->unique;
  state->tally.merging = !state->merge && (by_bytes || !state->stable || state->unique);
  return true;
}

FOR_SIZE static Flow unreadable(Task *task, const char *path, Err err) {
  return command_error(task, TROUBLE, "%s: %s: %s",
                       err == ERR_ISDIR ? "read failed" : "cannot read",
                       quoted_if_needed(task, path), err_text(err));
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  if (!complete_keys(task)) return FLOW_EXIT;
  if (state->check && task->argc > 1) {
    return command_error(task, TROUBLE, "extra operand %s not allowed with -c",
                         quoted(task, task->argv[1]));
  }
  if (state->check && state->output_path) {
    return command_error(task, TROUBLE, "options '-co' are incompatible");
  }
  Err err = state->random_path ? task_open_input(task, state->random_path, &state->random_source)
                               : ERR_NONE;
  if (err) return unreadable(task, state->random_path, err);
  if (state->random_source) command_await_input(task, state->random_source, SEED_SIZE - 1);
  if (state->zero) task->feed->delimiter = '\0';
  state->reading_list = state->list_path != NULL;
  return state->reading_list ? read_file_list_first(task, &state->list_path) : FLOW_ON;
}

static Flow check_lines(Task *task, Str rest) {
  State *state = task->state;
  Str previous = scan_view(&state->held);
  for (Str line; scan_line(&rest, task->feed->delimiter, &line); previous = line) {
    if (++state->line_number == 1) continue;
    if (ordering_compare(&state->ordering, previous, line) < (state->unique ? 0 : 1)) continue;
    task->status = 1;
    if (state->check == CHECK_QUIET) return FLOW_EXIT;
    return command_error(task, 1, "%s:%lld: disorder: %.*s", task->feed->path,
                         (long long)state->line_number, STR_ARG(line));
  }
  state->held.len = 0;
  buf_str(&state->held, previous);
  return FLOW_ON;
}

static Flow lines(Task *task, Str text) {
  State *state = task->state;
  if (state->reading_list) {
    buf_str(&state->held, text);
  } else if (state->check) {
    return check_lines(task, text);
  } else {
    tally_add(task, &state->tally, text);
  }
  return FLOW_ON;
}

FOR_SIZE static Flow close_input(Task *task) {
  State *state = task->state;
  if (!state->reading_list) {
    vec_push(&task->heap, &state->input_ends, state->tally.store.lines.count);
    return FLOW_ON;
  }
  state->reading_list = false;
  if (state->held.len == 0) {
    return command_error(task, TROUBLE, "no input from %s", quoted(task, state->list_path));
  }
  return read_listed_files_next(task, buf_view(&state->held), TROUBLE) ? FLOW_ON : FLOW_EXIT;
}

// Merges neighbouring inputs in pairs until one is left, and marks equal neighbours as
// ordering_sort does.
static void merge_inputs(State *state, const Str *lines, size_t count) {
  Ordering *ordering = &state->ordering;
  SortKey *places = state->places;
  SortKey *earlier = heap_alloc(ordering->heap, size_mul(count, sizeof *places));
  const size_t *ends = state->input_ends.items, inputs = state->input_ends.count;
  for (size_t span = 1; span < inputs; span *= 2) {
    memcpy(earlier, places, count * sizeof *places);
    for (size_t first = 0; first + span < inputs; first += 2 * span) {
      size_t left = first ? ends[first - 1] : 0, middle = ends[first + span - 1];
      size_t end = ends[MIN(first + 2 * span, inputs) - 1];
      for (size_t right = middle, to = left; left < middle; to++) {
        if (work_interrupted(4)) return;
        bool later = right < end && ordering_compare(ordering, lines[earlier[left].index],
                                                     lines[earlier[right].index]) > 0;
        places[to] = earlier[later ? right++ : left++];
      }
    }
  }
  for (size_t i = 1; i < count && state->unique && !work_interrupted(4); i++) {
    bool differs = ordering_compare(ordering, lines[places[i - 1].index], lines[places[i].index]);
    places[i].key = places[i - 1].key + differs;
  }
}

FOR_SIZE static Flow arrange(Task *task) {
  State *state = task->state;
  Strs lines = state->tally.store.lines;
  state->places = heap_alloc(&task->heap, size_mul(lines.count, sizeof(SortKey)));
  for (size_t i = 0; i < lines.count; i++) state->places[i] = (SortKey){0, (uint32_t)i};
  if (state->merge) {
    merge_inputs(state, lines.items, lines.count);
  } else {
    ordering_sort(&state->ordering, lines.items, state->places, lines.count);
  }
  // The output may be an input, which must not be emptied for a sort that was cut short.
  if (work_interrupted(1)) return FLOW_EXIT;
  Err err = state->output_path ? redirect_output(task, state->output_path) : ERR_NONE;
  if (!err) return FLOW_ON;
  return command_error(task, TROUBLE, "open failed: %s: %s",
                       quoted_if_needed(task, state->output_path), err_text(err));
}

// Sorted lines lie all over memory. Read in a tight loop, several are fetched at once. Returns the
// place after the last that it read.
static size_t warm_cache(const State *state, size_t from) {
  const Strs *lines = &state->tally.store.lines;
  size_t end = MIN(from + LINES_AHEAD, lines->count);
  for (size_t i = from; i < end; i++) {
    Str line = lines->items[state->places[i].index];
    (void)*(const volatile char *)line.data;
    (void)*(const volatile char *)(line.data + line.len);
  }
  return end;
}

// Prints the lines up to `end`, or to one that is long or repeated. Returns the next place.
static size_t print_batch(Task *task, size_t at, size_t end) {
  const State *state = task->state;
  const Strs lines = state->tally.store.lines;
  const SortKey *places = state->places;
  const uint64_t *counts = state->tally.counts.items;
  size_t counted = state->tally.counts.count;
  char ending = task->feed->delimiter;
  char *to = buf_reserve(&task->out, LINES_AHEAD * SHORT_LINE + SCAN_STEP);
  for (; at < end; at++) {
    size_t index = places[at].index;
    Str line = lines.items[index];
    if (line.len >= SHORT_LINE || (index < counted && counts[index] > 1)) break;
    to = scan_put(to, line);
    *to++ = ending;
  }
  task->out.len = (size_t)(to - task->out.data);
  return at;
}

static Flow print_some(Task *task) {
  State *state = task->state;
  const Strs *lines = &state->tally.store.lines;
  char ending = task->feed->delimiter;
  const SortKey *places = state->places;
  size_t printed = state->printed, warmed = 0;
  uint64_t copies_left = state->copies_left;
  while (task->out.len < OUT_FLUSH_SIZE) {
    if (copies_left == 0) {
      if (printed == lines->count) return FLOW_EXIT;
      if (printed >= warmed) warmed = warm_cache(state, printed);
      size_t next = state->unique ? printed : print_batch(task, printed, warmed);
      if (next > printed) {
        printed = next;
        continue;
      }
      const SortKey *place = &places[printed++];
      if (state->unique && place > places && place->key == place[-1].key) continue;
      copies_left = state->unique ? 1 : tally_count(&state->tally, place->index);
    }
    scan_append_line(&task->out, lines->items[places[printed - 1].index], ending);
    copies_left--;
  }
  state->printed = printed;
  state->copies_left = copies_left;
  out_commit(task);
  work_spend(OUT_FLUSH_SIZE / 16);
  return FLOW_ON;
}

FOR_SIZE static Flow finish(Task *task) {
  State *state = task->state;
  if (state->random_source) {
    Str seed;
    if (file_peek(task, state->random_source, SEED_SIZE - 1, &seed) != IO_OK)
      return command_error(task, TROUBLE, "%s: end of file",
                           quoted_value(task, state->random_path));
    memcpy(state->seed, seed.data, SEED_SIZE);
  }
  return arrange(task);
}

const Command cmd_sort = {
    .name = "sort",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Sort lines, in byte order by default.\n"
               "KEYDEF is F[.C][OPTS][,F[.C][OPTS]], where OPTS are letters of bdfgiMhnRrV.",
    .options = options,
    .state_size = sizeof(State),
    .usage_status = TROUBLE,
    .init = init,
    .start = start,
    .unreadable = unreadable,
    .lines = lines,
    .close = close_input,
    .finish = finish,
    .generate = print_some,
};
