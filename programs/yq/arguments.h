// The command line.
#pragma once

#include "yq.h"

typedef struct {
  bool is_eval_all, in_place, has_null_input, is_pretty, sets_exit_status, ends_with_nul;
  const char *expression, *split_expression, *front_matter;
  const Format *input_format, *output_format;
  Words files;
} Arguments;

// Also sets `options`. It exits for --help, --version and mistakes.
Arguments arguments_parse(int argc, char **argv);
