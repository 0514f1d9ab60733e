#include "commands/find/find.h"

#include "commands/kit/arguments.h"
#include "lib/text/glob.h"
#include "lib/text/mode.h"
#include "lib/time/date_parse.h"

#include <math.h>
#include <stdlib.h>

enum { NESTING_MAX = 500, EMACS = -1 };
#define MINUTE (60 * TIME_SECOND)
#define DAY (DAY_SECONDS * TIME_SECOND)

typedef struct {
  Task *task;
  State *state;
  char **next; // ends in NULL
  const char *name, *argument;
  int regex_syntax; // a RegexSyntax, or EMACS
  int depth;
  bool from_day_start, has_action, has_prune, has_delete;
} Parser;

#define FAIL(parser, ...) (command_error((parser)->task, 1, __VA_ARGS__), false)

static bool invalid(Parser *parser) {
  return FAIL(parser, "invalid argument `%s' to `%s'", parser->argument, parser->name);
}

static bool take_argument(Parser *parser) {
  if (!*parser->next) return FAIL(parser, "missing argument to `%s'", parser->name);
  parser->argument = *parser->next++;
  return true;
}

static bool read_text(Parser *parser, Instruction *step) {
  if (!take_argument(parser)) return false;
  step->text = str_from(parser->argument);
  return true;
}

// Emacs's syntax is GNU's basic one with + and ? as operators, and without intervals.
static Str basic_from_emacs(Heap *heap, Str pattern) {
  Buf out = {.heap = heap};
  for (size_t i = 0; i < pattern.len; i++) {
    const char *at = pattern.data + i;
    const char *close = *at == '[' && at[1] ? strchr(at + 2 + (at[1] == '^' && at[2]), ']') : NULL;
    if (close) {
      buf_str(&out, str_span(at, close + 1));
      i += (size_t)(close - at);
    } else if (*at == '\\' && at[1]) {
      if (!strchr("+?{}", at[1])) buf_byte(&out, '\\');
      buf_byte(&out, pattern.data[++i]);
    } else {
      if (*at == '+' || *at == '?') buf_byte(&out, '\\');
      buf_byte(&out, *at);
    }
  }
  return buf_view(&out);
}

static bool read_regex(Parser *parser, Instruction *step) {
  if (!read_text(parser, step)) return false;
  Heap *heap = &parser->task->heap;
  bool emacs = parser->regex_syntax == EMACS;
  const char *error = NULL;
  step->regex = regex_compile(heap, emacs ? basic_from_emacs(heap, step->text) : step->text,
                              emacs ? REGEX_BASIC : (RegexSyntax)parser->regex_syntax,
                              REGEX_WHOLE | (unsigned)step->variant, &error);
  return step->regex ||
         FAIL(parser, "failed to compile regular expression '%s': %s", parser->argument, error);
}

static bool read_regex_type(Parser *parser, Instruction *step) {
  (void)step;
  if (!take_argument(parser)) return false;
  int choice =
      argument_choice(parser->task, "-regextype", parser->argument,
                      "findutils-default emacs posix-basic grep sed ed posix-minimal-basic "
                      "posix-extended egrep posix-egrep awk gnu-awk posix-awk");
  parser->regex_syntax = choice < 7 ? REGEX_BASIC : REGEX_EXTENDED;
  if (choice < 2) parser->regex_syntax = EMACS;
  return choice >= 0;
}

static bool read_types(Parser *parser, Instruction *step) {
  if (!read_text(parser, step)) return false;
  for (size_t i = 0; i < step->text.len; i++)
    if (!strchr(i % 2 ? "," : "bcdpfls", step->text.data[i]))
      return FAIL(parser, "Unknown argument to %s: %c", parser->name, step->text.data[i]);
  return step->text.len % 2 || invalid(parser);
}

// N, +N or -N.
static bool parse_range(Parser *parser, Str text, Instruction *step) {
  char sign = text.len && strchr("+-", text.data[0]) ? text.data[0] : '=';
  text = str_drop(text, sign != '=');
  int64_t number = 0;
  if (!text.len || !ascii_is_digit(text.data[0]) || !str_to_int(text, &number) ||
      number == INT64_MAX)
    return invalid(parser);
  step->low = sign == '-' ? INT64_MIN : number + (sign == '+');
  step->high = sign == '+' ? INT64_MAX : number - (sign == '-');
  return true;
}

static bool read_range(Parser *parser, Instruction *step) {
  return read_text(parser, step) && parse_range(parser, step->text, step);
}

static bool read_size(Parser *parser, Instruction *step) {
  static const char letters[] = "cwbkMG";
  static const int64_t units[] = {1, 2, 512, 1 << 10, 1 << 20, 1 << 30};
  if (!read_text(parser, step)) return false;
  const char *letter = step->text.len ? strchr(letters, step->text.data[step->text.len - 1]) : NULL;
  step->unit = letter ? units[letter - letters] : 512;
  return parse_range(parser, str_take(step->text, step->text.len - (letter != NULL)), step);
}

static bool read_mode(Parser *parser, Instruction *step) {
  if (!read_text(parser, step)) return false;
  char first = parser->argument[0];
  step->variant = first == '-' || first == '/' ? first : '=';
  Str text = str_drop(step->text, step->variant != '=');
  uint32_t for_files = 0;
  uint32_t for_folders = 0;
  if ((first == '+' && ascii_is_digit(parser->argument[1])) ||
      !mode_apply(text, false, 0, &for_files) || !mode_apply(text, true, 0, &for_folders))
    return FAIL(parser, "invalid mode ‘%s’", parser->argument);
  step->low = for_files;
  step->unit = for_folders;
  return true;
}

static bool read_owner(Parser *parser, Instruction *step) {
  if (!read_text(parser, step)) return false;
  uint32_t uid = 0;
  if (owner_parse(parser->argument, &uid))
    step->low = step->high = uid;
  else if (ascii_is_digit(parser->argument[0]))
    return parse_range(parser, step->text, step);
  else
    return FAIL(parser, "‘%s’ is not the name of a known %s", parser->argument, parser->name + 1);
  return true;
}

static bool read_reference(Parser *parser, Stat *stat) {
  if (!take_argument(parser)) return false;
  Err err = (parser->state->walk.follow ? vfs_stat : vfs_lstat)(&parser->task->place,
                                                                parser->argument, stat);
  return !err || FAIL(parser, "‘%s’: %s", parser->argument, err_text(err));
}

static bool read_same_file(Parser *parser, Instruction *step) {
  Stat stat;
  if (!read_reference(parser, &stat)) return false;
  step->low = step->high = stat.inode;
  return true;
}

// -newer, -anewer, -cnewer and -newerXY.
static bool read_newer(Parser *parser, Instruction *step) {
  State *state = parser->state;
  int kind = 'm';
  if (!step->variant) {
    step->variant = (unsigned char)parser->name[6];
    kind = (unsigned char)parser->name[7];
  }
  if (kind == 't') {
    if (!read_text(parser, step)) return false;
    if (!date_parse_time(step->text, &state->zone, state->now, &step->low))
      return FAIL(parser, "I cannot figure out how to interpret ‘%s’ as a date or time",
                  parser->argument);
  } else {
    Stat stat;
    if (!read_reference(parser, &stat)) return false;
    step->low = find_time(&stat, kind);
  }
  step->low++;
  step->high = INT64_MAX;
  return true;
}

static Time end_of_today(const State *state) {
  Civil today = civil_at(&state->zone, floor_divide(state->now, TIME_SECOND));
  today.hour = today.minute = today.second = 0;
  return zone_instant(&state->zone, civil_as_utc(&today)) * TIME_SECOND + DAY;
}

// An age in days is rounded down, and one in minutes up.
static bool read_age(Parser *parser, Instruction *step) {
  if (!take_argument(parser)) return false;
  const char *text = parser->argument;
  char sign = *text == '+' || *text == '-' ? *text++ : '=';
  char *end = NULL;
  double count = strtod(text, &end);
  if (end == text || *end || !(count >= 0)) return invalid(parser);
  bool days = parser->name[2] == 't';
  Time unit = days ? DAY : MINUTE;
  Time origin = parser->from_day_start ? end_of_today(parser->state) : parser->state->now;
  Time edge = origin - (Time)fmin(count * (double)unit, 1e18);
  Time oldest = days ? edge - unit : edge;
  if (sign == '-')
    step->low = edge + !parser->from_day_start;
  else
    step->low = sign == '+' ? INT64_MIN : oldest + 1;
  if (sign == '+')
    step->high = oldest - 1;
  else
    step->high = sign == '-' ? INT64_MAX : oldest + unit;
  return true;
}

static bool read_depth(Parser *parser, Instruction *step) {
  if (!read_text(parser, step)) return false;
  int64_t *depth = parser->name[2] == 'a' ? &parser->state->max_depth : &parser->state->min_depth;
  return (ascii_is_digit(parser->argument[0]) && str_to_int(step->text, depth)) ||
         FAIL(parser, "Expected a positive decimal integer argument to %s, but got ‘%s’",
              parser->name, parser->argument);
}

static bool read_switch(Parser *parser, Instruction *step) {
  (void)step;
  if (strcmp(parser->name, "-daystart") == 0)
    parser->from_day_start = true;
  else if (strcmp(parser->name, "-follow") == 0)
    parser->state->walk.follow = WALK_FOLLOW_ALL;
  else
    parser->state->depth_first = true;
  return true;
}

static bool read_output(Parser *parser, Instruction *step) {
  if (!take_argument(parser)) return false;
  // Appending lets several actions share one file.
  Err err = task_open(parser->task, parser->argument, OPEN_REPLACE | OPEN_APPEND, &step->file);
  if (err) return FAIL(parser, "‘%s’: %s", parser->argument, err_text(err));
  return step->op != OP_PRINTF || read_text(parser, step);
}

static bool read_command(Parser *parser, Instruction *step) {
  Exec *exec = step->exec = HEAP_NEW(&parser->task->heap, Exec);
  exec->words = parser->next;
  exec->in_folder = step->variant;
  size_t placeholders = 0;
  for (bool after_placeholder = false;; exec->count++) {
    if (!take_argument(parser)) return false;
    exec->batched = after_placeholder && strcmp(parser->argument, "+") == 0;
    if (exec->batched || strcmp(parser->argument, ";") == 0) break;
    after_placeholder = strstr(parser->argument, "{}") != NULL;
    placeholders += after_placeholder;
  }
  if (!exec->count) return invalid(parser);
  if (exec->batched && (placeholders > 1 || strcmp(exec->words[--exec->count], "{}") != 0))
    return FAIL(parser, "In ‘%s ... {} +’ the ‘{}’ must appear once, by itself", parser->name);
  return true;
}

static bool refuse_question(Parser *parser, Instruction *step) {
  (void)step;
  return FAIL(parser, "%s is not supported here, as there is nobody to ask; use -exec",
              parser->name);
}

typedef struct {
  const char *name;
  Op op;
  int variant;
  bool (*read)(Parser *parser, Instruction *step);
} Primary;

static const Primary primaries[] = {
    {"-name", OP_NAME, 0, read_text},
    {"-iname", OP_NAME, GLOB_FOLD_CASE, read_text},
    {"-type", OP_TYPE, 0, read_types},
    {"-xtype", OP_OTHER_TYPE, 0, read_types},
    {"-path", OP_PATH, 0, read_text},
    {"-ipath", OP_PATH, GLOB_FOLD_CASE, read_text},
    {"-wholename", OP_PATH, 0, read_text},
    {"-iwholename", OP_PATH, GLOB_FOLD_CASE, read_text},
    {"-lname", OP_LINK_NAME, 0, read_text},
    {"-ilname", OP_LINK_NAME, GLOB_FOLD_CASE, read_text},
    {"-regex", OP_REGEX, 0, read_regex},
    {"-iregex", OP_REGEX, REGEX_IGNORE_CASE, read_regex},
    {"-size", OP_SIZE, 0, read_size},
    {"-empty", OP_EMPTY, 0, NULL},
    {"-perm", OP_MODE, 0, read_mode},
    {"-links", OP_LINKS, 0, read_range},
    {"-inum", OP_INODE, 0, read_range},
    {"-samefile", OP_INODE, 0, read_same_file},
    {"-user", OP_OWNER, 0, read_owner},
    {"-group", OP_OWNER, 0, read_owner},
    {"-uid", OP_OWNER, 0, read_range},
    {"-gid", OP_OWNER, 0, read_range},
    {"-nouser", OP_CONSTANT, false, NULL},
    {"-nogroup", OP_CONSTANT, false, NULL},
    {"-readable", OP_ACCESS, ACCESS_READ, NULL},
    {"-writable", OP_ACCESS, ACCESS_WRITE, NULL},
    {"-executable", OP_ACCESS, ACCESS_EXECUTE, NULL},
    {"-mtime", OP_TIME, 'm', read_age},
    {"-atime", OP_TIME, 'a', read_age},
    {"-ctime", OP_TIME, 'c', read_age},
    {"-mmin", OP_TIME, 'm', read_age},
    {"-amin", OP_TIME, 'a', read_age},
    {"-cmin", OP_TIME, 'c', read_age},
    {"-newer", OP_TIME, 'm', read_newer},
    {"-anewer", OP_TIME, 'a', read_newer},
    {"-cnewer", OP_TIME, 'c', read_newer},
    {"-true", OP_CONSTANT, true, NULL},
    {"-false", OP_CONSTANT, false, NULL},
    {"-prune", OP_PRUNE, 0, NULL},
    {"-quit", OP_QUIT, 0, NULL},
    {"-print", OP_PRINT, '\n', NULL},
    {"-print0", OP_PRINT, '\0', NULL},
    {"-printf", OP_PRINTF, 0, read_text},
    {"-ls", OP_LIST, 0, NULL},
    {"-fprint", OP_PRINT, '\n', read_output},
    {"-fprint0", OP_PRINT, '\0', read_output},
    {"-fprintf", OP_PRINTF, 0, read_output},
    {"-fls", OP_LIST, 0, read_output},
    {"-delete", OP_DELETE, 0, NULL},
    {"-exec", OP_EXEC, false, read_command},
    {"-execdir", OP_EXEC, true, read_command},
    {"-ok", OP_EXEC, 0, refuse_question},
    {"-okdir", OP_EXEC, 0, refuse_question},
    {"-maxdepth", OP_CONSTANT, true, read_depth},
    {"-mindepth", OP_CONSTANT, true, read_depth},
    {"-depth", OP_CONSTANT, true, read_switch},
    {"-d", OP_CONSTANT, true, read_switch},
    {"-daystart", OP_CONSTANT, true, read_switch},
    {"-follow", OP_CONSTANT, true, read_switch},
    {"-regextype", OP_CONSTANT, true, read_regex_type},
    {"-xdev", OP_CONSTANT, true, NULL},
    {"-mount", OP_CONSTANT, true, NULL},
    {"-noleaf", OP_CONSTANT, true, NULL},
    {"-warn", OP_CONSTANT, true, NULL},
    {"-nowarn", OP_CONSTANT, true, NULL},
    {"-ignore_readdir_race", OP_CONSTANT, true, NULL},
    {"-noignore_readdir_race", OP_CONSTANT, true, NULL},
};

static const Primary *find_primary(const char *name) {
  static const Primary newer = {"-newerXY", OP_TIME, 0, read_newer};
  for (size_t i = 0; i < COUNT_OF(primaries); i++)
    if (strcmp(primaries[i].name, name) == 0) return &primaries[i];
  return glob_match(STR("-newer[acm][acmt]"), str_from(name), 0) ? &newer : NULL;
}

static size_t emit(Parser *parser, Instruction step) {
  vec_push(&parser->task->heap, &parser->state->program, step);
  return parser->state->program.count - 1;
}

static void land_jump(Parser *parser, size_t jump) {
  parser->state->program.items[jump].low = (int64_t)parser->state->program.count;
}

static bool next_is(const Parser *parser, const char *word, const char *alias) {
  return *parser->next && (!strcmp(*parser->next, word) || !strcmp(*parser->next, alias));
}

static bool accept(Parser *parser, const char *word, const char *alias) {
  if (!next_is(parser, word, alias)) return false;
  parser->name = *parser->next++;
  return true;
}

static bool parse_primary(Parser *parser) {
  if (!*parser->next || next_is(parser, ")", ")"))
    return FAIL(parser, "expected an expression after '%s'", parser->name);
  if (next_is(parser, "-o", "-or") || next_is(parser, "-a", "-and") || next_is(parser, ",", ","))
    return FAIL(parser,
                "invalid expression; you have used a binary operator '%s' with nothing before it.",
                *parser->next);
  parser->name = *parser->next++;
  if (parser->name[0] != '-')
    return FAIL(parser, "paths must precede expression: `%s'", parser->name);
  const Primary *primary = find_primary(parser->name);
  if (!primary) return FAIL(parser, "unknown predicate `%s'", parser->name);
  Instruction step = {.op = primary->op, .variant = primary->variant};
  if (primary->read && !primary->read(parser, &step)) return false;
  parser->has_action |= step.op >= OP_PRINT;
  parser->has_prune |= step.op == OP_PRUNE;
  parser->has_delete |= step.op == OP_DELETE;
  emit(parser, step);
  return true;
}

static bool parse_list(Parser *parser);

// term: "!"* ("(" list ")" | primary)
static bool parse_term(Parser *parser) {
  bool negated = false;
  while (accept(parser, "!", "-not")) negated = !negated;
  if (accept(parser, "(", "(")) {
    if (++parser->depth > NESTING_MAX)
      return FAIL(parser, "parentheses nest more than %d deep", NESTING_MAX);
    if (!parse_list(parser)) return false;
    parser->depth--;
    if (!accept(parser, ")", ")"))
      return FAIL(parser, "invalid expression; I was expecting to find a ')' somewhere but did "
                          "not see one.");
  } else if (!parse_primary(parser)) {
    return false;
  }
  if (negated) emit(parser, (Instruction){.op = OP_NOT});
  return true;
}

// and: term ("-a"? term)*
static bool parse_and(Parser *parser) {
  if (!parse_term(parser)) return false;
  while (*parser->next && !next_is(parser, "-o", "-or") && !next_is(parser, ",", ")")) {
    accept(parser, "-a", "-and");
    size_t jump = emit(parser, (Instruction){.op = OP_JUMP_IF_FALSE});
    if (!parse_term(parser)) return false;
    land_jump(parser, jump);
  }
  return true;
}

// or: and ("-o" and)*
static bool parse_or(Parser *parser) {
  if (!parse_and(parser)) return false;
  while (accept(parser, "-o", "-or")) {
    size_t jump = emit(parser, (Instruction){.op = OP_JUMP_IF_TRUE});
    if (!parse_and(parser)) return false;
    land_jump(parser, jump);
  }
  return true;
}

// list: or ("," or)*
static bool parse_list(Parser *parser) {
  do {
    if (!parse_or(parser)) return false;
  } while (accept(parser, ",", ","));
  return true;
}

static void parse_roots(Parser *parser) {
  State *state = parser->state;
  for (;;) {
    if (accept(parser, "-P", "--"))
      state->walk.follow = WALK_FOLLOW_NONE;
    else if (accept(parser, "-H", "-H"))
      state->walk.follow = WALK_FOLLOW_ROOT;
    else if (accept(parser, "-L", "-L"))
      state->walk.follow = WALK_FOLLOW_ALL;
    else
      break;
  }
  state->roots = parser->next;
  for (; *parser->next && !next_is(parser, "(", "!"); parser->next++) {
    if ((*parser->next)[0] == '-' && (*parser->next)[1]) break;
    state->root_count++;
  }
}

bool find_parse(Task *task) {
  State *state = task->state;
  Parser parser = {.task = task, .state = state, .next = task->argv, .regex_syntax = EMACS};
  parse_roots(&parser);
  if (!*parser.next)
    emit(&parser, (Instruction){.op = OP_CONSTANT, .variant = true});
  else if (!parse_list(&parser))
    return false;
  if (*parser.next) return FAIL(&parser, "you have too many ')'");
  if (parser.has_delete && parser.has_prune && !state->depth_first)
    return FAIL(&parser,
                "The -delete action automatically turns on -depth, but -prune does nothing "
                "when -depth is in effect.  If you want to carry on anyway, just "
                "explicitly use the -depth option.");
  state->depth_first |= parser.has_delete;
  if (!parser.has_action) {
    size_t jump = emit(&parser, (Instruction){.op = OP_JUMP_IF_FALSE});
    emit(&parser, (Instruction){.op = OP_PRINT, .variant = '\n'});
    land_jump(&parser, jump);
  }
  return true;
}
