#include "commands/text/sorted_pair.h"

#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"

FOR_SIZE static bool report(Task *task, const SortedInput *input, Err err) {
  if (err) command_error(task, 1, "%s: %s", quoted_if_needed(task, input->path), err_text(err));
  return !err;
}

FOR_SIZE static bool open_input(Task *task, SortedInput *input, const char *path) {
  *input = (SortedInput){.path = path, .window = {.heap = &task->heap}};
  return report(task, input, task_open_input(task, path, &input->file));
}

FOR_SIZE bool sorted_pair_open(Task *task, SortedInput *first, SortedInput *second) {
  if (!check_operands(task, 2, 2)) return false;
  if (strcmp(task->argv[0], "-") == 0 && strcmp(task->argv[1], "-") == 0) {
    command_error(task, 1, "both files cannot be standard input");
    return false;
  }
  return open_input(task, first, task->argv[0]) && open_input(task, second, task->argv[1]);
}

FOR_SIZE static void slide_window(SortedInput *input, Str more) {
  Buf *window = &input->window;
  Str *views[] = {&input->line, &input->key, &input->group, &input->cursor};
  size_t offsets[COUNT_OF(views)], passed = window->len;
  for (size_t i = 0; i < COUNT_OF(views); i++) {
    bool has_place = views[i]->len || (views[i] == &input->line && window->len);
    offsets[i] = has_place ? (size_t)(views[i]->data - window->data) : window->len;
    passed = MIN(passed, offsets[i]);
  }
  window->len -= passed;
  if (passed > 0) memmove(window->data, window->data + passed, window->len);
  buf_str(window, more);
  input->rest = str_drop(scan_view(window), window->len - more.len);
  for (size_t i = 0; i < COUNT_OF(views); i++) views[i]->data = window->data + offsets[i] - passed;
}

// Gives IO_OK, IO_WAIT, or IO_ERROR after a message.
FOR_SIZE static Io read_more(Task *task, SortedInput *input) {
  Str more;
  Io io = file_peek_lines(task, input->file, task->feed->delimiter, &more);
  if (io == IO_ERROR) report(task, input, file_error(input->file));
  if (io == IO_END) input->file = NULL;
  if (io != IO_OK) return io == IO_END ? IO_OK : io;
  slide_window(input, more);
  file_consume(input->file, more.len);
  return IO_OK;
}

Step sorted_pair_step(Task *task, SortedInput *first, SortedInput *second, Flow next(Task *task)) {
  do {
    Io io = first->rest.len || !first->file ? IO_OK : read_more(task, first);
    if (io == IO_OK && !second->rest.len && second->file) io = read_more(task, second);
    if (io == IO_WAIT) return STEP_WAIT;
    if (io == IO_ERROR || next(task) == FLOW_EXIT || task->write_error) return STEP_DONE;
  } while (!work_should_yield(4));
  return STEP_MORE;
}
