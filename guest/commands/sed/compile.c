// A script's commands and addresses.
#include "commands/kit/paths.h"
#include "commands/sed/parser.h"
#include "lib/base/map.h"

static void describe_place(const Parser *parser, Buf *message) {
  const Source *source = parser->script->sources.items;
  const Source *end = source + parser->script->sources.count;
  size_t expression = !source->path;
  for (; source + 1 < end && source[1].start < parser->at; source++) expression += !source[1].path;
  Str read = {parser->text.data + source->start, parser->at - source->start};
  if (str_ends(read, STR("\n"))) read.len--;

  if (source->path)
    buf_printf(message, "file %s line %zu: ", source->path, str_count(read, '\n') + 1);
  else
    buf_printf(message, "-e expression #%zu, char %zu: ", expression, read.len);
}

void parser_fail(Parser *parser, const char *format, ...) {
  if (parser->failed) return;
  parser->failed = true;
  Buf message = {.heap = parser->heap};
  if (parser->script->sources.count) describe_place(parser, &message);
  va_list args;
  va_start(args, format);
  buf_vprintf(&message, format, args);
  va_end(args);
  command_error(parser->task, 1, "%s", buf_cstr(&message));
}

static int skip_blanks(Parser *parser) {
  while (ascii_is_blank(parser_peek(parser))) parser->at++;
  return parser_peek(parser);
}

static int64_t parse_number(Parser *parser) {
  int64_t number = 0;
  for (skip_blanks(parser); ascii_is_digit(parser_peek(parser));) {
    number = MIN(number, INT64_MAX / 100) * 10 + (parser_take(parser) - '0');
  }
  return number;
}

static Address parse_regex_address(Parser *parser) {
  int delimiter = parser_take(parser);
  if (delimiter == '\\') delimiter = parser_take(parser);
  Str pattern = {0};
  if (!parse_pattern(parser, delimiter, &pattern))
    parser_fail(parser, "unterminated address regex");
  unsigned flags = 0;
  for (int flag; (flag = skip_blanks(parser)) == 'I' || flag == 'M'; parser->at++) {
    flags |= flag == 'I' ? REGEX_IGNORE_CASE : REGEX_MULTILINE;
  }
  return (Address){.kind = ADDRESS_REGEX, .regex = compile_pattern(parser, pattern, flags)};
}

// address: number ('~' number)? | '+' number | '~' number | '$' | regex [IM]*
static Address parse_address(Parser *parser) {
  int first = skip_blanks(parser);
  if (first == '/' || first == '\\') return parse_regex_address(parser);
  if (parser_accept(parser, '$')) return (Address){.kind = ADDRESS_LAST};
  if (parser_accept(parser, '+'))
    return (Address){.kind = ADDRESS_PLUS, .step = parse_number(parser)};
  if (parser_accept(parser, '~'))
    return (Address){.kind = ADDRESS_MULTIPLE, .step = parse_number(parser)};
  if (!ascii_is_digit(first)) return (Address){0};
  Address address = {.kind = ADDRESS_LINE, .line = parse_number(parser)};
  skip_blanks(parser);
  if (parser_accept(parser, '~')) address.step = parse_number(parser);
  if (address.step > 0) address.kind = ADDRESS_STEP;
  return address;
}

// addresses: (address (',' address)?)? '!'?
static Instruction parse_addresses(Parser *parser) {
  Instruction command = {.first = parse_address(parser)};
  if (command.first.kind >= ADDRESS_PLUS)
    parser_fail(parser, "invalid usage of +N or ~N as first address");
  if (command.first.kind && skip_blanks(parser) == ',') {
    parser->at++;
    command.second = parse_address(parser);
    if (!command.second.kind) {
      parser_take(parser);
      parser_fail(parser, "unexpected `,'");
    }
  }
  skip_blanks(parser);
  command.negated = parser_accept(parser, '!');
  command.needs_last = command.first.kind == ADDRESS_LAST || command.second.kind == ADDRESS_LAST;
  return command;
}

static bool ends_command(int byte) {
  return byte == END_OF_SCRIPT || byte == '\n' || byte == ';' || byte == '}' || byte == '#';
}

static void expect_end(Parser *parser) {
  if (skip_blanks(parser) == '\r') parser->at++;
  if (ends_command(parser_peek(parser))) return;
  parser->at++;
  parser_fail(parser, "extra characters after command");
}

static Str parse_label(Parser *parser) {
  skip_blanks(parser);
  size_t start = parser->at;
  while (!ends_command(parser_peek(parser)) && !ascii_is_space(parser_peek(parser))) parser->at++;
  return (Str){parser->text.data + start, parser->at - start};
}

static char *parse_rest_of_line(Parser *parser) {
  skip_blanks(parser);
  size_t start = parser->at;
  while (parser_peek(parser) != '\n' && parser_peek(parser) != END_OF_SCRIPT) parser->at++;
  return str_copy(parser->heap, (Str){parser->text.data + start, parser->at - start});
}

static void check_sandbox(Parser *parser) {
  if (parser->script->sandboxed) parser_fail(parser, "e/r/w commands disabled in sandbox mode");
}

static const char *parse_file_name(Parser *parser) {
  check_sandbox(parser);
  const char *path = parse_rest_of_line(parser);
  if (!*path) parser_fail(parser, "missing filename in r/R/w/W commands");
  return path;
}

// Commands that name the same file share it.
static Stream *parse_stream(Parser *parser, bool writes) {
  const char *path = parse_file_name(parser);
  if (parser->failed) return NULL;
  __typeof__(parser->script->inputs) *streams =
      writes ? &parser->script->outputs : &parser->script->inputs;
  for (size_t i = 0; i < streams->count; i++) {
    if (strcmp(streams->items[i]->path, path) == 0) return streams->items[i];
  }
  Stream *stream = HEAP_NEW(parser->heap, Stream);
  stream->path = path;
  vec_push(parser->heap, streams, stream);
  Err err = writes ? task_open(parser->task, path, OPEN_REPLACE, &stream->file)
                   : open_or_share_input(parser->task, path, &stream->file);
  if (err) stream->file = NULL;
  if (err && writes) {
    command_error(parser->task, STATUS_PANIC, "couldn't open file %s: %s", path, err_text(err));
    parser->failed = true;
  }
  return stream;
}

static void emit(Parser *parser, Instruction instruction) {
  vec_push(parser->heap, &parser->script->code, instruction);
}

// The flags p, e and w become instructions of their own, which a failed substitution skips.
static unsigned parse_flags(Parser *parser, Substitution *substitution) {
  unsigned flags = 0;
  bool prints = false;
  for (int flag; !ends_command(flag = skip_blanks(parser));) {
    if (ascii_is_digit(flag)) {
      if (substitution->occurrence) parser_fail(parser, "multiple number options to `s' command");
      substitution->occurrence = parse_number(parser);
      if (!substitution->occurrence)
        parser_fail(parser, "number option to `s' command may not be zero");
      continue;
    }
    parser->at++;
    if (flag == 'i' || flag == 'I') {
      flags |= REGEX_IGNORE_CASE;
    } else if (flag == 'm' || flag == 'M') {
      flags |= REGEX_MULTILINE;
    } else if (flag == 'g') {
      if (substitution->global) parser_fail(parser, "multiple `g' options to `s' command");
      substitution->global = true;
    } else if (flag == 'p') {
      if (prints) parser_fail(parser, "multiple `p' options to `s' command");
      prints = true;
      emit(parser, (Instruction){.op = 'p'});
    } else if (flag == 'e') {
      check_sandbox(parser);
      emit(parser, (Instruction){.op = 'e'});
    } else if (flag == 'w') {
      emit(parser, (Instruction){.op = 'w', .stream = parse_stream(parser, true)});
    } else if (flag != '\r' || parser_peek(parser) != '\n') {
      parser_fail(parser, "unknown option to `s'");
    }
  }
  return flags;
}

static void parse_substitution(Parser *parser, Instruction command) {
  Substitution *substitution = command.substitution = HEAP_NEW(parser->heap, Substitution);
  emit(parser, command);
  int delimiter = parser_take(parser);
  Str pattern = {0};
  if (!parse_pattern(parser, delimiter, &pattern) ||
      !parse_replacement(parser, delimiter, substitution)) {
    parser_fail(parser, "unterminated `s' command");
  }
  substitution->regex = compile_pattern(parser, pattern, parse_flags(parser, substitution));
  substitution->occurrence = MAX(substitution->occurrence, 1);
  if (substitution->regex &&
      (size_t)substitution->highest_group > regex_group_count(substitution->regex)) {
    parser_fail(parser, "invalid reference \\%d on `s' command's RHS", substitution->highest_group);
  }
}

static void parse_arguments(Parser *parser, Instruction command) {
  switch (command.op) {
  case 'a':
  case 'i':
  case 'c': command.text = parse_text(parser); break;
  case 'b':
  case 't':
  case 'T': command.text = parse_label(parser); break;
  case 'e':
    check_sandbox(parser);
    command.text = str_from(parse_rest_of_line(parser));
    break;
  case 'r':
  case OP_INSERT_FILE: command.text = str_from(parse_file_name(parser)); break;
  case 'R': command.stream = parse_stream(parser, false); break;
  case 'w':
  case 'W': command.stream = parse_stream(parser, true); break;
  case 'q':
  case 'Q':
  case 'l':
    if (command.op != 'l' && command.second.kind)
      parser_fail(parser, "command only uses one address");
    command.number = ascii_is_digit(skip_blanks(parser)) ? parse_number(parser) : -1;
    expect_end(parser);
    break;
  case 's': parse_substitution(parser, command); return;
  case 'y':
    command.transliteration = parse_transliteration(parser);
    expect_end(parser);
    break;
  default: expect_end(parser);
  }
  emit(parser, command);
  if (command.op == 'n' || command.op == 'N') {
    emit(parser, (Instruction){.op = OP_FLUSH_QUEUE});
    emit(parser, (Instruction){.op = command.op == 'n' ? OP_READ : OP_READ_APPEND});
  }
}

static void check_line_zero(Parser *parser, Instruction *command) {
  if (command->first.kind != ADDRESS_LINE || command->first.line != 0) return;
  if (command->op == 'r' && !command->second.kind) {
    command->op = OP_INSERT_FILE;
    command->first.line = 1;
  } else if (command->second.kind == ADDRESS_REGEX) {
    command->range = RANGE_OPEN;
  } else {
    parser_fail(parser, "invalid usage of line address 0");
  }
}

typedef struct {
  VEC(size_t) open_blocks;
  Map labels; // to size_t
} JumpTargets;

static void parse_command(Parser *parser, JumpTargets *targets) {
  Script *script = parser->script;
  Instruction command = parse_addresses(parser);
  skip_blanks(parser);
  int letter = parser_take(parser);
  command.op = (char)letter;
  check_line_zero(parser, &command);
  size_t index = script->code.count;
  if (letter == '#' || letter == ':' || letter == '}') {
    if (command.first.kind) parser_fail(parser, "%c doesn't want any addresses", letter);
  }
  if (letter == '#' || letter == 'v') {
    if (letter == '#')
      parse_rest_of_line(parser);
    else
      parse_label(parser);
  } else if (letter == ':') {
    Str label = parse_label(parser);
    if (label.len == 0) parser_fail(parser, "\":\" lacks a label");
    size_t *place = map_put(parser->heap, &targets->labels, label)->value =
        HEAP_NEW(parser->heap, size_t);
    *place = index;
  } else if (letter == '{') {
    vec_push(parser->heap, &targets->open_blocks, index);
    emit(parser, command);
  } else if (letter == '}') {
    if (targets->open_blocks.count == 0)
      parser_fail(parser, "unexpected `}'");
    else
      script->code.items[vec_pop(&targets->open_blocks)].next = index;
    expect_end(parser);
  } else if (letter > 0 && strchr("=abcdDeFgGhHilnNpPqQrRstTwWxyz", letter)) {
    parse_arguments(parser, command);
    script->code.items[index].next = script->code.count;
  } else if (letter == '\n' || letter == END_OF_SCRIPT) {
    parser_fail(parser, "missing command");
  } else {
    parser_fail(parser, letter == '!' ? "multiple `%c's" : "unknown command: `%c'", letter);
  }
}

static bool resolve_labels(Task *task, Script *script, const Map *labels) {
  for (size_t i = 0; i < script->code.count; i++) {
    Instruction *branch = &script->code.items[i];
    if (branch->op != 'b' && branch->op != 't' && branch->op != 'T') continue;
    const size_t *place = map_get(labels, branch->text);
    if (!place && branch->text.len) {
      command_error(task, STATUS_PANIC, "can't find label for jump to `%.*s'",
                    STR_ARG(branch->text));
      return false;
    }
    branch->target = place ? *place : script->code.count;
  }
  return true;
}

bool script_compile(Task *task, Script *script) {
  Parser parser = {
      .task = task, .heap = &task->heap, .script = script, .text = buf_view(&script->text)};
  script->quiet |= str_starts(parser.text, STR("#n\n"));
  JumpTargets targets = {0};
  emit(&parser, (Instruction){.op = OP_NEXT_CYCLE});
  for (int next; (next = parser_peek(&parser)) != END_OF_SCRIPT;) {
    if (next == ';' || ascii_is_space(next))
      parser.at++;
    else
      parse_command(&parser, &targets);
  }
  if (targets.open_blocks.count) {
    parser.at = 0;
    parser_fail(&parser, "unmatched `{'");
  }
  if (parser.failed || !resolve_labels(task, script, &targets.labels)) return false;
  script->goes_by_number = script->quiet;
  for (size_t at = 1; at < script->code.count; at = script->code.items[at].next) {
    const Instruction *command = &script->code.items[at];
    AddressKind kind = command->first.kind;
    script->goes_by_number &= !command->negated && (kind == ADDRESS_LINE || kind == ADDRESS_LAST);
    if (!script->goes_by_number) break;
  }
  emit(&parser, (Instruction){.op = OP_END_CYCLE});
  emit(&parser, (Instruction){.op = OP_FLUSH_QUEUE});
  emit(&parser, (Instruction){.op = 'b', .target = 0});
  return true;
}
