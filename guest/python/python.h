// Python, as the rest of the guest sees it. The interpreter is the program in programs/python.
#pragma once

#include "lib/base/err.h"
#include "lib/base/scrub.h"

// Makes the run's main task, which runs `script` among the sandbox's variables. Copies the script.
// `shows_value` is AMLA_START_SHOW_VALUE.
void python_start(Str script, bool shows_value);

// These are for between runs. docs/formats.md describes the data.
//
// Appends the variables that hold plain data. Each of the others gets a line in `lost`.
void python_export(Buf *out, Buf *lost);
// ERR_INVAL if `data` is not such an export, and ERR_NOENT if it needs the pandas package.
Err python_import(Str data);
// Frees the objects that nothing reaches, and the cache of patterns.
void python_collect(void);
// Zeroes the memory that is not in use, before it is saved. Claims what its open files hold.
void python_scrub(Scrub *scrub);

typedef enum {
  PYTHON_NO,
  PYTHON_POSSIBLE, // nothing in it tells Python from JavaScript, as in `rows[0]`
  PYTHON_YES
} PythonVerdict;

// Says yes only to a script that could not work as shell or as JavaScript.
PythonVerdict python_recognize(Str script);
