// What a model is told about the tools that it may call.
#pragma once

#include "gate/gate.h"

// See amla_describe. False, with a message, if there is no such tool.
bool describe_tools(Text *out, const Gate *gate, AmlaDescription kind, AmlaBytes query);

// A JSON Schema as a TypeScript type. `indent` is below 0 for one line with no comments.
void describe_type(Text *out, Json *root, Json *node, int indent);
// Others' text as one line of a comment, which it cannot break out of.
void describe_text(Text *out, AmlaBytes text);
