// What a model is told about the tools that it may call.
#pragma once

#include "gate/gate.h"

// The language that a description is written for.
typedef enum { DIALECT_TYPESCRIPT, DIALECT_PYTHON } Dialect;

// See amla_describe. False, with a message, if there is no such tool.
bool describe_tools(Text *out, const Gate *gate, Dialect dialect, AmlaDescription kind,
                    AmlaBytes query);
// See AMLA_REQUEST_SCHEMA.
void describe_schema(Text *out, const Gate *gate, AmlaBytes name);

// Whether some call of the tool might be allowed. No other tool is ever described.
bool describe_offers(const Gate *gate, const Tool *tool);
void describe_declaration(Text *out, const Gate *gate, const Tool *tool);
// A line for each pattern of the methods that only the handler knows.
void describe_patterns(Text *out, const Gate *gate, Dialect dialect);

// A brief type is one short line, with "..." for what it leaves out.
typedef enum { TYPE_BRIEF, TYPE_FULL } TypeStyle;

// A JSON Schema as a type.
void describe_type(Text *out, Json *schema, TypeStyle style, Dialect dialect);
// An object's schema as what stands between the parentheses of a `def`.
void describe_python_parameters(Text *out, Json *schema, TypeStyle style);
// Whether a function or a parameter can have this name.
bool describe_is_name(AmlaBytes name, Dialect dialect);
// Others' text as one line of a comment, which it cannot break out of.
void describe_text(Text *out, AmlaBytes text);
