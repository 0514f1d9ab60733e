#include "commands/kit/line_number.h"
#include "commands/kit/scan.h"
#include "kernel/command.h"
#include "lib/base/for_size.h"

typedef struct {
  bool number, number_nonblank, squeeze, show_ends, show_tabs, show_controls;
  bool mid_line, held_return;
  int blank_run;
  uint64_t line_number;
} State;

static bool show_ends_and_controls(Task *task, const char *value) {
  (void)value;
  State *cat = task->state;
  return cat->show_controls = cat->show_ends = true;
}

static bool show_tabs_and_controls(Task *task, const char *value) {
  (void)value;
  State *cat = task->state;
  return cat->show_controls = cat->show_tabs = true;
}

static bool show_all(Task *task, const char *value) {
  return show_ends_and_controls(task, value) && show_tabs_and_controls(task, value);
}

static const Option options[] = {
    OPT_CALL('A', "show-all", NULL, show_all, "the same as -vET"),
    OPT_FLAG('b', "number-nonblank", number_nonblank, "number the lines that are not empty"),
    OPT_CALL('e', NULL, NULL, show_ends_and_controls, "the same as -vE"),
    OPT_FLAG('E', "show-ends", show_ends, "put $ at the end of each line"),
    OPT_FLAG('n', "number", number, "number all lines"),
    OPT_FLAG('s', "squeeze-blank", squeeze, "keep one of each run of empty lines"),
    OPT_CALL('t', NULL, NULL, show_tabs_and_controls, "the same as -vT"),
    OPT_FLAG('T', "show-tabs", show_tabs, "show tabs as ^I"),
    OPT_NO_EFFECT('u', NULL, NULL, "no effect"),
    OPT_FLAG('v', "show-nonprinting", show_controls, "use ^ and M- for what does not print"),
    {0}};

FOR_SIZE static Flow open_input(Task *task) {
  Stat input, output;
  file_stat(task->feed->file, &input);
  file_stat(task_fd(task, 1), &output);
  if (input.type != NODE_FILE || input.inode != output.inode || input.size == 0) return FLOW_ON;
  command_error(task, 1, "%s: input file is output file", task->feed->path);
  return FLOW_NEXT;
}

static void show_byte(Buf *out, const State *cat, unsigned char byte) {
  bool escape = byte == '\t' ? cat->show_tabs : cat->show_controls;
  if (escape && byte >= 128) {
    buf_text(out, "M-");
    byte -= 128;
  }
  if (escape && (byte < ' ' || byte == 127)) {
    buf_byte(out, '^');
    byte ^= 64;
  }
  buf_byte(out, (char)byte);
}

// Returns false for an empty line that is squeezed out.
static bool begin_line(Buf *out, State *cat, bool is_empty) {
  cat->blank_run = is_empty ? MIN(cat->blank_run + 1, 2) : 0;
  if (cat->squeeze && cat->blank_run > 1) return false;
  if (cat->number_nonblank ? !is_empty : cat->number) {
    line_number_append(out, ++cat->line_number, 6);
    buf_byte(out, '\t');
  }
  return true;
}

static void decorate(Buf *out, State *cat, char byte) {
  // -E shows the CR of a CRLF, so a CR waits for the next byte.
  if (cat->held_return) buf_text(out, byte == '\n' ? "^M" : "\r");
  cat->held_return = byte == '\r' && cat->show_ends && !cat->show_controls;
  if (!cat->mid_line && !begin_line(out, cat, byte == '\n')) return;
  cat->mid_line = byte != '\n';
  if (byte == '\n' && cat->show_ends) buf_byte(out, '$');
  if (byte == '\n')
    buf_byte(out, byte);
  else if (!cat->held_return)
    show_byte(out, cat, (unsigned char)byte);
}

static Flow copy(Task *task, Str data) {
  State *cat = task->state;
  if (!(cat->number || cat->number_nonblank || cat->squeeze || cat->show_ends || cat->show_tabs ||
        cat->show_controls)) {
    file_forward(task, task_fd(task, 1), task->feed->file, data);
    return FLOW_ON;
  }
  uint8_t last_plain = cat->show_controls ? '~' : UINT8_MAX;
  for (const char *at = data.data, *end = at + data.len; at < end;) {
    decorate(&task->out, cat, *at++);
    if (!cat->mid_line || cat->held_return) continue;
    Str plain = str_span(at, scan_past(at, end, ' ', last_plain));
    scan_append(&task->out, plain);
    at += plain.len;
  }
  out_commit(task);
  return FLOW_ON;
}

static Flow finish(Task *task) {
  const State *cat = task->state;
  if (cat->held_return) out_byte(task, '\r');
  return FLOW_ON;
}

const Command cmd_cat = {.name = "cat",
                         .usage = "[OPTION]... [FILE]...",
                         .summary = "Copy files to standard output.",
                         .options = options,
                         .state_size = sizeof(State),
                         .open = open_input,
                         .block = copy,
                         .finish = finish};
