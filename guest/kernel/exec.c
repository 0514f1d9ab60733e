#include "kernel/exec.h"

#include "kernel/command.h"
#include "kernel/run.h"
#include "kernel/tool_names.h"
#include "vfs/node.h"

enum { INTERPRETERS_MAX = 4 };

bool exec_find_tool(Str command, Buf *method) {
  if (!settings.tools.len || !command.len || str_count(command, '/')) return false;
  Buf path = {.heap = method->heap};
  for (size_t i = 0; i < command.len; i++)
    buf_byte(&path, command.data[i] == '.' ? '/' : command.data[i]);
  ToolMatch match = tool_names_match(slice_view(settings.tools), buf_view(&path), method);
  buf_free(&path);
  return match.is_tool && !match.by_wildcard;
}

// A tool is `tool` under another name, in the folder of commands, which does not list it.
static Err find_tool(Task *task, Str command, Node **node) {
  Buf method = {.heap = &task->heap};
  bool is_tool = exec_find_tool(command, &method);
  buf_free(&method);
  return is_tool ? node_find(&task->place, "/usr/bin/tool", true, node) : ERR_NOENT;
}

static Err find_executable(Task *task, const char *path, Node **node) {
  Err err = node_find(&task->place, path, true, node);
  if (err) return err;
  if ((*node)->type == NODE_FOLDER) return ERR_ISDIR;
  return (*node)->type == NODE_FILE ? node_permits(*node, ACCESS_EXECUTE) : ERR_ACCES;
}

static Err search(Task *task, const char *name, const char *search_path, Buf *found, Node **node) {
  if (strchr(name, '/')) {
    buf_text(found, name);
    Err err = find_executable(task, name, node);
    bool may_be_tool = err == ERR_NOENT && str_starts(str_from(name), STR("/usr/bin/"));
    return may_be_tool ? find_tool(task, str_from(name + 9), node) : err;
  }
  size_t start = found->len;
  Err result = ERR_NOENT;
  for (const char *at = search_path, *end = ""; name[0] && end; at = end ? end + 1 : NULL) {
    end = strchr(at, ':');
    Str folder = end ? str_span(at, end) : str_from(at);
    buf_str(found, folder.len ? folder : STR("."));
    path_append(found, str_from(name));
    Err err = find_executable(task, buf_cstr(found) + start, node);
    if (!err) return ERR_NONE;
    if (err == ERR_ACCES) result = err;
    found->len = start;
  }
  if (!strstr(search_path, "/usr/bin") || find_tool(task, str_from(name), node)) return result;
  buf_printf(found, "/usr/bin/%s", name);
  return ERR_NONE;
}

Err exec_find(Task *task, const char *name, const char *search_path, Buf *found) {
  Node *node;
  return search(task, name, search_path, found, &node);
}

// Adds the words that run a script: its "#!" line's program and one argument, or bash.
static void add_interpreter(Heap *heap, Str script, Words *words) {
  Str line = {0};
  if (str_starts(script, STR("#!"))) {
    script = str_drop(script, 2);
    str_split(&script, '\n', &line);
  }
  while (line.len && ascii_is_blank(line.data[0])) line = str_drop(line, 1);
  if (line.len == 0) line = STR("/usr/bin/bash");
  size_t end = 0;
  while (end < line.len && !ascii_is_blank(line.data[end])) end++;
  vec_push(heap, words, str_copy(heap, str_take(line, end)));
  Str argument = str_trim(str_drop(line, end));
  if (argument.len) vec_push(heap, words, str_copy(heap, argument));
}

static Err spawn(Task *parent, Heap *heap, const char *program, Words words, Task **child) {
  Str title = path_base(str_from(program));
  for (int depth = 0; depth <= INTERPRETERS_MAX; depth++) {
    const char *search_path = env_get(parent->env, "PATH");
    Buf path = {.heap = heap};
    Node *node;
    Err err = search(parent, program, search_path ? search_path : DEFAULT_PATH, &path, &node);
    if (err) return err;
    if (node->command) {
      *child = command_spawn(parent, node->command, (int)words.count, words.items);
      if (depth) (*child)->title = str_copy(&(*child)->heap, title);
      return ERR_NONE;
    }
    Str script;
    err = vfs_read(&parent->place, buf_cstr(&path), &script);
    if (err) return err;
    Words longer = {0};
    add_interpreter(heap, script, &longer);
    program = longer.items[0];
    vec_push(heap, &longer, buf_cstr(&path));
    for (size_t i = 1; i < words.count; i++) vec_push(heap, &longer, words.items[i]);
    words = longer;
  }
  return ERR_LOOP;
}

// The usual case, a command under the usual PATH or by its full name, in one lookup.
static const Command *find_command(const Task *task, const char *program) {
  Str name = str_from(program);
  if (str_starts(name, STR("/usr/bin/"))) return vfs_find_command(str_drop(name, 9));
  const char *search_path = env_get(task->env, "PATH");
  if (search_path && !str_starts(str_from(search_path), STR("/usr/bin:"))) return NULL;
  return vfs_find_command(name);
}

Err exec_spawn(Task *parent, const char *program, int argc, char *const *argv, Task **child) {
  const Command *command = find_command(parent, program);
  if (command) {
    *child = command_spawn(parent, command, argc, argv);
    return ERR_NONE;
  }
  Heap scratch = {0};
  Err err = spawn(parent, &scratch, program, (Words){(char **)argv, (size_t)argc, 0}, child);
  heap_destroy(&scratch);
  return err;
}

Task *exec_shell(Task *parent, Str script) {
  char *argv[] = {"bash", "-c", "--", str_copy(&parent->heap, script)};
  Task *child = command_spawn(parent, vfs_find_command(STR("bash")), COUNT_OF(argv), argv);
  heap_free(&parent->heap, argv[3]);
  return child;
}
