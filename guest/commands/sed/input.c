// The input files as one run of lines, and replacing them for -i.
#include "commands/kit/scan.h"
#include "commands/sed/machine.h"
#include "kernel/whole_file.h"

void input_settle(Machine *machine) {
  if (machine->taken) file_consume(machine->file, machine->taken);
  machine->taken = machine->unread.len = 0;
}

// Each * in the suffix stands for the file's name.
static const char *backup_path(Task *task, const char *suffix, Str path) {
  Str base = path_base(path);
  Buf name = {.heap = &task->heap};
  if (suffix[0] != '/') buf_str(&name, str_take(path, path.len - base.len));
  if (!strchr(suffix, '*')) buf_str(&name, base);
  for (; *suffix; suffix++) buf_str(&name, *suffix == '*' ? base : (Str){suffix, 1});
  return buf_cstr(&name);
}

static bool replace_file(Task *task, Machine *machine) {
  const char *path = machine->path;
  Buf real = {.heap = &task->heap};
  if (machine->follow_links && vfs_realpath(&task->place, path, &real) == ERR_NONE)
    path = buf_cstr(&real);
  bool keeps_old = *machine->backup && strcmp(machine->backup, "*") != 0;
  const char *backup = keeps_old ? backup_path(task, machine->backup, str_from(path)) : NULL;
  Err err = whole_file_replace(task, path, buf_view(&machine->edited), backup);
  if (err) command_error(task, STATUS_PANIC, "couldn't edit %s: %s", path, err_text(err));
  buf_free(&real);
  return !err;
}

bool input_close(Task *task, Machine *machine) {
  if (!machine->file) return true;
  input_settle(machine);
  task_close(task, machine->file);
  machine->file = NULL;
  if (!machine->backup) return true;
  return !work.interrupted && replace_file(task, machine);
}

static void start_afresh(Machine *machine) {
  const Script *script = &machine->script;
  machine->line_number = 0;
  machine->hold.buffer.len = machine->hold.text.len = 0;
  machine->hold.borrowed = true;
  for (size_t i = 0; i < script->code.count; i++) {
    Instruction *command = &script->code.items[i];
    bool from_zero = command->first.kind == ADDRESS_LINE && command->first.line == 0;
    command->range = from_zero ? RANGE_OPEN : RANGE_WAITING;
  }
  for (size_t i = 0; i < script->inputs.count; i++) {
    if (script->inputs.items[i]->file) file_seek(script->inputs.items[i]->file, 0);
  }
}

// False after an error that ends sed.
static bool open_next(Task *task, Machine *machine) {
  const char *path = machine->path = task->argc ? task->argv[machine->next_path] : "-";
  machine->next_path++;
  File *file = NULL;
  Stat stat = {0};
  Err err = machine->backup ? vfs_stat(&task->place, path, &stat) : ERR_NONE;
  bool editable = !machine->backup || stat.type == NODE_FILE;
  if (!err && editable) err = task_open_input(task, path, &file);
  if (err == ERR_ISDIR) {
    command_error(task, STATUS_PANIC, "read error on %s: %s", path, err_text(err));
  } else if (err) {
    command_error(task, STATUS_BAD_INPUT, "can't read %s: %s", path, err_text(err));
  } else if (!editable) {
    command_error(task, STATUS_PANIC, "couldn't edit %s: not a regular file", path);
  } else {
    machine->file = file;
    if (machine->separate) start_afresh(machine);
    if (machine->backup) machine->output = (Stream){.buffer = &machine->edited};
    machine->edited.len = 0;
  }
  return task->status != STATUS_PANIC;
}

static Io peek_more(Task *task, Machine *machine, bool past_file_end) {
  input_settle(machine);
  for (;;) {
    if (machine->file) {
      Str lines;
      Io io = file_peek_lines(task, machine->file, machine->script.delimiter, &lines);
      if (io == IO_OK) machine->unread = lines;
      if (io == IO_ERROR) {
        const char *why = err_text(file_error(machine->file));
        command_error(task, STATUS_PANIC, "read error on %s: %s", machine->path, why);
      }
      if (io != IO_END || !past_file_end) return io;
      if (!input_close(task, machine)) return IO_ERROR;
    }
    if (machine->next_path >= MAX(task->argc, 1)) return IO_END;
    if (!open_next(task, machine)) return IO_ERROR;
  }
}

Io input_look_ahead(Task *task, Machine *machine) {
  return machine->unread.len ? IO_OK : peek_more(task, machine, !machine->separate);
}

void input_skip(Machine *machine, uint64_t count) {
  Str unread = machine->unread;
  if (count == 0 || unread.len == 0) return;
  char delimiter = machine->script.delimiter;
  const char *end = str_find_last(str_take(unread, unread.len - 1), delimiter);
  if (!end) return;
  if (count < unread.len) end = scan_nth(unread.data, end, delimiter, count);
  Str skipped = str_span(unread.data, end + 1);
  machine->line_number += (int64_t)str_count(skipped, delimiter);
  machine->unread = str_drop(unread, skipped.len);
  machine->taken += skipped.len;
  work_spend((uint32_t)skipped.len / 64);
}

Io input_read(Task *task, Machine *machine, Str *line, bool *terminated) {
  if (UNLIKELY(machine->unread.len == 0)) {
    Io io = peek_more(task, machine, true);
    if (io != IO_OK) return io;
  }
  Str unread = machine->unread;
  size_t size = 0;
  uint32_t mask = 0;
  while (size < unread.len &&
         !(mask = simd_match(unread.data + size, (uint8_t)machine->script.delimiter))) {
    size += 16;
  }
  if (mask) size += (size_t)__builtin_ctz(mask);
  *terminated = size < unread.len;
  *line = str_take(unread, size);
  size = line->len + *terminated;
  machine->unread = str_drop(unread, size);
  machine->taken += size;
  machine->line_number++;
  return IO_OK;
}
