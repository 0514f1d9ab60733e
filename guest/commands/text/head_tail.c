#include "commands/text/head_tail.h"

#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"

enum { WINDOW_SLACK = 128 << 10 };

bool head_tail_set_count(Task *task, const char *text, bool in_bytes) {
  HeadTail *portion = task->state;
  portion->in_bytes = in_bytes;
  const char *problem = in_bytes ? "invalid number of bytes" : "invalid number of lines";
  return argument_size(task, text, 0, problem, &portion->count);
}

FOR_SIZE void head_tail_respell_first_option(Task *task) {
  const char *word = task->argc ? task->argv[0] : "";
  int digits = word[0] == '-' ? (int)strspn(word + 1, "0123456789") : 0;
  const char *unit = word + 1 + digits;
  if (!digits || !*unit || !strchr("clbkm", *unit)) return;
  Buf spelled = {.heap = &task->heap};
  buf_printf(&spelled, "-%s%c%.*s", unit + 1, *unit == 'l' ? 'n' : 'c', digits, word + 1);
  if (*unit != 'c' && *unit != 'l') buf_byte(&spelled, *unit);
  task->argv[0] = buf_cstr(&spelled);
}

FOR_SIZE void head_tail_print_header(Task *task, const char *path) {
  HeadTail *portion = task->state;
  if (portion->headers == HEADERS_NEVER) return;
  if (portion->headers == HEADERS_IF_SEVERAL && task->argc < 2) return;
  out_printf(task, "%s==> %s <==\n", portion->any_header ? "\n" : "",
             strcmp(path, "-") == 0 ? "standard input" : path);
  portion->any_header = true;
}

FOR_SIZE Flow head_tail_unreadable(Task *task, const char *path, Err err) {
  if (err == ERR_ISDIR) {
    head_tail_print_header(task, path);
    command_error(task, 1, "error reading %s: %s", quoted(task, path), err_text(err));
  } else {
    command_error(task, 1, "cannot open %s for reading: %s", quoted(task, path), err_text(err));
  }
  return FLOW_ON;
}

static char line_ending(const HeadTail *portion) { return portion->zero ? '\0' : '\n'; }

// Where the split between head and tail would be if the input ended with `data`.
static size_t point_from_end(const HeadTail *portion, Str data) {
  if (portion->in_bytes) return data.len - (size_t)MIN(portion->count, (int64_t)data.len);
  enum { PIECE = 2048 };
  int64_t left = portion->count;
  // While the wanted line cannot be in it, a piece is passed whole, but for its first line.
  while (left > PIECE && data.len > PIECE) {
    Str piece = str_take(str_drop(data, data.len - PIECE - 1), PIECE);
    const char *first = memchr(piece.data, line_ending(portion), PIECE);
    if (!first) break;
    left -= (int64_t)str_count(piece, line_ending(portion));
    data = str_span(data.data, first + 1);
  }
  for (; left > 0 && data.len > 0; left--) {
    const char *previous = str_find_last(str_take(data, data.len - 1), line_ending(portion));
    data.len = previous ? (size_t)(previous + 1 - data.data) : 0;
  }
  return data.len;
}

// How much of `data` lies before the split.
static size_t advance(HeadTail *portion, Str data) {
  if (portion->left_in_bytes || portion->left == 0) {
    size_t size = (size_t)MIN(portion->left, (int64_t)data.len);
    portion->left -= (int64_t)size;
    return size;
  }
  const char *end = data.data + data.len;
  const char *last = scan_nth(data.data, end, line_ending(portion), (uint64_t)portion->left);
  if (last == end) {
    portion->left -= (int64_t)str_count(data, line_ending(portion));
    return data.len;
  }
  portion->left = 0;
  return (size_t)(last + 1 - data.data);
}

// Seeks to somewhere before the split, so that little of a mounted file has to be read.
FOR_SIZE static void approach_point(Task *task, const HeadTail *portion, File *file,
                                    uint64_t size) {
  uint64_t start;
  if (file_tell(file, &start)) return;
  for (uint64_t span = WINDOW_SLACK; start + span < size; span *= 2) {
    Str end;
    file_seek(file, size - span);
    if (file_peek_all(task, file, &end) == IO_OK && point_from_end(portion, end) > 0) return;
  }
  file_seek(file, start);
}

FOR_SIZE Flow head_tail_open(Task *task) {
  HeadTail *portion = task->state;
  File *file = task->feed->file;
  head_tail_print_header(task, task->feed->path);
  portion->measuring = portion->from_end;
  portion->left = portion->count;
  portion->left_in_bytes = portion->in_bytes;
  portion->window.heap = &task->heap;
  portion->trim_at = WINDOW_SLACK;

  Stat stat;
  Str all;
  file_stat(file, &stat);
  if (portion->from_end && !portion->keep_front) approach_point(task, portion, file, stat.size);
  if (portion->from_end && stat.type == NODE_FILE && file_peek_all(task, file, &all) == IO_OK) {
    portion->measuring = false;
    portion->left_in_bytes = true;
    portion->left = (int64_t)point_from_end(portion, all);
    if (!portion->keep_front) {
      file_consume(file, (size_t)portion->left);
      portion->left = 0;
    }
  }
  return portion->keep_front && !portion->measuring && portion->left == 0 ? FLOW_NEXT : FLOW_ON;
}

static void trim_window(Task *task, HeadTail *portion) {
  Buf *window = &portion->window;
  size_t point = point_from_end(portion, buf_view(window));
  if (portion->keep_front) out_str(task, str_take(buf_view(window), point));
  window->len -= point;
  if (point > 0) memmove(window->data, window->data + point, window->len);
  portion->trim_at = size_add(window->len, window->len + WINDOW_SLACK);
}

Flow head_tail_block(Task *task, Str data) {
  HeadTail *portion = task->state;
  if (portion->measuring) {
    size_t passed = portion->keep_front ? 0 : point_from_end(portion, data);
    if (passed > 0) portion->window.len = 0;
    buf_str(&portion->window, str_drop(data, passed));
    if (portion->window.len >= portion->trim_at) trim_window(task, portion);
    return FLOW_ON;
  }
  size_t point = advance(portion, data);
  Str kept = portion->keep_front ? str_take(data, point) : str_drop(data, point);
  Err err = kept.len ? file_forward(task, task_fd(task, 1), task->feed->file, kept) : ERR_NONE;
  if (err) return command_error(task, 1, "error writing 'standard output': %s", err_text(err));
  if (!portion->keep_front || portion->left > 0) return FLOW_ON;
  task->feed->unused = data.len - point;
  return FLOW_NEXT;
}

Flow head_tail_close(Task *task) {
  HeadTail *portion = task->state;
  if (!portion->measuring) return FLOW_ON;
  trim_window(task, portion);
  if (!portion->keep_front) out_str(task, buf_view(&portion->window));
  portion->window.len = 0;
  return FLOW_ON;
}
