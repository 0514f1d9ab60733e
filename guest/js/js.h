// JavaScript, as the rest of the guest sees it.
#pragma once

#include "lib/base/scrub.h"

// Builds the sandbox's own context for the ready image. It must not call the host.
void js_boot(void);
// Makes the run's main task, which runs `script` in the sandbox's own context. Copies the script.
// The flags are AMLA_START_SHOW_VALUE and AMLA_START_SHARE_FOLDER.
void js_start(Str script, bool shows_value, bool shares_folder);
// Whether a script could call it: it is a tool, or an earlier script has made it.
bool js_has_global(Str name);

// These three are for between runs. library/internal/variables.js describes the format.
//
// Writes to the host's output the scripts' top-level variables that structuredClone could copy.
// Each of the others gets a line in `lost`, such as "parse: holds a function". It can be done only
// once.
void js_export(Buf *lost);
// Declares the variables. With no `data`, it asks the host for them. False, having changed nothing,
// if that is not such an export.
bool js_import(Str data);
// Frees what the runs have left that no variable holds, and claims what its strings show.
void js_scrub(Scrub *scrub);
