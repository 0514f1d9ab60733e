#pragma once

#include "abi/abi.h"
#include "lib/base/str.h"

// Decides from the text which language a script is in. `prefers_python` settles one that is as good
// Python as it is JavaScript.
AmlaLanguage detect_language(Str script, bool prefers_python);

// Whether it goes on with `done` or `fi`, as the shell's loops and conditions do.
bool detect_has_shell_body(Str text);
bool detect_is_command(Str word);
