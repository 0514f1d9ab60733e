// The command line. jq's is not getopt's: some options take two values, and `-1` is a program.
#pragma once

#include "commands/jq/inputs.h"
#include "commands/jq/writer.h"
#include "kernel/command.h"

enum { STATUS_USAGE = 2, STATUS_COMPILE = 3, STATUS_NO_OUTPUT = 4, STATUS_ERROR = 5 };

// --slurpfile or --rawfile, which may have to wait for a pipe.
typedef struct {
  const char *name, *path;
  bool raw;
} NamedFile;

typedef enum { OPERANDS_FILES, OPERANDS_STRINGS, OPERANDS_JSON } Operands;

// The start of the task's state.
typedef struct {
  Inputs inputs;
  Style style;
  Str colors[COLOR_COUNT];
  const char *program;
  Words library_path;
  Value named, positional;
  VEC(NamedFile) named_files;
  Operands operands;
  bool null_input, from_file, exit_status;
  bool raw_output, join_output, nul_output;
  bool color, monochrome, unbuffered;
  int next; // the argument that is read next
} Arguments;

extern const Option jq_options[];

// False if the command should end, with `task->status`.
bool jq_arguments_parse(Task *task, const Command *command);
