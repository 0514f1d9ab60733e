// The main input: the files and assignments in ARGV.
#include "commands/awk/awk.h"
#include "kernel/whole_file.h"

static inline void count_record(Awk *awk, AwkVariable counter) {
  awk_set(awk, counter, from_number(to_number(awk->globals[counter]) + 1));
}

static void open_file(Awk *awk, Value name) {
  AwkInput *input = &awk->input;
  awk_readers_settle(awk);
  heap_free(awk->heap, input->path);
  input->path = str_copy(awk->heap, as_text(name));
  input->reader = (AwkReader){0};
  input->open_error = task_open_input(awk->task, as_own_input(input->path), &input->reader.file);
  input->phase = INPUT_OPENED;
  input->had_file = true;
  input->skip = false;
  if (!input->open_error && input->in_place && strcmp(input->path, "-") != 0) input->editing = true;
  awk_set(awk, VAR_FILENAME, name);
  awk_set(awk, VAR_FNR, from_number(0));
  if (input->open_error)
    awk_set_system_error(awk, input->open_error);
  else
    awk_set_errno(awk, "");
}

// False if no file is left.
static bool open_next(Awk *awk) {
  AwkInput *input = &awk->input;
  const AwkArray *arguments = as_array(awk->globals[VAR_ARGV]);
  while (!awk->failed && !work_interrupted(1) &&
         (double)input->next_argument + 1 < MIN(to_number(awk->globals[VAR_ARGC]), INT32_MAX)) {
    Value index = from_number((double)++input->next_argument);
    const Value *found = awk_array_find(arguments, index);
    if (!found) continue;
    Value word = retain(*found);
    Str text = to_text(awk, &word);
    awk_set(awk, VAR_ARGIND, index);
    if (text.len > 0 && !awk_assign_text(awk, text)) {
      open_file(awk, word);
      return true;
    }
    release(awk->heap, word);
  }
  if (input->had_file || awk->failed) return false;
  open_file(awk, awk_text_value(awk->heap, TAG_STRING, STR("-")));
  return true;
}

static const char *backup_suffix(Awk *awk) {
  static const char *const names[] = {"inplace::suffix", "INPLACE_SUFFIX"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    size_t number = (size_t)map_get(&awk->program.global_names, str_from(names[i]));
    if (number && to_text(awk, &awk->globals[number - 1]).len > 0)
      return as_text(awk->globals[number - 1]).data;
  }
  return NULL;
}

void awk_input_finish_edit(Awk *awk) {
  AwkInput *input = &awk->input;
  if (!input->editing || awk->failed) return;
  input->editing = false;
  const char *suffix = backup_suffix(awk);
  Buf backup = {.heap = awk->heap};
  if (suffix) buf_printf(&backup, "%s%s", input->path, suffix);
  Err err = whole_file_replace(awk->task, input->path, buf_view(&input->edited), backup.data);
  buf_free(&backup);
  if (err) awk_fail(awk, "inplace: cannot replace `%s': %s", input->path, err_text(err));
  input->edited.len = 0;
}

static void start_reading(Awk *awk) {
  AwkInput *input = &awk->input;
  input->phase = input->open_error ? INPUT_BETWEEN : INPUT_READING;
  if (!input->open_error || input->skip) return;
  if (input->open_error == ERR_ISDIR)
    awk_warn(awk, "command line argument `%s' is a directory: skipped", input->path);
  else
    awk_fail(awk, "cannot open file `%s' for reading: %s", input->path,
             err_text(input->open_error));
}

static void close_file(Awk *awk) {
  AwkReader *reader = &awk->input.reader;
  awk_record_detach(awk);
  awk_reader_settle(reader);
  task_close(awk->task, reader->file);
  *reader = (AwkReader){0};
  awk->input.phase = INPUT_DRAINED;
}

ReadResult awk_input_next(Awk *awk, Str *record) {
  AwkInput *input = &awk->input;
  while (!awk->failed) {
    if (LIKELY(input->phase == INPUT_READING)) {
      Io io = input->skip ? IO_END : awk_read(awk, &input->reader, record);
      if (LIKELY(io == IO_OK)) {
        count_record(awk, VAR_NR);
        count_record(awk, VAR_FNR);
        return READ_RECORD;
      }
      if (io == IO_WAIT) return READ_WAIT;
      if (io == IO_ERROR)
        awk_fail(awk, "error reading input file `%s': %s", input->path,
                 err_text(file_error(input->reader.file)));
      close_file(awk);
      if (awk->program.end_file) return READ_END_FILE;
    } else if (input->phase == INPUT_OPENED) {
      start_reading(awk);
    } else {
      awk_input_finish_edit(awk);
      input->phase = INPUT_BETWEEN;
      if (!open_next(awk)) break;
      if (awk->program.begin_file) return READ_BEGIN_FILE;
    }
  }
  return READ_END;
}
