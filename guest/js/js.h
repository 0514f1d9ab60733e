// JavaScript, as the rest of the guest sees it.
#pragma once

#include "lib/base/buf.h"

// Builds the sandbox's own context for the ready image. It must not call the host.
void js_boot(void);
// Makes the run's main task, which runs `script` in the sandbox's own context. Copies the script.
// `shows_value` is AMLA_START_SHOW_VALUE.
void js_start(Str script, bool shows_value);
// Whether a script could call it: it is a tool, or an earlier script has made it.
bool js_has_global(Str name);

// These two are for between runs. library/internal/variables.js describes the format.
//
// Appends the scripts' top-level variables that structuredClone could copy. Each of the others gets
// a line in `lost`, such as "parse: holds a function".
void js_export(Buf *out, Buf *lost);
// Declares the variables. False, having changed nothing, if `data` is not such an export.
bool js_import(Str data);
