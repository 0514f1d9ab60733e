// Runs the instructions. One that has to wait changes nothing, and is run again.
#include "commands/sed/machine.h"
#include "commands/kit/paths.h"

#include "kernel/exec.h"
#include "lib/base/for_size.h"

typedef enum { RUN_ON, RUN_WAIT, RUN_DONE, RUN_FAILED } Run;

static Run run_of(Io io) { return io == IO_WAIT ? RUN_WAIT : io == IO_ERROR ? RUN_FAILED : RUN_ON; }

static inline void spend_on(Str text) { work_spend((uint32_t)(text.len / 32)); }

static void space_own(Space *space) {
  if (!space->borrowed) return;
  spend_on(space->text);
  space->buffer.len = 0;
  buf_str(&space->buffer, space->text);
  space->text = buf_view(&space->buffer);
  space->borrowed = false;
}

static void space_copy(Space *to, const Space *from) {
  *to = (Space){from->text, to->buffer, .borrowed = true, .terminated = from->terminated};
  space_own(to);
}

static void space_append(Space *space, char delimiter, Str text) {
  space_own(space);
  Buf *buffer = &space->buffer;
  size_t start = buffer->len - space->text.len;
  if (start > space->text.len) {
    memmove(buffer->data, space->text.data, space->text.len);
    buffer->len = space->text.len;
    start = 0;
  }
  buf_byte(buffer, delimiter);
  buf_str(buffer, text);
  spend_on(text);
  space->text = str_drop(buf_view(buffer), start);
}

static void space_join(Space *to, char delimiter, const Space *from) {
  space_append(to, delimiter, from->text);
  to->terminated = from->terminated;
}

static Buf *empty_scratch(Machine *machine) {
  machine->scratch.len = 0;
  return &machine->scratch;
}

static void adopt_scratch(Machine *machine) {
  Buf old = machine->pattern.buffer;
  machine->pattern.buffer = machine->scratch;
  machine->scratch = old;
  machine->pattern.text = buf_view(&machine->pattern.buffer);
  machine->pattern.borrowed = false;
  spend_on(machine->pattern.text);
}

// Text that has its own line ends, if any.
static inline void write_text(Task *task, Machine *machine, Str text) {
  Stream *output = &machine->output;
  if (UNLIKELY(output->owes_delimiter)) buf_byte(output->buffer, machine->script.delimiter);
  output->owes_delimiter = false;
  buf_str(output->buffer, text);
  spend_on(text);
  out_commit(task);
}

static inline void write_line(Task *task, Machine *machine, Str text, bool terminated) {
  write_text(task, machine, text);
  if (LIKELY(terminated)) buf_byte(machine->output.buffer, machine->script.delimiter);
  machine->output.owes_delimiter = !terminated;
}

static Run write_to_stream(Task *task, Machine *machine, Stream *stream, Str text,
                           bool terminated) {
  Buf *line = empty_scratch(machine);
  if (stream->owes_delimiter) buf_byte(line, machine->script.delimiter);
  buf_str(line, text);
  if (terminated) buf_byte(line, machine->script.delimiter);
  stream->owes_delimiter = !terminated;
  Err err = file_write(task, stream->file, buf_view(line));
  if (err)
    command_error(task, STATUS_PANIC, "couldn't write to %s: %s", stream->path, err_text(err));
  return err ? RUN_FAILED : RUN_ON;
}

// Reads `machine->other` to its end. What cannot be read counts as empty.
static Run read_other(Task *task, Machine *machine, Str *text) {
  input_settle(machine);
  Io io = file_peek_all(task, machine->other, text);
  if (io == IO_WAIT) return RUN_WAIT;
  int status;
  if (machine->child && !task_reap(machine->child, &status)) return RUN_WAIT;
  if (io != IO_OK) *text = STR("");
  if (text->len) file_consume(machine->other, text->len);
  task_close(task, machine->other);
  machine->other = NULL;
  machine->child = NULL;
  return RUN_ON;
}

static Run write_file(Task *task, Machine *machine, const char *path) {
  Str text = STR("");
  if (machine->other || open_or_share_input(task, path, &machine->other) == ERR_NONE) {
    if (read_other(task, machine, &text) == RUN_WAIT) return RUN_WAIT;
  }
  write_text(task, machine, text);
  return RUN_ON;
}

static Run evaluate(Task *task, Machine *machine, Str command) {
  if (!machine->other) {
    File *writer;
    file_pipe(&machine->other, &writer);
    task_own(task, machine->other);
    machine->child = exec_shell(task, command.len ? command : machine->pattern.text);
    task_set_fd(machine->child, 1, writer);
    file_release(writer);
  }
  Str text;
  if (read_other(task, machine, &text) == RUN_WAIT) return RUN_WAIT;
  if (command.len) {
    write_text(task, machine, text);
    return RUN_ON;
  }
  if (text.len && text.data[text.len - 1] == machine->script.delimiter) text.len--;
  buf_str(empty_scratch(machine), text);
  adopt_scratch(machine);
  return RUN_ON;
}

static Run queue_line(Task *task, Machine *machine, const Stream *stream) {
  if (!stream->file) return RUN_ON;
  if (stream->file == machine->file) input_settle(machine);
  Str line;
  bool terminated;
  Io io = file_read_line(task, stream->file, machine->script.delimiter, &line, &terminated);
  if (io != IO_OK) return io == IO_WAIT ? RUN_WAIT : RUN_ON;
  line.len += terminated;
  vec_push(&task->heap, &machine->queue, (Append){'R', {str_copy(&task->heap, line), line.len}});
  return RUN_ON;
}

static Run flush_queue(Task *task, Machine *machine) {
  for (; machine->flushed < machine->queue.count; machine->flushed++) {
    Append item = machine->queue.items[machine->flushed];
    if (item.op != 'r')
      write_text(task, machine, item.text);
    else if (write_file(task, machine, item.text.data) == RUN_WAIT)
      return RUN_WAIT;
    if (item.op == 'R') heap_free(&task->heap, (char *)item.text.data);
  }
  machine->flushed = machine->queue.count = 0;
  return RUN_ON;
}

static inline Regex *use_regex(Task *task, Machine *machine, Regex *regex) {
  if (regex)
    machine->last_regex = regex;
  else if (!machine->last_regex)
    command_error(task, 1, "-e expression #1, char 0: no previous regular expression");
  return machine->last_regex;
}

static RegexResult checked(Task *task, const Regex *regex, RegexResult result) {
  if (result == REGEX_FAILED) command_error(task, STATUS_PANIC, "%s", regex_failure(regex));
  return result;
}

static RegexResult match_address(Task *task, Machine *machine, const Address *address,
                                 bool is_last) {
  int64_t line = machine->line_number;
  bool matches = false;
  switch (address->kind) {
  case ADDRESS_NONE: matches = true; break;
  case ADDRESS_LINE: matches = line == address->line; break;
  case ADDRESS_STEP:
    matches = line >= address->line && (line - address->line) % address->step == 0;
    break;
  case ADDRESS_LAST: matches = is_last; break;
  case ADDRESS_PLUS:
  case ADDRESS_MULTIPLE: matches = line >= address->line; break;
  case ADDRESS_REGEX: {
    Regex *regex = use_regex(task, machine, address->regex);
    return regex ? checked(task, regex, regex_test(regex, machine->pattern.text)) : REGEX_FAILED;
  }
  }
  return matches ? REGEX_MATCH : REGEX_NO_MATCH;
}

// A range that starts at a line opens even if that very line was never seen, but only once.
static RegexResult match_range(Task *task, Machine *machine, Instruction *command, bool is_last) {
  int64_t line = machine->line_number;
  Address *end = &command->second;
  bool starts_here = false;
  if (command->range != RANGE_OPEN) {
    RegexResult start = match_address(task, machine, &command->first, is_last);
    bool overdue = command->first.kind == ADDRESS_LINE && command->range == RANGE_WAITING &&
                   line > command->first.line;
    if (start != REGEX_MATCH && !overdue) return start;
    starts_here = !overdue;
    command->range = RANGE_OPEN;
    if (end->kind == ADDRESS_REGEX) return REGEX_MATCH;
    if (end->kind == ADDRESS_PLUS) end->line = line + end->step;
    if (end->kind == ADDRESS_MULTIPLE)
      end->line = end->step ? line + end->step - line % end->step : line;
  }
  if (end->kind == ADDRESS_LINE) {
    if (line >= end->line) command->range = RANGE_CLOSED;
    return starts_here || line <= end->line ? REGEX_MATCH : REGEX_NO_MATCH;
  }
  RegexResult ends = match_address(task, machine, end, is_last);
  if (ends == REGEX_MATCH) command->range = RANGE_CLOSED;
  return ends == REGEX_FAILED ? REGEX_FAILED : REGEX_MATCH;
}

static Run substitute(Task *task, Machine *machine, const Instruction *command) {
  Regex *regex = use_regex(task, machine, command->substitution->regex);
  if (!regex) return RUN_FAILED;
  RegexResult result =
      edit_substitute(empty_scratch(machine), command->substitution, regex, machine->pattern.text);
  if (result == REGEX_MATCH) {
    adopt_scratch(machine);
    machine->replaced = true;
  } else {
    machine->pc = command->next;
  }
  return checked(task, regex, result) == REGEX_FAILED ? RUN_FAILED : RUN_ON;
}

static inline Run read_line(Task *task, Machine *machine, bool append) {
  Space *pattern = &machine->pattern;
  Str line;
  Io io = input_read(task, machine, &line, &pattern->terminated);
  if (io != IO_OK) return io == IO_END ? RUN_DONE : run_of(io);
  machine->replaced = false;
  if (append) {
    space_append(pattern, machine->script.delimiter, line);
  } else {
    pattern->text = line;
    pattern->borrowed = true;
  }
  return RUN_ON;
}

// How many of the next lines no command selects, unless one is the last.
FOR_SIZE static uint64_t count_idle_lines(const Machine *machine) {
  const Script *script = &machine->script;
  int64_t wanted = INT64_MAX;
  for (size_t at = 1; at < script->code.count - 3; at = script->code.items[at].next) {
    const Instruction *command = &script->code.items[at];
    if (command->range == RANGE_OPEN) return 0;
    if (command->first.kind != ADDRESS_LINE) continue;
    if (command->first.line > machine->line_number)
      wanted = MIN(wanted, command->first.line);
    else if (command->second.kind && command->range == RANGE_WAITING)
      return 0;
  }
  return (uint64_t)(wanted - machine->line_number - 1);
}

// P, W and D, which act on the pattern space's first line.
static Run use_first_line(Task *task, Machine *machine, const Instruction *command,
                          size_t after_end) {
  Space *pattern = &machine->pattern;
  const char *end = str_find(pattern->text, (Str){&machine->script.delimiter, 1});
  Str line = end ? str_span(pattern->text.data, end) : pattern->text;
  spend_on(line);
  bool terminated = end || pattern->terminated;
  if (command->op == 'W') return write_to_stream(task, machine, command->stream, line, terminated);
  if (command->op == 'P') {
    write_line(task, machine, line, terminated);
    return RUN_ON;
  }
  if (end) pattern->text = str_drop(pattern->text, line.len + 1);
  machine->pc = end ? 1 : after_end;
  return RUN_ON;
}

static void write_own_text(Task *task, Machine *machine, Str text) {
  if (text.len) write_line(task, machine, str_take(text, text.len - 1), true);
}

static inline Run execute(Task *task, Machine *machine, Instruction *command) {
  Space *pattern = &machine->pattern;
  char delimiter = machine->script.delimiter;
  size_t end_of_cycle = machine->script.code.count - 3;
  switch (command->op) {
  case OP_END_CYCLE:
    if (!machine->script.quiet) write_line(task, machine, pattern->text, pattern->terminated);
    if (machine->queue.count == 0) machine->pc = 0;
    break;
  case OP_NEXT_CYCLE:
    if (machine->script.goes_by_number && !machine->quitting)
      input_skip(machine, count_idle_lines(machine));
    if (LIKELY(!machine->quitting)) return read_line(task, machine, false);
    write_text(task, machine, STR(""));
    return RUN_DONE;
  case OP_FLUSH_QUEUE: return flush_queue(task, machine);
  case OP_READ: return read_line(task, machine, false);
  case OP_READ_APPEND: return read_line(task, machine, true);
  case OP_INSERT_FILE: return write_file(task, machine, command->text.data);
  case '=':
    buf_int(empty_scratch(machine), machine->line_number);
    write_line(task, machine, buf_view(&machine->scratch), true);
    break;
  case 'a':
  case 'r': vec_push(&task->heap, &machine->queue, (Append){command->op, command->text}); break;
  case 'b': machine->pc = command->target; break;
  case 'c':
    if (command->range != RANGE_OPEN) write_own_text(task, machine, command->text);
    machine->pc = end_of_cycle + 1;
    break;
  case 'd': machine->pc = machine->queue.count ? end_of_cycle + 1 : 0; break;
  case 'D':
  case 'P':
  case 'W': return use_first_line(task, machine, command, end_of_cycle + 1);
  case 'e': return evaluate(task, machine, command->text);
  case 'F': write_line(task, machine, str_from(machine->path), true); break;
  case 'g': space_copy(pattern, &machine->hold); break;
  case 'G': space_join(pattern, delimiter, &machine->hold); break;
  case 'h': space_copy(&machine->hold, pattern); break;
  case 'H': space_join(&machine->hold, delimiter, pattern); break;
  case 'i': write_own_text(task, machine, command->text); break;
  case 'l':
    edit_show(empty_scratch(machine), pattern->text,
              command->number < 0 ? machine->line_length : command->number, delimiter);
    write_line(task, machine, buf_view(&machine->scratch), true);
    break;
  case 'n':
  case 'N': {
    Io io = input_look_ahead(task, machine);
    if (io == IO_END) machine->pc = end_of_cycle;
    if (io == IO_OK && command->op == 'n' && !machine->script.quiet) {
      write_line(task, machine, pattern->text, pattern->terminated);
    }
    return run_of(io);
  }
  case 'p': write_line(task, machine, pattern->text, pattern->terminated); break;
  case 'q':
  case 'Q':
    if (!task->status && command->number > 0) task->status = (int)(command->number & 255);
    machine->quitting = true;
    machine->pc = end_of_cycle;
    return command->op == 'Q' ? RUN_DONE : RUN_ON;
  case 'R': return queue_line(task, machine, command->stream);
  case 's': return substitute(task, machine, command);
  case 't':
  case 'T':
    if (machine->replaced == (command->op == 't')) machine->pc = command->target;
    machine->replaced = false;
    break;
  case 'w':
    return write_to_stream(task, machine, command->stream, pattern->text, pattern->terminated);
  case 'x': {
    Space held = machine->hold;
    machine->hold = *pattern;
    *pattern = held;
    break;
  }
  case 'y':
    edit_transliterate(empty_scratch(machine), command->transliteration, pattern->text);
    adopt_scratch(machine);
    break;
  case 'z': pattern->text = str_drop(pattern->text, pattern->text.len); break;
  default: break;
  }
  return RUN_ON;
}

static inline Run run_instruction(Task *task, Machine *machine) {
  size_t pc = machine->pc;
  Instruction *command = &machine->script.code.items[pc];
  if (!machine->selected && (command->first.kind || command->negated)) {
    Io ahead = command->needs_last ? input_look_ahead(task, machine) : IO_OK;
    if (ahead == IO_WAIT || ahead == IO_ERROR) return run_of(ahead);
    RegexResult result = command->second.kind
                             ? match_range(task, machine, command, ahead == IO_END)
                             : match_address(task, machine, &command->first, ahead == IO_END);
    if (result == REGEX_FAILED) return RUN_FAILED;
    if ((result == REGEX_MATCH) == command->negated) {
      machine->pc = command->next;
      return RUN_ON;
    }
  }
  machine->pc++;
  Run run = execute(task, machine, command);
  machine->selected = run == RUN_WAIT;
  if (run == RUN_WAIT) machine->pc = pc;
  return run;
}

Step machine_run(Task *task, Machine *machine) {
  Run run;
  do run = run_instruction(task, machine);
  while (run == RUN_ON && !work_should_yield(1));
  input_settle(machine);
  if (run == RUN_DONE) input_close(task, machine);
  if (run == RUN_DONE || run == RUN_FAILED || task->write_error) return STEP_DONE;
  space_own(&machine->pattern);
  space_own(&machine->hold);
  return run == RUN_WAIT ? STEP_WAIT : STEP_MORE;
}
