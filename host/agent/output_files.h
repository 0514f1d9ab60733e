// The files /tmp/output-N.txt, which hold the outputs that were too long to show.
#pragma once

#include "base/text.h"

// Writes `text` to a new one, and removes old ones. Adds to `note` where it is, or why it is not.
void output_file_add(AmlaSandbox *sandbox, AmlaBytes text, Text *note);
