// The main input: the files and assignments in ARGV.
#include "commands/awk/awk.h"

static inline void count_record(Awk *awk, AwkVariable counter) {
  awk_set(awk, counter, from_number(to_number(awk->globals[counter]) + 1));
}

static void open_file(Awk *awk, Value name) {
  AwkInput *input = &awk->input;
  heap_free(awk->heap, input->path);
  input->path = str_copy(awk->heap, as_text(name));
  input->reader = (AwkReader){0};
  input->open_error = task_open_input(awk->task, input->path, &input->reader.file);
  input->phase = INPUT_OPENED;
  input->had_file = true;
  input->skip = false;
  if (!input->open_error && input->in_place && strcmp(input->path, "-") != 0) input->editing = true;
  awk_set(awk, VAR_FILENAME, name);
  awk_set(awk, VAR_FNR, from_number(0));
  awk_set_errno(awk, input->open_error ? err_text(input->open_error) : "");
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

// The new contents go to a file of their own first, so that a full disk leaves the old ones.
static Err replace_file(Awk *awk, const char *path, Str contents) {
  const Place *place = &awk->task->place;
  const char *suffix = backup_suffix(awk);
  Buf temporary = {.heap = awk->heap}, backup = {.heap = awk->heap};
  buf_printf(&temporary, "%.*s/.awk%llx", STR_ARG(path_folder(str_from(path))),
             (unsigned long long)random_next());
  if (suffix) buf_printf(&backup, "%s%s", path, suffix);
  Stat old;
  Err err = vfs_stat(place, path, &old);
  if (!err) err = vfs_write(place, buf_cstr(&temporary), contents);
  if (!err) err = vfs_chmod(place, temporary.data, old.mode);
  if (!err && suffix) err = vfs_copy(place, path, buf_cstr(&backup));
  if (!err) err = vfs_rename(place, temporary.data, path);
  if (err) vfs_unlink(place, buf_cstr(&temporary));
  buf_free(&temporary);
  buf_free(&backup);
  return err;
}

void awk_input_finish_edit(Awk *awk) {
  AwkInput *input = &awk->input;
  if (!input->editing || awk->failed) return;
  input->editing = false;
  Err err = replace_file(awk, input->path, buf_view(&input->edited));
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
