#include "processes.h"

#include "abi/fields.h"

// Linux cuts names to this.
enum { NAME_SIZE_MAX = 15, RECORD_SIZE_LEAST = 20 };

static char *read_text(Fields *records, size_t most) {
  Fields field = fields_bytes(records);
  char *text = strndup(field.data, field.size < most ? field.size : most);
  for (char *at = text; at && (at = strchr(at, '\n'));) *at = ' ';
  return text;
}

static int by_pid(const void *a, const void *b) {
  return ((const Process *)a)->pid - ((const Process *)b)->pid;
}

Process *processes_list(void) {
  char *data = NULL;
  size_t room = 0, size;
  while ((size = (size_t)program_tasks(data, room)) > room) {
    free(data);
    data = malloc(room = size);
    if (!data) exit(complain(3, "out of memory"));
  }
  Process *list = calloc(size / RECORD_SIZE_LEAST + 1, sizeof *list), *end = list;
  if (!list) exit(complain(3, "out of memory"));
  for (Fields records = {data, size, false}; records.size; end++) {
    end->pid = (int)fields_u32(&records);
    end->parent = (int)fields_u32(&records);
    end->is_running = fields_u32(&records);
    end->name = read_text(&records, NAME_SIZE_MAX);
    end->command = read_text(&records, SIZE_MAX);
  }
  free(data);
  qsort(list, (size_t)(end - list), sizeof *list, by_pid);
  return list;
}

bool list_has_word(const char *list, const char *word) {
  program_work((int)strlen(list));
  for (size_t size; *list; list += size + (list[size] != '\0')) {
    size = strcspn(list, ", \n");
    if (size == strlen(word) && memcmp(list, word, size) == 0) return true;
  }
  return false;
}

bool list_has_number(const char *list, int number) {
  if (!*list || list[strspn(list, "0123456789, \n")]) usage_error("process ID list syntax error");
  char digits[16];
  snprintf(digits, sizeof digits, "%d", number);
  return list_has_word(list, digits);
}

bool list_has_user(const char *list) {
  char digits[16];
  snprintf(digits, sizeof digits, "%u", getuid());
  return list_has_word(list, VFS_USER) || list_has_word(list, digits);
}
