#include "commands/find/find.h"

#include "commands/kit/child.h"

enum { BATCH_SIZE_MAX = 128 << 10 };

static void report(Task *task, const char *path, Err err) {
  command_error(task, 1, "%s: %s", quoted_value(task, path), err_text(err));
}

static void print(Task *task, const Instruction *instruction) {
  State *state = task->state;
  Buf own = {.heap = &task->heap};
  Buf *out = instruction->file ? &own : &task->out;
  if (instruction->op == OP_PRINTF) {
    find_format(task, out, instruction->text);
  } else if (instruction->op == OP_LIST) {
    find_list(task, out);
  } else {
    buf_text(out, state->walk.path);
    buf_byte(out, (char)instruction->variant);
  }
  out_commit(task);
  Err err = instruction->file ? file_write(task, instruction->file, buf_view(&own)) : ERR_NONE;
  if (err) command_error(task, 1, "write error: %s", err_text(err));
  buf_free(&own);
}

static bool delete_entry(Task *task, const Walk *walk) {
  if (strcmp(walk->path, ".") == 0) return true;
  Err err = (walk->stat.type == NODE_FOLDER ? vfs_rmdir : vfs_unlink)(&task->place, walk->path);
  if (err) command_error(task, 1, "cannot delete ‘%s’: %s", walk->path, err_text(err));
  return !err;
}

// Frees the words. A command that cannot start is false, and fails find only in a batch.
static void run_command(Task *task, const Exec *exec, Words words) {
  State *state = task->state;
  int status = task->status;
  Place home = task->place;
  task->place = place_copy(&home);
  Err err = exec->in_folder ? place_change(&task->place, exec->folder) : ERR_NONE;
  if (err)
    report(task, exec->folder, err);
  else
    state->child = child_start(task, words.count, words.items);
  place_release(&task->place);
  task->place = home;
  task->status = !state->child && (exec->batched || err) ? 1 : status;
  state->child_is_batch = exec->batched;
  if (!exec->batched) state->value = false;
  while (words.count) heap_free(&task->heap, vec_pop(&words));
  vec_free(&task->heap, &words);
}

static void run_batch(Task *task, Exec *exec) {
  Words words = exec->batch;
  exec->batch = (Words){0};
  exec->batch_size = 0;
  run_command(task, exec, words);
}

// False if a full batch had to be run first, so that the instruction is to be tried again.
static bool execute(Task *task, Exec *exec) {
  State *state = task->state;
  Heap *heap = &task->heap;
  Str path = str_from(state->walk.path);
  Str folder = exec->in_folder ? path_folder(path) : STR("");
  if (exec->batch.count &&
      (exec->batch_size + path.len >= BATCH_SIZE_MAX || !str_is(folder, exec->folder))) {
    run_batch(task, exec);
    return false;
  }
  heap_free(heap, exec->folder);
  exec->folder = str_copy(heap, folder);
  if (exec->in_folder) {
    state->scratch.len = 0;
    buf_printf(&state->scratch, "./%s", path_base(path).data);
    path = buf_view(&state->scratch);
  }
  Words words = exec->batch;
  for (size_t i = 0; !exec->batch.count && i < exec->count; i++)
    vec_push(heap, &words, child_fill_in(heap, exec->words[i], STR("{}"), path));
  if (exec->batched) {
    vec_push(heap, &words, str_copy(heap, path));
    exec->batch = words;
    exec->batch_size += path.len + 1;
    state->value = true;
  } else {
    run_command(task, exec, words);
  }
  return true;
}

// Stops early when it has started a command.
static void evaluate(Task *task) {
  State *state = task->state;
  while (state->at < state->program.count && !state->child && !state->walked) {
    const Instruction *instruction = &state->program.items[state->at++];
    switch (instruction->op) {
    case OP_NOT: state->value = !state->value; break;
    case OP_JUMP_IF_TRUE:
    case OP_JUMP_IF_FALSE:
      if (state->value == (instruction->op == OP_JUMP_IF_TRUE))
        state->at = (size_t)instruction->low;
      break;
    case OP_PRUNE:
      walk_skip(&state->walk);
      state->value = true;
      break;
    case OP_QUIT: state->walked = true; break;
    case OP_PRINT:
    case OP_PRINTF:
    case OP_LIST:
      print(task, instruction);
      state->value = true;
      break;
    case OP_DELETE: state->value = delete_entry(task, &state->walk); break;
    case OP_EXEC:
      if (!execute(task, instruction->exec)) state->at--;
      break;
    default: state->value = find_test(task, instruction);
    }
  }
}

// Takes one step of the walk, and starts the program again if the entry is to be looked at.
static void advance(Task *task) {
  State *state = task->state;
  Walk *walk = &state->walk;
  if (!state->next_root || !walk_next(walk)) {
    state->walked = state->next_root == MAX(state->root_count, 1);
    if (!state->walked) walk_begin(walk, state->root_count ? state->roots[state->next_root] : ".");
    state->next_root++;
    return;
  }
  bool visit = walk->event == WALK_FILE || (walk->event == WALK_LEAVE && state->depth_first);
  if (walk->event == WALK_ENTER) {
    bool at_bottom = (int64_t)walk->depth >= state->max_depth;
    if (at_bottom) walk_skip(walk);
    visit = at_bottom || !state->depth_first;
  } else if (walk->event == WALK_CYCLE) {
    command_error(task, 1,
                  "File system loop detected; ‘%s’ is part of the same file system loop as ‘%.*s’.",
                  walk->path, STR_ARG(walk->ancestor));
  } else if (walk->event == WALK_MISSING || walk->event == WALK_UNREADABLE) {
    report(task, walk->path, walk->err);
  }
  if (visit && (int64_t)walk->depth >= state->min_depth) state->at = 0;
}

// False if no paths are left over.
static bool run_last_batch(Task *task) {
  State *state = task->state;
  for (size_t i = 0; i < state->program.count; i++) {
    Exec *exec = state->program.items[i].exec;
    if (!exec || !exec->batch.count) continue;
    run_batch(task, exec);
    return true;
  }
  return false;
}

static Flow generate(Task *task) {
  State *state = task->state;
  if (state->child) {
    int status = 0;
    if (!task_reap(state->child, &status)) return FLOW_WAIT;
    state->child = NULL;
    if (!state->child_is_batch)
      state->value = status == 0;
    else if (status)
      task->status = 1;
  }
  if (state->walked && !run_last_batch(task)) return FLOW_EXIT;
  if (!state->walked && state->at == state->program.count) advance(task);
  evaluate(task);
  work_spend((uint32_t)state->program.count);
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *state = task->state;
  state->walk = (Walk){.heap = &task->heap, .place = &task->place};
  state->scratch.heap = &task->heap;
  state->max_depth = INT64_MAX;
  // The clock is coarse, and what was written in this very tick has an age all the same.
  state->now = clock_now() + 1;
  if (!task_zone(task, &state->zone) || !find_parse(task)) return FLOW_EXIT;
  state->at = state->program.count;
  return FLOW_ON;
}

const Command cmd_find = {
    .name = "find",
    .usage = "[-H|-L|-P] [PATH]... [EXPRESSION]",
    .summary = "search directory trees\n"
               "Options: -maxdepth -mindepth -depth -daystart -regextype\n"
               "Tests: -name -iname -path -ipath -lname -regex -iregex -type -xtype -size -empty\n"
               "  -perm -links -inum -samefile -user -group -readable -writable -executable\n"
               "  -mtime -mmin (also with a and c) -newer -newerXY -true -false\n"
               "Actions: -print -print0 -printf -ls (also with f, to a file) -delete -prune -quit\n"
               "  -exec COMMAND ;  -exec COMMAND {} +  -execdir\n"
               "Operators: ( ) ! -not -a -o ,",
    .state_size = sizeof(State),
    .flags = COMMAND_OWN_PARSER,
    .start = start,
    .generate = generate};
