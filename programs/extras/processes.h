// The sandbox's tasks, for ps, pgrep and pkill.
#pragma once

#include "extras.h"
#include "guest/vfs/user.h"

typedef struct {
  int pid, parent;
  bool is_running;
  char *name, *command;
} Process;

// In order of pid, and ending with a pid of 0.
Process *processes_list(void);
// Whether the number is in a list with commas or spaces. Anything else in it is a usage error.
bool list_has_number(const char *list, int number);
bool list_has_word(const char *list, const char *word);
bool list_has_user(const char *list);
