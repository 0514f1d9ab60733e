#include "commands/find/find.h"

#include "lib/text/glob.h"

static bool in_range(const Instruction *instruction, int64_t number) {
  return number >= instruction->low && number <= instruction->high;
}

static bool has_mode(const Instruction *instruction, const Stat *stat) {
  uint32_t wanted = (uint32_t)(stat->type == NODE_FOLDER ? instruction->unit : instruction->low);
  if (instruction->variant == '-') return (stat->mode & wanted) == wanted;
  if (instruction->variant == '/') return !wanted || (stat->mode & wanted);
  return stat->mode == wanted;
}

static bool is_empty(Task *task, const Walk *walk) {
  if (walk->stat.type != NODE_FOLDER) return walk->stat.type == NODE_FILE && !walk->stat.size;
  Heap scratch = {0};
  Words names = {0};
  Err err = vfs_list(&task->place, walk->path, &scratch, &names);
  heap_destroy(&scratch);
  return !err && !names.count;
}

static bool matches_regex(Task *task, Regex *regex, const char *path) {
  RegexResult result = regex_test(regex, str_from(path));
  if (result == REGEX_FAILED) command_error(task, 1, "‘%s’: %s", path, regex_failure(regex));
  return result == REGEX_MATCH;
}

bool find_test(Task *task, const Instruction *instruction) {
  State *state = task->state;
  const Walk *walk = &state->walk;
  Stat stat = walk->stat;
  Str text = instruction->text;
  unsigned flags = (unsigned)instruction->variant;
  switch (instruction->op) {
  case OP_NAME: return glob_match(text, walk->depth ? walk->name : path_base(walk->name), flags);
  case OP_PATH: return glob_match(text, str_from(walk->path), flags);
  case OP_LINK_NAME:
    state->scratch.len = 0;
    return stat.type == NODE_LINK && !vfs_readlink(&task->place, walk->path, &state->scratch) &&
           glob_match(text, buf_view(&state->scratch), flags);
  case OP_REGEX: return matches_regex(task, instruction->regex, walk->path);
  case OP_OTHER_TYPE:
    if ((walk->follow == WALK_FOLLOW_ALL ? vfs_lstat : vfs_stat)(&task->place, walk->path, &stat))
      stat = walk->stat;
    return strchr(text.data, type_letter(&stat)) != NULL;
  case OP_TYPE: return strchr(text.data, type_letter(&stat)) != NULL;
  case OP_SIZE:
    return in_range(instruction, ((int64_t)stat.size + instruction->unit - 1) / instruction->unit);
  case OP_EMPTY: return is_empty(task, walk);
  case OP_MODE: return has_mode(instruction, &stat);
  case OP_LINKS: return in_range(instruction, stat.links);
  case OP_INODE: return in_range(instruction, stat.inode);
  case OP_OWNER: return in_range(instruction, stat.uid);
  case OP_ACCESS: return !vfs_access(&task->place, walk->path, flags);
  case OP_TIME: return in_range(instruction, find_time(&stat, instruction->variant));
  default: return instruction->variant;
  }
}
