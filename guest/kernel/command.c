// The driver: the one task type behind every command.
#include "kernel/command.h"

#include "kernel/process/process.h"

enum { BLOCK_SIZE = 64 << 10 };

typedef enum { PHASE_START, PHASE_READ, PHASE_FINISH, PHASE_PRODUCE } Phase;

typedef struct {
  File *file;
  size_t size;
} AwaitedInput;

typedef struct {
  Feed feed; // first, so that `task->feed` leads here
  const Command *command;
  Phase phase;
  VEC(Input) inputs;
  VEC(AwaitedInput) awaited;
  Task *child;
} Driver;

static Driver *driver_of(const Task *task) { return (Driver *)task->feed; }

static void report(Task *task, const char *format, va_list args, bool point_to_help)
    PRINTF_LIKE(2, 0);
static void report(Task *task, const char *format, va_list args, bool point_to_help) {
  Buf text = {.heap = &task->heap};
  buf_printf(&text, "%s: ", task->name);
  buf_vprintf(&text, format, args);
  buf_byte(&text, '\n');
  if (point_to_help) buf_printf(&text, "Try '%s --help' for more information.\n", task->name);
  file_write(task, task_fd(task, 2), buf_view(&text));
  buf_free(&text);
}

Flow command_error(Task *task, int status, const char *format, ...) {
  va_list args;
  va_start(args, format);
  report(task, format, args, false);
  va_end(args);
  if (status) task->status = status;
  return FLOW_EXIT;
}

int command_usage_status(const Task *task) {
  return MAX(driver_of(task)->command->usage_status, 1);
}

Flow command_usage_error(Task *task, const char *format, ...) {
  va_list args;
  va_start(args, format);
  report(task, format, args, true);
  va_end(args);
  task->status = command_usage_status(task);
  return FLOW_EXIT;
}

void command_help(Buf *out, const Command *command) {
  buf_printf(out, "Usage: %s %s\n%s\n", command->name, command->usage, command->summary);
  if (command->options) buf_byte(out, '\n');
  options_describe(out, command->options);
}

static Flow start(Task *task, Driver *driver) {
  const Command *command = driver->command;
  if (command->init) command->init(task);
  OptionsResult result = OPTIONS_PARSED;
  if (!(command->flags & COMMAND_OWN_PARSER))
    result = options_parse(task, command->options, command->flags & COMMAND_IN_ORDER);
  else if (strcmp(task->name, command->name) == 0 && task->argc == 1 &&
           strcmp(task->argv[0], "--help") == 0)
    result = OPTIONS_HELP;
  if (result == OPTIONS_HELP) command_help(&task->out, command);
  if (result == OPTIONS_VERSION) out_printf(task, "%s (amla-sandbox)\n", command->name);
  if (result == OPTIONS_INVALID && !task->status) task->status = command_usage_status(task);
  if (result != OPTIONS_PARSED) return FLOW_EXIT;

  static char *const only_stdin[] = {"-", NULL};
  Feed *feed = &driver->feed;
  *feed = (Feed){.paths = task->argv, .count = (size_t)task->argc, .delimiter = '\n'};
  Flow flow = command->start ? command->start(task) : FLOW_ON;
  if (feed->count == 0) {
    feed->paths = (char **)only_stdin;
    feed->count = 1;
  }
  bool reads = command->line || command->lines || command->block || command->whole;
  return flow == FLOW_EXIT || (reads && flow != FLOW_FINISH) ? flow : FLOW_FINISH;
}

static Flow unreadable(Task *task, const Command *command, Err err) {
  Flow flow = command->whole ? FLOW_EXIT : FLOW_NEXT;
  if (command->unreadable)
    flow = command->unreadable(task, task->feed->path, err);
  else
    command_error(task, 1, "%s: %s", task->feed->path, err_text(err));
  return flow == FLOW_ON ? FLOW_NEXT : flow;
}

static Flow feed_each_line(Task *task, const Command *command, Str *rest) {
  Feed *feed = task->feed;
  Flow flow = FLOW_ON;
  for (Str line; flow == FLOW_ON && str_split(rest, feed->delimiter, &line);) {
    feed->terminated = line.data + line.len < rest->data;
    flow = command->line(task, line);
    if (work_should_yield(2)) break;
  }
  return flow;
}

// Gives the command the next part of the open input, and says what to do next.
static Flow feed_part(Task *task, Driver *driver, bool *must_wait) {
  const Command *command = driver->command;
  Feed *feed = &driver->feed;
  Str data;
  Io io = command->whole   ? file_peek_all(task, feed->file, &data)
          : command->block ? file_peek(task, feed->file, 0, &data)
                           : file_peek_lines(task, feed->file, feed->delimiter, &data);
  *must_wait = io == IO_WAIT;
  if (io == IO_ERROR) return unreadable(task, command, file_error(feed->file));
  if (io != IO_OK) return io == IO_END ? FLOW_NEXT : FLOW_ON;

  Flow flow = FLOW_NEXT;
  feed->unused = 0;
  if (command->whole) {
    file_keep(task, feed->file);
    vec_push(&task->heap, &driver->inputs, (Input){feed->path, data});
  } else if (command->block) {
    data = str_take(data, BLOCK_SIZE);
    flow = command->block(task, data);
  } else if (command->lines) {
    feed->terminated = data.data[data.len - 1] == feed->delimiter;
    flow = command->lines(task, data);
  } else {
    Str rest = data;
    flow = feed_each_line(task, command, &rest);
    feed->unused = rest.len;
  }
  file_consume(feed->file, data.len - feed->unused);
  return flow;
}

static Flow open_input(Task *task, const Command *command, Feed *feed) {
  feed->path = feed->paths[feed->index];
  Err err = task_open_input(task, feed->path, &feed->file);
  if (err) return unreadable(task, command, err);
  return command->open ? command->open(task) : FLOW_ON;
}

static Flow close_input(Task *task, const Command *command, Feed *feed, Flow flow) {
  if (feed->file) {
    Flow after = command->close ? command->close(task) : FLOW_ON;
    flow = MAX(flow, after);
    task_close(task, feed->file);
    feed->file = NULL;
  }
  return flow == FLOW_NEXT && ++feed->index >= feed->count ? FLOW_FINISH : flow;
}

static Flow read_inputs(Task *task, Driver *driver, bool *must_wait) {
  Feed *feed = &driver->feed;
  Flow flow =
      feed->file ? feed_part(task, driver, must_wait) : open_input(task, driver->command, feed);
  if (flow == FLOW_NEXT || flow == FLOW_FINISH)
    flow = close_input(task, driver->command, feed, flow);
  return flow;
}

void command_await_input(Task *task, File *file, size_t size) {
  vec_push(&task->heap, &driver_of(task)->awaited, (AwaitedInput){file, size});
}

void command_catch_signals(Task *task) { task->caught = ~(task->ignored | 1u << SIGNAL_KILL); }

void command_await_child(Task *task, Task *child) {
  driver_of(task)->child = child;
  task->stands_in = true;
  command_catch_signals(task);
}

static bool is_still_waiting(Task *task, Driver *driver) {
  if (driver->child && task_reap(driver->child, &task->status)) driver->child = NULL;
  if (driver->child) task_pass_signals(task, driver->child, task_signal);
  bool waiting = driver->child != NULL;
  // Every input is asked, since one writer may feed several of them.
  for (size_t i = 0; i < driver->awaited.count; i++) {
    Str data;
    AwaitedInput input = driver->awaited.items[i];
    waiting |= file_peek(task, input.file, input.size, &data) == IO_WAIT;
  }
  return waiting;
}

static Flow finish(Task *task, const Driver *driver) {
  const Command *command = driver->command;
  if (command->whole && driver->feed.path &&
      command->whole(task, driver->inputs.items, driver->inputs.count) == FLOW_EXIT)
    return FLOW_EXIT;
  if (work.interrupted || (command->finish && command->finish(task) == FLOW_EXIT)) return FLOW_EXIT;
  return command->generate || command->step ? FLOW_ON : FLOW_EXIT;
}

static Step leave(Task *task) {
  out_flush(task);
  if (task->write_error) command_error(task, 1, "write error: %s", err_text(task->write_error));
  return STEP_DONE;
}

static Step drive(Task *task) {
  Driver *driver = driver_of(task);
  const Command *command = driver->command;
  do {
    Flow flow = FLOW_ON;
    bool must_wait = false;
    switch (driver->phase) {
    case PHASE_START:
      flow = start(task, driver);
      driver->phase = flow == FLOW_FINISH ? PHASE_FINISH : PHASE_READ;
      break;
    case PHASE_READ:
      flow = read_inputs(task, driver, &must_wait);
      if (flow == FLOW_FINISH) driver->phase = PHASE_FINISH;
      break;
    case PHASE_FINISH:
      if (is_still_waiting(task, driver)) return STEP_WAIT;
      flow = finish(task, driver);
      driver->phase = PHASE_PRODUCE;
      break;
    default:
      if (command->generate) {
        flow = command->generate(task);
        break;
      }
      Step step = command->step(task);
      if (step != STEP_DONE) return step;
      flow = FLOW_EXIT;
    }
    if (flow == FLOW_EXIT || (task->write_error && !command->step)) return leave(task);
    if (must_wait || flow == FLOW_WAIT) return STEP_WAIT;
  } while (!work_should_yield(4));
  return STEP_MORE;
}

static void destroy(Task *task) {
  const Command *command = driver_of(task)->command;
  if (command->destroy) command->destroy(task);
}

static Task *driver_task(Task *parent, const Command *command) {
  static const TaskType type = {drive, destroy};
  Task *task = task_create(parent, &type, command->state_size);
  Driver *driver = HEAP_NEW(&task->heap, Driver);
  driver->command = command;
  task->feed = &driver->feed;
  return task;
}

Task *command_spawn(Task *parent, const Command *command, int argc, char *const *argv) {
  Task *task =
      command->program ? process_task(parent, command->program) : driver_task(parent, command);
  bool has_own_name = strcmp(argv[0], command->name) == 0;
  task->name = has_own_name ? command->name : str_copy(&task->heap, path_base(str_from(argv[0])));
  task->argc = argc - 1;
  work.left -= MIN(argc, 1 << 20) * 2;
  task->argv = (char **)heap_alloc(&task->heap, size_mul((size_t)argc, 2 * sizeof(char *)));
  task->arguments = task->argv + argc;
  for (int i = 1; i <= argc; i++)
    task->argv[i - 1] = task->arguments[i - 1] =
        i < argc ? str_copy(&task->heap, str_from(argv[i])) : NULL;
  return task;
}
