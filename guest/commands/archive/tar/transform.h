// --transform: changing the names of members by sed's s command.
#pragma once

#include "commands/sed/script.h"

// What a rule applies to.
typedef enum { NAME_MEMBER = 1, NAME_LINK_TARGET = 2, NAME_HARD_LINK_TARGET = 4 } NameKind;

typedef struct {
  Substitution substitution;
  unsigned kinds;
} TransformRule;

// All zero changes nothing.
typedef struct {
  VEC(TransformRule) rules;
  unsigned left_out; // the kinds that the latest "flags=" keeps later rules from
} Transform;

// Adds rules such as "s/a/b/g;s/c/d/". False after a message.
bool transform_add(Task *task, Transform *transform, const char *text);
// False after a message.
bool transform_apply(Task *task, const Transform *transform, NameKind kind, Buf *name);
