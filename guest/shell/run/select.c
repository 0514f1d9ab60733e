// The `select` loop.
#include "shell/run/run.h"
#include "shell/vars/vars.h"

static void prompt(Shell *sh, const Frame *frame, bool with_menu) {
  for (size_t i = 0; with_menu && i < frame->loop.count; i++)
    err_printf(sh->task, "%zu) %s\n", i + 1, sh->values.items[frame->values + i]);
  Text text = sh_get_named(sh, "PS3");
  err_printf(sh->task, "%s", text ? text : "#? ");
}

bool sh_select(Shell *sh, const Ast *loop) {
  Frame *frame = top_frame(sh);
  if (frame->loop.count == 0) return false;
  if (!sh->resuming) prompt(sh, frame, frame->loop.next++ == 0);
  Str line;
  Io io;
  while ((io = file_read_line(sh->task, task_fd(sh->task, 0), '\n', &line, NULL)) == IO_OK &&
         line.len == 0 && !work_interrupted(10))
    prompt(sh, frame, true);
  sh->resuming = io == IO_WAIT;
  if (sh->resuming) {
    sh->divert = DIVERT_WAIT;
    return true;
  }
  frame->status = 1;
  if (io != IO_OK) {
    out_byte(sh->task, '\n');
    return false;
  }
  int64_t number;
  bool valid =
      str_to_int(str_trim(line), &number) && number >= 1 && (uint64_t)number <= frame->loop.count;
  sh_set_named(sh, "REPLY", sh_text(line));
  return sh_set_named(sh, loop->name,
                      valid ? text_retain(sh->values.items[frame->values + (size_t)number - 1])
                            : sh_text(STR("")));
}
