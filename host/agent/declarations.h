// The folder AMLA_TOOLS_FOLDER: a TypeScript declaration for each tool, made when it is read.
#pragma once

#include "base/text.h"

// Whether a question of amla_host_mount is about that folder.
bool declarations_own(AmlaBytes question);
// Answers it. `gate` is a Gate.
int32_t declarations_ask(void *gate, AmlaBytes question, char *answer, uint32_t room);
