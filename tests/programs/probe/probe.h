// A program that checks the runtime from within. What is not in sandbox.c also builds for Linux,
// which shows that the checks themselves are right.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __amla__
#include "program.h"
#else
#define program_work(units) ((void)0)
#define program_flatten() ((void)0)
#endif

_Noreturn void check_failed(const char *file, int line, const char *text);

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define FAILS(call, error) CHECK((errno = 0, (long)(call) == -1 && errno == (error)))
#define SAME(a, b) CHECK(strcmp(a, b) == 0)

// `words` is what follows the action's name, and ends in NULL.
typedef struct {
  const char *name;
  void (*run)(char **words);
} Action;

#define ACTION(name) static void name(__attribute__((unused)) char **words)

// Each ends with a row of zeroes.
extern const Action file_actions[], process_actions[], thread_actions[], shape_actions[],
    sandbox_actions[];

void perform(char **words);
// Serves jobs, if this is a lasting process.
void serve_jobs(void);
void write_file(const char *path, const char *text);
// Reads to the end, and closes the descriptor. The text is valid until the next call.
const char *drain(int fd);
