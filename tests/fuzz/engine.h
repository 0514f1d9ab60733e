// A stand-in for the engine, whose guest does what a string of bytes says. Each of its deeds is a
// byte and some fields, and each step goes on until one of them ends it.
#pragma once

#include "engine/engine.h"

typedef enum {
  DEED_REPLY,     // u32 code, bytes fields
  DEED_HEADER,    // the reply's three u32s, as they are
  DEED_IMPORT,    // u32 Import, and four u32 arguments, or five for a copy
  DEED_FAULT,     // u32 Fault
  DEED_WRITE,     // u32 address, bytes
  DEED_INTERFERE, // nothing; what follows it also applies to a message that is not a step
  DEED_COUNT
} Deed;

// For all instances, from now on.
void engine_follow(AmlaBytes deeds);
