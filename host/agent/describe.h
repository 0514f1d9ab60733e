// What a model is told about the tools that it may call.
#pragma once

#include "gate/gate.h"

// See amla_describe. False, with a message, if there is no such tool.
bool describe_tools(Text *out, const Gate *gate, AmlaDescription kind, AmlaBytes query);
// See AMLA_REQUEST_SCHEMA.
void describe_schema(Text *out, const Gate *gate, AmlaBytes name);

// Whether some call of the tool might be allowed. No other tool is ever described.
bool describe_offers(const Gate *gate, const Tool *tool);
void describe_declaration(Text *out, const Gate *gate, const Tool *tool);
// A line for each pattern of the methods that only the handler knows.
void describe_patterns(Text *out, const Gate *gate);

// A brief type is one short line, with "..." for what it leaves out.
typedef enum { TYPE_BRIEF, TYPE_FULL } TypeStyle;

// A JSON Schema as a TypeScript type.
void describe_type(Text *out, Json *schema, TypeStyle style);
// Others' text as one line of a comment, which it cannot break out of.
void describe_text(Text *out, AmlaBytes text);
