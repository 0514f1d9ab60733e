#include "commands/system/media.h"
#include "kernel/command.h"
#include "kernel/run.h"

typedef struct {
  const char *output;
} State;

static const Option options[] = {
    OPT_TEXT('o', "output", "FILE", output, "also save it, or the first of several, as FILE"), {0}};

static void attach(Task *task, const char *path, Str data) {
  State *show = task->state;
  Err err = ERR_NONE;
  if (show->output) err = vfs_write(&task->place, path = show->output, data);
  show->output = NULL;
  if (err || !data.len)
    command_error(task, 1, "%s: %s", path, err ? err_text(err) : "it is empty");
  else if (!run_attach(strcmp(path, "-") ? path_base(str_from(path)) : STR(""), data))
    command_error(task, 1, "%s: a run can attach %d files, of %d MiB in all", path,
                  AMLA_ATTACHMENTS_MAX, AMLA_ATTACHED_SIZE_MAX >> 20);
}

static Flow whole(Task *task, const Input *inputs, size_t count) {
  for (const Input *input = inputs; input < inputs + count; input++) {
    Buf media = {.heap = &task->heap};
    for (Str rest = media_may_be_in(input->data) ? input->data : STR("");
         !task->status && media_take(&rest, &media);)
      attach(task, input->path, buf_view(&media));
    if (!media.len) attach(task, input->path, input->data);
  }
  return FLOW_EXIT;
}

const Command cmd_show = {
    .name = "show",
    .usage = "[OPTION]... [FILE]...",
    .summary = "attach a file, such as an image or a PDF, to this script's result\n\n"
               "If it is JSON with images in base 64, as some tools return, those are attached.",
    .options = options,
    .state_size = sizeof(State),
    .whole = whole};
